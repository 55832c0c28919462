//! The types that the pool's facade asks of a back end.
//!
//! Used plainly, both checkers pass broken pools. These types add what they leave out, and
//! `self_tests` shows each addition catching a bug that the plain checker misses.

pub mod atomic;
pub mod clock;
pub mod condvar;
pub mod local;
pub mod mutex;
pub mod polling;
pub mod thread;
mod timeouts;
