//! A worker's life: take tasks, sleep and leave.

use std::sync::Arc;

use super::call::{Call, Origin, Verdict};
use super::deadline::{Deadline, FOREVER};
use super::hooks::Hooks;
use super::monitor::{Kernel, Locked};
use super::reap::Reap;
use super::role;
use super::stats::Outcome;
use super::storage::Storage;
use super::sync::{Guard, lock_nested, orderly_locals, poll, polls, spin};
use super::threads::Thread;

/// So many tasks make a large batch, or ample room. This only guides polling: any number is correct.
const LARGE_BATCH: usize = 128;

impl<H: Hooks> Kernel<H> {
    /// Runs `first`, and then the queue's tasks until the protocol says to leave.
    pub(super) fn work(&self, thread: &Arc<Thread>, first: Option<H::Task>) {
        let after_task = Origin::Task { polls: polls() };
        let mut origin = if first.is_some() { after_task } else { Origin::Awake };
        let mut task = first;
        loop {
            let outcome =
                task.map(|task| self.contain(|| self.hooks.run(task)).unwrap_or(Outcome::Panicked));
            let mut locked = self.lock();
            if let Some(outcome) = outcome {
                locked.stats.count(outcome);
            }
            if origin == Origin::Awake || self.decide(&mut locked, Call::TakeQueued) != Verdict::Run
            {
                let Some(relocked) = self.wait_for_task(locked, origin, thread) else { break };
                locked = relocked;
            }
            // `None` only if a custom queue has lost a task. The counts stay right all the same.
            (task, origin) = (locked.queue.pop(), after_task);
            Self::unlock_before(locked, task.as_ref());
        }
        self.run_stop_hook(thread.index);
        let mut locked = self.lock();
        locked.threads.free_index(thread.index);
        self.decide(&mut locked, Call::Exit);
        // Outside Linux, or with a wrapper, a thread that counts as ended may still have destructors
        // to run. No thread's ending may wait for another's (G8).
        if locked.protocol.ctl.is_running() && orderly_locals() && !self.hooks.wraps_body() {
            drop(self.reap(locked, Reap::Ended));
        }
    }

    /// The last of the user's code that a thread's body runs.
    pub(super) fn run_stop_hook(&self, index: usize) {
        role::set_leaving();
        self.contain(|| self.hooks.on_stop(index));
    }

    /// Returns the lock when the worker is to pop a task, or `None` when it is to leave.
    #[inline(never)]
    fn wait_for_task<'a>(
        &'a self,
        mut locked: Guard<'a, Locked<H>>,
        mut origin: Origin,
        thread: &Arc<Thread>,
    ) -> Option<Guard<'a, Locked<H>>> {
        // Each batch takes the inbox's cache lines from the submitters, so let a small one grow. A back
        // end that polls pauses here with the main lock held, which keeps the other workers away too.
        if (2..LARGE_BATCH).contains(&locked.batch) && locked.lent > LARGE_BATCH {
            spin();
        }
        let mut keep_alive = Deadline::after(self.keep_alive);
        loop {
            let verdict = self.decide(&mut locked, Call::FindWork(origin));
            if verdict == Verdict::Run {
                return Some(locked);
            }
            if let (Some(slots), Some(inbox)) = (locked.queue.shrink(), &self.inbox) {
                lock_nested(&inbox.0).tasks.shrink_to(slots);
            }
            (locked, origin) = match verdict {
                Verdict::Poll => (self.poll_for_task(locked), Origin::Awake),
                Verdict::Sleep { timed: true } => self.sleep(locked, thread, &mut keep_alive),
                Verdict::Sleep { timed: false } => {
                    self.sleep(locked, thread, &mut Deadline::after(FOREVER))
                }
                // The only other answer is `Leave`.
                _ => {
                    locked.threads.unreaped.0.push_back(thread.clone());
                    return None;
                }
            };
        }
    }

    /// Waits for a moment with the lock free, as an idle worker that is awake.
    fn poll_for_task<'a>(&'a self, locked: Guard<'a, Locked<H>>) -> Guard<'a, Locked<H>> {
        drop(locked);
        poll(|| self.has_work.0.get());
        self.lock()
    }

    /// Puts a worker to sleep. Only the list says whether it was woken: a wake-up can be spurious, and a
    /// timeout can be overtaken on the way to the lock.
    fn sleep<'a>(
        &'a self,
        mut locked: Guard<'a, Locked<H>>,
        thread: &Arc<Thread>,
        deadline: &mut Deadline,
    ) -> (Guard<'a, Locked<H>>, Origin) {
        let number = locked.threads.add_sleeper(thread);
        let is_woken = |locked: &Locked<H>| locked.threads.find_sleeper(number).is_none();
        locked = deadline.sleep_until(&thread.condvar, locked, is_woken);
        if let Some(position) = locked.threads.find_sleeper(number) {
            locked.threads.sleepers.remove(position);
            return (locked, Origin::Timeout);
        }
        // Most likely another worker has taken its task. Asleep, it would be woken for the next too.
        if polls() && locked.protocol.queued == 0 && locked.is_saturated() {
            locked = self.poll_for_task(locked);
        }
        (locked, Origin::Awake)
    }
}
