//! Happens-before (G11). The datum is a relaxed atomic, for which loom gives any stale value that
//! the pool's own orderings allow.
//!
//! A thread that polls reads hints, which order nothing and which loom cannot see. So such an
//! observer first reads a relaxed flag that the others write, and loom then tries it arriving late.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use harness::AtomicU32;

use super::prelude::*;
use crate::Latch;

pub fn scenarios() -> Vec<Scenario> {
    let observers = [Observer::Join, Observer::WaitIdle, Observer::WaitTerminated, Observer::State];
    let (cases, limits) = (product(&observers, &Startup::BOTH), [Forever, AlwaysTimesOut]);
    let prestarted = product(&observers, &[Startup::Prestart]);
    vec![
        Scenario::each("there-and-back", "G11", cases, there_and_back),
        Scenario::each("there-and-back-polling", "G11", prestarted, there_and_back).polling(),
        Scenario::each("through-a-latch", "G11", limits, through_a_latch),
        Scenario::each("through-a-latch-polling", "G11", limits, through_a_latch).polling(),
    ]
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
    let [datum, flag] = [(); 2].map(|()| Arc::new(AtomicU32::new(0)));
    let (theirs, their_flag) = (datum.clone(), flag.clone());
    datum.store(1, Relaxed);
    let accepted = rig.submit(Form::Submit, move || {
        assert_eq!(theirs.load(Relaxed), 1, "G11: a task misses what preceded its submit");
        theirs.store(2, Relaxed);
        their_flag.store(1, Relaxed);
    });
    if matches!(observer, Observer::WaitTerminated | Observer::State) {
        rig.shut_down(Shutdown::Drain);
    }
    harness::polls().then(|| flag.load(Relaxed));
    let done = match observer {
        Observer::Join => accepted.map(Accepted::join).is_ok(),
        Observer::WaitIdle => rig.wait_idle(Forever).is_ok(),
        Observer::WaitTerminated => rig.wait_terminated(Forever).is_ok(),
        Observer::State => rig.pool.state() == State::Terminated,
    };
    assert!(!done || datum.load(Relaxed) == 2, "G11: {observer:?} misses what the task did");
    rig.settle();
}

/// A wait sees what every counting thread did, and not only the last.
fn through_a_latch(limit: Limit) {
    let shared =
        Arc::new((Latch::new(2), [AtomicU32::new(0), AtomicU32::new(0)], AtomicU32::new(0)));
    let counters = [0, 1].map(|own| {
        let shared = shared.clone();
        spawn(move || {
            let (latch, data, flag) = &*shared;
            data[own].store(1, Relaxed);
            latch.count_down();
            flag.store(1, Relaxed);
        })
    });
    let (latch, data, flag) = &*shared;
    harness::polls().then(|| flag.load(Relaxed));
    if latch.wait_timeout(limit.duration()).is_ok() {
        let seen = data.each_ref().map(|datum| datum.load(Relaxed));
        assert_eq!(seen, [1, 1], "G11: a wait misses what preceded a count_down");
    }
    counters.into_iter().for_each(|counter| counter());
}
