//! Runs concurrent code under loom or shuttle, with the faults that neither has, and draws the
//! execution that fails.
//!
//! The crate's root is a back end for the pool's facade, and knows nothing else of the pool.
//! Inside a [`Check`] its locks, threads and clocks belong to the checker. Outside one they are
//! std's.
//!
//! ```
//! use selvedge_harness::{spawn, Check, Checker, Mutex};
//! use std::sync::Arc;
//!
//! let lost_update = Check::new(Checker::Loom).run(|| {
//!     let total = Arc::new(Mutex::new(0));
//!     let add = |total: Arc<Mutex<u32>>| {
//!         let seen = *total.lock();
//!         *total.lock() = seen + 1;
//!     };
//!     let theirs = total.clone();
//!     let other = spawn(move || add(theirs));
//!     add(total.clone());
//!     other.join().unwrap();
//!     assert_eq!(*total.lock(), 2);
//! });
//! assert!(lost_update.is_err());
//! ```

#![forbid(unsafe_code)]
#![deny(missing_docs)]

mod actor;
mod backend;
mod check;
mod engine;
mod execution;
mod failure;
mod faults;
mod host;
pub mod like_std;
mod object;
mod schedule;
mod stage;
pub mod trace;

pub use actor::{Role, locks_held, role};
pub use backend::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize};
pub use backend::clock::{Instant, now, sleep, time_waited};
pub use backend::condvar::Condvar;
pub use backend::local::{AccessError, LocalKey, Locals, orderly_locals};
pub use backend::mutex::{Guard, Mutex};
pub use backend::polling::{during_polls, lock_nested, poll, polls, spin};
pub use backend::thread::{Builder, JoinHandle, Thread, ThreadId};
pub use backend::thread::{cpus, current, destroy_locals, spawn, spawn_worker, unjoined};
pub use check::{Check, Checker, Explored, checker};
pub use execution::shared;
pub use failure::{Cause, Failure};
pub use faults::{Budget, DUE, LONG, MEDIUM, SHORT, Timeouts};
pub use stage::{Parker, Probe, pass_time, pause, set_up, until_quiet};
