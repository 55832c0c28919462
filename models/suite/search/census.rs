//! The model's state: the shipped protocol, the control word, and where the threads stand.
//!
//! Threads are counted, not named, and the model forgets whatever it can do without. Each omission
//! only adds behaviours or takes help away, so what holds of the model holds of the pool:
//!
//! - A submitter has no policy. Any offer may come at any time, even one that follows a failed
//!   spawn, so whatever the monitor makes of its polls and deadlines is covered.
//! - Any sleeper may time out, and any worker may poll.
//! - Reservations without a task have no owner, so any number of resizes may be under way.
//! - `woken` and `closing` count only the threads that are certain to come back.

use crate::ctl::Ctl;
use crate::limits::{Growth, Limits};
use crate::protocol::Protocol;
use crate::verdict::{Event, PerEvent};

/// The lines in which submitters wait.
pub(super) const SUBMIT_LINES: [Event; 3] = [Event::Room, Event::QueueRoom, Event::Spawn];
/// The lines in which owners wait.
pub(super) const WATCH_LINES: [Event; 2] = [Event::Idle, Event::Terminated];

/// The pool while its lock is free. All but `protocol` and `word` is kept from the verdicts alone,
/// as the monitor keeps it, so the rules can hold the protocol's counters against it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Census {
    /// The length of the real queue.
    pub(super) queue: usize,
    /// Submitters that are spawning a worker for their task.
    pub(super) spawning_with_task: usize,
    /// Workers that `build` or `resize` has reserved and has yet to spawn.
    pub(super) spawning_idle: usize,
    /// Workers in their start hook, with no task.
    pub(super) starting: usize,
    /// Workers that hold a task.
    pub(super) running: usize,
    /// Workers that poll or have been woken, on their way to the lock.
    pub(super) awake: usize,
    /// Workers on the roster's list of sleepers.
    pub(super) asleep: usize,
    /// Threads in their stop hook.
    pub(super) leaving: usize,
    pub(super) lines: PerEvent<Waiters>,
    /// The shutdown call that last moved the word has yet to take the lock.
    pub(super) closing: bool,
    /// G4's exception: a failed spawn has a part in the present backlog.
    pub(super) excused: bool,
    pub(super) word: Ctl,
    pub(super) protocol: Protocol,
}

/// The callers in one line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Waiters {
    /// Not notified. Only a timeout or a spurious wake-up brings one back.
    pub(super) asleep: usize,
    /// Notified. In the line for [`Event::Idle`], this stands for "`idle_moments` has moved".
    pub(super) woken: usize,
}

impl Waiters {
    pub(super) fn all(self) -> usize {
        self.asleep + self.woken
    }

    /// Whether only a notification, a timeout or a spurious wake-up can move this line.
    pub(super) fn dormant(self) -> bool {
        self.asleep > 0 && self.woken == 0
    }

    /// Notifies `callers`. An earlier notification that is still under way may be the same one.
    pub(super) fn wake(&mut self, callers: usize) {
        let woken = callers.min(self.all());
        *self = Self { asleep: self.all() - woken, woken };
    }

    /// One comes back. The protocol cannot tell which, so take the worse case for G2: it used up a
    /// notification, if there was one.
    pub(super) fn come_back(&mut self) {
        match self.woken {
            0 => self.asleep -= 1,
            _ => self.woken -= 1,
        }
    }
}

impl Census {
    pub(super) fn new(limits: Limits) -> Self {
        Self { protocol: Protocol { limits, ..Protocol::default() }, ..Self::default() }
    }

    pub(super) fn limits(&self) -> Limits {
        self.protocol.limits
    }

    pub(super) fn spawning(&self) -> usize {
        self.spawning_with_task + self.spawning_idle
    }

    pub(super) fn idle(&self) -> usize {
        self.awake + self.asleep
    }

    pub(super) fn workers(&self) -> usize {
        self.starting + self.running + self.idle()
    }

    /// Whether G4 asks for a worker that has not been reserved.
    pub(super) fn could_use_a_worker(&self) -> bool {
        let Limits { max, growth, .. } = self.limits();
        let backlog = self.protocol.queued > 0 && !self.word.stop_requested();
        growth == Growth::WorkersFirst && backlog && self.word.count() < max
    }

    /// Submitters that are blocked or spawning. The others are outside the pool.
    pub(super) fn submitters(&self) -> usize {
        self.spawning_with_task + self.waiting(&SUBMIT_LINES)
    }

    pub(super) fn waiting(&self, lines: &[Event]) -> usize {
        lines.iter().map(|&event| self.lines[event].all()).sum()
    }
}
