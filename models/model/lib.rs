//! What a program of models and the runner tell each other.
//!
//! Every binary of this workspace, apart from the runner's, hands its models to [`serve!`].

#![deny(missing_docs)]

mod guarantee;
mod program;

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use guarantee::{Guarantee, guarantees};
pub use program::{Listing, SOURCE_VARIABLE, serve};

/// One check under one checker.
pub struct Model {
    /// The kind of fault that it looks for.
    pub family: &'static str,
    /// Unique within its family and checker.
    pub name: String,
    /// What runs it.
    pub checker: Checker,
    /// What a pass shows.
    pub evidence: Evidence,
    /// The guarantees that it can fail for.
    pub guarantees: Vec<Guarantee>,
    /// The faults that it injects, in words.
    pub faults: String,
    /// Whether only `--deep` runs it.
    pub deep: bool,
    /// It has a process to itself. To fail, it prints why and exits with an error, or panics.
    pub run: Box<dyn Fn(&Settings) -> Explored>,
}

/// A way to run a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Checker {
    /// The runner, which reads the source.
    Source,
    /// An SMT solver, on the protocol with symbolic counters.
    Solver,
    /// Every interleaving, with no preemption bound.
    Loom,
    /// Every state of the protocol's counters, within caps.
    Search,
    /// Seeded schedules.
    Shuttle,
    /// Real threads, with the default features.
    Threads,
    /// Real threads, with no features and so with std's locks.
    ThreadsStd,
}

impl fmt::Display for Checker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What a pass shows, the strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Evidence {
    /// A solver found that no step breaks it, at any size.
    Proved,
    /// A search of one race ended, with no bound on the schedules.
    Exhaustive,
    /// A search ended, within caps.
    Bounded,
    /// Some schedules or programs were tried.
    Sampled,
    /// The checks can be trusted. It says nothing of a guarantee.
    SelfTest,
}

impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What the command line chose.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    /// Chooses whatever is sampled.
    pub seed: u64,
    /// What the proof asks.
    pub solver: Solver,
    /// A directory into which the proof writes its queries.
    pub smt_lib: Option<PathBuf>,
    /// How much work a failure is worth.
    pub on_failure: OnFailure,
}

/// What to do once a model is known to fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum OnFailure {
    /// Look for the counterexample that is easiest to read.
    Explain,
    /// End as soon as possible, since only the verdict is wanted.
    Stop,
}

impl Default for Settings {
    fn default() -> Self {
        let solver = Solver { kind: SolverKind::Z3, program: "z3".into() };
        Self { seed: 1, solver, smt_lib: None, on_failure: OnFailure::Explain }
    }
}

/// An installed SMT solver.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Solver {
    /// Decides its arguments.
    pub kind: SolverKind,
    /// A path, or a name to look up in `PATH`.
    pub program: PathBuf,
}

/// The solvers that the proof can use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SolverKind {
    /// The default.
    Z3,
    /// An independent second opinion.
    Cvc5,
}

/// What a passing model explored.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Explored {
    /// Executions, or a search's states, or a proof's queries. With none, the model fails.
    pub executions: u64,
    /// How large the largest of them was, in words.
    pub size: String,
}
