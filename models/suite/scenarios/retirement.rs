//! Workers that leave a running pool: by keep-alive, or as surplus after a resize.

use std::time::Duration;

use super::prelude::*;
use super::timeouts::odd_limits;
use crate::Job;

pub fn scenarios() -> Vec<Scenario> {
    let orders = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
    let cores = product(&[0, 1, 2, 3].map(Workers), &GROWTHS);
    vec![
        Scenario::each("last-worker", "G3 G2", GROWTHS, last_worker).waits(2),
        Scenario::new("other-worker-busy", "G4 G3", other_worker_busy),
        Scenario::new("three-together", "G5", three_together).deep(2),
        Scenario::new("clock", "G5 G9", || clock(AlwaysTimesOut.duration())).waits(2),
        Scenario::each("any-keep-alive", "G5 G9", odd_limits(), clock).checkers_only(),
        Scenario::new("default-keep-alive", "G5", default_keep_alive)
            .waits(0)
            .samples(0, 0)
            .checkers_only(),
        Scenario::each("restarts", "G5", product(&Work::ALL, &Work::ALL), restarts)
            .waits(0)
            .samples(0, 0)
            .checkers_only(),
        Scenario::new("trickle", "G5", trickle).waits(0),
        Scenario::each("last-idle-first", "G5", product(&cores, &orders), last_idle_first)
            .samples(100, 0)
            .checkers_only(),
        Scenario::new("lower-core", "G5 G2", lower_core),
        Scenario::each("lower-max", "G5 G2", [Workers(0), Workers(2)], lower_max),
        Scenario::new("surplus-and-backlog", "G5 G2", surplus_and_backlog),
    ]
}

/// The keep-alive fires as a task arrives, and nothing else is submitted.
fn last_worker(growth: Growth) {
    let rig = Rig::retiring(pool(0, 1, 1).growth(growth), 1);
    rig.execute(|| ());
    rig.settle();
}

/// The same, and the task must not be left for a worker that is waiting for it.
fn other_worker_busy() {
    let (rig, gate) = Rig::busy(pool(0, 2, 1).keep_alive(harness::DUE), 1, 0);
    set_up(|| {
        rig.execute(|| ());
        until(|world| world.ledger.count(Fate::Ran) == 1 && world.pool.asleep == 1);
    });
    rig.execute(move || gate.open());
    until(|world| world.ledger.count(Fate::Running) == 0);
    rig.settle();
}

fn three_together() {
    let rig = Rig::retiring(pool(1, 3, 0), 3);
    until(|world| world.threads == 1 && world.settled());
    assert_eq!(rig.pool.stats().workers, 1, "G5: not exactly core workers stay");
    rig.settle();
}

/// A spurious wake-up neither retires a worker nor restarts its clock.
fn clock(keep_alive: Duration) {
    let idle_since = std::sync::Arc::new(std::sync::OnceLock::new());
    let started = idle_since.clone();
    let settings = pool(0, 1, 0).keep_alive(keep_alive).on_worker_stop(move |_| {
        let idle = harness::now() - *started.get().unwrap();
        assert!(idle >= keep_alive, "G5: a worker retires early");
        assert!(harness::time_waited() <= keep_alive, "G5: a wake-up restarts the keep-alive");
    });
    let rig = Rig::idle(settings);
    rig.execute(move || _ = idle_since.set(harness::now()));
    if keep_alive > AlwaysTimesOut.duration() {
        harness::pass_time(keep_alive);
    }
    until(|world| world.threads == 0);
    rig.settle();
}

/// A real clock would take a minute to show it, and shuttle's stalls would cut the wait short.
fn default_keep_alive() {
    let idle = std::sync::Arc::new(std::sync::OnceLock::new());
    let stopped = idle.clone();
    let settings = crate::Pool::builder().core_workers(0);
    let settings = settings.on_worker_stop(move |_| _ = stopped.set(harness::time_waited()));
    let rig = Rig::idle(settings);
    rig.execute(|| ());
    harness::until_quiet();
    harness::pass_time(harness::LONG);
    harness::until_quiet();
    let minute = Duration::from_secs(60);
    assert_eq!(idle.get(), Some(&minute), "G5: the default keep-alive is not a minute");
    rig.settle();
}

/// What a worker can be given.
#[derive(Clone, Copy, Debug)]
enum Work {
    Returns,
    Panics,
    ReturnsToAHandle,
    PanicsToAHandle,
    IsCancelled,
}

impl Work {
    const ALL: [Self; 5] = [
        Self::Returns,
        Self::Panics,
        Self::ReturnsToAHandle,
        Self::PanicsToAHandle,
        Self::IsCancelled,
    ];

    fn job(self) -> Job {
        match self {
            Self::Returns => Job::from(|| ()),
            Self::Panics => Job::from(crash),
            Self::ReturnsToAHandle => Job::with_handle(|| ()).0,
            Self::PanicsToAHandle => Job::with_handle(crash).0,
            Self::IsCancelled => {
                let (job, handle) = Job::with_handle(|| ());
                assert!(handle.cancel());
                job
            }
        }
    }
}

/// However a task ends, a whole keep-alive follows it, and no more.
fn restarts((first, second): (Work, Work)) {
    let pool = unwrapped(0, 1, 1).keep_alive(harness::LONG).build().unwrap();
    let workers_a_while_later = || {
        harness::until_quiet();
        harness::pass_time(harness::LONG * 3 / 5);
        harness::until_quiet();
        pool.stats().workers
    };
    set_up(|| {
        for work in [first, second] {
            pool.execute(work.job()).unwrap();
            assert_eq!(workers_a_while_later(), 1, "G5: a worker retires early");
        }
        assert_eq!(workers_a_while_later(), 0, "G5: a worker outstays its keep-alive");
    });
}

/// Tasks that come one at a time all go to one worker, so that the other can retire.
fn trickle() {
    let rig = Rig::idle(fixed(2, 0));
    let workers = [(); 3].map(|()| {
        let handle = rig.pool.submit(task(|| harness::current().id()).1).unwrap();
        until(World::settled);
        handle.join().unwrap()
    });
    assert_eq!(workers, [workers[0]; 3], "G5: a trickle keeps every worker alive");
    rig.settle();
}

/// Only the order in which workers went idle decides which is used: not their age, nor whether
/// they were started as core workers.
fn last_idle_first(((Workers(core), growth), order): ((Workers, Growth), [usize; 3])) {
    let rig = Rig::idle(pool(core, 3, 0).growth(growth));
    // Gives each worker a task, lets them go idle in `order`, and returns who had which.
    let use_all = || {
        let tasks = [1, 2, 3].map(|running| {
            let gate = Gate::new();
            let held = task(move || (gate.wait(), harness::current().id()).1).1;
            let handle = rig.pool.submit(held).unwrap();
            until(move |world| world.ledger.count(Fate::Running) == running);
            (gate, handle)
        });
        for (asleep, nth) in (1..).zip(order) {
            tasks[nth].0.open();
            until(move |world| world.pool.asleep == asleep);
        }
        tasks.map(|(_, handle)| handle.join().unwrap())
    };
    let (before, mut after) = set_up(|| (use_all(), use_all()));
    after.reverse();
    let expected = order.map(|nth| before[nth]);
    assert_eq!(after, expected, "G5: a task does not go to the worker that was last to be idle");
    rig.settle();
}

/// A worker that went to sleep with no clock must start one.
fn lower_core() {
    let rig = Rig::idle(fixed(2, 0).keep_alive(AlwaysTimesOut.duration()));
    rig.resize(1, 2);
    until(|world| world.threads == 1);
    rig.settle();
}

/// The surplus worker leaves at once, or after its task, and takes no other.
fn lower_max(Workers(busy): Workers) {
    let rig = Rig::finishing(fixed(2, 1), busy, 0);
    rig.resize(1, 1);
    rig.execute(|| ());
    until(|world| world.threads == 1);
    rig.settle();
}

/// Both workers end their tasks with another queued, and only one may take it.
fn surplus_and_backlog() {
    let (rig, gate) = Rig::busy(fixed(2, 1), 2, 1);
    rig.resize(1, 1);
    gate.open();
    rig.settle();
}
