//! The many ways to ask a builder for the same pool, and what its rustdoc says that each means.

use std::time::Duration;

use crate::history::BuildFailure;
use crate::program::{Launch, Settings};
use selvedge::Growth;

/// As many as the harness has.
const CPUS: usize = 2;
pub const MOST_WORKERS: usize = (1 << 29) - 1;
pub const DEFAULT_CAPACITY: usize = 1024;
pub const DEFAULT_KEEP_ALIVE: Duration = Duration::from_secs(60);
/// Each pool's. The first is the default.
pub const NAMES: [&str; 2] = ["selvedge", "second-pool"];
/// A capacity that no allocator can reserve.
pub const HUGE: usize = usize::MAX / 2;

/// A call on a builder that takes no closure.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Setter {
    Workers(usize),
    Core(usize),
    Max(usize),
    Capacity(Option<usize>),
    Growth(Growth),
    KeepAlive(Duration),
    Prestart(bool),
    Inline,
    Name(&'static str),
    StackSize(usize),
}

#[derive(Clone, Debug)]
pub struct Spelling {
    /// Calls that come first, and that the pool's own settings override.
    pub overridden: Vec<Setter>,
    /// For each of the pool's own settings: its place among the calls, and whether it is left out
    /// if that changes nothing.
    pub places: [(u8, bool); 10],
    /// The last call of the first build, which it is only if that build must then fail.
    pub mistake: Option<Setter>,
}

/// The pool that some calls describe.
#[derive(PartialEq)]
struct Meaning {
    core: usize,
    max: usize,
    capacity: Option<usize>,
    growth: Growth,
    keep_alive: Duration,
    launch: Launch,
    name: &'static str,
    stack_size: Option<usize>,
}

/// The value of the last call of some kind.
macro_rules! last {
    ($calls:expr, $kind:ident) => {
        $calls.iter().rev().find_map(|call| match *call {
            Setter::$kind(value) => Some(value),
            _ => None,
        })
    };
}

impl Meaning {
    fn of(calls: &[Setter]) -> Self {
        let capacity = last!(calls, Capacity).unwrap_or(Some(DEFAULT_CAPACITY));
        let growth = last!(calls, Growth).unwrap_or(Growth::WorkersFirst);
        let never_grows = growth == Growth::QueueFirst && capacity.is_none();
        let both = last!(calls, Workers);
        let (core, max) = match (last!(calls, Core).or(both), last!(calls, Max).or(both)) {
            (Some(core), Some(max)) => (core, max),
            (Some(core), None) if never_grows => (core, core.max(1)),
            (None, Some(max)) if never_grows => (max, max),
            (Some(core), None) => (core, core.max(CPUS)),
            (None, Some(max)) => (max.min(CPUS), max),
            (None, None) => (CPUS, CPUS),
        };
        Self {
            core,
            max,
            capacity,
            growth,
            keep_alive: last!(calls, KeepAlive).unwrap_or(DEFAULT_KEEP_ALIVE),
            launch: match last!(calls, Prestart) {
                _ if calls.contains(&Setter::Inline) => Launch::Inline,
                Some(false) => Launch::Lazy,
                _ => Launch::Prestart,
            },
            name: last!(calls, Name).unwrap_or(NAMES[0]),
            stack_size: last!(calls, StackSize),
        }
    }
}

impl Settings {
    /// The calls that make this pool, which is the program's `id`th.
    pub fn setters(&self, id: usize) -> Vec<Setter> {
        let own = [
            Some(Setter::Core(self.core)),
            Some(Setter::Max(self.max)),
            Some(Setter::Workers(self.max)),
            Some(Setter::Capacity(self.capacity)),
            Some(Setter::Growth(self.growth)),
            Some(Setter::KeepAlive(self.keep_alive)),
            Some(Setter::Prestart(self.launch != Launch::Lazy)),
            Some(Setter::Name(NAMES[id])),
            (self.launch == Launch::Inline).then_some(Setter::Inline),
            self.stack_size.map(Setter::StackSize),
        ];
        let mut own = Vec::from_iter(self.spelling.places.into_iter().zip(own));
        own.sort_by_key(|&((place, _), _)| place);
        let mut calls = self.spelling.overridden.clone();
        calls.extend(own.iter().filter_map(|&(_, call)| call));
        let meaning = Meaning::of(&calls);
        for ((_, may_omit), call) in own {
            let Some(at) = calls.iter().rposition(|&other| may_omit && Some(other) == call) else {
                continue;
            };
            let fewer = [&calls[..at], &calls[at + 1..]].concat();
            if Meaning::of(&fewer) == meaning {
                calls = fewer;
            }
        }
        calls
    }

    /// The calls of a first build that must fail, if there is one, and each error that it may give.
    pub fn mistaken_setters(&self, id: usize) -> Option<(Vec<Setter>, Vec<BuildFailure>)> {
        let mistake = self.spelling.mistake?;
        let calls = [self.setters(id), vec![mistake]].concat();
        let Meaning { core, max, capacity, growth, launch, name, .. } = Meaning::of(&calls);
        let never_grows = growth == Growth::QueueFirst && capacity.is_none();
        let errors = [
            (max == 0 && launch != Launch::Inline, BuildFailure::NoWorkers),
            (max > MOST_WORKERS, BuildFailure::MaxTooLarge(max)),
            (core > max, BuildFailure::CoreAboveMax { core, max }),
            (never_grows && max > core.max(1), BuildFailure::UnreachableMax),
            (capacity == Some(HUGE) && !self.queue.is_ranked(), BuildFailure::QueueTooLarge),
            (name.contains('\0'), BuildFailure::NulInName),
        ];
        let errors =
            Vec::from_iter(errors.into_iter().filter_map(|(is, error)| is.then_some(error)));
        (!errors.is_empty()).then_some((calls, errors))
    }
}
