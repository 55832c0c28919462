//! std's mutex and condvar. Poisoning is ignored: only a custom queue can panic under a lock.

use std::sync::PoisonError;
use std::time::Duration;

pub(crate) use std::sync::{Mutex, MutexGuard as Guard};

pub(super) fn lock<T>(mutex: &Mutex<T>) -> Guard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn try_lock<T>(mutex: &Mutex<T>) -> Option<Guard<'_, T>> {
    mutex.try_lock().ok()
}

#[derive(Default)]
pub(crate) struct Condvar(std::sync::Condvar);

impl Condvar {
    pub(crate) fn wait<'a, T>(&self, guard: Guard<'a, T>, limit: Option<Duration>) -> Guard<'a, T> {
        match limit {
            Some(limit) => {
                self.0.wait_timeout(guard, limit).unwrap_or_else(PoisonError::into_inner).0
            }
            None => self.0.wait(guard).unwrap_or_else(PoisonError::into_inner),
        }
    }

    pub(crate) fn notify_one(&self) {
        self.0.notify_one();
    }

    pub(crate) fn notify_all(&self) {
        self.0.notify_all();
    }
}
