//! Who takes part, and what each of them has.

use std::collections::BinaryHeap;

use selvedge::{Job, Pool};
use selvedge_plain as plain;

use crate::cases::Feature::{self, Bounded, Elastic, Handles, OwnsThreads, Priority};
use crate::cases::{Case, Load, Query, Workload};
use crate::contender::{Contender, Results};
use crate::ours::Ranked;
use crate::peers::HandMade;
use crate::work::{Work, LARGE, SMALL};
use crate::workloads::{load, query};

type Run<W> = fn(&Case, W) -> Vec<f64>;

pub struct Entry {
    pub name: &'static str,
    pub is_peer: bool,
    has: &'static [Feature],
    small: Run<Load>,
    large: Run<Load>,
    ranked: Run<Load>,
    results: Option<Run<Query>>,
}

/// The build that the targets are about.
pub const SUBJECT: &str = "selvedge";
pub const RAYON: &str = "rayon";

pub static ROSTER: [Entry; 8] = [
    Entry::ours::<Pool, Pool, Pool<Ranked<Job>, BinaryHeap<_>>>(SUBJECT, Some(query::<Pool>)),
    Entry::ours::<plain::Pool, plain::Pool, plain::Pool<Ranked<plain::Job>, BinaryHeap<_>>>(
        "no features",
        Some(query::<plain::Pool>),
    ),
    Entry::ours::<Pool<Work>, Pool<Work<LARGE>>, Pool<Ranked<Work>, BinaryHeap<_>>>("typed", None),
    Entry::peer::<threadpool::ThreadPool>("threadpool", &[]),
    Entry::peer::<rusty_pool::ThreadPool>("rusty_pool", &[Handles, Elastic]),
    Entry::peer::<rayon::ThreadPool>(RAYON, &[]),
    Entry::peer::<tokio::runtime::Runtime>("tokio", &[Handles, Elastic]),
    Entry::peer::<HandMade>("crossbeam", &[Bounded, OwnsThreads]),
];

impl Entry {
    const fn ours<S: Contender, L: Contender<LARGE>, R: Contender>(
        name: &'static str,
        results: Option<Run<Query>>,
    ) -> Self {
        Self {
            name,
            is_peer: false,
            has: &[Bounded, Handles, Priority, Elastic, OwnsThreads],
            small: load::<SMALL, S>,
            large: load::<LARGE, L>,
            ranked: load::<SMALL, R>,
            results,
        }
    }

    const fn peer<P: Results + Contender<LARGE>>(
        name: &'static str,
        has: &'static [Feature],
    ) -> Self {
        Self { is_peer: true, has, ..Self::ours::<P, P, P>(name, Some(query::<P>)) }
    }

    pub fn lacks(&self, case: &Case) -> bool {
        case.needs().is_some_and(|feature| !self.has.contains(&feature))
    }

    /// One value for each of the case's figures, or none if this entry cannot run it.
    pub fn run(&self, case: &Case) -> Vec<f64> {
        match case.workload {
            Workload::Small(load) => (self.small)(case, load),
            Workload::Large(load) => (self.large)(case, load),
            Workload::Ranked(load) => (self.ranked)(case, load),
            Workload::Results(query) => self.results.map_or(Vec::new(), |run| run(case, query)),
        }
    }
}
