//! The state-space search: every state of the shipped protocol within stated caps, and a replay
//! that ties its model to the monitor. `docs/state-search.md` says what that establishes.

mod call;
mod explore;
mod replay;
mod rules;
mod sometimes;
mod step;
#[cfg(test)]
mod tests;
mod words;
mod world;

pub(crate) use replay::Replay;

use model::{Checker, Explored, Model};

use crate::limits::{Growth, Limits, UNBOUNDED};
use world::{World, WATCH_LINES};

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
                    searches.push(space.model(suffix, deep));
                }
            }
        }
    }
    searches
}

/// A family of pools, and the caps that make its states finite.
#[derive(Clone, Copy)]
struct Size {
    growth: Growth,
    capacity: usize,
    inline: bool,
    bounds: Bounds,
    /// Submitters that are blocked or spawning at once.
    submitters: usize,
    /// Callers that wait for idleness or termination at once.
    watchers: usize,
    /// Threads in their stop hook at once.
    leaving: usize,
}

/// The pairs of core and max that a pool is built with and resized to.
#[derive(Clone, Copy)]
enum Bounds {
    UpTo(usize),
    Among(&'static [(usize, usize)]),
}

impl Size {
    fn model(self, suffix: &str, deep: bool) -> Model {
        let run = Box::new(move |_seed| match explore::explore(self) {
            Ok(states) => Explored { executions: states, size: self.describe() },
            Err(counterexample) => {
                println!("{counterexample}");
                std::process::exit(1)
            }
        });
        let (name, faults) = (self.name() + suffix, "any".to_owned());
        let (checker, guarantees) = (Checker::Stateright, "G1-G7 G9 G13");
        Model { family: "protocol", name, checker, faults, guarantees, deep, run }
    }

    fn limits(&self, (core, max): (usize, usize)) -> Limits {
        Limits { core, max, capacity: self.capacity, growth: self.growth, inline: self.inline }
    }

    /// Those of the bounds that `build` and `resize` accept.
    fn bounds(&self) -> Vec<(usize, usize)> {
        let mut pairs = match self.bounds {
            Bounds::UpTo(n) => (0..=n).flat_map(|max| (0..=max).map(move |c| (c, max))).collect(),
            Bounds::Among(pairs) => pairs.to_vec(),
        };
        pairs.retain(|&pair| self.limits(pair).check().is_ok());
        pairs
    }

    /// The cap on queued tasks that have no worker: room for one overflow (G13).
    fn backlog(&self) -> usize {
        self.capacity.checked_add(1).unwrap_or(3)
    }

    fn contains(&self, world: &World) -> bool {
        world.submitters() <= self.submitters
            && world.waiting(&WATCH_LINES) <= self.watchers
            && world.leaving <= self.leaving
            && world.protocol.queued <= self.backlog()
    }

    fn name(&self) -> String {
        let growth = match self.growth {
            _ if self.inline => return "inline".to_owned(),
            Growth::WorkersFirst => "workers-first",
            Growth::QueueFirst => "queue-first",
        };
        match self.capacity {
            UNBOUNDED => format!("{growth}-unbounded"),
            capacity => format!("{growth}-capacity-{capacity}"),
        }
    }

    fn describe(&self) -> String {
        let workers = self.bounds().into_iter().map(|(_, max)| max).max().unwrap_or_default();
        let mut size = format!("{workers}w {}s", self.submitters);
        if self.watchers > 0 {
            size += &format!(", {} watchers", self.watchers);
        }
        if let Bounds::Among(pairs) = self.bounds {
            size += &format!(", {} bounds", pairs.len());
        }
        size
    }
}
