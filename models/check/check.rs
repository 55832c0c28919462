//! One test under both checkers.

use std::fmt;
use std::sync::Arc;

use harness::{Budget, Cause, Checker, Failure};

/// Runs `body` under the checkers with the settings of [`Check::new`], and prints what that
/// covered.
///
/// # Panics
/// With the trace, if the check fails.
#[track_caller]
pub fn check(body: impl Fn() + Send + Sync + 'static) {
    match Check::new().run(body) {
        Ok(coverage) => println!("{coverage}"),
        Err(failure) => panic!("{failure}"),
    }
}

/// The settings for a check.
#[derive(Clone, Copy, Debug)]
#[must_use = "a check does nothing until it is run"]
pub struct Check {
    budget: Budget,
    max_executions: u64,
    samples: usize,
    seed: u64,
}

/// What a passing check covered.
#[derive(Clone, Debug)]
pub struct Coverage {
    /// The faults under which loom tried every interleaving, and the executions that took. If it
    /// could not finish with all of them allowed, this is its search with none.
    pub exhaustive: Option<(Budget, u64)>,
    /// Why loom stopped short, if it did.
    pub too_large: Option<String>,
    /// The number of schedules that shuttle tried.
    pub sampled: u64,
}

impl Default for Check {
    fn default() -> Self {
        Self::new()
    }
}

impl Check {
    /// One wait fault and one failed spawn in each execution, 20,000 executions for loom, and
    /// 1,000 schedules from seed 1 for shuttle.
    pub fn new() -> Self {
        let budget = Budget { waits: 1, spawns: 1, stalls: 0 };
        Self { budget, max_executions: 20_000, samples: 1_000, seed: 1 }
    }

    /// How many waits in one execution may time out early, wake for no reason, or be notified late
    /// or out of turn. Apart from these, a wait times out only when every thread is blocked.
    pub fn wait_faults(self, waits: usize) -> Self {
        Self { budget: Budget { waits, ..self.budget }, ..self }
    }

    /// How many of the pools' spawns may fail in one execution. None does in a
    /// [`set_up`](crate::set_up).
    pub fn failed_spawns(self, spawns: usize) -> Self {
        Self { budget: Budget { spawns, ..self.budget }, ..self }
    }

    /// How often in one execution a clock may jump past any limit between two readings.
    pub fn stalls(self, stalls: usize) -> Self {
        Self { budget: Budget { stalls, ..self.budget }, ..self }
    }

    /// How many executions each of loom's searches may take before it leaves the rest to shuttle.
    pub fn max_executions(self, max_executions: u64) -> Self {
        Self { max_executions, ..self }
    }

    /// How many schedules shuttle tries.
    pub fn samples(self, samples: usize) -> Self {
        Self { samples, ..self }
    }

    /// Chooses those schedules.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Calls `body` once for each execution. It must make its pools and its shared state itself,
    /// and do the same again whenever it sees the same.
    ///
    /// # Errors
    /// The first execution that deadlocks, never ends, or has a panic on any thread, even one that
    /// the pool catches. To panic on purpose, use [`std::panic::resume_unwind`].
    ///
    /// # Panics
    /// If there are to be no samples.
    pub fn run(self, body: impl Fn() + Send + Sync + 'static) -> Result<Coverage, Failure> {
        let body = Arc::new(body);
        let run = |checker, budget| {
            let check = harness::Check::new(checker).faults(budget).hiding(is_pool_source);
            let check = check.samples(self.samples).seed(self.seed);
            let body = body.clone();
            check.max_executions(self.max_executions).run(move || body())
        };
        // Loom goes first, since its traces have the fewest switches.
        let (mut exhaustive, mut too_large) = (None, None);
        let mut budgets = vec![Budget::default(), self.budget];
        budgets.dedup();
        for budget in budgets {
            match run(Checker::Loom, budget) {
                Ok(explored) => exhaustive = Some((budget, explored.executions)),
                Err(failure) if failure.cause == Cause::TooLarge => {
                    too_large = Some(failure.message);
                    break;
                }
                Err(failure) => return Err(failure),
            }
        }
        let sampled = run(Checker::Shuttle, self.budget)?.executions;
        Ok(Coverage { exhaustive, too_large, sampled })
    }
}

/// Whether the compiler's name for a file is that of one of the pool's.
fn is_pool_source(file: &str) -> bool {
    let within = file.strip_prefix(file!().trim_end_matches("check.rs"));
    within.is_some_and(|path| path.starts_with(".."))
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((budget, executions)) = self.exhaustive {
            writeln!(f, "exhaustive: {executions} executions under loom (faults: {budget})")?;
        }
        if let Some(why) = &self.too_large {
            writeln!(f, "not exhaustive with every fault: {why}")?;
        }
        write!(f, "sampled: {} schedules under shuttle", self.sampled)
    }
}
