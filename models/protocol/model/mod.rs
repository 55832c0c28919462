//! A model of the pool around the shipped protocol, and the rules that it must keep.
//!
//! The proof, the search and the replay all compile this folder. Each supplies `super::kernel`:
//! the shipped files, with `usize` or with symbolic counts.

mod action;
mod census;
mod check;
mod fields;
mod invariant;
mod outcome;
mod rules;
mod step;
mod submit_rules;

pub use action::{Action, Choice, Start};
pub use census::{Census, Flag};
pub use check::{Check, Name};
pub use fields::{Field, Fields, describe, verdicts};
pub use invariant::{check_census, check_counters};
pub use outcome::{Failure, checked_step, panic_message};
pub use rules::check_step;
pub use step::{Decision, Effects, Pool, Step, decide};

use super::kernel;
