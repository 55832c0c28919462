//! Every decision to admit, start, sleep, wake, retire or terminate, as functions over counters.
//!
//! There are no locks, clocks, tasks or allocation here. The monitor calls one transition under
//! the pool's lock, then [`Protocol::wakes`], and carries out both verdicts before it unlocks. The
//! state-space search makes the same calls.
//!
//! The hard step is not losing a wake-up (G2), and one rule does it. No transition says whom to
//! wake. After each, `wakes` looks at the counters: if some sleeper could go on, and none of its
//! kind is already awake, one is woken. That one makes a transition of its own, which wakes the
//! next.

#![expect(
    clippy::arithmetic_side_effects,
    reason = "each counter counts threads or tasks that are in memory, so none can overflow; the \
              models run with overflow checks and show that none goes below zero"
)]

use crate::ctl::{Ctl, State, Word};
use crate::limits::{Growth, Limits};
use crate::verdict::{Admission, Event, Next, Offer, Origin, PerEvent, Resized, Wakes, WhenFull};

/// The counters. After every transition:
///
/// - `asleep ≤ idle ≤ workers ≤ ctl.count()`; the last gap is the threads being spawned.
/// - `promised ≤ idle`: an idle worker is promised to one task only (G4).
/// - `active − promised ≤ workers − idle`; the gap is workers in their start hook with no task.
/// - Until Stop, `queued > 0` only if there is a worker (G3) and none is free.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Protocol {
    pub(crate) limits: Limits,
    /// The word as the current transition last saw it. Only the state can have moved since, and
    /// the shutdown call that moved it has yet to make its own transition.
    pub(crate) ctl: Ctl,
    /// Threads whose spawn has returned, and which have not decided to leave.
    pub(crate) workers: usize,
    /// Workers between tasks: polling, asleep, or woken and on their way to the lock.
    pub(crate) idle: usize,
    /// Idle workers that nobody has woken.
    pub(crate) asleep: usize,
    /// Former workers whose stop hook has yet to return.
    pub(crate) leaving: usize,
    /// Tasks that have a worker: running, carried by a new worker, or promised.
    pub(crate) active: usize,
    /// Tasks still in the queue, for which an idle worker is set aside.
    pub(crate) promised: usize,
    /// The other tasks in the queue. Only these count against the capacity.
    pub(crate) queued: usize,
    /// The callers that wait for each event.
    pub(crate) lines: PerEvent<Line>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Line {
    /// Callers told to wait that have not come back.
    pub(crate) waiting: usize,
    /// One of them is known to be awake, and will make a transition.
    pub(crate) roused: bool,
}

/// Submitters.
impl Protocol {
    #[inline]
    pub(crate) fn submit(&mut self, word: &impl Word, offer: Offer) -> Admission {
        self.ctl = word.load();
        self.leave_line(offer.waited);
        let verdict = self.admission(offer.when_full, offer.may_spawn);
        match verdict {
            Admission::Queue => {
                self.queued += 1;
                self.promise();
            }
            // Only a shutdown since the load can make the reservation fail.
            Admission::Start if !self.reserve(word, 1) => return Admission::ShutDown,
            Admission::Wait(event) => self.join_line(event),
            _ => {}
        }
        verdict
    }

    /// What a submit would be told now.
    #[inline]
    fn admission(&self, when_full: WhenFull, may_spawn: bool) -> Admission {
        let Limits { core, max, capacity, growth, inline } = self.limits;
        let reserved = self.ctl.count();
        let free_worker = self.free_workers() > 0;
        let room = free_worker || self.queued < capacity;
        let grow = match growth {
            Growth::WorkersFirst => !free_worker,
            Growth::QueueFirst => !room || reserved == 0,
        };
        if !self.ctl.is_running() {
            Admission::ShutDown
        } else if inline {
            Admission::RunInCaller
        } else if may_spawn && (reserved < core || (grow && reserved < max)) {
            Admission::Start
        } else if self.workers == 0 && may_spawn {
            // Someone else's spawn may yet fail, and would strand a task queued behind it (G3).
            Admission::Wait(Event::Spawn)
        } else if self.workers == 0 {
            Admission::NoWorker
        } else if room {
            Admission::Queue
        } else {
            match when_full {
                WhenFull::Wait if may_spawn => Admission::Wait(Event::Room),
                WhenFull::Wait => Admission::Wait(Event::QueueRoom),
                WhenFull::Overflow => Admission::Queue,
                WhenFull::RunInCaller => Admission::RunInCaller,
                WhenFull::Displace if self.queued > 0 => Admission::Displace,
                WhenFull::Displace | WhenFull::Refuse => Admission::Full,
            }
        }
    }

    /// A spawn has returned, and its reservation becomes a worker.
    pub(crate) fn spawned(&mut self, with_task: bool) {
        self.workers += 1;
        self.active += usize::from(with_task);
    }

    /// A spawn has failed, and its caller gives back the reservations that it still holds.
    pub(crate) fn roll_back(&mut self, word: &impl Word, reserved: usize) {
        self.apply(word, |ctl| ctl.release(reserved));
        self.try_terminate(word);
    }
}

/// Workers.
impl Protocol {
    /// What a worker does next.
    #[inline]
    pub(crate) fn next(&mut self, word: &impl Word, origin: Origin, may_poll: bool) -> Next {
        self.ctl = word.load();
        match origin {
            Origin::Start | Origin::Task => {
                self.idle += 1;
                self.active -= usize::from(origin == Origin::Task);
                self.promise();
            }
            Origin::Timeout => self.asleep -= 1,
            Origin::Awake => {}
        }
        let expired = origin == Origin::Timeout;
        // Workers, not reservations: a spawn under way may fail and leave too few (G3, G5).
        let surplus = self.workers > if expired { self.limits.core } else { self.limits.max };
        if self.promised > 0 {
            self.promised -= 1;
            self.idle -= 1;
            Next::Run
        } else if surplus || !self.ctl.is_running() {
            self.apply(word, |ctl| ctl.release(1));
            self.workers -= 1;
            self.idle -= 1;
            self.leaving += 1;
            Next::Leave
        } else if may_poll && !expired && self.idle - self.asleep == 1 {
            Next::Poll
        } else {
            self.asleep += 1;
            Next::Sleep { timed: !expired && self.ctl.count() > self.limits.core }
        }
    }

    /// A leaving worker's stop hook has returned.
    pub(crate) fn exit(&mut self, word: &impl Word) {
        self.ctl = word.load();
        self.leaving -= 1;
        self.try_terminate(word);
    }
}

/// Owners.
impl Protocol {
    /// Reserves the core workers of a new pool, and returns how many to spawn.
    #[must_use]
    pub(crate) fn prestart(&mut self, word: &impl Word) -> usize {
        self.reserve(word, self.limits.core);
        self.ctl.count()
    }

    /// Takes new limits, unless the pool is shut down.
    #[must_use]
    pub(crate) fn resize(&mut self, word: &impl Word, limits: Limits) -> Option<Resized> {
        self.ctl = word.load();
        let mut next = Self { limits, ..*self };
        next.promise();
        let target = match limits.growth {
            Growth::WorkersFirst => limits.max,
            Growth::QueueFirst => limits.core,
        };
        let start = next.queued.min(target.saturating_sub(next.ctl.count()));
        if !next.reserve(word, start) {
            return None;
        }
        // Any sleeper may now be surplus, or need a keep-alive clock.
        let wake = std::mem::take(&mut next.asleep);
        *self = next;
        Some(Resized { wake, start })
    }

    /// The second half of a shutdown call, which has already advanced the word. Returns how many
    /// tasks to hand back.
    #[must_use]
    pub(crate) fn close(&mut self, word: &impl Word, hand_back: bool) -> usize {
        self.ctl = word.load();
        let tasks = if hand_back { std::mem::take(&mut self.queued) } else { 0 };
        self.try_terminate(word);
        tasks
    }

    /// Whether `event` holds. If it does not and the caller will wait, it joins that line.
    #[must_use]
    pub(crate) fn watch(&mut self, event: Event, waited: bool, will_wait: bool) -> bool {
        self.leave_line(waited.then_some(event));
        let holds = self.holds(event);
        if !holds && will_wait {
            self.join_line(event);
        }
        holds
    }
}

/// Sleepers.
impl Protocol {
    /// Whom the last transition has left able to go on (G2).
    #[inline(always)]
    pub(crate) fn wakes(&mut self) -> Wakes {
        let needed = self.promised > 0 || !self.ctl.is_running();
        let worker = self.asleep > 0 && self.asleep == self.idle && needed;
        self.asleep -= usize::from(worker);
        let mut lines = PerEvent::default();
        for event in Event::ALL {
            let Line { waiting, roused } = self.lines[event];
            if waiting > 0 && !roused && self.holds(event) {
                self.lines[event].roused = true;
                lines[event] = true;
            }
        }
        Wakes { worker, lines }
    }

    fn holds(&self, event: Event) -> bool {
        match event {
            Event::Idle => self.idle == self.workers && self.active + self.queued == 0,
            Event::Terminated => self.ctl.state() == State::Terminated,
            // A submitter's wait is over when it would not be told to wait for the same thing.
            Event::Room | Event::QueueRoom | Event::Spawn => {
                self.admission(WhenFull::Wait, event != Event::QueueRoom) != Admission::Wait(event)
            }
        }
    }

    /// The newcomer missed any wake-up under way, so the line is owed another.
    fn join_line(&mut self, event: Event) {
        self.lines[event] = Line { waiting: self.lines[event].waiting + 1, roused: false };
    }

    /// The caller may be the one that was roused, so the line is owed another.
    #[inline]
    fn leave_line(&mut self, event: Option<Event>) {
        if let Some(event) = event {
            self.lines[event] = Line { waiting: self.lines[event].waiting - 1, roused: false };
        }
    }
}

/// Steps that several transitions share.
impl Protocol {
    /// Idle workers that could take another task. After a resize, surplus ones may not (G5).
    #[inline]
    fn free_workers(&self) -> usize {
        (self.idle - self.promised).min(self.limits.max.saturating_sub(self.active))
    }

    /// Sets a free worker aside for each queued task. After Stop, those are `shutdown_now`'s.
    #[inline]
    fn promise(&mut self) {
        if !self.ctl.stop_requested() {
            let tasks = self.queued.min(self.free_workers());
            self.queued -= tasks;
            self.promised += tasks;
            self.active += tasks;
        }
    }

    fn reserve(&mut self, word: &impl Word, n: usize) -> bool {
        let max = self.limits.max;
        self.apply(word, |ctl| ctl.reserve(n, max))
    }

    fn try_terminate(&mut self, word: &impl Word) {
        if self.leaving == 0 && self.queued == 0 && self.ctl.terminate().is_some() {
            self.apply(word, Ctl::terminate);
        }
    }

    fn apply(&mut self, word: &impl Word, transition: impl Fn(Ctl) -> Option<Ctl>) -> bool {
        let result = word.update(transition);
        let (Ok(ctl) | Err(ctl)) = result;
        self.ctl = ctl;
        result.is_ok()
    }
}
