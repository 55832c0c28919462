//! Lost wake-ups. Each would show as a deadlock: no scenario shuts down until its work is done.

use std::sync::Arc;

use harness::until_quiet;

use super::prelude::*;
use crate::Latch;

pub fn scenarios() -> Vec<Scenario> {
    use Room::*;
    vec![
        Scenario::each("idle-worker", "G2 G1", SMALL, idle_worker).waits(2),
        Scenario::new("wake-or-start", "G4 G2", wake_or_start),
        Scenario::new("tasks-wait-for-each-other", "G2 G4", tasks_wait_for_each_other),
        Scenario::each("room", "G2 G5", [WorkerFreed, PlaceFreed, MaxRaised], |way| {
            room(way, Forever)
        })
        .deep(2),
        // If the new worker retires, its successor is a sixth thread.
        Scenario::new("room-and-retirement", "G2 G5", || room(MaxRaised, MayTimeOut)).large(),
        Scenario::new("timed-submit", "G2 G9", timed_submit),
        Scenario::new("start-hook-ends", "G2 G5", start_hook_ends),
        Scenario::each("growth-serves-backlog", "G4 G2", GROWTHS, growth_serves_backlog),
        Scenario::each("idle-waiters", "G2 G9 G11", [Forever, MayTimeOut], idle_waiters),
        Scenario::new("idle-moment", "G2", idle_moment).checkers_only(),
        Scenario::new("two-idle-moments", "G2", two_idle_moments).waits(0).checkers_only(),
        Scenario::each("latch", "G2 G9", [Forever, MayTimeOut, AlwaysTimesOut], latch),
    ]
}

/// The second task can arrive as the worker wakes, runs the first or goes back to sleep. Capacity 0 is hand-off.
fn idle_worker(Capacity(capacity): Capacity) {
    let rig = Rig::idle(fixed(1, capacity));
    rig.execute(|| ());
    rig.execute(|| ());
    rig.settle();
}

/// One idle worker cannot serve both, so the second submit must start another.
fn wake_or_start() {
    let rig = Rig::rested(pool(0, 2, 1), 1);
    first_waits_for_second(rig);
}

/// Two are asleep. Only one is woken at first, and it must wake the other.
fn tasks_wait_for_each_other() {
    first_waits_for_second(Rig::idle(fixed(2, 0)));
}

fn first_waits_for_second(rig: Rig) {
    let second_ran = Gate::new();
    rig.execute(move || second_ran.wait());
    rig.execute(move || second_ran.open());
    rig.settle();
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Room {
    WorkerFreed,
    PlaceFreed,
    MaxRaised,
}

/// Two are blocked, and each way that room appears lets both through.
fn room(way: Room, keep_alive: Limit) {
    let queued = usize::from(way == Room::PlaceFreed);
    let (rig, gate) = Rig::busy(fixed(1, queued).keep_alive(keep_alive.duration()), 1, queued);
    let submitters = rig.blocked([Form::Execute; 2]);
    if way == Room::MaxRaised {
        rig.resize(1, 2);
    } else {
        gate.open();
    }
    submitters.into_iter().for_each(|submitter| _ = submitter().unwrap());
    gate.open();
    rig.settle();
}

/// A submitter whose time runs out as it is woken must not take the wake-up away with it.
fn timed_submit() {
    let (rig, gate) = Rig::busy(fixed(1, 0), 1, 0);
    let [timed, untimed] = rig.blocked([Form::Timed(MayTimeOut), Form::Execute]);
    gate.open();
    _ = (timed(), untimed().unwrap());
    rig.settle();
}

/// A worker that `resize` starts is neither idle nor busy until its hook returns.
fn start_hook_ends() {
    let hook = Gate::new();
    let settings = fixed(1, 1).on_worker_start(move |index| _ = (index == 1).then(|| hook.wait()));
    let (rig, gate) = Rig::busy(settings, 1, 1);
    set_up(|| rig.resize(2, 2));
    hook.open();
    rig.execute(move || gate.open());
    rig.settle();
}

/// The queued task frees the held one, so only a new worker can end this.
fn growth_serves_backlog(growth: Growth) {
    let (rig, gate) = Rig::busy(fixed(1, 1).growth(growth), 1, 0);
    let submitter = rig.spawn(move |rig| rig.execute(move || gate.open()));
    rig.resize(2, 2);
    submitter();
    rig.settle();
}

fn idle_waiters(limit: Limit) {
    let rig = Rig::finishing(fixed(1, 0), 1, 0);
    let other = rig.spawn(move |rig| _ = rig.wait_idle(limit));
    rig.wait_idle(Forever).unwrap();
    other();
    rig.settle();
}

/// The pool is busy again, for good, by the time that the waiters look. They must still return.
fn idle_moment() {
    let (rig, first) = Rig::busy(fixed(1, 0), 1, 0);
    let waiters = set_up(|| {
        let waiters = [(); 2].map(|()| rig.spawn(|rig| rig.wait_idle(Forever).unwrap()));
        until_quiet();
        waiters
    });
    first.open();
    until(|world| world.pool.busy() == 0);
    let second = Gate::new();
    rig.execute(move || second.wait());
    waiters.into_iter().for_each(|waiter| waiter());
    second.open();
    rig.settle();
}

/// The same, but the pool has been idle again meanwhile, for another waiter.
fn two_idle_moments() {
    let (rig, first) = Rig::busy(fixed(1, 0), 1, 0);
    let waiter = set_up(|| {
        let waiter = rig.spawn(|rig| rig.wait_idle(Forever).unwrap());
        until_quiet();
        waiter
    });
    first.open();
    rig.execute(|| ());
    rig.wait_idle(Forever).unwrap();
    let last = Gate::new();
    rig.execute(move || last.wait());
    waiter();
    last.open();
    rig.settle();
}

fn latch(limit: Limit) {
    let latch = Arc::new(Latch::new(2));
    let [counting, waiting] = [latch.clone(), latch.clone()];
    let counter = spawn(move || (counting.count_down(), counting.wait()));
    let waiter = spawn(move || {
        let waited = limit.wait(|limit| waiting.wait_timeout(limit));
        assert!(waited.is_err() || waiting.count() == 0, "G9: a latch opens early");
    });
    latch.count_down();
    _ = (counter(), waiter());
}
