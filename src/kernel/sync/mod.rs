//! The facade: every lock, wait, atomic, thread and clock that the pool uses.
//!
//! The rest of the crate is the same text under every back end, so what the checkers explore is
//! what ships. `docs/vendoring.md` gives the contract that a back end must meet.

#![allow(clippy::disallowed_types, clippy::disallowed_methods, reason = "this is the facade")]

mod joiner;
mod mark;
#[cfg(not(selvedge_backend))]
mod os;
#[cfg(not(any(selvedge_backend, feature = "parking_lot")))]
mod std_locks;
#[cfg(not(selvedge_backend))]
use os as backend;
// Another platform's back end, or the checkers'.
#[cfg(selvedge_backend)]
use selvedge_backend as backend;

pub use backend::{
    Condvar, Guard, Mutex, ThreadId, cpus, lock_nested, orderly_locals, poll, polls, spin,
    thread_local,
};
pub use joiner::Joiner;
pub use mark::Mark;
pub use std::sync::atomic::Ordering;

// Aliases, since the lints see through a re-export.
/// The one kind of atomic that the pool needs.
pub type AtomicU32 = backend::AtomicU32;
/// A reading of a clock that never goes back.
pub type Instant = backend::Instant;
/// A worker's thread.
pub type JoinHandle = backend::JoinHandle<()>;
/// The settings for a worker's thread.
pub type ThreadBuilder = backend::Builder;

/// The calling thread's id. It can be asked for while thread-locals are being destroyed.
pub fn current_thread() -> ThreadId {
    backend::current().id()
}

/// What a thread that polls looks at. It orders nothing, and the thread takes a lock before it acts,
/// so a wrong value only costs time.
pub struct Hint(AtomicU32);

impl Default for Hint {
    fn default() -> Self {
        Self(AtomicU32::new(0))
    }
}

impl Hint {
    /// A recent value.
    #[inline]
    pub fn get(&self) -> bool {
        polls() && self.0.load(Ordering::Relaxed) != 0
    }

    /// Writes only a change, since a write takes the cache line from those who poll.
    #[inline]
    pub fn set(&self, value: bool) {
        if polls() && self.get() != value {
            self.0.store(value.into(), Ordering::Relaxed);
        }
    }
}

/// The next number from 1 up. It orders nothing, so no checker needs to see it.
pub fn unique_id() -> usize {
    static NEXT: std::sync::atomic::AtomicUsize = std::sync::atomic::AtomicUsize::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}
