//! Finds an SMT solver for the proof.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::ValueEnum;
use model::{Solver, SolverKind};

use crate::project::Project;

/// Where `just check-models` installs z3.
const PINNED_Z3: &str = "target/z3/bin/z3";

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Choice {
    Z3,
    Cvc5,
}

/// The first that starts, of the pinned z3 and those in `PATH`. One that was chosen must start.
pub fn find(project: &Project, choice: Option<Choice>) -> Result<Option<Solver>> {
    let candidates = [
        (Choice::Z3, SolverKind::Z3, project.root.join(PINNED_Z3)),
        (Choice::Z3, SolverKind::Z3, PathBuf::from("z3")),
        (Choice::Cvc5, SolverKind::Cvc5, PathBuf::from("cvc5")),
    ];
    let allowed = candidates.into_iter().filter(|it| choice.is_none_or(|choice| choice == it.0));
    let mut solvers = allowed.map(|(_, kind, program)| Solver { kind, program });
    match (solvers.find(|solver| version(solver).is_ok()), choice) {
        (None, Some(Choice::Z3)) => bail!("z3 is neither at {PINNED_Z3} nor in PATH"),
        (None, Some(Choice::Cvc5)) => bail!("cvc5 is not in PATH"),
        (found, _) => Ok(found),
    }
}

pub fn version(solver: &Solver) -> Result<String> {
    // duct would not look up a `Path` in `PATH`.
    let text = duct::cmd!(solver.program.as_os_str(), "--version").stderr_null().read()?;
    Ok(text.lines().next().unwrap_or_default().to_owned())
}
