//! The inbox, where a submitter leaves its task without taking the main lock.
//!
//! If the back end polls, a submitter that finds no room first puts its task in a *line*, and waits
//! for a moment. The next room to be lent goes to the line, oldest first, whether or not those
//! submitters are running. So none has to be switched in to keep its place. To the protocol, that is
//! just another submit to the inbox.

use std::collections::VecDeque;
use std::mem::MaybeUninit;

use super::call::Caller;
use super::ctl::Word;
use super::hooks::Hooks;
use super::monitor::{Kernel, Locked};
use super::role;
use super::storage::{Location, Storage};
use super::sync::{Guard, poll};

/// How many empty slots are cleared together. This only affects speed.
const STRIDE: usize = 64;

pub struct Inbox<T> {
    pub tasks: Vec<T>,
    /// How many tasks it may hold.
    limit: usize,
    /// Whether it is worth waiting in line.
    expects_room: bool,
    /// Tasks that are not yet accepted, each with its submitter's ticket. Empty while there is room.
    line: VecDeque<(u64, T)>,
    last_ticket: u64,
}

impl<T> Inbox<T> {
    pub fn new(tasks: Vec<T>) -> Self {
        Self { tasks, limit: 0, expects_room: false, line: VecDeque::new(), last_ticket: 0 }
    }

    #[inline]
    fn has_room(&self) -> bool {
        self.tasks.len() < self.limit
    }
}

impl<H: Hooks> Kernel<H> {
    /// Puts a task in the inbox if that has room, or gets some while the caller `may_poll`.
    #[inline(always)]
    pub(super) fn try_inbox(&self, task: H::Task, may_poll: bool) -> Result<(), H::Task> {
        let Some(inbox) = &self.inbox else { return Err(task) };
        let mut held = inbox.0.lock();
        let goes_on = held.has_room() || may_poll && self.is_worth_polling(&held);
        // A shutdown advances the word before it can recall the room.
        if !goes_on || !self.ctl.load().is_running() {
            return Err(task);
        }
        if !held.has_room() {
            return self.wait_in_line(held, task, || inbox.0.lock());
        }
        Self::accept(&mut held, task);
        drop(held);
        self.has_work.0.set(true);
        Ok(())
    }

    #[inline(always)]
    fn accept(Inbox { tasks, .. }: &mut Inbox<H::Task>, task: H::Task) {
        H::Queue::set_location(&task, Location::Queued);
        // A worker's core has the slots in its cache, and each unlock would wait to get one back.
        // Writing to many at once overlaps those waits. A short batch or a large task gains nothing.
        if tasks.len() % STRIDE == 8 && size_of::<H::Task>() <= 256 {
            let slots = tasks.spare_capacity_mut().iter_mut().take(STRIDE);
            slots.for_each(|slot| *slot = MaybeUninit::zeroed());
        }
        tasks.push(task);
    }

    /// One of the pool's own threads might be waiting for itself.
    fn is_worth_polling(&self, inbox: &Inbox<H::Task>) -> bool {
        inbox.expects_room && role::in_pool(self.id) == Caller::Outside
    }

    /// Leaves a task in line for a moment, and takes it back unless it has been accepted by then.
    #[inline(never)]
    fn wait_in_line<'a>(
        &self,
        mut held: Guard<'a, Inbox<H::Task>>,
        task: H::Task,
        relock: impl FnOnce() -> Guard<'a, Inbox<H::Task>>,
    ) -> Result<(), H::Task> {
        let ticket = held.last_ticket.wrapping_add(1);
        held.last_ticket = ticket;
        held.line.push_back((ticket, task));
        self.has_line.0.set(true);
        drop(held);
        poll(|| !self.has_line.0.get());
        let mut held = relock();
        let place = held.line.iter().position(|waiting| waiting.0 == ticket);
        let returned = place.and_then(|place| held.line.remove(place));
        self.has_line.0.set(!held.line.is_empty());
        returned.map_or(Ok(()), |(_, task)| Err(task))
    }

    /// Gives the inbox the room that the protocol has lent. The oldest tasks in line have it first.
    #[inline]
    pub(super) fn lend(&self, locked: &Locked<H>, inbox: &mut Inbox<H::Task>) {
        inbox.limit = locked.lent;
        inbox.expects_room = locked.expected_room;
        if !inbox.line.is_empty() {
            self.serve_line(inbox);
        }
    }

    // Inlined, its tasks would take space on the stack of every caller of the pool.
    #[inline(never)]
    fn serve_line(&self, inbox: &mut Inbox<H::Task>) {
        while inbox.has_room()
            && let Some((_, task)) = inbox.line.pop_front()
        {
            Self::accept(inbox, task);
            self.has_line.0.set(!inbox.line.is_empty());
            self.has_work.0.set(true);
        }
    }
}
