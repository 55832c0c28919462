//! Runs your own code, and the pool that it uses, under loom and shuttle.
//!
//! This crate is the pool's source again, built on locks, threads and clocks that a checker can
//! drive. Make it a dev-dependency, and have your tests take it for the pool:
//!
//! ```ignore
//! #[cfg(test)]
//! extern crate selvedge_check as selvedge;
//!
//! #[test]
//! fn no_request_is_lost() {
//!     selvedge_check::check(|| { /* make a pool, run your code, and assert */ });
//! }
//! ```
//!
//! Outside [`check`] the pool runs on real threads, so your other tests work as before. A checker
//! sees only the pool and the types in [`mock`], so use those for whatever your threads share.
//! `example/` is a whole crate that is set up this way.

extern crate harness as selvedge_backend;

#[allow(unused_imports, reason = "the pool shows the models more than a trace needs")]
#[path = "../../src/lib.rs"]
mod selvedge;
pub use selvedge::*;
// The pool's own paths begin at the crate's root.
use narration::{observe, observe_shutdown, observe_upgrade};
use selvedge::{api, jobs, kernel, sync};

mod check;
pub mod mock;
mod narration;

pub use check::{Check, Coverage, check};
pub use harness::trace::note;
pub use harness::{Budget, Cause, Failure, pause, set_up};
