//! The state-space search: every state of the shipped protocol within stated caps, and a replay
//! that ties its model to the monitor. `docs/state-search.md` says what that establishes.

mod call;
mod census;
mod display;
mod explore;
mod replay;
mod rules;
mod size;
mod sometimes;
mod step;
#[cfg(test)]
mod tests;

pub(crate) use replay::Replay;

use model::{Checker, Evidence, Explored, Model, Settings};

use crate::limits::{Growth, UNBOUNDED};
use size::{Bounds, Size};

/// Every search, the cheapest first.
pub(crate) fn models() -> Vec<Model> {
    let base = Size {
        growth: Growth::WorkersFirst,
        capacity: 1,
        inline: false,
        bounds: Bounds::UpTo(3),
        submitters: 3,
        watchers: 0,
        leaving: 2,
    };
    // Watchers multiply the states and change nothing for the others, so they have smaller rows.
    let watched = Size { bounds: Bounds::UpTo(2), submitters: 1, watchers: 2, ..base };
    let default = [
        ("", Size { inline: true, watchers: 2, ..base }, &[1][..]),
        ("", base, &[UNBOUNDED]),
        ("-watched", watched, &[0, 1]),
        ("", base, &[0, 1, 2]),
    ];
    let lean = Size { leaving: 1, ..base };
    let six = Bounds::Among(&[(0, 2), (3, 6)]);
    let deep = [
        ("-watched-3x2", Size { submitters: 2, watchers: 2, ..lean }, &[2][..]),
        ("-6x1", Size { bounds: Bounds::UpTo(6), submitters: 1, ..lean }, &[1]),
        ("-4x4", Size { bounds: Bounds::UpTo(4), submitters: 4, ..lean }, &[0]),
        ("-6x6", Size { bounds: six, submitters: 6, ..lean }, &[2]),
    ];

    let mut searches = Vec::new();
    for (deep, families) in [(false, default), (true, deep)] {
        for (suffix, size, capacities) in families {
            let growths = [Growth::QueueFirst, Growth::WorkersFirst];
            for &capacity in capacities {
                for growth in growths.into_iter().take(if size.inline { 1 } else { 2 }) {
                    let space = Size { growth, capacity, ..size };
                    searches.push(model(space, suffix, deep));
                }
            }
        }
    }
    searches
}

fn model(size: Size, suffix: &str, deep: bool) -> Model {
    let run = Box::new(move |_: &Settings| match explore::explore(size) {
        Ok(states) => Explored { executions: states, size: size.describe() },
        Err(counterexample) => {
            println!("{counterexample}");
            std::process::exit(1)
        }
    });
    let (name, faults) = (size.name() + suffix, "any".to_owned());
    let (checker, guarantees) =
        (Checker::Search, model::guarantees("G1 G2 G3 G4 G5 G6 G7 G9 G13"));
    Model {
        family: "protocol",
        name,
        checker,
        evidence: Evidence::Bounded,
        faults,
        guarantees,
        deep,
        run,
    }
}
