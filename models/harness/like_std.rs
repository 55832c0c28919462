//! The mutex and the condvar with the signatures of `std::sync`. No lock is ever poisoned.

use std::sync::LockResult;
use std::time::Duration;

pub use crate::Guard as MutexGuard;

/// Like `std::sync::Mutex`.
#[derive(Debug)]
pub struct Mutex<T>(crate::Mutex<T>);

impl<T> Mutex<T> {
    /// One that a check uses must be made inside that check.
    #[track_caller]
    pub fn new(value: T) -> Self {
        Self(crate::Mutex::new(value))
    }

    /// Blocks until the lock is free, and takes it.
    #[track_caller]
    pub fn lock(&self) -> LockResult<MutexGuard<'_, T>> {
        Ok(self.0.lock())
    }

    /// The value that it guards.
    pub fn into_inner(self) -> LockResult<T> {
        Ok(self.0.into_inner())
    }
}

impl<T: Default> Default for Mutex<T> {
    #[track_caller]
    fn default() -> Self {
        Self::new(T::default())
    }
}

/// Like `std::sync::Condvar`.
#[derive(Debug, Default)]
pub struct Condvar(crate::Condvar);

/// Like `std::sync::WaitTimeoutResult`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WaitTimeoutResult(bool);

impl WaitTimeoutResult {
    /// Whether the whole limit has passed.
    pub fn timed_out(&self) -> bool {
        self.0
    }
}

impl Condvar {
    /// One that a check uses must be made inside that check.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets go of the lock until notified, or for no reason.
    #[track_caller]
    pub fn wait<'a, T>(&self, guard: MutexGuard<'a, T>) -> LockResult<MutexGuard<'a, T>> {
        Ok(self.0.wait(guard, None))
    }

    /// Waits for as long as `condition` holds.
    #[track_caller]
    pub fn wait_while<'a, T>(
        &self,
        mut guard: MutexGuard<'a, T>,
        mut condition: impl FnMut(&mut T) -> bool,
    ) -> LockResult<MutexGuard<'a, T>> {
        while condition(&mut guard) {
            guard = self.0.wait(guard, None);
        }
        Ok(guard)
    }

    /// Lets go of the lock until notified, until the limit has passed, or for no reason.
    #[track_caller]
    pub fn wait_timeout<'a, T>(
        &self,
        guard: MutexGuard<'a, T>,
        limit: Duration,
    ) -> LockResult<(MutexGuard<'a, T>, WaitTimeoutResult)> {
        let start = crate::now();
        let guard = self.0.wait(guard, Some(limit));
        Ok((guard, WaitTimeoutResult(crate::now() - start >= limit)))
    }

    /// Waits for as long as `condition` holds, up to the limit.
    #[track_caller]
    pub fn wait_timeout_while<'a, T>(
        &self,
        mut guard: MutexGuard<'a, T>,
        limit: Duration,
        mut condition: impl FnMut(&mut T) -> bool,
    ) -> LockResult<(MutexGuard<'a, T>, WaitTimeoutResult)> {
        let start = crate::now();
        while condition(&mut guard) {
            let left = limit.saturating_sub(crate::now() - start);
            if left.is_zero() {
                return Ok((guard, WaitTimeoutResult(true)));
            }
            guard = self.0.wait(guard, Some(left));
        }
        Ok((guard, WaitTimeoutResult(false)))
    }

    /// Wakes one waiter.
    pub fn notify_one(&self) {
        self.0.notify_one();
    }

    /// Wakes every waiter.
    pub fn notify_all(&self) {
        self.0.notify_all();
    }
}
