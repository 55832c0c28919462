//! Three mistakes that ordinary tests seldom catch, each beside its fix.
//!
//! `cargo test -- --nocapture` draws the execution that shows each one.

// In this crate's tests, `selvedge` is now the same pool under the checkers.
#[cfg(test)]
extern crate selvedge_check as selvedge;

pub mod batch;
pub mod relay;
pub mod tally;
