//! The default locks: parking_lot's, and the polling that comes before a sleep.

use std::cell::Cell;
use std::hint::spin_loop;
use std::thread::yield_now;
use std::time::{Duration, Instant};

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
pub struct Condvar(parking_lot::Condvar);

impl Condvar {
    pub fn wait<'a, T>(&self, mut guard: Guard<'a, T>, limit: Option<Duration>) -> Guard<'a, T> {
        match limit {
            Some(limit) => _ = self.0.wait_for(&mut guard, limit),
            None => self.0.wait(&mut guard),
        }
        guard
    }

    pub fn notify_one(&self) {
        self.0.notify_one();
    }

    pub fn notify_all(&self) {
        self.0.notify_all();
    }
}

#[inline]
pub fn polls() -> bool {
    true
}

// The numbers below are hints, and the pool is correct with any. They come from `just bench` on a
// machine where a pause takes 25 ns and a yield 1 µs.

pub fn spin() {
    (0..72_u32).for_each(|_| spin_loop());
}

/// parking_lot yields after a few pauses, which is too soon for a lock that another core holds.
#[inline]
pub fn lock_nested<T>(mutex: &Mutex<T>) -> Guard<'_, T> {
    mutex.0.try_lock().unwrap_or_else(|| {
        look(100, 1, || !mutex.0.is_locked());
        mutex.lock()
    })
}

thread_local! {
    /// How many of this thread's polls in a row may have been waiting for a thread on its own core.
    static MISSES: Cell<u32> = const { Cell::new(0) };
}

/// A yield that returns sooner has run no other thread.
const SHORTEST_SWITCH: Duration = Duration::from_nanos(1_500);
/// Yields that take longer have run threads with plenty to do, and a sleep costs less than more.
const BUSY_CORE: Duration = Duration::from_micros(80);

/// Spins, in case the awaited thread has a core of its own, and then yields, in case it is waiting
/// for this one.
pub fn poll(ready: impl Fn() -> bool) {
    if ready() {
        return;
    }
    let misses = MISSES.get();
    if look(if misses.is_multiple_of(4) { 30 } else { 12 }, 3, &ready) {
        return MISSES.set(0);
    }
    // Two threads that keep yielding to each other stay on one core. A sleep lets the OS part them.
    let most = if misses % 8 == 7 { 0 } else { 8 };
    let (start, mut yields) = (Instant::now(), 0_u32);
    while yields < most && !ready() && start.elapsed() < BUSY_CORE {
        yield_now();
        yields = yields.saturating_add(1);
    }
    let time = start.elapsed();
    let on_another_core = yields > 1 && ready() && time < SHORTEST_SWITCH.saturating_mul(yields);
    MISSES.set(if on_another_core || time > BUSY_CORE { 0 } else { misses.wrapping_add(1) });
}

/// Whether it is `ready` at any of some `looks`, which are so many `pauses` apart.
fn look(looks: u32, pauses: u32, ready: impl Fn() -> bool) -> bool {
    for _ in 0..looks {
        if ready() {
            return true;
        }
        (0..pauses).for_each(|_| spin_loop());
    }
    false
}
