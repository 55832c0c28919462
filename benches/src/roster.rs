//! Who takes part, and what each of them can run.

use std::collections::BinaryHeap;

use selvedge::{Job, Pool, RankedPool};
use selvedge_plain as plain;

use crate::cases::Feature::{self, Bounded, Elastic, Handles, OwnsThreads, Priority};
use crate::cases::{Case, Lacking, Load, Query, Workload};
use crate::contender::{Contender, Results, Spawn};
use crate::hand_made::{Crossbeam, LockedHeap, SyncChannel};
use crate::ours::Keyed;
use crate::overtaking::overtaking;
use crate::work::{ByRank, LARGE, SMALL, Work};
use crate::workloads::{load, query};

/// One value for each of a case's figures.
pub type Figures = Vec<f64>;
pub type Run<'a> = Box<dyn Fn() -> Figures + 'a>;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// selvedge with its default features, which every other entry is compared with.
    Subject,
    /// selvedge, built or used in another way.
    Variant,
    /// The subject on a case's base, which is a tenth of its size.
    Base,
    Peer,
    /// A peer that is seldom the fastest.
    SlowPeer,
    /// A peer that runs only where those that lack a feature stay out.
    StandIn,
}

/// A pool, and its way to run each kind of [`Workload`], if it has one.
pub struct Entry {
    pub name: &'static str,
    pub role: Role,
    has: &'static [Feature],
    small: Option<fn(&Case, Load) -> Figures>,
    large: Option<fn(&Case, Load) -> Figures>,
    ranked: Option<fn(&Case, Load) -> Figures>,
    heap: Option<fn(&Case, Load) -> Figures>,
    results: Option<fn(&Case, Query) -> Figures>,
    overtaking: Option<fn(&Case) -> Figures>,
}

const EVERYTHING: &[Feature] = &[Bounded, Handles, Priority, Elastic, OwnsThreads];

pub const SUBJECT: Entry = Entry {
    ranked: Some(load::<SMALL, Keyed<RankedPool<u64>>>),
    heap: Some(load::<SMALL, Pool<ByRank<Job>, BinaryHeap<_>>>),
    ..Entry::new::<Pool>("selvedge", Role::Subject, EVERYTHING).overtaking::<Pool>()
};

pub static ROSTER: [Entry; 10] = [
    Entry { name: "at a tenth", role: Role::Base, ..SUBJECT },
    Entry {
        ranked: Some(load::<SMALL, Keyed<plain::RankedPool<u64>>>),
        heap: Some(load::<SMALL, plain::Pool<ByRank<plain::Job>, BinaryHeap<_>>>),
        ..Entry::new::<plain::Pool>("no features", Role::Variant, EVERYTHING)
            .overtaking::<plain::Pool>()
    },
    Entry {
        small: Some(load::<SMALL, Pool<Work>>),
        large: Some(load::<LARGE, Pool<Work<LARGE>>>),
        heap: Some(load::<SMALL, Pool<ByRank<Work>, BinaryHeap<_>>>),
        ..Entry::bare("typed", Role::Variant, EVERYTHING)
    },
    Entry::new::<threadpool::ThreadPool>("threadpool", Role::Peer, &[]),
    Entry::new::<rusty_pool::ThreadPool>("rusty_pool", Role::Peer, &[Handles, Elastic]),
    Entry::new::<rayon::ThreadPool>("rayon", Role::SlowPeer, &[]),
    Entry::new::<tokio::runtime::Runtime>("tokio", Role::SlowPeer, &[Handles, Elastic]),
    Entry::new::<Crossbeam>("crossbeam", Role::Peer, &[Bounded, OwnsThreads])
        .overtaking::<Crossbeam>(),
    Entry {
        small: Some(load::<SMALL, SyncChannel>),
        ..Entry::bare("sync_channel", Role::StandIn, &[Bounded]).overtaking::<SyncChannel>()
    },
    Entry {
        ranked: Some(load::<SMALL, LockedHeap>),
        heap: Some(load::<SMALL, LockedHeap>),
        ..Entry::bare("locked heap", Role::StandIn, &[Priority])
    },
];

impl Entry {
    /// Runs nothing.
    const fn bare(name: &'static str, role: Role, has: &'static [Feature]) -> Self {
        Self {
            name,
            role,
            has,
            small: None,
            large: None,
            ranked: None,
            heap: None,
            results: None,
            overtaking: None,
        }
    }

    /// Runs small and large closures, and gives results back.
    const fn new<P: Results + Contender<LARGE>>(
        name: &'static str,
        role: Role,
        has: &'static [Feature],
    ) -> Self {
        Self {
            small: Some(load::<SMALL, P>),
            large: Some(load::<LARGE, P>),
            results: Some(query::<P>),
            ..Self::bare(name, role, has)
        }
    }

    const fn overtaking<P: Spawn>(self) -> Self {
        Self { overtaking: Some(overtaking::<P>), ..self }
    }

    pub fn is_peer(&self) -> bool {
        matches!(self.role, Role::Peer | Role::SlowPeer | Role::StandIn)
    }

    pub fn lacks(&self, case: &Case) -> bool {
        case.needs().is_some_and(|feature| !self.has.contains(&feature))
    }

    /// How this entry runs the case, if it takes part.
    pub fn run_of<'a>(&self, case: &'a Case) -> Option<Run<'a>> {
        let takes_part = match case.lacking() {
            Lacking::StaysOut => !self.lacks(case),
            Lacking::Competes | Lacking::IsOnlyShown => self.role != Role::StandIn,
        };
        if !takes_part {
            return None;
        }
        let case = if self.role == Role::Base { case.base.as_deref()? } else { case };
        match case.workload {
            Workload::Small(load) => Some(bind(self.small?, case, load)),
            Workload::Large(load) => Some(bind(self.large?, case, load)),
            Workload::Ranked(load) => Some(bind(self.ranked?, case, load)),
            Workload::Heap(load) => Some(bind(self.heap?, case, load)),
            Workload::Results(query) => Some(bind(self.results?, case, query)),
            Workload::Overtaking => self.overtaking.map(|run| Box::new(move || run(case)) as Run),
        }
    }
}

fn bind<W: Copy + 'static>(run: fn(&Case, W) -> Figures, case: &Case, workload: W) -> Run<'_> {
    Box::new(move || run(case, workload))
}

#[test]
fn the_subject_and_a_close_peer_run_every_case() {
    for case in crate::cases::all() {
        let is_close = |entry: &&Entry| matches!(entry.role, Role::Peer | Role::StandIn);
        assert!(SUBJECT.run_of(&case).is_some(), "{}", case.name);
        assert!(ROSTER.iter().filter(is_close).any(|peer| peer.run_of(&case).is_some()));
    }
}
