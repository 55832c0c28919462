//! What chooses the next thread to run: loom, shuttle or the OS.

pub mod loom;
pub mod shuttle;
pub mod threads;

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use crate::backend::thread::live;
use crate::check::Run;
use crate::object::Object;
use crate::{Checker, Failure, Probe, execution};

/// The size of each checked thread's stack. Only the pages that it touches cost anything.
const STACK: usize = 32 << 20;

/// How a step uses its object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
    /// An attempt to take a lock.
    Lock,
}

/// A checker. The back end keeps all the state, and tells it what the running thread, `me`, does.
pub(crate) trait Engine {
    /// The most steps that one execution may take.
    fn max_steps(&self) -> usize;

    // Other threads may run during these calls.

    fn spawn(&self, me: usize, child: usize, life: Box<dyn FnOnce() + Send>);
    /// `me` is about to use an object.
    fn step(&self, me: usize, object: Object, access: Access);
    /// The step for a load. Returns the value, unless that is simply the latest.
    fn load(&self, me: usize, atomic: Object, order: Ordering) -> Option<u64>;
    fn pause(&self, me: usize);
    /// Returns once another thread has called `wake`.
    fn block(&self, me: usize);

    // No other thread runs during these.

    fn wake(&self, me: usize, thread: usize);
    /// In no execution could `later` have gone on before what `earlier` has done so far.
    fn order(&self, _earlier: usize, _later: usize) {}
    /// `me` has done something that lets other threads go on.
    fn publish(&self, _me: usize) {}
    fn locked(&self, _me: usize, _mutex: Object) {}
    fn unlocked(&self, _me: usize, _mutex: Object) {}
    /// An atomic has been made.
    fn made(&self, _atomic: Object, _value: u64) {}
    /// A read-modify-write has left `new`, unless it failed.
    fn updated(&self, _me: usize, _atomic: Object, _new: Option<u64>, _order: Ordering) {}
    fn ended(&self, _me: usize) {}
    fn joined(&self, _thread: usize) {}
}

thread_local! {
    /// A checker runs all of its threads on one OS thread, which has no other use.
    static ENGINE: Cell<Option<&'static dyn Engine>> = const { Cell::new(None) };
}

/// The checker that runs the calling thread. `None` means that this is a real thread.
pub(crate) fn current() -> Option<&'static dyn Engine> {
    ENGINE.get().filter(|_| execution::is_under_way())
}

/// Runs all of a check's executions.
pub(crate) fn explore(run: &Arc<Run>) -> Result<(), Failure> {
    match run.check.checker {
        Checker::Loom => {
            ENGINE.set(Some(&loom::Loom));
            return loom::explore(run);
        }
        Checker::Shuttle => {
            ENGINE.set(Some(&shuttle::Shuttle));
            shuttle::explore(run);
        }
        Checker::Threads => threads::explore(run),
    }
    Ok(())
}

/// The main thread of one execution under a checker.
fn main_thread(run: &Arc<Run>) {
    execution::begin(run);
    let joins = Probe::new();
    execution::with(|execution| execution.joins = Some(joins));
    live(0, &run.body);
}
