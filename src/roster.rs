//! Which worker is which: their indices, the order in which they sleep, and their threads.
//! The protocol only counts them. All of this is kept under the pool's lock.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::sync::{Condvar, JoinHandle};

#[derive(Default)]
pub(crate) struct Roster {
    /// Which indices are in use.
    taken: Vec<bool>,
    /// Each sleeper's ticket and its own condvar, in ticket order: the newest is at the back.
    sleepers: VecDeque<(u64, Arc<Condvar>)>,
    last_ticket: u64,
    /// The threads that have exited, and that nobody has joined, oldest first (G8).
    exited: VecDeque<JoinHandle>,
    /// A retired thread that is joining those, so that they do not pile up. There is one at most:
    /// if each joined the last, their thread-locals' destructors would run one at a time.
    reaper: Option<JoinHandle>,
}

impl Roster {
    /// Takes the lowest free index.
    pub(crate) fn claim(&mut self) -> usize {
        let index = self.taken.iter().position(|&taken| !taken).unwrap_or(self.taken.len());
        match self.taken.get_mut(index) {
            Some(taken) => *taken = true,
            None => self.taken.push(true),
        }
        // Now, so that neither going to sleep nor exiting allocates (G15).
        self.sleepers.reserve(self.taken.len().saturating_sub(self.sleepers.len()));
        self.exited.reserve(self.taken.len());
        index
    }

    pub(crate) fn free(&mut self, index: usize) {
        if let Some(taken) = self.taken.get_mut(index) {
            *taken = false;
        }
    }

    /// Lists a worker as asleep, and returns its ticket.
    pub(crate) fn add_sleeper(&mut self, bell: &Arc<Condvar>) -> u64 {
        self.last_ticket = self.last_ticket.wrapping_add(1);
        self.sleepers.push_back((self.last_ticket, bell.clone()));
        self.last_ticket
    }

    /// Where a ticket is in the list, unless its holder has been woken.
    pub(crate) fn find_sleeper(&self, ticket: u64) -> Option<usize> {
        self.sleepers.binary_search_by_key(&ticket, |sleeper| sleeper.0).ok()
    }

    pub(crate) fn remove_sleeper(&mut self, position: usize) {
        self.sleepers.remove(position);
    }

    /// Wakes the newest sleeper, so that the others can reach their keep-alive and retire.
    pub(crate) fn wake_sleeper(&mut self) {
        if let Some((_, bell)) = self.sleepers.pop_back() {
            bell.notify_one();
        }
    }

    /// Keeps an exiting thread's handle. If it becomes the reaper, returns the first to join.
    pub(crate) fn exit(&mut self, thread: JoinHandle, retiring: bool) -> Option<JoinHandle> {
        if retiring && self.reaper.is_none() {
            self.reaper = Some(thread);
            return self.reap();
        }
        self.exited.push_back(thread);
        None
    }

    /// The reaper's next thread to join. With none left, it is an exited thread like any other.
    pub(crate) fn reap(&mut self) -> Option<JoinHandle> {
        let next = self.exited.pop_front();
        if next.is_none() {
            self.exited.extend(self.reaper.take());
        }
        next
    }

    /// Every thread left to join. One that the reaper has taken is joined before the reaper ends.
    pub(crate) fn take_threads(&mut self) -> impl Iterator<Item = JoinHandle> {
        std::mem::take(&mut self.exited).into_iter().chain(self.reaper.take())
    }
}
