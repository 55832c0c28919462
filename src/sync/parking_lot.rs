//! The default locks: parking_lot's, with a condvar that polls for a moment before it sleeps.

use std::cell::Cell;
use std::hint::spin_loop;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::thread::yield_now;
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

#[derive(Default)]
pub struct Condvar {
    sleepers: parking_lot::Condvar,
    // These change only with the waiters' mutex held, which is what orders them.
    pollers: AtomicU32,
    notifications: AtomicU32,
}

impl Condvar {
    pub fn wait<'a, T>(&self, mut guard: Guard<'a, T>, limit: Option<Duration>) -> Guard<'a, T> {
        let before = self.notifications.load(Relaxed);
        let notified = || self.notifications.load(Relaxed) != before;
        if self.pollers.load(Relaxed) < MOST_POLLERS {
            add(&self.pollers, 1);
            Guard::unlocked(&mut guard, || poll(notified));
            add(&self.pollers, -1);
        }
        match limit {
            _ if notified() => {}
            Some(limit) => _ = self.sleepers.wait_for(&mut guard, limit),
            None => self.sleepers.wait(&mut guard),
        }
        guard
    }

    pub fn notify_one(&self) {
        add(&self.notifications, 1);
        self.sleepers.notify_one();
    }

    pub fn notify_all(&self) {
        add(&self.notifications, 1);
        self.sleepers.notify_all();
    }
}

fn add(counter: &AtomicU32, n: i32) {
    counter.store(counter.load(Relaxed).wrapping_add_signed(n), Relaxed);
}

// The numbers below are hints, and the pool is correct with any. They come from `just bench` on a
// machine where a spin takes 25 ns and a yield 1 µs.

/// A notification ends every poll, so more pollers would only crowd the lock.
const MOST_POLLERS: u32 = 3;

thread_local! {
    /// How many of this thread's polls in a row have outlasted their spinning.
    static MISSES: Cell<u32> = const { Cell::new(0) };
}

/// Looks for a notification: spinning, in case the notifier has a core of its own, and then yielding,
/// in case it is waiting for this one.
fn poll(notified: impl Fn() -> bool) {
    let misses = MISSES.get();
    let looks = if misses % 8 == 0 { 30 } else { 4 };
    for _ in 0..looks {
        spin(3);
        if notified() {
            return MISSES.set(0);
        }
    }
    MISSES.set(misses.wrapping_add(1));
    // Two threads that keep yielding to each other stay on one core. A sleep lets the OS part them.
    let yields = if misses % 128 == 127 { 0 } else { 10 };
    (0..yields).take_while(|_| !notified()).for_each(|_| yield_now());
}

/// Lets the inbox fill for a moment, if its last batch was small and it has room for a larger one.
/// Each batch takes the inbox's cache lines away from the submitters.
pub fn gather(batch: usize, room: usize) {
    if (2..128).contains(&batch) && room > 128 {
        spin(70);
    }
}

/// Gives a worker a moment to empty a full inbox, which costs less than blocking or spawning.
pub fn linger(nth: u32) -> bool {
    spin(12);
    nth < 3
}

fn spin(times: u32) {
    (0..times).for_each(|_| spin_loop());
}
