//! The default locks: parking_lot's, with a condvar that polls for a moment before it sleeps.

use std::hint::spin_loop;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

pub use parking_lot::MutexGuard as Guard;

pub struct Mutex<T>(parking_lot::Mutex<T>);

impl<T> Mutex<T> {
    pub fn new(value: T) -> Self {
        Self(parking_lot::Mutex::new(value))
    }

    #[inline]
    pub fn lock(&self) -> Guard<'_, T> {
        self.0.lock()
    }
}

/// How often a waiter looks for a notification before it sleeps. Any number is correct.
const POLLS: u32 = 100;

#[derive(Default)]
pub struct Condvar {
    sleepers: parking_lot::Condvar,
    /// It changes only with the waiters' mutex held, which is what orders it.
    notifications: AtomicU32,
}

impl Condvar {
    pub fn wait<'a, T>(&self, mut guard: Guard<'a, T>, limit: Option<Duration>) -> Guard<'a, T> {
        let before = self.notifications.load(Relaxed);
        let notified = || self.notifications.load(Relaxed) != before;
        Guard::unlocked(&mut guard, || {
            (0..POLLS).take_while(|_| !notified()).for_each(|_| spin_loop())
        });
        match limit {
            _ if notified() => {}
            Some(limit) => _ = self.sleepers.wait_for(&mut guard, limit),
            None => self.sleepers.wait(&mut guard),
        }
        guard
    }

    pub fn notify_one(&self) {
        self.notifications.fetch_add(1, Relaxed);
        self.sleepers.notify_one();
    }

    pub fn notify_all(&self) {
        self.notifications.fetch_add(1, Relaxed);
        self.sleepers.notify_all();
    }
}
