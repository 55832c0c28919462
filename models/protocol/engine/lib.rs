//! Runs plain Rust on symbolic integers, and asks a solver about the result.
//!
//! The proof trusts this crate, which knows nothing of the pool. Code is compiled with
//! [`count::Count`] in place of `usize`. Arithmetic on it builds a [`Term`], and a comparison has
//! to return a `bool`, so [`explore`] runs the code once for each way its comparisons can go.

pub mod bits;
pub mod count;
mod paths;
mod query;
mod term;
#[cfg(test)]
mod tests;

pub use paths::{Outcome, decide, explore, formula, require};
pub use query::Query;
pub use term::{Substitution, Term};
