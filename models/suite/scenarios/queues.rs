//! Priorities, and queues that break their contract.

use std::cmp::Ordering;
use std::collections::VecDeque;
use std::sync::Arc;

use super::prelude::*;
use crate::{Job, JoinError, Queue, Ranked};

pub fn scenarios() -> Vec<Scenario> {
    use Defect::*;
    let defects = [LosesTasks, PushPanics, PopPanicsOnce, PopAlwaysPanics];
    vec![
        Scenario::new("priority", "G10 G1", priority),
        Scenario::new("priority-join", "G13 G14", priority_join),
        Scenario::new("unordered-key", "G12 G1", unordered_key),
        Scenario::new("comes-with-tasks", "G1 G10", comes_with_tasks).failing_spawns(1),
        Scenario::each("defective", "G12 G2 G6 G14", defects, defective).waits(0).deep(1),
        Scenario::new("cancel-in-a-lost-queue", "G12 G1 G14", cancel_in_a_lost_queue).waits(0),
    ]
}

/// The first task holds the worker, or outranks the others. Equal keys keep their order.
fn priority() {
    let (pool, gate) = (set_up(|| fixed(1, 4).build_ranked().unwrap()), Gate::new());
    pool.execute(Ranked::new(9, task(move || gate.wait()).1)).unwrap();
    for key in [1, 2, 3, 2] {
        pool.execute(Ranked::new(key, task(|| ()).1)).unwrap();
    }
    gate.open();
    drop(pool);
    assert_order(&[0, 3, 2, 4, 1]);
}

fn priority_join() {
    let pool = Arc::new(set_up(|| fixed(1, 1).build_ranked().unwrap()));
    let inner = pool.clone();
    let parent = move || inner.submit_ranked(1, task(|| 7).1).unwrap().join().ok();
    let value = pool.submit_ranked(2, task(parent).1).unwrap().join().ok();
    assert_eq!(value, Some(Some(7)), "G14: a subtask's value is lost");
}

/// Comparing a key of `None` panics, as unwrapping a NaN's `partial_cmp` does.
#[derive(PartialEq, Eq)]
struct Key(Option<u8>);

impl Ord for Key {
    fn cmp(&self, other: &Self) -> Ordering {
        if self.0.and(other.0).is_none() {
            crash();
        }
        self.0.cmp(&other.0)
    }
}

impl PartialOrd for Key {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// That task comes back, and the others run.
fn unordered_key() {
    let pool = set_up(|| fixed(1, 3).build_ranked().unwrap());
    let refusals = [Some(2), None, Some(1)].map(|key| {
        let rejected = pool.execute(Ranked::new(Key(key), task(|| ()).1)).err();
        disposing(Fate::Refused, || rejected.map(|rejected| rejected.reason()))
    });
    let expected = [None, Some(Reason::QueuePanicked), None];
    assert_eq!(refusals, expected, "G12: a key that cannot be compared is not refused");
    drop(pool);
    assert_order(&[0, 2]);
    assert_reported(1);
}

/// They run in order, or else the failed build hands them back.
fn comes_with_tasks() {
    let queue: VecDeque<Job> = (0..2).map(|_| task(|| ()).1.into()).collect();
    match fixed(1, 0).prestart(false).build_with_queue(queue) {
        Ok(pool) => {
            drop(pool);
            assert_order(&[0, 1]);
        }
        Err(rejected) => {
            let tasks = disposing(Fate::Refused, || rejected.into_task().len());
            assert_eq!(tasks, 2, "G1: a failed build keeps a task");
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Defect {
    LosesTasks,
    PushPanics,
    PopPanicsOnce,
    PopAlwaysPanics,
}

struct Defective {
    jobs: VecDeque<Job>,
    defect: Option<Defect>,
}

impl Queue<Job> for Defective {
    fn push(&mut self, job: Job) {
        match self.defect {
            Some(Defect::LosesTasks) => {}
            Some(Defect::PushPanics) => crash(),
            _ => self.jobs.push_back(job),
        }
    }

    fn pop(&mut self) -> Option<Job> {
        let once = self.defect.take_if(|defect| *defect == Defect::PopPanicsOnce);
        if once.is_some() || self.defect == Some(Defect::PopAlwaysPanics) {
            crash();
        }
        self.jobs.pop_front()
    }

    fn len(&self) -> usize {
        self.jobs.len()
    }
}

/// The pool keeps its worker, makes room and becomes idle. A task that is lost is cancelled.
fn defective(defect: Defect) {
    let queue = Defective { jobs: VecDeque::new(), defect: Some(defect) };
    let pool = set_up(|| fixed(1, 0).build_with_queue(queue).unwrap());
    let ran = [(); 2].map(|()| match pool.submit(|| ()).unwrap().join() {
        Ok(()) => true,
        Err(JoinError::Cancelled) => false,
        Err(error) => panic!("G14: {error}"),
    });
    let expected = match defect {
        Defect::LosesTasks | Defect::PushPanics => [false, false],
        Defect::PopPanicsOnce => [true, true],
        Defect::PopAlwaysPanics => [false, true],
    };
    assert_eq!(ran, expected, "G12: the wrong tasks survive the queue");
    pool.wait_idle().unwrap();
    let (stats, completed) = (pool.stats(), ran.iter().map(|&ran| u64::from(ran)).sum());
    assert_eq!((stats.workers, stats.completed), (1, completed), "G6: a lost task spoils a count");
    set_up(|| drop(pool));
    let reported = update(|world| world.reported) > 0;
    assert_eq!(reported, defect != Defect::LosesTasks, "G12: a queue's panic is not reported");
}

/// A cancel of a task that was lost with its queue must not take a later task off the count.
fn cancel_in_a_lost_queue() {
    let queue = Defective { jobs: VecDeque::new(), defect: Some(Defect::PopAlwaysPanics) };
    let pool = set_up(|| fixed(1, 1).build_with_queue(queue).unwrap());
    let lost = pool.submit(|| ()).unwrap();
    // The worker reports the panics first, and only then drops the queue.
    until(|world| world.reported > 0);
    pool.execute(task(|| ()).1).unwrap();
    lost.cancel();
    until(|world| world.ledger.count(Fate::Ran) == 1);
    set_up(|| drop(pool));
}
