//! The back end for real threads.

#[cfg_attr(feature = "parking_lot", path = "parking_lot.rs")]
#[cfg_attr(not(feature = "parking_lot"), path = "std.rs")]
mod raw;

pub(crate) use raw::{Condvar, Guard};
pub(crate) use std::sync::atomic::AtomicU32;
pub(crate) use std::thread::{Builder, JoinHandle};
pub(crate) use std::thread_local;
pub(crate) use std::time::Instant;

/// How often a thread looks again before it sleeps. A hint: any count is correct.
pub(crate) const POLLS: u32 = 16;

/// How often a thread retries a busy lock before it blocks. A hint too.
const RETRIES: u32 = 16;

/// The gap between two polls.
pub(crate) fn pause() {
    std::thread::yield_now();
}

pub(crate) fn cpus() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// A mutex that steps aside when it is busy.
///
/// Spinning on the lock word would pull its cache line away from the holder at every task.
/// Stepping aside lets the holder do a run of tasks with the line to itself.
pub(crate) struct Mutex<T>(raw::Mutex<T>);

impl<T> Mutex<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(raw::Mutex::new(value))
    }

    #[inline]
    pub(crate) fn lock(&self) -> Guard<'_, T> {
        raw::try_lock(&self.0).unwrap_or_else(|| self.lock_contended())
    }

    #[cold]
    fn lock_contended(&self) -> Guard<'_, T> {
        for _ in 0..RETRIES {
            pause();
            if let Some(guard) = raw::try_lock(&self.0) {
                return guard;
            }
        }
        raw::lock(&self.0)
    }
}
