//! Taking a task back before a worker has it: to cancel it, or to run it in a thread that joins it.
//!
//! The caller supplies `place`, which tells where the task is, and `withdraw`, after which the queue
//! never returns it. Both run under the main lock, which is what decides the race with a worker.

use std::sync::Arc;

use super::call::{Call, Event, Verdict};
use super::deadline::{Deadline, FOREVER};
use super::hooks::Hooks;
use super::monitor::{Kernel, Locked};
use super::stats::Outcome;
use super::storage::Place;

impl<H: Hooks> Kernel<H> {
    /// Cancels a task if `place` finds that no worker has it. `withdraw` then marks it so.
    pub fn cancel(&self, place: impl Fn(&H::Queue) -> Place, withdraw: impl FnOnce(&mut H::Queue)) {
        let mut locked = self.lock();
        let place = place(&locked.queue);
        if place == Place::Queued {
            self.free_place(&mut locked, false);
            locked.stats.count(Outcome::Cancelled);
        }
        // A carried task is counted when its thread's set-up ends.
        if place == Place::Queued || place == Place::Carried {
            withdraw(&mut locked.queue);
        }
        Self::unlock(locked);
    }

    /// For one of the pool's own threads that is about to wait for a task (G13). If the task is
    /// queued and no worker is free to take it, calls `withdraw` and then `run`. A task that has been
    /// handed back has no worker coming either, so that is run too.
    pub fn help(
        self: &Arc<Self>,
        place: impl Fn(&H::Queue) -> Place,
        withdraw: impl FnOnce(&mut H::Queue),
        run: impl FnOnce() -> Outcome,
    ) {
        let mut locked = self.lock();
        let (dispatched, mut forever) = (Call::Watch(Event::Dispatched), Deadline::after(FOREVER));
        loop {
            match place(&locked.queue) {
                Place::Queued if self.decide(&mut locked, dispatched) == Verdict::Done => break,
                // The end of a start also notifies here, and may have queued the task.
                Place::Queued | Place::Carried => locked = self.wait(locked, None, &mut forever),
                Place::Taken | Place::Withdrawn => return,
                Place::Outside => {
                    drop(locked);
                    run();
                    return;
                }
            }
        }
        self.free_place(&mut locked, true);
        withdraw(&mut locked.queue);
        Self::unlock(locked);
        self.run_withdrawn(run);
    }

    fn free_place(&self, locked: &mut Locked<H>, to_run: bool) {
        self.decide(locked, Call::Withdraw { to_run });
        // With no worker, only a start hook can use the place, and the protocol cannot tell one.
        if locked.protocol.workers == 0 {
            self.waits.wake_all();
        }
    }

    /// Runs a task that the caller has taken out of the queue. The pool is not idle until it ends.
    pub(super) fn run_withdrawn(self: &Arc<Self>, run: impl FnOnce() -> Outcome) {
        let outcome = self.run_here(run);
        let mut locked = self.lock();
        locked.stats.count(outcome);
        self.decide(&mut locked, Call::Helped);
    }
}
