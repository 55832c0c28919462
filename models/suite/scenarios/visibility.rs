//! Happens-before (G11). The datum is a relaxed atomic, for which loom gives any stale value that
//! the pool's own orderings allow.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::Arc;

use harness::AtomicU32;

use super::prelude::*;

pub fn scenarios() -> Vec<Scenario> {
    let observers = [Observer::Join, Observer::WaitIdle, Observer::WaitTerminated, Observer::State];
    vec![Scenario::each("there-and-back", "G11", product(&observers, &BOTH), there_and_back)]
}

#[derive(Clone, Copy, Debug)]
enum Observer {
    Join,
    WaitIdle,
    WaitTerminated,
    State,
}

fn there_and_back((observer, prestart): (Observer, bool)) {
    let rig = Rig::idle(fixed(1, 0).prestart(prestart));
    let datum = Arc::new(AtomicU32::new(0));
    let theirs = datum.clone();
    datum.store(1, Relaxed);
    let ticket = rig.offer(Form::Submit, move || {
        assert_eq!(theirs.load(Relaxed), 1, "G11: a task misses what preceded its submit");
        theirs.store(2, Relaxed);
    });
    let done = match observer {
        Observer::Join => (ticket.unwrap().join(), true).1,
        Observer::WaitIdle => rig.wait_idle(FOREVER).is_ok(),
        Observer::WaitTerminated => (rig.shut_down(false), rig.wait_terminated(FOREVER)).1.is_ok(),
        Observer::State => (rig.shut_down(false), rig.0.state()).1 == State::Terminated,
    };
    assert!(!done || datum.load(Relaxed) == 2, "G11: {observer:?} misses what the task did");
    rig.settle();
}
