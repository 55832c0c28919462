//! Happens-before (G11). The datum is a relaxed atomic, for which loom gives any stale value that
//! the pool's own orderings allow.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::Arc;

use harness::AtomicU32;

use super::prelude::*;

pub fn scenarios() -> Vec<Scenario> {
    let observers = [Observer::Join, Observer::WaitIdle, Observer::WaitTerminated, Observer::State];
    vec![Scenario::each(
        "there-and-back",
        "G11",
        product(&observers, &Startup::BOTH),
        there_and_back,
    )]
}

#[derive(Clone, Copy, Debug)]
enum Observer {
    Join,
    WaitIdle,
    WaitTerminated,
    State,
}

fn there_and_back((observer, startup): (Observer, Startup)) {
    let rig = Rig::idle(fixed(1, 0).prestart(startup == Startup::Prestart));
    let datum = Arc::new(AtomicU32::new(0));
    let theirs = datum.clone();
    datum.store(1, Relaxed);
    let accepted = rig.submit(Form::Submit, move || {
        assert_eq!(theirs.load(Relaxed), 1, "G11: a task misses what preceded its submit");
        theirs.store(2, Relaxed);
    });
    if matches!(observer, Observer::WaitTerminated | Observer::State) {
        rig.shut_down(Shutdown::Drain);
    }
    let done = match observer {
        Observer::Join => accepted.map(Accepted::join).is_ok(),
        Observer::WaitIdle => rig.wait_idle(Forever).is_ok(),
        Observer::WaitTerminated => rig.wait_terminated(Forever).is_ok(),
        Observer::State => rig.pool.state() == State::Terminated,
    };
    assert!(!done || datum.load(Relaxed) == 2, "G11: {observer:?} misses what the task did");
    rig.settle();
}
