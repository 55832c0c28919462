//! How large a pool may get, and in which order it grows.

use crate::ctl::MAX_WORKERS;
use crate::error::BuildError;

/// The capacity of a queue that is never full.
pub(crate) const UNBOUNDED: usize = usize::MAX;

/// When a pool that has its core workers starts another. Below core, a submit always starts one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Growth {
    /// Whenever no worker is idle, so that a task waits only while max workers are busy (G4).
    #[default]
    WorkersFirst,
    /// Only when the queue is full or no worker exists, as Java's `ThreadPoolExecutor` does.
    QueueFirst,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Limits {
    pub(crate) core: usize,
    pub(crate) max: usize,
    pub(crate) capacity: usize,
    pub(crate) growth: Growth,
    /// Every task runs in its caller, whatever the other limits say.
    pub(crate) inline: bool,
}

impl Limits {
    /// The one test of bounds, for `build` and for `resize`.
    pub(crate) fn check(self) -> Result<Self, BuildError> {
        let Self { core, max, capacity, growth, inline } = self;
        if max == 0 && !inline {
            Err(BuildError::NoWorkers)
        } else if max > MAX_WORKERS {
            Err(BuildError::MaxTooLarge(max))
        } else if core > max {
            Err(BuildError::CoreAboveMax { core, max })
        } else if growth == Growth::QueueFirst && capacity == UNBOUNDED && max > core.max(1) {
            Err(BuildError::UnreachableMax)
        } else {
            Ok(self)
        }
    }
}
