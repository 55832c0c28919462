//! Every decision to admit, start, sleep, wake, lend, retire or terminate, as functions over counters.
//!
//! There are no locks, clocks, tasks or allocation here. With the pool's lock held, the monitor
//! calls [`collect`](Protocol::collect), [`step`](Protocol::step), [`wakes`](Protocol::wakes) and
//! [`lendable`](Protocol::lendable), and carries out their answers. The proof makes the same calls.
//!
//! The hard part is not losing a wake-up (G2), and one rule does it. No step says whom to wake.
//! After each, `wakes` looks at the counters: if some sleeper could go on, and none of its kind is
//! already awake, one is woken. That one makes a step of its own, which wakes the next. (`waits.rs`
//! lists the few notifications that do not come from here.)

#![expect(
    clippy::arithmetic_side_effects,
    clippy::indexing_slicing,
    reason = "the proof shows that nothing here overflows, goes below zero or panics"
)]

use super::call::{Call, Caller, Event, Origin, Request, Round, Verdict, Wakes, WhenFull};
use super::count::{Count, ONE, ZERO};
use super::ctl::{Ctl, State, Word};
use super::limits::{Growth, Limits};

/// The counters. After every step:
///
/// - `asleep ≤ idle ≤ workers ≤ ctl.count()`. The last gap is the threads that are starting.
/// - If a queued task has a free worker, some idle worker is awake (G2).
/// - If a task is queued, there is a worker, or a starting thread whose hook queued it (G3).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Protocol {
    pub limits: Limits,
    /// A copy of the word. It is stale only while a shutdown call has set the state, and has not yet
    /// taken the lock.
    pub ctl: Ctl,
    /// Threads that have finished their set-up, and have not been told to leave.
    pub workers: Count,
    /// Workers between tasks: asleep, or on their way to the lock.
    pub idle: Count,
    /// Idle workers that nobody has woken. Lowering it wakes them.
    pub asleep: Count,
    /// Former workers whose stop hook has yet to return.
    pub leaving: Count,
    /// Tasks that a caller has taken out of the queue to run, and that have not ended.
    pub helping: Count,
    /// Tasks in the queue, including those that a free worker is about to take.
    pub queued: Count,
    /// A start has failed. No submitter is woken just to try another, and while the queue is overfull
    /// new threads carry no task (G5). A resize or a start that succeeds clears it, unless the queue
    /// is still overfull.
    pub start_failed: bool,
    /// The blocked submitters of the current round, and of the next.
    pub in_current_round: Count,
    pub in_next_round: Count,
    /// One of the current round has been woken, and will make a step.
    pub woken: bool,
    /// Outside submits that have overtaken the current round since one of it last had its turn.
    pub overtakes: Count,
    /// For each event, the callers told to wait for it since it last held. Some may have timed out.
    pub watchers: [Count; 4],
}

impl Protocol {
    /// Counts the tasks that submitters have put in the inbox, with room that was lent to it.
    #[inline]
    pub fn collect(&mut self, tasks: Count) {
        self.queued += tasks;
        if self.in_current_round > 0 {
            self.overtakes += tasks;
        }
    }

    /// Makes one transition.
    #[inline(always)]
    pub fn step(&mut self, word: &impl Word, call: Call) -> Verdict {
        if call != Call::TakeQueued {
            self.ctl = word.load();
        }
        match call {
            Call::Submit(request) => return self.submit(word, request),
            Call::Started { with_task } => self.started(with_task),
            Call::Failed { reserved, with_task } => return self.failed(word, reserved, with_task),
            Call::TakeQueued if self.queued > 0 && self.busy() <= self.limits.max => {
                self.queued -= 1;
                return Verdict::Run;
            }
            Call::TakeQueued | Call::Inspect => return Verdict::Done,
            Call::FindWork(origin) => return self.find_work(word, origin),
            Call::Exit => self.leaving -= 1,
            Call::Withdraw { to_run: true } if self.has_task_for_free_worker() => {
                return self.watch(Event::NoneDispatched);
            }
            Call::Withdraw { to_run } => {
                // It is 0 only if a custom queue has lost the task.
                self.queued = self.queued.saturating_sub(ONE);
                self.helping += Count::from(to_run);
            }
            Call::Helped => self.helping -= 1,
            Call::Prestart => return self.reserve(word, self.limits.core),
            Call::Resize { core, max } => return self.resize(word, core, max),
            Call::ShutDown { stop: true } => return self.stop(word),
            Call::ShutDown { stop: false } => {}
            Call::Watch(event) if self.holds(event) => return Verdict::Done,
            Call::Watch(event) => return self.watch(event),
        }
        self.try_terminate(word);
        Verdict::Done
    }

    /// Whom the last step has left able to go on (G2).
    #[inline(always)]
    pub fn wakes(&mut self) -> Wakes {
        let mut wakes = Wakes::default();
        if self.all_idle_asleep()
            && (self.has_task_for_free_worker() || self.may_leave_at_shutdown())
        {
            self.asleep -= 1;
        }
        if self.in_next_round > 0 && self.in_current_round == 0 {
            self.in_current_round = std::mem::take(&mut self.in_next_round);
            wakes.new_round = true;
        }
        if self.in_current_round > 0 && !self.woken && self.blocked_can_go_on() {
            self.woken = true;
            wakes.submitter = true;
        }
        for event in Event::ALL {
            if self.watchers[event as usize] > 0 && self.holds(event) {
                self.watchers[event as usize] = ZERO;
                wakes.events[event as usize] = true;
            }
        }
        wakes
    }

    /// How many submits in a row would each be queued, and neither start nor wake anyone. That
    /// much room can be lent to the inbox, until the next call other than `TakeQueued`.
    #[inline]
    pub fn lendable(&self) -> Count {
        let Limits { core, max, growth, .. } = self.limits;
        let count = self.ctl.count();
        if !self.ctl.is_running() || self.workers == 0 || count < core || self.all_idle_asleep() {
            return ZERO;
        }
        let would_grow = growth == Growth::WorkersFirst && count < max;
        let room = if would_grow { self.free() } else { self.places() }.saturating_sub(self.queued);
        if self.in_current_round > 0 { room.min(self.overtakes_left()) } else { room }
    }

    /// The tasks in the queue for which no worker is free. Only these count against the capacity.
    pub fn backlog(&self) -> Count {
        self.queued - self.dispatched()
    }

    /// The tasks in the queue that a free worker is about to take.
    pub fn dispatched(&self) -> Count {
        self.queued.min(self.free())
    }
}

/// Submitters.
impl Protocol {
    #[inline]
    fn submit(&mut self, word: &impl Word, request: Request) -> Verdict {
        let mut verdict = self.admission(request);
        // Only a shutdown since the load can make the reservation fail.
        if let Verdict::Start { .. } | Verdict::Grow(_) = verdict
            && self.reserve(word, ONE) == Verdict::ShutDown
        {
            verdict = Verdict::ShutDown;
        }
        match verdict {
            Verdict::Queue => self.queued += 1,
            Verdict::Wait(event) => _ = self.watch(event),
            _ => {}
        }
        if matches!(verdict, Verdict::Queue | Verdict::Start { .. }) && self.would_overtake(request)
        {
            self.overtakes = self.overtakes.saturating_add(ONE);
        }
        // This may be the submitter that was woken, so the round is owed another wake-up.
        if request.round == Some(Round::Current) {
            self.woken = false;
        }
        match (request.round, verdict == Verdict::Block) {
            (None, true) => self.in_next_round += 1,
            (Some(Round::Next), false) => self.in_next_round -= 1,
            (Some(Round::Current), false) => {
                self.in_current_round -= 1;
                self.overtakes = ZERO;
            }
            _ => {}
        }
        verdict
    }

    /// What a submit would be told now. The first case that applies decides.
    #[inline]
    fn admission(&self, request: Request) -> Verdict {
        let Request { when_full, caller, start_tried, .. } = request;
        let wait = if when_full == WhenFull::Wait {
            Verdict::Block
        } else {
            Verdict::Wait(Event::Admission)
        };
        let out_of_overtakes = self.would_overtake(request) && self.overtakes_left() == 0;
        let may_start = !(start_tried && self.start_failed);
        // A starting thread would wait for itself. Any other caller must not queue a task behind
        // a start, which may yet fail (G3).
        let no_worker = self.workers == 0 && caller != Caller::Starting;
        if !self.ctl.is_running() {
            Verdict::ShutDown
        } else if out_of_overtakes && self.blocked_can_go_on() {
            wait
        } else if may_start && self.should_grow() {
            // A failed set-up queues its task, even past the capacity. So after a failure, a thread
            // starts with no task while the queue is overfull or a blocked submitter is due.
            let no_task =
                self.start_failed && !no_worker && (out_of_overtakes || self.is_overfull());
            if no_task { Verdict::Grow(ONE) } else { Verdict::Start { awaited: no_worker } }
        } else if no_worker && may_start {
            wait
        } else if no_worker {
            Verdict::NoWorker
        } else if self.has_room() {
            Verdict::Queue
        } else {
            match when_full {
                // Blocking would loop: it would be woken to spawn, fail, and block again.
                WhenFull::Wait if self.workers == 0 && !may_start => Verdict::NoWorker,
                WhenFull::Wait => Verdict::Block,
                WhenFull::Overflow => Verdict::Queue,
                WhenFull::Displace if self.backlog() > 0 => Verdict::Displace,
                WhenFull::Displace | WhenFull::Refuse => Verdict::Full,
            }
        }
    }

    /// Whether a new task calls for a new worker.
    #[inline]
    fn should_grow(&self) -> bool {
        let count = self.ctl.count();
        count < self.limits.core
            || count < self.limits.max
                && match self.limits.growth {
                    Growth::WorkersFirst => self.queued >= self.free(),
                    Growth::QueueFirst => !self.has_room() || count == 0,
                }
    }

    /// Whether any submitter of the current round, once woken, would stop being blocked.
    #[inline]
    fn blocked_can_go_on(&self) -> bool {
        !self.ctl.is_running()
            || self.workers > 0 && self.has_room()
            || self.should_grow() && (!self.start_failed || self.workers == 0)
    }

    /// Whether admitting this request would overtake the current round (G16).
    #[inline]
    fn would_overtake(&self, request: Request) -> bool {
        self.in_current_round > 0
            && request.round != Some(Round::Current)
            && request.caller == Caller::Outside
    }

    /// With none allowed, a full pool would switch threads for every task, and never serve the
    /// inbox's line.
    #[inline]
    fn overtakes_left(&self) -> Count {
        self.limits.capacity.max(ONE).saturating_sub(self.overtakes)
    }
}

/// Workers.
impl Protocol {
    fn started(&mut self, with_task: bool) {
        self.workers += 1;
        self.idle += Count::from(!with_task);
        self.forget_failed_starts();
        self.restart_keep_alives();
    }

    fn failed(&mut self, word: &impl Word, reserved: Count, with_task: bool) -> Verdict {
        self.apply(word, |ctl| ctl.release(reserved));
        self.queued += Count::from(with_task);
        self.start_failed = true;
        self.restart_keep_alives();
        // With no thread left, what start hooks have queued falls to the caller (G3).
        let stranded = if self.ctl.count() == 0 { std::mem::take(&mut self.queued) } else { ZERO };
        self.helping += stranded;
        self.try_terminate(word);
        Verdict::Take(stranded)
    }

    /// Unless their tasks still overfill the queue, since then no more must be risked.
    fn forget_failed_starts(&mut self) {
        self.start_failed = self.start_failed && self.is_overfull();
    }

    /// A worker that went to sleep while others were starting may have no keep-alive running, so
    /// the end of the last start wakes them all.
    fn restart_keep_alives(&mut self) {
        if self.ctl.count() == self.workers && self.workers > self.limits.core {
            self.asleep = ZERO;
        }
    }

    #[inline]
    fn find_work(&mut self, word: &impl Word, origin: Origin) -> Verdict {
        match origin {
            Origin::Task { .. } => self.idle += 1,
            Origin::Timeout => self.asleep -= 1,
            Origin::Awake => {}
        }
        let expired = origin == Origin::Timeout;
        // Workers, not reservations: a start under way may fail and leave too few (G5).
        let may_retire = self.workers > if expired { self.limits.core } else { self.limits.max };
        if self.has_task_for_free_worker() {
            self.queued -= 1;
            self.idle -= 1;
            Verdict::Run
        } else if (may_retire || !self.ctl.is_running()) && !self.last_worker_must_stay() {
            self.apply(word, |ctl| ctl.release(ONE));
            self.workers -= 1;
            self.idle -= 1;
            self.leaving += 1;
            Verdict::Leave
        } else if origin == (Origin::Task { polls: true }) {
            Verdict::Poll
        } else {
            self.asleep += 1;
            Verdict::Sleep { timed: !expired && self.workers > self.limits.core }
        }
    }

    /// If a starting thread fails, the task that it carries needs a worker (G3).
    fn last_worker_must_stay(&self) -> bool {
        self.workers == 1 && self.ctl.count() > 1
    }

    #[inline]
    fn may_leave_at_shutdown(&self) -> bool {
        !self.ctl.is_running() && !self.last_worker_must_stay()
    }
}

/// Owners.
impl Protocol {
    fn resize(&mut self, word: &impl Word, core: Count, max: Count) -> Verdict {
        let mut resized = Self { limits: Limits { core, max, ..self.limits }, ..*self };
        let target = if self.limits.growth == Growth::WorkersFirst { max } else { core };
        let wanted = resized.backlog().min(target.saturating_sub(self.ctl.count()));
        let verdict = resized.reserve(word, wanted);
        if verdict != Verdict::ShutDown {
            // Any sleeper may now be surplus, or need a keep-alive.
            *self = Self { asleep: ZERO, ..resized };
            self.forget_failed_starts();
        }
        verdict
    }

    /// Stop is set with the lock held, so a task that ends on seeing it finds the backlog gone.
    fn stop(&mut self, word: &impl Word) -> Verdict {
        self.apply(word, |ctl| ctl.advance(true));
        let backlog = self.backlog();
        self.queued -= backlog;
        self.try_terminate(word);
        Verdict::Take(backlog)
    }

    fn watch(&mut self, event: Event) -> Verdict {
        self.watchers[event as usize] = self.watchers[event as usize].saturating_add(ONE);
        Verdict::Wait(event)
    }

    fn holds(&self, event: Event) -> bool {
        let (when_full, caller) = (WhenFull::Refuse, Caller::Outside);
        let newcomer = Request { when_full, caller, start_tried: false, round: None };
        match event {
            Event::Admission => self.admission(newcomer) != Verdict::Wait(event),
            Event::NoneDispatched => !self.has_task_for_free_worker(),
            Event::Idle => self.idle == self.ctl.count() && self.queued + self.helping == 0,
            Event::Terminated => self.ctl.state() == State::Terminated,
        }
    }
}

/// What the counters mean, and the changes to the word.
impl Protocol {
    #[inline]
    pub fn busy(&self) -> Count {
        self.workers - self.idle
    }

    /// Idle workers that may take a task. After a resize, surplus ones may not (G5).
    #[inline]
    fn free(&self) -> Count {
        self.idle.min(self.limits.max.saturating_sub(self.busy()))
    }

    /// How many tasks the queue may hold.
    #[inline]
    fn places(&self) -> Count {
        self.limits.capacity.saturating_add(self.free())
    }

    #[inline]
    fn has_room(&self) -> bool {
        self.queued < self.places()
    }

    fn is_overfull(&self) -> bool {
        self.queued > self.places()
    }

    #[inline]
    fn has_task_for_free_worker(&self) -> bool {
        self.dispatched() > 0
    }

    #[inline]
    pub fn all_idle_asleep(&self) -> bool {
        self.asleep > 0 && self.asleep == self.idle
    }

    /// Its callers stay within max, so the word refuses only if the pool is shut down.
    fn reserve(&mut self, word: &impl Word, n: Count) -> Verdict {
        let max = self.limits.max;
        if self.apply(word, |ctl| ctl.reserve(n, max)) {
            Verdict::Grow(n)
        } else {
            Verdict::ShutDown
        }
    }

    fn try_terminate(&mut self, word: &impl Word) {
        if self.leaving + self.helping == 0 && self.ctl.terminate().is_some() {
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
