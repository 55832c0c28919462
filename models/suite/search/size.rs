//! How large a search is.

use super::census::{Census, WATCH_LINES};
use crate::limits::{Growth, Limits, UNBOUNDED};

/// A family of pools, and the caps that make its states finite.
#[derive(Clone, Copy)]
pub(super) struct Size {
    pub(super) growth: Growth,
    pub(super) capacity: usize,
    pub(super) inline: bool,
    pub(super) bounds: Bounds,
    /// Submitters that are blocked or spawning at once.
    pub(super) submitters: usize,
    /// Callers that wait for idleness or termination at once.
    pub(super) watchers: usize,
    /// Threads in their stop hook at once.
    pub(super) leaving: usize,
}

/// The pairs of core and max that a pool is built with and resized to.
#[derive(Clone, Copy)]
pub(super) enum Bounds {
    UpTo(usize),
    Among(&'static [(usize, usize)]),
}

impl Size {
    pub(super) fn limits(&self, (core, max): (usize, usize)) -> Limits {
        Limits { core, max, capacity: self.capacity, growth: self.growth, inline: self.inline }
    }

    /// Those of the bounds that `build` and `resize` accept.
    pub(super) fn bounds(&self) -> Vec<(usize, usize)> {
        let mut pairs = match self.bounds {
            Bounds::UpTo(n) => (0..=n).flat_map(|max| (0..=max).map(move |c| (c, max))).collect(),
            Bounds::Among(pairs) => pairs.to_vec(),
        };
        pairs.retain(|&pair| self.limits(pair).check().is_ok());
        pairs
    }

    /// The cap on queued tasks that have no worker: room for one overflow (G13).
    pub(super) fn backlog(&self) -> usize {
        self.capacity.checked_add(1).unwrap_or(3)
    }

    pub(super) fn contains(&self, census: &Census) -> bool {
        census.submitters() <= self.submitters
            && census.waiting(&WATCH_LINES) <= self.watchers
            && census.leaving <= self.leaving
            && census.protocol.queued <= self.backlog()
    }

    pub(super) fn name(&self) -> String {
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

    pub(super) fn describe(&self) -> String {
        if self.inline {
            return format!("{} watchers", self.watchers);
        }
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
