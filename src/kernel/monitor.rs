//! The two locks, and the one way to ask the protocol for a decision.
//!
//! The *main* lock guards the counters and the queue. So that the two ends of a busy queue need not
//! share it, the protocol lends spare room to an *inbox*, which has a lock of its own:
//!
//! - A submit that finds room in the inbox takes only the inbox's lock.
//! - A worker that finds another task in the queue takes only the main lock.
//! - Every other step holds the main lock, and then the inbox's if any room is lent or the inbox has
//!   something to be told. It moves the inbox's tasks to the queue, makes its decision, and lends
//!   what room is left.

use std::collections::VecDeque;
use std::mem::{replace, swap, take};
use std::time::Duration;

use super::call::{Call, Verdict, Wakes};
use super::ctl::{AtomicCtl, Ctl};
use super::hooks::Hooks;
use super::inbox::Inbox;
use super::limits::Limits;
use super::protocol::Protocol;
use super::stats::Stats;
use super::storage::{Location, Storage};
use super::sync::{Guard, Hint, Mutex, lock_nested, polls, unique_id};
use super::threads::Threads;
use super::waits::Waits;

/// What a pool's owner and its workers share.
pub struct Kernel<H: Hooks> {
    /// The hooks that it was made with.
    pub hooks: H,
    pub(super) id: usize,
    pub(super) keep_alive: Duration,
    pub(super) ctl: AtomicCtl,
    main: Padded<Mutex<Locked<H>>>,
    /// Only a first-in, first-out queue has one.
    pub(super) inbox: Option<Padded<Mutex<Inbox<H::Task>>>>,
    pub(super) waits: Waits,
    /// What an idle worker watches while it polls: a task may be waiting, or the pool is shut down.
    pub(super) has_work: Padded<Hint>,
    /// What a submitter watches while it polls: a task is in the inbox's line.
    pub(super) has_line: Padded<Hint>,
}

/// Keeps a value's cache lines to itself.
#[derive(Default)]
#[repr(align(128))]
pub struct Padded<T>(pub T);

/// What the main lock guards.
pub struct Locked<H: Hooks> {
    pub protocol: Protocol,
    pub queue: H::Queue,
    /// A copy of the inbox's `limit`. While it is 0, the inbox is empty and stays so.
    pub lent: usize,
    /// A copy of the inbox's `expects_room`.
    pub expected_room: bool,
    /// How many tasks the inbox had when it was last emptied.
    pub batch: usize,
    /// The number of the round that a submitter would block in now.
    pub next_round: usize,
    /// How often those who wait for idleness have been woken.
    pub idle_moments: u64,
    pub threads: Threads,
    /// The totals and the peak. The other figures are worked out when asked for.
    pub stats: Stats,
}

impl<H: Hooks> Kernel<H> {
    pub(super) fn new(
        hooks: H,
        mut queue: H::Queue,
        tasks: Vec<H::Task>,
        limits: Limits,
        keep_alive: Duration,
    ) -> Self {
        let inbox = queue.as_fifo().map(|_| Padded(Mutex::new(Inbox::new(tasks))));
        let protocol = Protocol { limits, ..Protocol::default() };
        let (threads, stats, waits, has_work, has_line) = Default::default();
        let locked = Locked {
            protocol,
            queue,
            lent: 0,
            expected_room: false,
            batch: 0,
            // It wraps at once, so that every check sees it do so.
            next_round: usize::MAX,
            idle_moments: 0,
            threads,
            stats,
        };
        let (id, ctl) = (unique_id(), AtomicCtl::new(Ctl::default()));
        let main = Padded(Mutex::new(locked));
        Self { hooks, id, keep_alive, ctl, main, inbox, waits, has_work, has_line }
    }

    #[inline]
    #[track_caller]
    pub(super) fn lock(&self) -> Guard<'_, Locked<H>> {
        self.main.0.lock()
    }

    /// Unlocks after using the queue, and then runs whatever that has put off.
    #[inline(always)]
    pub(super) fn unlock(locked: Guard<'_, Locked<H>>) {
        Self::unlock_before(locked, None);
    }

    /// The same, for a worker that has popped its `next` task.
    #[inline(always)]
    pub(super) fn unlock_before(mut locked: Guard<'_, Locked<H>>, next: Option<&H::Task>) {
        let cleanup = locked.queue.take_cleanup();
        drop(locked);
        if let Some(cleanup) = cleanup {
            H::Queue::holding(next, cleanup);
        }
    }

    /// Makes one step, and wakes whoever it lets go on. Nothing else changes the protocol.
    #[inline(always)]
    pub(super) fn decide(&self, locked: &mut Locked<H>, call: Call) -> Verdict {
        let inbox = self.inbox.as_ref().filter(|_| call != Call::TakeQueued);
        let mut held = inbox.filter(|_| locked.lent > 0).map(|inbox| lock_nested(&inbox.0));
        let _collected = held.as_mut().map_or(0, |inbox| locked.collect(&mut inbox.tasks));
        let verdict = locked.protocol.step(&self.ctl, call);
        let wakes = locked.protocol.wakes();
        if call != Call::TakeQueued {
            self.has_work.0.set(locked.protocol.queued > 0 || !locked.protocol.ctl.is_running());
        }
        if let Some(inbox) = inbox {
            locked.lent = locked.protocol.lendable();
            let expects_room = polls() && locked.expects_room();
            let is_news = replace(&mut locked.expected_room, expects_room) != expects_room;
            if held.is_some() || locked.lent > 0 || is_news {
                self.lend(locked, held.get_or_insert_with(|| lock_nested(&inbox.0)));
            }
        }
        #[cfg(selvedge_observed)]
        crate::observe(self.id, _collected, call, verdict, wakes, locked.lent, &locked.protocol);
        drop(held);
        if locked.threads.sleepers.len() > locked.protocol.asleep {
            locked.threads.wake_down_to(locked.protocol.asleep);
        }
        if wakes != Wakes::default() {
            self.waits.wake(locked, wakes);
        }
        verdict
    }
}

impl<H: Hooks> Locked<H> {
    /// [`Stats::workers`].
    pub fn spawned_workers(&self) -> usize {
        self.protocol.workers.saturating_add(self.threads.starting.0.len())
    }

    /// Whether a submit could neither start a worker nor wake one.
    #[inline]
    pub fn is_saturated(&self) -> bool {
        self.protocol.workers >= self.protocol.limits.max && !self.protocol.all_idle_asleep()
    }

    /// Whether a worker is likely to lend more room soon. Not after a failed start: submitters may then
    /// take room that cannot be lent, and so would pass the inbox's line.
    #[inline]
    fn expects_room(&self) -> bool {
        (self.lent > 0 || self.is_saturated()) && !self.protocol.start_failed
    }

    /// Moves the inbox's tasks to the back of the queue, and returns how many there were.
    #[inline]
    fn collect(&mut self, inbox: &mut Vec<H::Task>) -> usize {
        let tasks = inbox.len();
        // Neither conversion allocates or copies.
        let mut batch = VecDeque::from(take(inbox));
        match self.queue.as_fifo() {
            // Changing buffers copies no task.
            Some(fifo) if fifo.is_empty() && tasks > 0 => swap(fifo, &mut batch),
            Some(fifo) => fifo.append(&mut batch),
            None => {}
        }
        *inbox = batch.into();
        self.protocol.collect(tasks);
        self.batch = tasks;
        tasks
    }

    /// Carries out [`Verdict::Take`].
    pub fn take(&mut self, verdict: Verdict) -> Vec<H::Task> {
        let Verdict::Take(taken @ 1..) = verdict else { return Vec::new() };
        let all = taken.saturating_add(self.protocol.queued);
        let mut tasks: Vec<_> = (0..all).filter_map(|_| self.queue.pop()).collect();
        // The first to come out have free workers, so they go back in.
        let kept = self.protocol.queued.min(tasks.len());
        tasks.drain(..kept).for_each(|task| self.queue.push(task));
        tasks.iter().for_each(|task| _ = H::Queue::set_location(task, Location::Outside));
        tasks
    }
}
