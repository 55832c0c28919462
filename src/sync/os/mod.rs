//! The back end for real threads.

#[cfg_attr(feature = "parking_lot", path = "parking_lot.rs")]
#[cfg_attr(not(feature = "parking_lot"), path = "std.rs")]
mod raw;

use std::thread::yield_now;

pub(crate) use raw::{Condvar, Guard};
pub(crate) use std::sync::atomic::AtomicU32;
pub(crate) use std::thread::{Builder, JoinHandle};
pub(crate) use std::thread_local;
pub(crate) use std::time::Instant;

// The numbers in this file are hints: the pool is correct with any. They come from `just bench` on
// a machine where a spin takes 25 ns and a yield 1 µs.

/// How often a thread looks again before it sleeps.
pub(crate) const POLLS: u32 = 16;

/// The gap before a poll for a result. No yield: a caller on its worker's core would take turns with
/// it for ever, where sleeping lets the OS move one of them.
pub(crate) fn short_pause(_nth: u32) {
    spin(6);
}

/// The gap before the nth poll for a task, which may be only a moment away.
pub(crate) fn pause(nth: u32) {
    if nth < 4 {
        spin(8);
    } else {
        yield_now();
    }
}

/// The gap before a poll for room. The workers have a queue to get through, so there is no hurry,
/// and a submitter that took each place as it came free would collide with them at every task.
pub(crate) fn long_pause(_nth: u32) {
    spin(LONG_SPIN);
    (0..4).for_each(|_| yield_now());
}

/// Enough for the lock's holder to get through a few hundred tiny tasks.
const LONG_SPIN: u32 = 160;

fn spin(times: u32) {
    (0..times).for_each(|_| std::hint::spin_loop());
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
        // No yield: a worker that gave up its core at each collision would starve among submitters.
        for spins in [12, 40, LONG_SPIN, LONG_SPIN, LONG_SPIN, LONG_SPIN] {
            spin(spins);
            if let Some(guard) = raw::try_lock(&self.0) {
                return guard;
            }
        }
        raw::lock(&self.0)
    }
}
