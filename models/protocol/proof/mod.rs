//! Puts the theorem to a solver.

mod constants;
mod counterexample;
mod guards;
mod theorem;
mod value;
mod walk;
mod word;

use anyhow::{Context, Result, bail};
use model::{Explored, OnFailure, Settings, SolverKind};

pub use guards::{cases_can_occur, terms_agree};
pub use word::prove_control_word;

use crate::concrete::kernel::Call;
use crate::concrete::model::Action;
use engine::Query;
use theorem::{Case, Theorem};

/// A share of the actions. Each is proved in a process of its own, and the theorem needs both.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Submitters,
    /// With the base case.
    WorkersAndOwners,
}

/// Actions that one query covers.
struct Group {
    name: String,
    part: Part,
    /// Indices into [`Action::all`].
    actions: Vec<usize>,
}

/// Every action, once. Submits have most of their reasoning in common, so with z3 they share
/// queries. cvc5 is quicker with one for each.
fn groups(solver: SolverKind) -> Vec<Group> {
    let mut groups: Vec<Group> = Vec::new();
    for (index, action) in Action::all([0, 0]).into_iter().enumerate() {
        let (name, part) = match action {
            Action::Post => ("Post".to_owned(), Part::Submitters),
            Action::Call(Call::Submit(request)) if solver == SolverKind::Z3 => {
                (format!("Submit, round {:?}", request.round), Part::Submitters)
            }
            Action::Call(Call::Submit(_)) => (format!("{action:?}"), Part::Submitters),
            Action::Call(Call::Resize { .. }) => ("Resize".to_owned(), Part::WorkersAndOwners),
            Action::EndStart(start, Call::Failed { with_task, .. }) => {
                (format!("Failed, {start:?}, with task {with_task}"), Part::WorkersAndOwners)
            }
            _ => (format!("{action:?}"), Part::WorkersAndOwners),
        };
        match groups.iter_mut().find(|group| group.name == name) {
            Some(group) => group.actions.push(index),
            None => groups.push(Group { name, part, actions: vec![index] }),
        }
    }
    groups
}

pub fn prove(part: Part, settings: &Settings) -> Result<Explored> {
    let theorem = Theorem::new();
    let mut executions = 0;
    let mut refute = |case: Case, file: &str, about: &str| {
        executions += 1;
        let query = theorem.query(case.given & !case.claim);
        let fails = ask(&query, Expect::Unsat, file, about, settings)?;
        fails
            .then(|| counterexample::smallest(&query, &theorem.census.terms, &settings.solver))
            .transpose()
    };
    if part == Part::WorkersAndOwners
        && let Some(example) = refute(theorem.new_pool(), "new-pool", "A new pool")?
    {
        bail!(counterexample::report_new_pool(&example));
    }
    let groups = groups(settings.solver.kind).into_iter();
    for Group { name, actions, .. } in groups.filter(|group| group.part == part) {
        let file = format!("step-{:03}", actions[0]);
        if let Some(example) = refute(theorem.step(&actions), &file, &name)? {
            bail!(counterexample::report_step(&example));
        }
    }
    Ok(Explored { executions, size: "any size".to_owned() })
}

#[derive(Clone, Copy)]
enum Expect {
    /// No counterexample exists.
    Unsat,
    /// A guard's example does.
    Sat,
}

/// Whether the query is satisfiable. Writes it out first, if that was asked for.
fn ask(
    query: &Query,
    expect: Expect,
    file: &str,
    about: &str,
    settings: &Settings,
) -> Result<bool> {
    if let Some(directory) = &settings.smt_lib {
        let status = match expect {
            Expect::Unsat => "unsat",
            Expect::Sat => "sat",
        };
        let path = directory.join(format!("{file}.smt2"));
        let text = format!("; {about}\n(set-info :status {status})\n{}", query.to_smtlib());
        std::fs::write(&path, text).with_context(|| format!("cannot write {path:?}"))?;
    }
    let answer = query.is_satisfiable(&settings.solver);
    match (answer.with_context(|| format!("not decided: {about}"))?, expect, settings.on_failure) {
        (true, Expect::Unsat, OnFailure::Stop) => {
            bail!("the solver finds a counterexample: {about}")
        }
        (satisfiable, ..) => Ok(satisfiable),
    }
}
