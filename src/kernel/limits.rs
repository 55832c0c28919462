//! How large a pool may get, and in which order it grows.

use super::count::Count;
use super::ctl::MAX_WORKERS;

/// The capacity of a queue that is never full.
pub const UNBOUNDED: usize = usize::MAX;

/// When a pool that has its core workers starts another. Below core, a submit always starts one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Growth {
    /// Whenever no worker is idle, so that a task waits only while max workers are busy (G4).
    #[default]
    WorkersFirst,
    /// Only when the queue is full or no worker exists, as Java's `ThreadPoolExecutor` does.
    QueueFirst,
}

/// A pool's bounds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Limits {
    /// The workers that stay when idle.
    pub core: Count,
    /// The most workers at once.
    pub max: Count,
    /// The most tasks that may wait for a worker. As many later submits, and at least one, may
    /// overtake the blocked ones between two of their turns (G16).
    pub capacity: Count,
    /// When to start workers above core.
    pub growth: Growth,
    /// The owner runs every task itself, and neither submits nor prestarts. So max may be 0.
    pub inline: bool,
}

/// Why no pool could keep some [`Limits`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BadLimits {
    /// Max is 0.
    NoWorkers,
    /// Max does not fit in the control word.
    MaxTooLarge,
    /// Core is above max.
    CoreAboveMax,
    /// The pool would grow only when its queue is full, and its queue is unbounded.
    UnreachableMax,
}

impl Limits {
    /// The one test of bounds, for a new pool and for a resize.
    ///
    /// # Errors
    ///
    /// The first thing that is wrong with them.
    pub fn check(self) -> Result<Self, BadLimits> {
        let Self { core, max, capacity, growth, inline, .. } = self;
        if max == 0 && !inline {
            Err(BadLimits::NoWorkers)
        } else if max > MAX_WORKERS {
            Err(BadLimits::MaxTooLarge)
        } else if core > max {
            Err(BadLimits::CoreAboveMax)
        } else if growth == Growth::QueueFirst && capacity == UNBOUNDED && max > core.max(1) {
            Err(BadLimits::UnreachableMax)
        } else {
            Ok(self)
        }
    }
}
