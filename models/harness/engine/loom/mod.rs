//! Runs a check under loom: every interleaving, under every plan of faults.

mod memory;
pub mod plans;
mod races;
mod rivals;
mod steps;

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

pub(crate) use steps::Loom;

use super::main_thread;
use crate::check::Run;
use crate::execution::lock;
use crate::{Cause, Failure};

/// Why a search was left unfinished.
enum Interruption {
    /// It met rivals that it had not allowed for.
    NewRivals,
    /// It met a second atomic, so the searches before it left out stale reads.
    SecondAtomic,
    TooManyExecutions,
}

pub(crate) fn explore(run: &Arc<Run>) -> Result<(), Failure> {
    loop {
        match plans::for_each(|| search(run)) {
            Ok(()) => return Ok(()),
            Err(Interruption::TooManyExecutions) => {
                let message = format!("loom needs over {} executions", run.check.max_executions);
                return Err(Failure::new(Cause::TooLarge, message));
            }
            Err(_) => {
                steps::allow_stale_reads();
                let mut explored = lock(&run.explored);
                (explored.executions, explored.stale_reads) = (0, true);
            }
        }
    }
}

/// Searches under one plan until that turns up no new rivals. Only that last pass counts.
fn search(run: &Arc<Run>) -> Result<(), Interruption> {
    let before = lock(&run.explored).executions;
    loop {
        match pass(run) {
            Err(Interruption::NewRivals) => lock(&run.explored).executions = before,
            outcome => return outcome,
        }
    }
}

fn pass(run: &Arc<Run>) -> Result<(), Interruption> {
    let run = run.clone();
    let execution = move || {
        let too_many = run.begun.load(Relaxed) >= run.check.max_executions;
        match between_executions() {
            // Loom has no other way to stop a search.
            Err(interruption) => resume_unwind(Box::new(interruption)),
            Ok(()) if too_many => resume_unwind(Box::new(Interruption::TooManyExecutions)),
            Ok(()) => steps::run_main(|| main_thread(&run)),
        }
    };
    match catch_unwind(AssertUnwindSafe(|| unbounded().check(execution))) {
        Ok(()) => between_executions(),
        Err(payload) => Err(*payload.downcast().unwrap_or_else(|other| resume_unwind(other))),
    }
}

fn between_executions() -> Result<(), Interruption> {
    plans::next_execution();
    steps::take_news()
}

/// Loom's first run installs a hook. That would wait for ever on a thread that had halted in ours.
pub(crate) fn install_its_hook() {
    unbounded().check(|| ());
}

/// Sets every field, since loom takes its defaults from the environment.
fn unbounded() -> loom::model::Builder {
    let mut loom = loom::model::Builder::new();
    loom.max_threads = loom::MAX_THREADS;
    // Passing this is a failure, unlike the three limits after it, which would end in silence.
    loom.max_branches = 30_000;
    loom.max_permutations = None;
    loom.max_duration = None;
    loom.preemption_bound = None;
    loom.checkpoint_file = None;
    loom.checkpoint_interval = usize::MAX;
    loom.expect_explicit_explore = true;
    loom.location = false;
    loom.log = false;
    loom
}
