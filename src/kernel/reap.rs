//! Joining the threads that have left, which frees their stacks (G8).
//!
//! A join can wait for destructors, and one of those may be waiting for a start or for another thread's
//! ending. So a thread that is starting or leaving, in any pool, joins none until their stacks pile up.

use std::cell::Cell;
use std::sync::Arc;

use super::deadline::{Deadline, FOREVER};
use super::hooks::{Hooks, report};
use super::monitor::{Kernel, Locked};
use super::role;
use super::sync::{Guard, Joiner, Mark, thread_local};
use super::threads::{Ended, Thread, Threads};

/// How many ended threads may wait for a caller that is sure to be neither starting nor leaving.
const MAX_PILE: usize = 64;

/// Which of the unreaped threads to reap.
#[derive(Clone, Copy, PartialEq)]
pub enum Reap {
    /// Those that have [ended](Thread::has_ended).
    Ended,
    /// Those that have ended, but for the newest [`MAX_PILE`] and any [`Joiner`].
    Excess,
    /// All, or only those that have ended if another may be running stranded tasks (G9).
    Taskless,
    All,
}

impl<H: Hooks> Kernel<H> {
    /// Joins threads. Only what a spawn put around a thread's body can have panicked.
    pub(super) fn reap<'a>(
        &'a self,
        mut locked: Guard<'a, Locked<H>>,
        which: Reap,
    ) -> Guard<'a, Locked<H>> {
        while let Some(thread) = locked.to_reap(which) {
            drop(locked);
            let mut handle = thread.handle.lock();
            let panic = handle.take().and_then(|handle| handle.join().err());
            drop(handle);
            Mark::erase(thread.id);
            if let Some(payload) = panic {
                report(|| self.hooks.on_panic(payload));
            }
            locked = self.lock();
            locked.threads.unreaped.remove(&thread);
            locked.threads.reaps = locked.threads.reaps.wrapping_add(1);
        }
        locked
    }

    /// Joins the threads that have ended, or as few as it must if the caller may not reap.
    pub(super) fn reap_ended<'a>(&'a self, locked: Guard<'a, Locked<H>>) -> Guard<'a, Locked<H>> {
        self.reap_if_allowed(locked, Reap::Ended)
    }

    fn reap_if_allowed<'a>(
        &'a self,
        locked: Guard<'a, Locked<H>>,
        which: Reap,
    ) -> Guard<'a, Locked<H>> {
        if self.may_reap(&locked) {
            self.reap(locked, which)
        } else if locked.threads.unreaped.0.len() > MAX_PILE {
            // The caller may count as ended itself, and so be picked by another.
            let _listed = Joiner::caller();
            self.reap(locked, Reap::Excess)
        } else {
            locked
        }
    }

    /// After a failed spawn, joins those that the caller may. Returns whether to try again.
    pub(super) fn reap_for_retry(&self, which: Reap, reaps_before: u64) -> bool {
        let locked = self.lock();
        // Another caller may have freed the stack since the spawn began.
        if locked.threads.reaps == reaps_before && locked.to_reap(which).is_none() {
            return false;
        }
        // With no worker the task would be refused, so it is worth waiting for other spawns to return.
        let is_sure = |locked: &Locked<H>| {
            which != Reap::Taskless
                || locked.is_starting_or_leaving()
                || !self.may_be_wrapper(locked)
        };
        let locked = Deadline::after(FOREVER).sleep_until(&self.waits.events, locked, is_sure);
        self.reap_if_allowed(locked, which).threads.reaps != reaps_before
    }

    /// Whether the caller is sure to be neither starting nor leaving.
    fn may_reap(&self, locked: &Locked<H>) -> bool {
        !locked.is_starting_or_leaving() && !self.may_be_wrapper(locked)
    }

    /// Until a spawn returns, its wrapper looks like any other caller.
    fn may_be_wrapper(&self, locked: &Locked<H>) -> bool {
        self.hooks.wraps_body() && locked.spawned_workers() < locked.protocol.ctl.count()
    }
}

impl<H: Hooks> Locked<H> {
    /// Whether the calling thread is known to be starting or leaving, in this pool or another.
    fn is_starting_or_leaving(&self) -> bool {
        let Threads { starting, unreaped, .. } = &self.threads;
        unreaped.has_caller() || starting.has_caller() || role::is_starting_or_leaving()
    }

    pub fn to_reap(&self, which: Reap) -> Option<Arc<Thread>> {
        let unreaped = &self.threads.unreaped.0;
        let mut ended = unreaped.iter().filter(|thread| thread.has_ended());
        match which {
            Reap::Taskless if self.protocol.helping > 0 => ended.next().cloned(),
            Reap::Taskless | Reap::All => unreaped.front().cloned(),
            Reap::Ended => ended.next().cloned(),
            Reap::Excess => {
                let oldest = ended.find(|thread| !Joiner::is_listed(thread.id))?;
                (ended.take(MAX_PILE).count() == MAX_PILE).then(|| oldest.clone())
            }
        }
    }
}

/// Tells that its thread has ended. It is the body's first thread-local, so only a wrapper's outlast it.
struct Ending {
    ended: Ended,
    mark: Option<Mark>,
}

impl Drop for Ending {
    fn drop(&mut self) {
        *self.ended.lock() = self.mark.take();
    }
}

thread_local! {
    static ENDING: Cell<Option<Ending>> = const { Cell::new(None) };
}

/// Has `ended` set when the calling thread ends.
pub fn set_at_end(ended: &Ended) {
    let ending = Ending { ended: ended.clone(), mark: Some(Mark::caller()) };
    // This fails only if the thread is already past that point.
    _ = ENDING.try_with(|slot| slot.set(Some(ending)));
}
