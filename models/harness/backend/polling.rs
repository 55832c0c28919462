//! Polling, as the pool sees it: a thread frees its lock for a moment, and looks again.

use std::sync::OnceLock;

use super::mutex::{Guard, Mutex};
use crate::execution::{self, shared};

/// Whether threads poll before they sleep. They do in half of shuttle's executions, and in all
/// where the [`Check`](crate::Check::polling) says so.
pub fn polls() -> bool {
    execution::try_with(|execution| execution.polls).unwrap_or(false)
}

/// Does nothing. The checker's schedules stand for the time it takes.
pub fn spin() {}

/// Looks once, calls whatever [`during_polls`] was given, and returns whatever it has seen.
pub fn poll(ready: impl Fn() -> bool) {
    if polls() {
        ready();
        shared::<DuringPolls>().get().inspect(|hook| hook());
    }
}

type DuringPolls = OnceLock<Box<dyn Fn() + Send + Sync>>;

/// Has each later [`poll`] of this execution call `hook`, which may hold its thread up.
pub fn during_polls(hook: impl Fn() + Send + Sync + 'static) {
    assert!(shared::<DuringPolls>().set(Box::new(hook)).is_ok(), "an execution has one hook");
}

/// The same as [`Mutex::lock`].
#[track_caller]
pub fn lock_nested<T>(mutex: &Mutex<T>) -> Guard<'_, T> {
    mutex.lock()
}
