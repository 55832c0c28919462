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
    /// The last thread to exit. Each joins the one before it, so handles never pile up, and
    /// joining this one joins them all (G8).
    pub(crate) last_thread: Option<JoinHandle>,
}

impl Roster {
    /// Takes the lowest free index.
    pub(crate) fn claim(&mut self) -> usize {
        let index = self.taken.iter().position(|&taken| !taken).unwrap_or(self.taken.len());
        match self.taken.get_mut(index) {
            Some(taken) => *taken = true,
            None => self.taken.push(true),
        }
        // Now, so that going to sleep never allocates (G15).
        self.sleepers.reserve(self.taken.len().saturating_sub(self.sleepers.len()));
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
}
