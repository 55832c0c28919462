//! What is accepted, what is refused, and the order in which it runs.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use super::prelude::*;
use crate::{Job, Queue, Task};

pub fn scenarios() -> Vec<Scenario> {
    vec![
        Scenario::each("busy-lock-is-not-full", "G9 G4", [0, 1], busy_lock_is_not_full),
        Scenario::each("last-place", "G5 G9", GROWTHS, last_place),
        Scenario::new("displace-oldest", "G10 G1", displace_oldest),
        Scenario::new("first-in-first-out", "G10", first_in_first_out),
        Scenario::new("priority", "G10 G1", priority),
        Scenario::new("queue-loses-tasks", "G2 G6", queue_loses_tasks),
    ]
}

/// N idle workers and capacity k accept N + k tasks, whoever holds the lock meanwhile.
fn busy_lock_is_not_full(capacity: usize) {
    let (rig, gate) = (Rig::idle(fixed(2 - capacity, capacity)), Gate::new());
    let offer = move |rig: &Rig| rig.offer(Form::Try, move || gate.wait()).err();
    let other = rig.spawn(offer);
    assert_eq!([offer(&rig), other()], [None, None], "G9: Full, with room to spare");
    assert_eq!(offer(&rig), Some(Reason::Full), "G5: a full pool accepts a task");
    gate.open();
    rig.settle();
}

/// Two submitters want the one worker that may still start. Exactly one gets it.
fn last_place(growth: Growth) {
    let (rig, gate) = Rig::busy(pool(1, 2, 0).growth(growth), 1, 0);
    let offer = move |rig: &Rig| rig.offer(Form::Try, move || gate.wait()).is_ok();
    let other = rig.spawn(offer);
    assert_ne!(offer(&rig), other(), "G5: both or neither get the last worker");
    gate.open();
    rig.settle();
}

/// The oldest task in the queue may be promised to the worker, and then the next one goes.
fn displace_oldest() {
    let (rig, gate) = (Rig::idle(fixed(1, 2)), Gate::new());
    rig.execute(move || gate.wait());
    (0..3).for_each(|_| _ = rig.offer(Form::Force, || ()).unwrap());
    gate.open();
    rig.settle();
    assert_eq!(update(|world| world.ledger.order.clone()), [0, 2, 3], "G10: the wrong task goes");
}

fn first_in_first_out() {
    let rig = Rig::idle(fixed(1, 2));
    (0..4).for_each(|_| rig.execute(|| ()));
    rig.settle();
    assert_eq!(update(|world| world.ledger.order.clone()), [0, 1, 2, 3], "G10: out of order");
}

struct Ranked(usize, Job);

impl Task for Ranked {
    fn run(self) {
        self.1.run();
    }
}

impl Ord for Ranked {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.cmp(&other.0)
    }
}

impl PartialOrd for Ranked {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Ranked {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl Eq for Ranked {}

/// The first task is in the queue before the pool exists, and outranks the others.
fn priority() {
    let gate = Gate::new();
    let queue = BinaryHeap::from([Ranked(9, task(move || gate.wait()).1.into())]);
    let pool = set_up(|| watched(fixed(1, 3)).build_with_queue(queue).unwrap());
    for rank in [1, 3, 2] {
        pool.execute(Ranked(rank, task(|| ()).1.into())).unwrap();
    }
    gate.open();
    drop(pool);
    assert_eq!(update(|world| world.ledger.order.clone()), [0, 2, 3, 1], "G10: out of order");
}

/// A queue that breaks its contract, and keeps nothing.
struct Sieve;

impl Queue<Job> for Sieve {
    fn push(&mut self, _: Job) {}

    fn pop(&mut self) -> Option<Job> {
        None
    }

    fn len(&self) -> usize {
        0
    }
}

/// The tasks are gone, but the pool keeps its worker, makes room and becomes idle.
fn queue_loses_tasks() {
    let pool = set_up(|| watched(fixed(1, 0)).build_with_queue(Sieve).unwrap());
    (0..2).for_each(|_| pool.execute(|| ()).unwrap());
    pool.wait_idle().unwrap();
    let stats = pool.stats();
    assert_eq!((stats.workers, stats.completed), (1, 0), "G6: a lost task spoils a count");
}
