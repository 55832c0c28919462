//! What the suite's three builds tell the runner.

#![deny(missing_docs)]

use std::fmt;

/// The family that checks the checkers, and not the pool.
pub const SELF_TEST: &str = "self-test";

/// One row of the table: a scenario under one checker.
pub struct Model {
    /// The kind of fault that it looks for.
    pub family: &'static str,
    /// Unique within its family and checker.
    pub name: String,
    /// What runs it.
    pub checker: Checker,
    /// The faults that it injects, in words.
    pub faults: String,
    /// The guarantees that it checks.
    pub guarantees: &'static str,
    /// Whether only `--deep` runs it.
    pub deep: bool,
    /// Runs it from a seed. It needs a process to itself, and ends that process if it fails.
    pub run: Box<dyn Fn(u64) -> Explored + Send + Sync>,
}

impl Model {
    /// The name that selects this model alone.
    pub fn id(&self) -> String {
        format!("{}/{}/{}", self.family, self.name, self.checker)
    }

    /// How much a passing run has covered. A search of the pool that stops early fails instead.
    pub fn coverage(&self) -> &'static str {
        match self.checker {
            // A cure's self-test stops at the failure that it is meant to find.
            _ if self.family == SELF_TEST => SELF_TEST,
            Checker::Loom => "exhaustive",
            Checker::Stateright => "bounded",
            Checker::Shuttle | Checker::Threads => "sampled",
        }
    }
}

/// A way to run a scenario.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Checker {
    /// Every interleaving, with no preemption bound.
    Loom,
    /// Every state of the protocol's counters, within caps.
    Stateright,
    /// Seeded schedules: half PCT, half random.
    Shuttle,
    /// Whatever the OS does, with the shipped back end.
    Threads,
}

impl fmt::Display for Checker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// What a passing model explored.
pub struct Explored {
    /// Executions, or states for a search.
    pub executions: u64,
    /// The most workers, callers and tasks in any of them.
    pub size: String,
}

impl Explored {
    /// Ends a model's process with the line that [`parse`](Self::parse) reads.
    pub fn report(self) -> ! {
        println!("{} {}", self.executions, self.size);
        std::process::exit(0)
    }

    /// Reads a model's output. A run with no executions has explored nothing.
    pub fn parse(output: &str) -> Option<Self> {
        let (executions, size) = output.trim_end().split_once(' ')?;
        let executions = executions.parse().ok().filter(|&n| n > 0)?;
        Some(Self { executions, size: size.to_owned() })
    }
}
