//! Polling, as the pool sees it: a thread frees its lock for a moment, and looks again.

use crate::execution;

/// Whether threads poll before they sleep. They do in half of shuttle's executions, and in all
/// where the [`Check`](crate::Check::polling) says so.
pub fn polls() -> bool {
    execution::try_with(|execution| execution.polls).unwrap_or(false)
}

/// Looks once, and returns whatever it sees. The checker's schedules stand for the time it takes.
pub fn poll(ready: impl Fn() -> bool) {
    if polls() {
        ready();
    }
}

/// The same as [`poll`].
pub fn spin(ready: impl Fn() -> bool) {
    poll(ready);
}
