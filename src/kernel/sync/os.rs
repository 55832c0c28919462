//! The back end for std's threads.

pub use std::sync::atomic::AtomicU32;
pub use std::thread::{Builder, JoinHandle, ThreadId, current};
pub use std::thread_local;
pub use std::time::Instant;

#[cfg(not(feature = "parking_lot"))]
pub use super::std_locks::{Condvar, Guard, Mutex, lock_nested, poll, polls, spin};
#[cfg(feature = "parking_lot")]
pub use crate::sync::parking_lot::{Condvar, Guard, Mutex, lock_nested, poll, polls, spin};

/// How many threads can run at once.
pub fn cpus() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Whether thread-locals are known to be destroyed newest first, and those with no destructor never.
pub fn orderly_locals() -> bool {
    cfg!(all(target_os = "linux", any(target_env = "gnu", target_env = "musl")))
}
