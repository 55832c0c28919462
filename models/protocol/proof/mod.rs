//! Puts the theorem to a solver, one action at a time.

mod constants;
mod counterexample;
mod guards;
mod theorem;
mod value;
mod word;

use anyhow::{bail, Context, Result};
use model::{Explored, Settings};

pub use guards::{cases_can_occur, terms_agree};
pub use word::prove_control_word;

use crate::engine::Query;
use crate::symbolic::kernel::{Call, Caller};
use crate::symbolic::model::Action;
use theorem::Theorem;

/// A share of the actions. Each is proved in a process of its own, and the theorem needs them all.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    Workers,
    Starts,
    /// With the base case.
    Owners,
    Submits(Caller),
}

impl Part {
    pub const ALL: [(&str, Self); 6] = [
        ("workers", Self::Workers),
        ("starts", Self::Starts),
        ("owners", Self::Owners),
        ("submits", Self::Submits(Caller::Outside)),
        ("submits-by-workers", Self::Submits(Caller::Own)),
        ("submits-by-start-hooks", Self::Submits(Caller::Starting)),
    ];

    fn of(action: Action) -> Self {
        match action {
            Action::Call(Call::CarryOn | Call::Next(_) | Call::Exit) => Self::Workers,
            Action::EndStart(..) => Self::Starts,
            Action::Call(Call::Submit(request)) => Self::Submits(request.caller),
            Action::Post => Self::Submits(Caller::Outside),
            _ => Self::Owners,
        }
    }
}

pub fn prove(part: Part, settings: &Settings) -> Result<Explored> {
    let theorem = Theorem::new();
    let actions = Action::all(theorem.numbers()).into_iter().enumerate();
    let steps = actions.filter(|&(_, action)| Part::of(action) == part);
    let steps = steps.map(|(index, action)| (Some(index), theorem.step(action)));
    let base = (part == Part::Owners).then(|| (None, theorem.new_pool()));
    let mut executions = 0;
    for (index, case) in base.into_iter().chain(steps) {
        let query = theorem.query(case.given & !case.claim);
        let file = index.map_or("new-pool".to_owned(), |index| format!("step-{index:03}"));
        if ask(&query, Expect::Unsat, &file, &case.name, settings)? {
            let report = counterexample::report(&query, index, &settings.solver)?;
            bail!(report);
        }
        executions += 1;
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
    query.is_satisfiable(&settings.solver).with_context(|| format!("not decided: {about}"))
}
