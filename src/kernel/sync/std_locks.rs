//! std's mutex and condvar. Poisoning is ignored, since no panic unwinds past one of our locks.

use std::sync::PoisonError;
use std::time::Duration;

pub use std::sync::MutexGuard as Guard;

/// A lock around a value.
pub struct Mutex<T>(std::sync::Mutex<T>);

impl<T> Mutex<T> {
    /// An unlocked mutex.
    pub fn new(value: T) -> Self {
        Self(std::sync::Mutex::new(value))
    }

    /// Blocks until the lock is free, and takes it.
    #[inline]
    pub fn lock(&self) -> Guard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Somewhere to sleep until another thread changes what a mutex guards.
#[derive(Default)]
pub struct Condvar(std::sync::Condvar);

impl Condvar {
    /// Unlocks and sleeps until notified, until `limit`, or for no reason. Then locks again.
    pub fn wait<'a, T>(&self, guard: Guard<'a, T>, limit: Option<Duration>) -> Guard<'a, T> {
        let Some(limit) = limit else {
            return self.0.wait(guard).unwrap_or_else(PoisonError::into_inner);
        };
        self.0.wait_timeout(guard, limit).unwrap_or_else(PoisonError::into_inner).0
    }

    /// Wakes at least one sleeper.
    pub fn notify_one(&self) {
        self.0.notify_one();
    }

    /// Wakes every sleeper.
    pub fn notify_all(&self) {
        self.0.notify_all();
    }
}

/// Whether threads wait for a moment before they sleep. With these locks, none spins or yields.
#[inline]
pub fn polls() -> bool {
    false
}

/// Returns after a moment, and keeps the core meanwhile.
pub fn spin() {}

/// Returns once `ready`, or after a moment, and may yield the core meanwhile.
pub fn poll(_ready: impl Fn() -> bool) {}

/// [`Mutex::lock`], for a thread that holds another lock, and so had better keep its core.
#[inline]
pub fn lock_nested<T>(mutex: &Mutex<T>) -> Guard<'_, T> {
    mutex.lock()
}
