//! Where the threads and the tasks are, while the pool's lock is free.
//!
//! The census is kept from calls and verdicts alone, as the monitor acts on them, so a protocol
//! that miscounts cannot vouch for itself. Threads are counted, not named, and the census forgets
//! whatever it can do without. That only adds behaviours: a submitter may change its mind between
//! calls, any sleeper may time out, and any start may fail.

use super::kernel::{Count, Ctl, Event, Growth, Limits, ONE, State};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Census {
    pub limits: Limits,
    /// The control word itself, of which the protocol has a copy.
    pub word: Ctl,
    /// The word has moved to Shutdown, and no shutdown call has been through the lock yet.
    pub closing: Flag,

    /// Tasks in the queue.
    pub queue: Count,
    /// Tasks in the inbox.
    pub inbox: Count,
    /// How many the inbox may hold.
    pub lent: Count,
    /// Tasks that a caller has taken out of the queue, and is running.
    pub helping: Count,

    /// Starting threads with no task.
    pub bare: Count,
    /// Starting threads with a task, whose submitter waits for the outcome.
    pub awaited: Count,
    /// Starting threads with a task that the pool may already have accepted.
    pub carrying: Count,
    /// Workers that hold a task.
    pub running: Count,
    /// Idle workers that are polling, or on their way to the lock.
    pub awake: Count,
    /// Idle workers on the list of sleepers.
    pub asleep: Count,
    /// At most this many of the sleepers have no keep-alive running.
    pub untimed: Count,
    /// Threads in their stop hook.
    pub leaving: Count,

    /// Blocked submitters of the current round.
    pub current: Count,
    /// Blocked submitters of the next round.
    pub next: Count,
    /// One of the current round is certain to come back.
    pub notified: Flag,
    /// Tasks that have overtaken the current round since one of it last had its turn.
    pub overtaken: Count,
    /// For each event, the callers that have slept on it since it was last notified.
    pub watchers: [Count; Event::ALL.len()],

    // The rest is history, which the guarantees' exceptions refer to.
    /// A start has failed, and since then no resize or successful start has found the queue within
    /// its places.
    pub start_failed: Flag,
    /// G3: a starting thread has submitted a task, and there has been no worker since.
    pub hook_submitted: Flag,
    /// G4: a failed start has a part in the present backlog.
    pub short_handed: Flag,
    /// G5: an overflow or a lower max has taken the pool beyond its bounds, and it is not yet back.
    pub stretched: Flag,
}

impl Census {
    pub fn tasks(&self) -> Count {
        self.queue + self.inbox
    }

    pub fn starting(&self) -> Count {
        self.bare + self.awaited + self.carrying
    }

    pub fn idle(&self) -> Count {
        self.awake + self.asleep
    }

    pub fn workers(&self) -> Count {
        self.running + self.idle()
    }

    pub fn reserved(&self) -> Count {
        self.workers() + self.starting()
    }

    pub fn blocked(&self) -> Count {
        self.current + self.next
    }

    /// Idle workers that could take a task without more than max being busy.
    pub fn free(&self) -> Count {
        self.idle().min(self.limits.max.saturating_sub(self.running))
    }

    /// Tasks for which no worker is free.
    pub fn backlog(&self) -> Count {
        self.tasks().saturating_sub(self.free())
    }

    /// How many tasks may wait.
    pub fn places(&self) -> Count {
        self.limits.capacity.saturating_add(self.free())
    }

    pub fn has_room(&self) -> bool {
        self.tasks() < self.places()
    }

    /// How many tasks may overtake a round between two of its turns (G16).
    pub fn overtaking_allowed(&self) -> Count {
        self.limits.capacity.max(ONE)
    }

    /// Whether the limits call for a new worker for one more task.
    pub fn should_grow(&self) -> bool {
        let Limits { core, max, growth, .. } = self.limits;
        let pressed = || match growth {
            Growth::WorkersFirst => self.tasks() >= self.free(),
            Growth::QueueFirst => !self.has_room() || self.reserved() == 0,
        };
        self.reserved() < core || (self.reserved() < max && pressed())
    }

    /// Whether G4 asks for a worker that has not been reserved.
    pub fn is_under_used(&self) -> bool {
        self.limits.growth == Growth::WorkersFirst
            && self.backlog() > 0
            && self.reserved() < self.limits.max
    }

    /// Whether a blocked submitter has reason to wake. After a failed start, the chance of another
    /// is a reason only if there is no worker.
    pub fn can_unblock(&self) -> bool {
        !self.word.is_running()
            || (self.workers() > 0 && self.has_room())
            || ((self.workers() == 0 || !self.start_failed.get()) && self.should_grow())
    }

    /// Whether the only worker is needed in case a start fails.
    pub fn last_worker_must_stay(&self) -> bool {
        self.workers() == 1 && self.starting() > 0
    }

    /// Whether only a notification or a timeout can move any idle worker.
    pub fn all_idle_asleep(&self) -> bool {
        self.asleep > 0 && self.awake == 0
    }

    pub fn is_watched(&self, event: Event) -> bool {
        self.watchers[event as usize] > 0
    }

    /// Whether whoever waits for `event` has no more reason to.
    pub fn holds(&self, event: Event) -> bool {
        match event {
            Event::Admission => {
                let awaits_start = self.workers() == 0 && self.starting() > 0;
                let awaits_turn =
                    self.notified.get() && self.overtaken >= self.overtaking_allowed();
                !self.word.is_running() || !(awaits_start || awaits_turn)
            }
            Event::NoneDispatched => self.tasks().min(self.free()) == 0,
            Event::Idle => self.tasks() + self.running + self.helping + self.starting() == 0,
            Event::Terminated => self.word.state() == State::Terminated,
        }
    }

    /// The proof's one assumption: no memory could hold more threads and tasks than this.
    pub fn fits_in_memory(&self) -> bool {
        let callers = self.blocked() + self.helping + self.leaving;
        self.tasks() + callers <= 1_usize << 56
    }
}

/// A `bool` kept as a count. A `bool` field doubles the proof's paths even if it is never read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flag(pub Count);

impl Flag {
    pub fn get(self) -> bool {
        self.0 > 0
    }

    pub fn set(&mut self, value: bool) {
        self.0 = Count::from(value);
    }

    pub fn set_if(&mut self, condition: bool) {
        self.0 = self.0.max(Count::from(condition));
    }

    pub fn clear_if(&mut self, condition: bool) {
        self.0 = self.0.min(Count::from(!condition));
    }
}

impl From<bool> for Flag {
    fn from(value: bool) -> Self {
        Self(Count::from(value))
    }
}
