//! A back end for Linux whose mutex lends a blocked thread's priority to its holder.
//!
//! It never spins, yields or allocates. These inversions remain:
//!
//! - Inheritance stops at the locks. A thread that waits for room, for a result or for idleness
//!   lends nothing to the workers, so give them all one priority, as high as that thread needs.
//! - A submit that starts a worker calls the OS and the allocator, and may wait for that thread to
//!   start or for an old one to end. A fixed, prestarted pool does none of this.
//! - Blocked submitters get their turn (G16), so a later submit may wait for one of them to run.
//!   Where priorities differ, have every submitter use the `try_` calls, so that none is blocked.

#![forbid(unsafe_code)]

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use linux_futex::{Futex, Private};

pub use priority_inheriting_lock::{
    PriorityInheritingLock as Mutex, PriorityInheritingLockGuard as Guard,
};
pub use std::sync::atomic::AtomicU32;
pub use std::thread::{Builder, JoinHandle, ThreadId, current};
pub use std::thread_local;
pub use std::time::Instant;

/// A wait may end early, so a longer limit is cut to this, which the kernel cannot overflow on.
const LONGEST_WAIT: Duration = Duration::from_secs(24 * 60 * 60);

/// A futex that counts notifications. Unlike `pthread_cond_t`, it never waits for a waiter.
#[derive(Default)]
pub struct Condvar(Futex<Private>);

impl Condvar {
    pub fn wait<'a, T>(&self, guard: Guard<'a, T>, limit: Option<Duration>) -> Guard<'a, T> {
        // Read under the lock, so that a notification after the unlock stops the sleep.
        let seen = self.0.value.load(Relaxed);
        let mutex = Guard::mutex(&guard);
        drop(guard);
        match limit {
            Some(limit) => _ = self.0.wait_for(seen, limit.min(LONGEST_WAIT)),
            None => _ = self.0.wait(seen),
        }
        mutex.lock()
    }

    pub fn notify_one(&self) {
        self.notify(1);
    }

    pub fn notify_all(&self) {
        self.notify(i32::MAX);
    }

    fn notify(&self, waiters: i32) {
        self.0.value.fetch_add(1, Relaxed);
        self.0.wake(waiters);
    }
}

pub fn cpus() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// A thread that spun would hold up those of lower priority, which it may be waiting for.
pub fn polls() -> bool {
    false
}

pub fn poll(_ready: impl Fn() -> bool) {}

pub fn spin() {}

pub fn lock_nested<T>(mutex: &Mutex<T>) -> Guard<'_, T> {
    mutex.lock()
}

pub fn orderly_locals() -> bool {
    true
}
