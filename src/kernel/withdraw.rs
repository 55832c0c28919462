//! Taking a task back before a worker has it: to cancel it, or to run it in a thread that joins it.

use std::sync::Arc;

use super::call::{Call, Verdict};
use super::hooks::Hooks;
use super::monitor::Kernel;
use super::stats::Outcome;
use super::storage::Location;

impl<H: Hooks> Kernel<H> {
    /// Takes a task out of the pool, if `find` says that no worker has it, and returns where it was.
    /// After `mark`, the queue must never return it. Both run under the main lock, which is what
    /// decides the race with a worker.
    ///
    /// With `to_run`, it leaves the task to any free or new worker that can take it (G13). If it was
    /// `Queued` all the same, the caller must [run it](Self::run_withdrawn).
    pub fn withdraw(
        &self,
        to_run: bool,
        find: impl Fn(&H::Queue) -> Location,
        mark: impl FnOnce(&mut H::Queue),
    ) -> Location {
        let call = Call::Withdraw { to_run };
        let mut locked = self.lock();
        let found = loop {
            match find(&locked.queue) {
                Location::Queued if self.decide(&mut locked, call) == Verdict::Done => {
                    break Location::Queued;
                }
                // The end of a start also notifies here, and may have queued the task.
                Location::Queued | Location::Carried if to_run => {
                    locked = self.waits.events.wait(locked, None)
                }
                // It is counted when its thread's set-up ends.
                Location::Carried => break Location::Carried,
                elsewhere => return elsewhere,
            }
        };
        if found == Location::Queued {
            if !to_run {
                locked.stats.count(Outcome::Cancelled);
            }
            // A blocked start hook can use the place, but to `wakes` a place is no use with no worker.
            if locked.protocol.workers == 0 {
                self.waits.wake_all();
            }
        }
        mark(&mut locked.queue);
        Self::unlock(locked);
        found
    }

    /// Runs a task that the caller has taken out of the queue. The pool is not idle until it ends.
    pub fn run_withdrawn(self: &Arc<Self>, run: impl FnOnce() -> Outcome) {
        let outcome = self.run_here(run);
        let mut locked = self.lock();
        locked.stats.count(outcome);
        self.decide(&mut locked, Call::Helped);
    }
}
