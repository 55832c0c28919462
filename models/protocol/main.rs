//! The shipped protocol, proved for any number of workers, submitters and tasks.
//!
//! `model/` says what a step is and what must hold. It is compiled twice, with the kernel's own
//! files: `symbolic` for `proof/`, which rests on `engine/`, and `concrete` for `search`. The suite
//! compiles it once more for `replay`, which shows that the monitor keeps to the model.

#![allow(clippy::duplicate_mod, reason = "the same files are compiled with two kinds of count")]

#[allow(dead_code, unused_imports, reason = "neither build uses all of what they share")]
mod concrete;
mod proof;
mod search;
#[allow(
    dead_code,
    unused_imports,
    unfulfilled_lint_expectations,
    reason = "as above, and the lints for integers pass over symbolic counts"
)]
mod symbolic;

#[cfg(test)]
mod replay;
#[cfg(test)]
mod tests;

use std::panic::{self, AssertUnwindSafe};

use anyhow::Result;
use model::{Checker, Evidence, Explored, Model, Settings, guarantees};

use concrete::kernel::{Growth, UNBOUNDED};
use concrete::model::panic_message;
use proof::Part;
use search::Size;

/// Those that the rules bear on. The few rules for G12 and G13 are too small a part of either.
const GUARANTEES: &str = "G1 G2 G3 G4 G5 G6 G7 G8 G9 G16";

fn main() {
    model::serve!(proofs().into_iter().chain(searches()).collect());
}

fn proofs() -> Vec<Model> {
    let proved = |name, guarantees| ("proof", name, Checker::Solver, Evidence::Proved, guarantees);
    let guard = |name, checker| ("proof", name, checker, Evidence::SelfTest, "");
    let part = |part| move |settings: &Settings| proof::prove(part, settings);
    vec![
        model(proved("submitters", GUARANTEES), part(Part::Submitters)),
        model(proved("workers-and-owners", GUARANTEES), part(Part::WorkersAndOwners)),
        model(proved("control-word", "G6"), proof::prove_control_word),
        model(guard("cases-can-occur", Checker::Solver), proof::cases_can_occur),
        model(guard("terms-agree", Checker::Search), proof::terms_agree),
    ]
}

fn searches() -> Vec<Model> {
    let mut searches = Vec::new();
    for (policy, growth) in
        [("workers-first", Growth::WorkersFirst), ("queue-first", Growth::QueueFirst)]
    {
        for (queue, capacity, workers, callers, deep) in [
            ("small", 1, 2, 1, false),
            ("capacity-0", 0, 3, 2, true),
            ("capacity-2", 2, 2, 3, true),
            ("unbounded", UNBOUNDED, 3, 2, true),
        ] {
            let (name, size) =
                (format!("{policy}-{queue}"), Size { growth, capacity, workers, callers });
            let row = ("protocol", &*name, Checker::Search, Evidence::Bounded, GUARANTEES);
            searches.push(Model { deep, ..model(row, move |_| search::exhaust(size)) });
        }
    }
    searches
}

fn model(
    (family, name, checker, evidence, checks): (&'static str, &str, Checker, Evidence, &str),
    run: impl Fn(&Settings) -> Result<Explored> + 'static,
) -> Model {
    let run = Box::new(move |settings: &Settings| {
        // The engine runs paths that no input can take, and those may panic.
        panic::set_hook(Box::new(|_| {}));
        match panic::catch_unwind(AssertUnwindSafe(|| run(settings))) {
            Ok(Ok(explored)) => return explored,
            Ok(Err(failure)) => println!("{failure:#}"),
            Err(payload) => println!("{}", panic_message(&*payload)),
        }
        std::process::exit(1)
    });
    let (name, guarantees, faults) = (name.to_owned(), guarantees(checks), "any".to_owned());
    Model { family, name, checker, evidence, guarantees, faults, deep: false, run }
}

/// For the replay, under the name that the suite has for it.
#[cfg(test)]
mod kernel {
    pub use crate::concrete::kernel as inside;
}
