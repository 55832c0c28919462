//! Stepping, blocking and waking under a checker. All blocking goes through here, so a deadlock is
//! found here, where it is known who waits for what.

use crate::actor::{Status, Wait};
use crate::engine::{self, Access, Engine};
use crate::execution::{self, Execution};
use crate::failure::{Cause, fail};
use crate::object::Object;
use crate::trace::Step;

/// Calls the checker, which may run other threads before it returns.
pub(crate) fn with_engine<R>(f: impl FnOnce(&dyn Engine, usize) -> R) -> R {
    let engine = engine::current().expect("this call needs loom or shuttle");
    let me = execution::me();
    let result = f(engine, me);
    execution::set_me(Some(me));
    result
}

/// Counts a step, and stops an execution that has had too many.
pub(crate) fn count_step() {
    let (steps, limit) = execution::with(|execution| {
        execution.steps += 1;
        (execution.steps, execution.run.check.max_steps)
    });
    if steps > limit.unwrap_or_else(|| with_engine(|engine, _| engine.max_steps())) {
        fail(Cause::Endless, format!("an execution has not ended after {} steps", steps - 1));
    }
}

/// Comes before each use of an object. Other threads may run first.
pub(crate) fn step(object: Object, access: Access) {
    count_step();
    with_engine(|engine, me| engine.step(me, object, access));
}

/// Blocks the calling thread until another wakes it.
pub(crate) fn block(wait: Wait) {
    execution::with(|execution| {
        execution.me().status = Status::Blocked(wait);
        execution.record(Step::Blocks(wait));
    });
    keep_moving();
    if execution::with(|execution| execution.me().status != Status::Runnable) {
        with_engine(|engine, me| engine.block(me));
    }
}

pub(crate) fn wake(threads: impl IntoIterator<Item = usize>) {
    for thread in threads {
        execution::with(|execution| execution.actors[thread].status = Status::Runnable);
        if thread != execution::me() {
            with_engine(|engine, me| engine.wake(me, thread));
        }
    }
}

/// The last thing that a thread does.
pub(crate) fn end() {
    let (joiners, others_live) = execution::with(|execution| {
        execution.me().status = Status::Ended;
        execution.record(Step::Ends);
        (execution.waiting_for(Wait::Join(execution::me())), execution.has_live_threads())
    });
    wake(joiners);
    if others_live {
        keep_moving();
    } else {
        execution::finish();
    }
}

/// If no thread can run, wakes one that waits for just that, or else fails the check.
fn keep_moving() {
    let can_run = |execution: &mut Execution| {
        execution.actors.iter().any(|actor| actor.status == Status::Runnable)
    };
    if execution::with(can_run) {
        return;
    }
    let next = execution::with(|execution| {
        let quiet = execution.waiting_for(Wait::Quiet).first().copied();
        quiet.or_else(|| execution.time_out_shortest())
    });
    let Some(next) = next else {
        fail(Cause::Deadlock, "deadlock, with every thread blocked".into())
    };
    // It has waited for all that has happened so far.
    let threads = execution::with(|execution| execution.actors.len());
    (0..threads).for_each(|thread| with_engine(|engine, _| engine.order(thread, next)));
    wake([next]);
}
