//! A virtual clock. Each thread has its own, which moves only while it is in a timed wait.

use std::cell::Cell;
use std::time::Duration;

use crate::driver::plain_thread_local;

plain_thread_local!(static NOW: Cell<Duration> = Cell::default());

pub fn advance(time: Duration) {
    NOW.with(|now| now.set(now.get().saturating_add(time)));
}

#[derive(Clone, Copy)]
pub struct Instant(Duration);

impl Instant {
    pub fn now() -> Self {
        Self(NOW.with(Cell::get))
    }

    pub fn elapsed(&self) -> Duration {
        Self::now().0 - self.0
    }
}
