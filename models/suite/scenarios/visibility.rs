//! Happens-before (G11). The datum is a relaxed atomic, for which loom gives any stale value that
//! the pool's own orderings allow.
//!
//! A thread that polls reads hints, which order nothing and which loom cannot see. So such an
//! observer first reads a relaxed flag that the others write, and loom then tries it arriving late.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use harness::AtomicU32;

use super::prelude::*;
use crate::{Builder, Latch};

pub fn scenarios() -> Vec<Scenario> {
    let observers = [Observer::Join, Observer::WaitIdle, Observer::WaitTerminated, Observer::State];
    let (cases, limits) = (product(&observers, &Startup::BOTH), [Forever, AlwaysTimesOut]);
    let prestarted = product(&observers, &[Startup::Prestart]);
    let places = product(&[Runner::Worker, Runner::FailedThread], &[Spawner::Os, Spawner::User]);
    let endings = product(&Look::all(), &places);
    vec![
        Scenario::each("there-and-back", "G11", cases, there_and_back),
        Scenario::each("there-and-back-polling", "G11", prestarted, there_and_back).polling(),
        Scenario::each("last-task", "G11", endings, last_task).waits(0).checkers_only(),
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

/// A way to find that a pool has nothing left to do.
#[derive(Clone, Copy, Debug)]
enum Look {
    Idle(Duration),
    IdleAfterShutdown(Duration),
    Terminated(Duration),
    State,
}

impl Look {
    fn all() -> Vec<Self> {
        let waits = [Self::Idle, Self::IdleAfterShutdown, Self::Terminated];
        let timed = waits.into_iter().flat_map(|wait| [Duration::ZERO, Duration::MAX].map(wait));
        timed.chain([Self::State]).collect()
    }
}

/// The thread that runs a task.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Runner {
    /// It leaves after the task, and so changes the word's count.
    Worker,
    /// Its start hook has submitted the task, and panicked. The count is 0 already.
    FailedThread,
}

/// With a `spawn_with`, some calls take a lock that they otherwise do without.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Spawner {
    Os,
    User,
}

/// The task is the pool's last, so the observer may find it done by the word alone.
fn last_task((look, (runner, spawner)): (Look, (Runner, Spawner))) {
    let (datum, gate) = (Arc::new(AtomicU32::new(0)), Gate::new());
    let theirs = datum.clone();
    let work = move || {
        gate.wait();
        theirs.store(1, Relaxed);
    };
    let settings = if spawner == Spawner::Os { unwrapped(0, 1, 1) } else { pool(0, 1, 1) };
    let rig = set_up(|| {
        let rig = begin(settings.keep_alive(Duration::ZERO), runner, work);
        if !matches!(look, Look::Idle(_)) {
            rig.shut_down(Shutdown::Drain);
        }
        rig
    });
    gate.open();
    let done = match look {
        Look::Idle(limit) | Look::IdleAfterShutdown(limit) => {
            rig.pool.wait_idle_timeout(limit).is_ok()
        }
        Look::Terminated(limit) => rig.pool.wait_terminated_timeout(limit).is_ok(),
        Look::State => rig.pool.state() == State::Terminated,
    };
    assert!(!done || datum.load(Relaxed) == 1, "G11: a call misses what the last task did");
    // A step that the other thread took during a set-up would race with nothing.
    harness::until_quiet();
    set_up(|| rig.release());
}

/// A new pool, in which `runner` has begun `work`.
fn begin(
    settings: Builder,
    runner: Runner,
    work: impl Fn() + Clone + Send + Sync + 'static,
) -> Rig {
    let rig;
    if runner == Runner::Worker {
        rig = Rig::build(settings).unwrap();
        rig.execute(work);
    } else {
        fail_set_ups(Some(SetUpFailure::HookPanics), 0);
        let hook = move |index| {
            Rig::current().unwrap().execute(work.clone());
            start_hook(index);
        };
        rig = Rig::build(settings.on_worker_start(hook)).unwrap();
        _ = rig.submit(Form::Execute, || ());
    }
    until(|world| world.ledger.count(Fate::Running) == 1);
    rig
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
