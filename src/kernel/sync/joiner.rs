//! Which ending threads are joining others, in any pool, so that no two wait for each other (G8).
//!
//! A thread lists itself before it picks one to join, and picks none that is listed. So whoever would
//! close a cycle finds the next thread already listed. The lock is held only to use the list.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{ThreadId, current_thread};

static JOINERS: Mutex<Vec<ThreadId>> = Mutex::new(Vec::new());

fn joiners() -> MutexGuard<'static, Vec<ThreadId>> {
    JOINERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Keeps a thread listed. It may have several, since a join can report a panic to users' code.
pub struct Joiner(ThreadId);

impl Joiner {
    /// Lists the calling thread.
    pub fn caller() -> Self {
        let id = current_thread();
        joiners().push(id);
        Self(id)
    }

    /// Whether this thread is listed.
    pub fn is_listed(id: ThreadId) -> bool {
        joiners().contains(&id)
    }
}

impl Drop for Joiner {
    fn drop(&mut self) {
        let mut joiners = joiners();
        if let Some(at) = joiners.iter().position(|&id| id == self.0) {
            joiners.swap_remove(at);
        }
    }
}
