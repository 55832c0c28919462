//! The one way to wait: against a deadline.

use std::time::Duration;

use super::sync::{Condvar, Guard, Instant};

/// The limit that never passes.
pub const FOREVER: Duration = Duration::MAX;

/// How long one caller will wait.
///
/// The clock starts when it is first needed, which keeps it off the busy path and can only make a
/// timeout late. Time left is measured from that start, so no wake-up shortens or restarts it (G9).
pub struct Deadline {
    limit: Duration,
    start: Option<Instant>,
}

impl Deadline {
    /// A deadline `limit` after its first use.
    pub fn after(limit: Duration) -> Self {
        Self { limit, start: None }
    }

    fn left(&mut self) -> Option<Duration> {
        (self.limit != FOREVER).then(|| {
            self.limit.saturating_sub(self.start.get_or_insert_with(Instant::now).elapsed())
        })
    }

    /// Whether the time is up.
    pub fn passed(&mut self) -> bool {
        self.limit.is_zero() || self.left() == Some(Duration::ZERO)
    }

    /// Sleeps until notified, until the deadline, or for no reason: the caller must look again.
    pub fn sleep<'a, T>(&mut self, condvar: &Condvar, guard: Guard<'a, T>) -> Guard<'a, T> {
        condvar.wait(guard, self.left())
    }

    /// Sleeps until `done` or the deadline. The caller looks under the guard to see which it was.
    pub fn sleep_until<'a, T>(
        &mut self,
        condvar: &Condvar,
        mut guard: Guard<'a, T>,
        done: impl Fn(&T) -> bool,
    ) -> Guard<'a, T> {
        while !done(&guard) && !self.passed() {
            guard = self.sleep(condvar, guard);
        }
        guard
    }
}
