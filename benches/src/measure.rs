//! The interleaved run, and the rows that it yields.

use std::thread::sleep;
use std::time::Duration;

use indicatif::ProgressBar;

use crate::cases::{Case, Group};
use crate::roster::{Entry, ROSTER, SUBJECT};
use crate::stats::Figure;
use crate::work::steps_per_micro;

/// One figure of one case, for every entry that ran it. Lower is better.
pub struct Row<'a> {
    pub case: &'a Case,
    pub name: String,
    pub costs: Vec<(&'static Entry, Figure)>,
}

impl Row<'_> {
    pub fn cost(&self, name: &str) -> Option<Figure> {
        self.costs.iter().find(|(entry, _)| entry.name == name).map(|&(_, cost)| cost)
    }

    pub fn subject(&self) -> Figure {
        self.cost(SUBJECT).expect("the subject runs every case")
    }

    /// The fastest peer, and its cost over the subject's: above 1, the subject is ahead.
    pub fn ratio(&self) -> Option<(&'static str, Figure)> {
        // Idle costs are all near zero, so their ratios mean nothing.
        let is_comparable = self.case.group != Group::Idle;
        self.ratio_among(|peer| is_comparable && (self.case.is_open() || !peer.lacks(self.case)))
    }

    pub fn ratio_among(&self, counts: impl Fn(&Entry) -> bool) -> Option<(&'static str, Figure)> {
        let peers = self.costs.iter().filter(|(entry, _)| entry.is_peer && counts(entry));
        let (peer, cost) = peers.min_by(|a, b| a.1.value.total_cmp(&b.1.value))?;
        Some((peer.name, cost.over(self.subject())))
    }
}

/// Each round runs every case on every entry, so that a slow minute is shared by all.
pub fn measure(cases: &[Case], rounds: usize) -> Vec<Row<'_>> {
    // Calibrates before any pool can compete for the core.
    steps_per_micro();
    let progress = ProgressBar::new((rounds * cases.len()) as u64);
    let mut runs = vec![vec![Vec::new(); ROSTER.len()]; cases.len()];
    for _ in 0..rounds {
        for (case, runs) in shuffled(cases.iter().zip(&mut runs)) {
            for (entry, runs) in shuffled(ROSTER.iter().zip(runs)) {
                runs.push(entry.run(case));
                // Some pools return from `drop` before their threads have gone.
                sleep(Duration::from_millis(2));
            }
            progress.inc(1);
        }
    }
    progress.finish_and_clear();
    cases.iter().zip(&runs).flat_map(|(case, runs)| rows(case, runs)).collect()
}

/// A run inherits the allocator's and the scheduler's state from the one before, so that must vary.
fn shuffled<T>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.collect();
    fastrand::shuffle(&mut items);
    items
}

/// `runs` is indexed by entry, round and figure.
fn rows<'a>(case: &'a Case, runs: &[Vec<Vec<f64>>]) -> Vec<Row<'a>> {
    let row = |(nth, name): (usize, String)| {
        let costs = ROSTER.iter().zip(runs).filter_map(|(entry, rounds)| {
            let samples: Option<Vec<f64>> =
                rounds.iter().map(|run| run.get(nth).copied()).collect();
            Some((entry, Figure::of(&samples?)))
        });
        Row { case, name, costs: costs.collect() }
    };
    case.figures().into_iter().enumerate().map(row).collect()
}

#[cfg(test)]
pub fn against_peers_at_100(cases: &[Case], ours: impl Fn(&Case) -> f64) -> Vec<Row<'_>> {
    let rows = cases.iter().flat_map(|case| {
        let cost = |entry: &Entry| if entry.is_peer { 100.0 } else { ours(case) };
        rows(case, &ROSTER.each_ref().map(|entry| vec![vec![cost(entry); case.figures().len()]]))
    });
    rows.collect()
}
