//! The pool under load on real threads, since the checkers trust the OS and the locks.
//!
//! These runs are sampled: the seeds fix what each thread asks for, and the OS picks the schedule.
//! They are brief unless `SELVEDGE_STRESS=full`; add `-- --nocapture` to see their figures.

#[path = "../support/mod.rs"]
mod support;

mod forks;
mod ledger;
mod random_pool;
mod storm;
mod threads;

use std::env;
use std::sync::{Mutex, MutexGuard, PoisonError};

fn size(brief: usize, full: usize) -> usize {
    match env::var("SELVEDGE_STRESS").as_deref() {
        Ok("full") => full,
        Ok("brief") | Err(env::VarError::NotPresent) => brief,
        other => panic!("SELVEDGE_STRESS must be `brief` or `full`, not {other:?}"),
    }
}

/// The runs take turns, since one of them measures the whole process.
fn alone() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}
