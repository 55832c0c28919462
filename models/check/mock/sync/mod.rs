//! Like `std::sync`.

pub mod mpsc;

pub use std::sync::{Arc, LockResult, PoisonError, Weak};

pub use harness::like_std::{Condvar, Mutex, MutexGuard, WaitTimeoutResult};

/// Like `std::sync::atomic`.
pub mod atomic {
    pub use std::sync::atomic::Ordering;

    pub use harness::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize};
}
