//! Happens-before (G11). Each job has a relaxed atomic, for which loom gives any stale value that
//! the pool's own orderings allow. Shuttle has no stale values, so there the tasks have none.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use harness::{AtomicU32, Checker};

use crate::history::{Answer, CallId, Outcome, TaskId, What};
use crate::program::PoolOp;
use crate::spec::{Fate, fate};
use crate::world::World;

const SUBMITTED: u32 = 1;
const RAN: u32 = 2;

fn datum(world: &World, task: TaskId) -> Option<Arc<AtomicU32>> {
    let job = world.history().tasks[task].job;
    world.data.lock().unwrap().get(&job).cloned()
}

pub fn before_submit(world: &World, task: TaskId) {
    if harness::checker() == Some(Checker::Loom) {
        let datum = Arc::new(AtomicU32::new(0));
        datum.store(SUBMITTED, Relaxed);
        world.data.lock().unwrap().insert(task, datum);
    }
}

pub fn in_task(world: &World, task: TaskId) {
    let Some(datum) = datum(world, task) else { return };
    assert_eq!(datum.load(Relaxed), SUBMITTED, "G11: task {task} misses what preceded its submit");
    datum.store(RAN, Relaxed);
}

/// Checks that a call which has just returned sees the tasks that it found done.
pub fn after_call(world: &World, call: CallId) {
    if harness::checker() != Some(Checker::Loom) {
        return;
    }
    for task in found_done(world, call) {
        let seen = datum(world, task).map(|datum| datum.load(Relaxed));
        assert_eq!(seen, Some(RAN), "G11: a call misses what task {task} did");
    }
}

fn found_done(world: &World, call: CallId) -> Vec<TaskId> {
    let history = world.history();
    let call = &history.calls[call];
    match (call.what, &call.answer) {
        (_, Answer::Joined(Outcome::Value(task) | Outcome::Panicked(task))) => vec![*task],
        (What::Pool(pool, PoolOp::WaitIdle(_) | PoolOp::WaitTerminated(_)), Answer::Done) => {
            let is_covered = |&id: &TaskId| {
                let task = &history.tasks[id];
                let accepted_before = task.pool == pool && task.offer.end < call.span.begin;
                accepted_before && !task.is_skipped && fate(&history, id) == Fate::RunByWorker
            };
            (0..history.tasks.len()).filter(is_covered).collect()
        }
        _ => Vec::new(),
    }
}
