//! The two locks, and the one way to ask the protocol for a decision.
//!
//! The *main* lock guards the counters and the queue. So that the two ends of a busy queue need not
//! share it, the protocol lends spare room to an *inbox*, which has a lock of its own:
//!
//! - A submit that finds room in the inbox takes only the inbox's lock.
//! - A worker that finds another task in the queue takes only the main lock.
//! - Every other step holds the main lock, and then the inbox's while any room is lent. It moves
//!   the inbox's tasks to the queue, makes its decision, and lends what room is left.
//!
//! Every notification is sent with the main lock held. Those that the counters call for come from
//! `decide`. `start.rs` and `withdraw.rs` add some for what the counters cannot see: what has become
//! of one particular start, and that a blocked submitter is a start hook.

use std::collections::VecDeque;
use std::time::Duration;

use super::call::{Call, Caller, Event, Verdict, Wakes};
use super::ctl::{AtomicCtl, Ctl};
use super::hooks::Hooks;
use super::limits::Limits;
use super::protocol::Protocol;
use super::role::Role;
use super::stats::Stats;
use super::storage::{Place, Storage};
use super::sync::{orderly_locals, unique_id, Condvar, Guard, Mutex};
use super::threads::Threads;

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
    /// Where blocked submitters sleep: those of even rounds, and those of odd ones.
    pub(super) rounds: [Condvar; 2],
    events: [Condvar; Event::ALL.len()],
}

/// Keeps a value's cache lines to itself.
#[repr(align(128))]
pub struct Padded<T>(pub T);

/// What the main lock guards.
pub struct Locked<H: Hooks> {
    pub protocol: Protocol,
    pub queue: H::Queue,
    /// A copy of the inbox's `room`. While it is 0, the inbox is empty and stays so.
    pub lent: usize,
    /// How many tasks the inbox had when it was last emptied.
    pub batch: usize,
    /// The number of the round that a submitter would block in now.
    pub next_round: usize,
    /// How often those who wait for [`Event::Idle`] have been woken.
    pub idle_moments: u64,
    pub threads: Threads,
    /// The totals. Of the gauges, `workers` is kept here, and `active` for carried tasks only.
    pub stats: Stats,
}

pub struct Inbox<T> {
    pub tasks: VecDeque<T>,
    /// How many tasks it may hold.
    pub room: usize,
}

impl<H: Hooks> Kernel<H> {
    pub(super) fn new(
        hooks: H,
        mut queue: H::Queue,
        tasks: VecDeque<H::Task>,
        limits: Limits,
        keep_alive: Duration,
    ) -> Self {
        let inbox = queue.fifo().map(|_| Padded(Mutex::new(Inbox { tasks, room: 0 })));
        let protocol = Protocol { limits, ..Protocol::default() };
        let (threads, stats, rounds, events) = Default::default();
        let locked = Locked {
            protocol,
            queue,
            lent: 0,
            batch: 0,
            next_round: 0,
            idle_moments: 0,
            threads,
            stats,
        };
        let (id, ctl) = (unique_id(), AtomicCtl::new(Ctl::default()));
        Self { hooks, id, keep_alive, ctl, main: Padded(Mutex::new(locked)), inbox, rounds, events }
    }

    #[inline]
    #[track_caller]
    pub(super) fn lock(&self) -> Guard<'_, Locked<H>> {
        self.main.0.lock()
    }

    /// Unlocks after using the queue, and then runs whatever that has put off.
    #[inline(always)]
    pub(super) fn unlock(mut locked: Guard<'_, Locked<H>>) {
        let deferred = locked.queue.deferred();
        drop(locked);
        deferred.into_iter().for_each(|deferred| deferred());
    }

    /// Makes one step, and wakes whoever it lets go on. Nothing else changes the protocol.
    #[inline(always)]
    pub(super) fn decide(&self, locked: &mut Locked<H>, call: Call) -> Verdict {
        let inbox = self.inbox.as_ref().filter(|_| call != Call::CarryOn);
        let mut held = inbox.filter(|_| locked.lent > 0).map(|inbox| inbox.0.lock());
        let _collected = held.as_mut().map_or(0, |inbox| locked.collect(&mut inbox.tasks));
        let verdict = locked.protocol.step(&self.ctl, call);
        let wakes = locked.protocol.wakes();
        if let Some(inbox) = inbox {
            locked.lent = locked.protocol.lendable();
            if held.is_some() || locked.lent > 0 {
                held.get_or_insert_with(|| inbox.0.lock()).room = locked.lent;
            }
        }
        #[cfg(selvedge_observed)]
        crate::observe(self.id, _collected, call, verdict, wakes, locked.lent, &locked.protocol);
        drop(held);
        if locked.threads.sleepers.len() > locked.protocol.asleep {
            locked.threads.wake_down_to(locked.protocol.asleep);
        }
        if wakes != Wakes::default() {
            self.wake(locked, wakes);
        }
        verdict
    }

    #[cold]
    fn wake(&self, locked: &mut Locked<H>, wakes: Wakes) {
        locked.next_round = locked.next_round.wrapping_add(usize::from(wakes.new_round));
        if wakes.submitter {
            self.round(locked.next_round.wrapping_sub(1)).notify_one();
        }
        for (event, _) in Event::ALL.into_iter().zip(wakes.events).filter(|both| both.1) {
            locked.idle_moments = locked.idle_moments.wrapping_add(u64::from(event == Event::Idle));
            self.event(event).notify_all();
        }
    }

    #[expect(clippy::indexing_slicing, reason = "the index is 0 or 1")]
    pub(super) fn round(&self, number: usize) -> &Condvar {
        &self.rounds[number % 2]
    }

    #[expect(clippy::indexing_slicing, reason = "the array has a place for every event")]
    pub(super) fn event(&self, event: Event) -> &Condvar {
        &self.events[event as usize]
    }

    /// What the calling thread is to this pool. The lock must be free.
    pub(super) fn caller(&self) -> Caller {
        match Role::current().toward(self.id) {
            // Here an ending thread may have lost its role along with its other thread-locals.
            Caller::Outside if !orderly_locals() && self.lock().threads.left.has_caller() => {
                Caller::Own
            }
            caller => caller,
        }
    }
}

impl<H: Hooks> Locked<H> {
    /// Moves the inbox's tasks to the back of the queue, and returns how many there were.
    #[inline]
    fn collect(&mut self, inbox: &mut VecDeque<H::Task>) -> usize {
        let tasks = inbox.len();
        match self.queue.fifo() {
            // Changing buffers copies no task.
            Some(fifo) if fifo.is_empty() && tasks > 0 => std::mem::swap(fifo, inbox),
            Some(fifo) => fifo.append(inbox),
            None => {}
        }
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
        tasks.iter().for_each(|task| _ = H::Queue::note(task, Place::Outside));
        tasks
    }
}
