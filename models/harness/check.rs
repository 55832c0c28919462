//! What to run, under which checker, and what came of it.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use crate::execution::{self, Execution};
use crate::failure::{self, Failure};
use crate::host::Host;
use crate::{Budget, Locals, Timeouts};

/// How long one execution may last. It takes a millisecond or so, unless it blocks where no
/// checker can see.
const WATCHDOG: Duration = Duration::from_secs(60);

/// A way to choose interleavings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Checker {
    /// Every interleaving, under every set of faults within the budget. At most five threads.
    Loom,
    /// Seeded schedules and faults: half random, half PCT.
    Shuttle,
    /// Whatever the OS does. Of the faults, only spawns fail.
    Threads,
}

/// The checker that this thread runs under, if any.
pub fn checker() -> Option<Checker> {
    execution::try_with(|execution| execution.run.check.checker)
}

/// The settings for one search.
#[derive(Clone, Copy, Debug)]
#[must_use = "a check does nothing until it is run"]
pub struct Check {
    pub(crate) checker: Checker,
    pub(crate) budget: Budget,
    pub(crate) timeouts: Timeouts,
    pub(crate) locals: Locals,
    pub(crate) polling: bool,
    pub(crate) may_poll: bool,
    pub(crate) samples: usize,
    pub(crate) seed: u64,
    pub(crate) max_executions: u64,
    pub(crate) max_steps: Option<usize>,
    pub(crate) hidden: fn(&str) -> bool,
    pub(crate) hints: Option<&'static str>,
}

/// What a passing check covered.
#[derive(Clone, Copy, Debug, Default)]
pub struct Explored {
    /// The executions. Loom's count leaves out any search that it had to begin again, and any
    /// execution that never came to a fault that was planned for it.
    pub executions: u64,
    /// Whether loads could return stale values, as under loom once a second atomic is in use.
    pub stale_reads: bool,
    /// The most threads that a [`Builder`](crate::Builder) started in one execution.
    pub workers: usize,
    /// The most other threads in one execution, main included.
    pub callers: usize,
}

impl Check {
    /// A check with no faults. If it samples, it takes 1,000 samples from seed 1.
    pub fn new(checker: Checker) -> Self {
        Self {
            checker,
            budget: Budget::default(),
            timeouts: Timeouts::Natural,
            locals: Locals::Orderly,
            polling: false,
            may_poll: true,
            samples: 1_000,
            seed: 1,
            max_executions: u64::MAX,
            max_steps: None,
            hidden: |_| false,
            hints: None,
        }
    }

    /// How many faults one execution may have.
    pub fn faults(self, budget: Budget) -> Self {
        Self { budget, ..self }
    }

    /// When a timed wait runs out with no fault.
    pub fn timeouts(self, timeouts: Timeouts) -> Self {
        Self { timeouts, ..self }
    }

    /// How a thread's locals are destroyed.
    pub fn locals(self, locals: Locals) -> Self {
        Self { locals, ..self }
    }

    /// Whether threads [poll](crate::polls) in every execution.
    pub fn polling(self, polling: bool) -> Self {
        Self { polling, ..self }
    }

    /// Whether they poll in half of shuttle's executions, as they do by default.
    pub fn may_poll(self, may_poll: bool) -> Self {
        Self { may_poll, ..self }
    }

    /// How many executions shuttle or the OS runs.
    ///
    /// # Panics
    /// If it is zero, since that check could not fail.
    pub fn samples(self, samples: usize) -> Self {
        assert!(samples > 0, "a check needs at least one sample");
        Self { samples, ..self }
    }

    /// Chooses the sampled schedules and faults.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Makes a search by loom fail as [`TooLarge`](crate::Cause::TooLarge) after this many executions.
    pub fn max_executions(self, max_executions: u64) -> Self {
        Self { max_executions, ..self }
    }

    /// Replaces the checker's own limit on the steps of an execution.
    pub fn max_steps(self, max_steps: usize) -> Self {
        Self { max_steps: Some(max_steps), ..self }
    }

    /// Leaves out of a trace the locks and atomics that are made in these source files.
    pub fn hiding(self, hidden: fn(file: &str) -> bool) -> Self {
        Self { hidden, ..self }
    }

    /// Takes the atomics that are made in a source file for hints: flags whose value must not matter.
    /// Using one is no step, and under shuttle it is sometimes read wrongly.
    pub fn hints_in(self, end_of_path: &'static str) -> Self {
        Self { hints: Some(end_of_path), ..self }
    }

    /// Calls `body` once for each execution, which lasts until all of its threads have ended.
    ///
    /// # Errors
    /// The first execution that deadlocks, or in which any thread panics, even if the panic is
    /// caught. To panic on purpose, use [`std::panic::resume_unwind`].
    ///
    /// A failed execution is never unwound to its end, since its destructors would wait for threads
    /// that no longer run. Its memory and one sleeping OS thread stay until the process ends.
    pub fn run(self, body: impl Fn() + Send + Sync + 'static) -> Result<Explored, Failure> {
        self.run_boxed(Box::new(body))
    }

    fn run_boxed(self, body: Box<dyn Fn() + Send + Sync>) -> Result<Explored, Failure> {
        let (outcome, outcomes) = channel();
        let (begun, explored, latest) = Default::default();
        let run = Arc::new(Run { check: self, body, outcome, begun, explored, latest });
        let host = Host::start(run.clone());
        loop {
            let begun = run.begun.load(Relaxed);
            match outcomes.recv_timeout(WATCHDOG) {
                Ok(Ok(explored)) if self.checker == Checker::Shuttle => {
                    host.keep();
                    return Ok(explored);
                }
                Ok(outcome) => return outcome,
                Err(RecvTimeoutError::Timeout) if run.begun.load(Relaxed) > begun => {}
                Err(_) => return Err(failure::stuck(&run, WATCHDOG)),
            }
        }
    }
}

/// A check that is under way.
pub(crate) struct Run {
    pub check: Check,
    pub body: Box<dyn Fn() + Send + Sync>,
    outcome: Sender<Result<Explored, Failure>>,
    /// Every execution so far, counted or not.
    pub begun: AtomicU64,
    pub explored: Mutex<Explored>,
    /// For the watchdog to draw.
    pub latest: Mutex<Weak<Mutex<Execution>>>,
}

impl Run {
    /// Only the first outcome is heard.
    pub fn end(&self, outcome: Result<Explored, Failure>) {
        _ = self.outcome.send(outcome);
    }
}
