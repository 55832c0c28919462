//! The one way to wait: against a deadline, with an optional few polls before sleeping.

use std::time::Duration;

use crate::sync::{Condvar, Guard, Instant, Mutex, POLLS};

/// The limit that never passes.
pub(crate) const FOREVER: Duration = Duration::MAX;

/// One caller's patience.
///
/// The clock starts when it is first needed, which keeps it off the busy path and can only make a
/// timeout late. Time left is measured from that start, so no wake-up shortens or restarts it (G9).
pub(crate) struct Deadline {
    limit: Duration,
    start: Option<Instant>,
    polls: u32,
}

impl Deadline {
    #[inline]
    pub(crate) fn after(limit: Duration) -> Self {
        Self { limit, start: None, polls: 0 }
    }

    fn left(&mut self) -> Option<Duration> {
        (self.limit != FOREVER).then(|| {
            self.limit.saturating_sub(self.start.get_or_insert_with(Instant::now).elapsed())
        })
    }

    pub(crate) fn passed(&mut self) -> bool {
        self.left() == Some(Duration::ZERO)
    }

    #[inline]
    pub(crate) fn may_poll(&self) -> bool {
        self.polls < POLLS
    }

    /// Lets go of the lock for a moment. To the caller this is a spurious wake-up.
    pub(crate) fn poll<'a, T>(
        &mut self,
        mutex: &'a Mutex<T>,
        guard: Guard<'a, T>,
        pause: fn(u32),
    ) -> Guard<'a, T> {
        drop(guard);
        pause(self.polls);
        self.polls = self.polls.saturating_add(1);
        mutex.lock()
    }

    /// Sleeps until notified, until the deadline, or for no reason: the caller must look again.
    pub(crate) fn sleep<'a, T>(&mut self, condvar: &Condvar, guard: Guard<'a, T>) -> Guard<'a, T> {
        condvar.wait(guard, self.left())
    }
}
