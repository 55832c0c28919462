//! Joining the threads that have left, which frees their stacks (G8).
//!
//! A join can wait for destructors, and one of those may be waiting for a start or for another thread's
//! ending. So a thread that is starting or leaving, in any pool, makes no join that could wait.

use std::cell::Cell;
use std::sync::Arc;

use super::hooks::{Hooks, report};
use super::monitor::{Kernel, Locked};
use super::role;
use super::sync::{Guard, Mutex, thread_local};
use super::threads::{Thread, Threads};

/// Which of the unreaped threads to reap.
#[derive(Clone, Copy, PartialEq)]
pub enum Reap {
    /// Those that have [ended](Thread::ended).
    Ended,
    All,
}

impl<H: Hooks> Kernel<H> {
    /// Joins threads. Only what a spawn put around a thread's body can have panicked.
    pub(super) fn reap<'a>(
        &'a self,
        mut locked: Guard<'a, Locked<H>>,
        which: Reap,
    ) -> Guard<'a, Locked<H>> {
        while let Some(thread) = locked.threads.to_reap(which) {
            drop(locked);
            let mut handle = thread.handle.lock();
            let panic = handle.take().and_then(|handle| handle.join().err());
            drop(handle);
            if let Some(payload) = panic {
                report(|| self.hooks.on_panic(payload));
            }
            locked = self.lock();
            locked.threads.unreaped.remove(&thread);
        }
        locked
    }

    /// Joins threads, if the caller is sure to be neither starting nor leaving.
    pub(super) fn reap_if_safe<'a>(
        &'a self,
        locked: Guard<'a, Locked<H>>,
        which: Reap,
    ) -> Guard<'a, Locked<H>> {
        if self.may_reap(&locked) && !self.has_unlisted_wrapper(&locked) {
            return self.reap(locked, which);
        }
        locked
    }

    /// Whether the caller is neither starting nor leaving, as far as is known.
    pub(super) fn may_reap(&self, Locked { threads, .. }: &Locked<H>) -> bool {
        let is_listed = threads.unreaped.has_caller() || threads.starting.has_caller();
        !is_listed && !role::is_starting_or_leaving()
    }

    /// Whether a spawn has yet to return. Its wrapper may be running, and looks like any other caller.
    pub(super) fn has_unlisted_wrapper(&self, locked: &Locked<H>) -> bool {
        self.hooks.wraps_body() && locked.spawned_workers() < locked.protocol.ctl.count()
    }
}

impl Threads {
    pub fn to_reap(&self, which: Reap) -> Option<Arc<Thread>> {
        self.unreaped.0.iter().find(|thread| which == Reap::All || *thread.ended.lock()).cloned()
    }
}

/// Sets a flag as its thread ends. It is the thread's first thread-local, and so the last to go.
struct Ending(Arc<Mutex<bool>>);

impl Drop for Ending {
    fn drop(&mut self) {
        *self.0.lock() = true;
    }
}

thread_local! {
    static ENDING: Cell<Option<Ending>> = const { Cell::new(None) };
}

/// Has `ended` set when the calling thread ends.
pub fn set_at_end(ended: &Arc<Mutex<bool>>) {
    // This fails only if the thread is already past that point.
    let ending = Ending(ended.clone());
    _ = ENDING.try_with(|slot| slot.set(Some(ending)));
}
