//! parking_lot's mutex and condvar.

use std::time::Duration;

pub(crate) use parking_lot::{Mutex, MutexGuard as Guard};

pub(super) fn lock<T>(mutex: &Mutex<T>) -> Guard<'_, T> {
    mutex.lock()
}

pub(super) fn try_lock<T>(mutex: &Mutex<T>) -> Option<Guard<'_, T>> {
    mutex.try_lock()
}

#[derive(Default)]
pub(crate) struct Condvar(parking_lot::Condvar);

impl Condvar {
    pub(crate) fn wait<'a, T>(
        &self,
        mut guard: Guard<'a, T>,
        limit: Option<Duration>,
    ) -> Guard<'a, T> {
        match limit {
            Some(limit) => _ = self.0.wait_for(&mut guard, limit),
            None => self.0.wait(&mut guard),
        }
        guard
    }

    pub(crate) fn notify_one(&self) {
        self.0.notify_one();
    }

    pub(crate) fn notify_all(&self) {
        self.0.notify_all();
    }
}
