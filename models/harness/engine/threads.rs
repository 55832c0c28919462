//! Runs a check on real threads. The seed chooses the faults, and the OS chooses the schedule.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};

use crate::actor::Role;
use crate::check::Run;
use crate::execution;
use crate::failure::{Cause, fail};

thread_local! {
    /// Each thread of an execution holds a sender until it ends, and nothing is ever sent.
    static ALIVE: RefCell<Option<Sender<()>>> = const { RefCell::new(None) };
}

pub(crate) fn explore(run: &Arc<Run>) {
    for _ in 0..run.check.samples {
        let (alive, all_ended) = channel();
        ALIVE.set(Some(alive));
        execution::begin(run);
        if catch_unwind(AssertUnwindSafe(&run.body)).is_err() {
            fail(Cause::Panic, "nothing catches a panic".into());
        }
        ALIVE.take();
        _ = all_ended.recv();
        execution::finish();
        execution::set_me(None);
    }
}

/// Wraps the body of a thread that the caller is about to spawn, to make it part of the caller's
/// execution, if there is one.
pub(crate) fn adopt(role: Role, body: Box<dyn FnOnce() + Send>) -> Box<dyn FnOnce() + Send> {
    let Some(execution) = execution::current() else { return body };
    let child = execution::with(|execution| execution.add_actor(role));
    let alive = ALIVE.with_borrow(Clone::clone);
    Box::new(move || {
        // These are the thread's oldest locals, so the body's destructors can still use them.
        ALIVE.set(alive);
        execution::enter(execution, child);
        body();
    })
}
