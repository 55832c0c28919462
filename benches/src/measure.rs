//! The interleaved run, and the rows that it yields.
//!
//! A machine has fast and slow spells, so two costs are compared only if their runs were next to
//! each other. Each round runs the other entries two at a time, with the subject in between.

use std::thread::sleep;
use std::time::Duration;

use indicatif::ProgressBar;

use crate::cases::{Case, Group, Lacking};
use crate::roster::{Entry, Figures, Run, SUBJECT};
use crate::stats::{Ratio, median};
use crate::work::steps_for;

/// One figure of one case. Lower is better.
pub struct Row<'a> {
    pub case: &'a Case,
    pub name: String,
    /// The subject's median.
    pub cost: f64,
    cells: Vec<Cell>,
}

/// How another entry did.
pub struct Cell {
    pub entry: &'static Entry,
    pub cost: f64,
    pub ratio: Ratio,
}

impl Row<'_> {
    pub fn cell(&self, entry: &Entry) -> Option<&Cell> {
        self.cells.iter().find(|cell| cell.entry.name == entry.name)
    }

    /// Idle costs are all near zero, so their ratios mean nothing.
    pub fn has_ratios(&self) -> bool {
        self.case.group != Group::Idle
    }

    /// Among those that compete.
    pub fn fastest_peer(&self) -> Option<&Cell> {
        self.fastest(|peer| self.case.lacking() == Lacking::Competes || !peer.lacks(self.case))
    }

    pub fn fastest_of_all_peers(&self) -> Option<&Cell> {
        self.fastest(|_| true)
    }

    fn fastest(&self, counts: impl Fn(&Entry) -> bool) -> Option<&Cell> {
        let peers = self.cells.iter().filter(|cell| cell.entry.is_peer() && counts(cell.entry));
        peers.min_by(|a, b| a.ratio.median.total_cmp(&b.ratio.median)).filter(|_| self.has_ratios())
    }
}

/// An entry's runs of one case.
struct Series<'a> {
    entry: &'static Entry,
    run: Run<'a>,
    rounds: Vec<Pair>,
}

/// An entry's run, and the subject's just before or after it.
struct Pair {
    theirs: Figures,
    ours: Figures,
}

/// Each round runs every case, so that a slow minute is shared by all.
pub fn measure<'a>(cases: &'a [Case], entries: &[&'static Entry], rounds: usize) -> Vec<Row<'a>> {
    // Calibrates before any pool can compete for the core.
    steps_for(1);
    let progress = ProgressBar::new((rounds * cases.len()) as u64);
    let mut all: Vec<_> = cases.iter().map(|case| (case, series(case, entries))).collect();
    for _ in 0..rounds {
        for (case, series) in shuffled(&mut all) {
            round(&SUBJECT.run_of(case).expect("the subject runs every case"), series);
            progress.inc(1);
        }
    }
    progress.finish_and_clear();
    all.iter().flat_map(|(case, series)| rows(case, series)).collect()
}

fn series<'a>(case: &'a Case, entries: &[&'static Entry]) -> Vec<Series<'a>> {
    let series = |&entry: &&'static Entry| {
        Some(Series { entry, run: entry.run_of(case)?, rounds: Vec::new() })
    };
    entries.iter().filter_map(series).collect()
}

fn round(subject: &Run, series: &mut [Series]) {
    let mut places: Vec<Option<&mut Series>> = series.iter_mut().map(Some).collect();
    // An odd one out may come before the subject or after it.
    places.resize_with(places.len().next_multiple_of(2), || None);
    fastrand::shuffle(&mut places);
    for neighbours in places.chunks_mut(2) {
        let run = |place: &Option<&mut Series>| place.as_ref().map(|series| settled(&series.run));
        let (before, ours, after) = (run(&neighbours[0]), settled(subject), run(&neighbours[1]));
        for (series, theirs) in neighbours.iter_mut().flatten().zip(before.into_iter().chain(after))
        {
            series.rounds.push(Pair { theirs, ours: ours.clone() });
        }
    }
}

/// Some pools return from `drop` before their threads have gone.
fn settled(run: &Run) -> Figures {
    let figures = run();
    sleep(Duration::from_millis(2));
    figures
}

/// A run inherits the allocator's and the scheduler's state from the one before, so that must vary.
fn shuffled<T>(items: &mut [T]) -> Vec<&mut T> {
    let mut items: Vec<&mut T> = items.iter_mut().collect();
    fastrand::shuffle(&mut items);
    items
}

fn rows<'a>(case: &'a Case, series: &[Series]) -> Vec<Row<'a>> {
    let row = |(nth, name): (usize, String)| {
        let cell = |Series { entry, rounds, .. }: &Series| {
            let costs: Vec<f64> = rounds.iter().map(|pair| pair.theirs[nth]).collect();
            let ratios: Vec<f64> =
                rounds.iter().map(|pair| pair.theirs[nth] / pair.ours[nth]).collect();
            Cell { entry, cost: median(&costs), ratio: Ratio::of(&ratios) }
        };
        let pairs = series.iter().flat_map(|series| &series.rounds);
        let ours: Vec<f64> = pairs.map(|pair| pair.ours[nth]).collect();
        Row { case, name, cost: median(&ours), cells: series.iter().map(cell).collect() }
    };
    case.figures().into_iter().enumerate().map(row).collect()
}

#[cfg(test)]
pub fn with_every_peer_twice_as_fast(cases: &[Case]) -> Vec<Row<'_>> {
    let entries: Vec<&Entry> = crate::roster::ROSTER.iter().collect();
    let rows = cases.iter().flat_map(|case| {
        let mut series = series(case, &entries);
        for series in &mut series {
            series.rounds.push(Pair { theirs: vec![50.0; 2], ours: vec![100.0; 2] });
        }
        rows(case, &series)
    });
    rows.collect()
}

#[test]
fn a_ratio_compares_neighbouring_runs_only() {
    // Every run takes 1% longer than the one before, and the peers cost twice as much.
    let clock = &std::cell::Cell::new(1.0);
    let costing =
        |cost: f64| -> Run { Box::new(move || vec![cost * clock.replace(clock.get() * 1.01)]) };
    let mut series =
        [(); 5].map(|()| Series { entry: &SUBJECT, run: costing(2.0), rounds: Vec::new() });
    round(&costing(1.0), &mut series);
    for Series { rounds, .. } in series {
        let [Pair { theirs, ours }] = &rounds[..] else { panic!("one pair for each round") };
        assert!((1.98..2.021).contains(&(theirs[0] / ours[0])));
    }
}
