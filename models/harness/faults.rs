//! What the OS may do to a program, and no checker does by itself.

use std::fmt;
use std::time::Duration;

use crate::Checker;
use crate::actor::Name;
use crate::engine::loom::plans;
use crate::execution::Execution;

/// A staged limit that runs out in every wait, at once.
pub const SHORT: Duration = Duration::from_micros(200);
/// A staged limit that runs out in the waits that are under way when a set-up ends.
pub const DUE: Duration = Duration::from_micros(300);
/// A staged limit that runs out when every thread is blocked.
pub const MEDIUM: Duration = Duration::from_millis(10);
/// A staged limit that runs out only as a fault, so that it cannot hide a lost wake-up.
pub const LONG: Duration = Duration::from_secs(3600);

/// When a timed wait runs out with no fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timeouts {
    /// When every thread is blocked, shortest first.
    Natural,
    /// The limit says when: see [`SHORT`], [`DUE`], [`MEDIUM`] and [`LONG`].
    Staged,
}

impl Timeouts {
    /// The longest limit that runs out at once.
    pub(crate) fn at_once(self) -> Duration {
        match self {
            Self::Natural => Duration::ZERO,
            Self::Staged => SHORT,
        }
    }

    /// The longest limit that runs out when a set-up ends.
    pub(crate) fn after_set_up(self) -> Duration {
        match self {
            Self::Natural => Duration::ZERO,
            Self::Staged => DUE,
        }
    }

    pub(crate) fn runs_out_when_stuck(self, limit: Duration) -> bool {
        self == Self::Natural || (DUE < limit && limit <= MEDIUM)
    }
}

/// How many faults of each kind one execution may have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Budget {
    /// A wait times out, or wakes for no reason, or is notified late or out of turn.
    pub waits: usize,
    /// The OS is out of threads.
    pub spawns: usize,
    /// A thread is held up for longer than any limit, just before it asks how much time has passed.
    pub stalls: usize,
}

impl fmt::Display for Budget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kinds = [(self.waits, "wait"), (self.spawns, "spawn"), (self.stalls, "stall")];
        let allowed = kinds.iter().filter(|(count, _)| *count > 0);
        let words: Vec<_> = allowed.map(|(count, kind)| format!("{count} {kind}")).collect();
        f.write_str(&if words.is_empty() { "none".into() } else { words.join(", ") })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fault {
    Wait,
    Spawn,
    Stall,
}

/// A place where a fault could strike. It is named from its own thread's past, so reordering
/// other threads' steps does not move it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Site {
    pub thread: Name,
    pub nth: usize,
    pub fault: Fault,
}

impl Execution {
    /// This has no budget, since no number of wrong hints may do harm. Most executions have none.
    pub fn misreads_a_hint(&mut self) -> bool {
        self.run.check.checker == Checker::Shuttle && self.chance > 1 && self.dice.u32(..3) == 0
    }

    /// Whether a fault strikes here. Under loom, one search says yes and another no.
    pub fn strikes(&mut self, fault: Fault) -> bool {
        if self.set_ups > 0 {
            return false;
        }
        self.me().sites += 1;
        let site = Site { thread: self.me().name, nth: self.me().sites, fault };
        let left = match fault {
            Fault::Wait => &mut self.budget.waits,
            Fault::Spawn => &mut self.budget.spawns,
            Fault::Stall => &mut self.budget.stalls,
        };
        let struck = *left > 0
            && match self.run.check.checker {
                Checker::Loom => plans::strikes(site, *left),
                Checker::Shuttle => self.dice.u32(..30) < self.chance,
                Checker::Threads => self.dice.u32(..3) == 0,
            };
        *left -= usize::from(struck);
        struck
    }
}
