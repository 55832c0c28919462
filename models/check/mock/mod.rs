//! Stand-ins for std's types, which a checker can see. Outside a check they behave as std's do,
//! except that no lock is ever poisoned.
//!
//! ```ignore
//! #[cfg(test)]
//! use selvedge_check::mock::sync::{Arc, Mutex};
//! #[cfg(not(test))]
//! use std::sync::{Arc, Mutex};
//! ```
//!
//! A checker runs all of its threads on one of the OS's. So they share any of std's thread-locals,
//! and blocking on one of std's locks or channels stops them all.

pub mod sync;
pub mod thread;

pub use harness::thread_local;

/// Like `std::time`. Under a checker each thread has its own clock, which moves when it waits.
pub mod time {
    pub use std::time::Duration;

    pub use harness::Instant;
}
