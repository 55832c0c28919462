//! A worker's life: take tasks, sleep, leave, and be joined.

use std::panic::resume_unwind;
use std::sync::Arc;

use super::call::{Call, Origin, Verdict};
use super::deadline::{Deadline, FOREVER};
use super::hooks::Hooks;
use super::monitor::{Kernel, Locked};
use super::stats::Outcome;
use super::storage::Storage;
use super::sync::{orderly_locals, Guard};
use super::threads::Thread;

/// Which of the threads that have left to join.
#[derive(Clone, Copy, PartialEq)]
pub enum Join {
    /// Those that have ended, which takes no waiting.
    Ended,
    All,
}

impl<H: Hooks> Kernel<H> {
    /// Runs `first`, and then the queue's tasks until the protocol says to leave.
    pub(super) fn work(&self, thread: &Arc<Thread>, first: Option<H::Task>) {
        let mut origin = if first.is_some() { Origin::Task } else { Origin::Awake };
        let mut task = first;
        loop {
            let outcome =
                task.map(|task| self.contain(|| self.hooks.run(task)).unwrap_or(Outcome::Panicked));
            let mut locked = self.lock();
            outcome.into_iter().for_each(|outcome| locked.stats.count(outcome));
            if origin != Origin::Task || self.decide(&mut locked, Call::CarryOn) != Verdict::Run {
                let Some(relocked) = self.wait_for_task(locked, origin, thread) else { break };
                locked = relocked;
            }
            // `None` only if a custom queue has lost a task. The counts stay right all the same.
            (task, origin) = (locked.queue.pop(), Origin::Task);
            Self::unlock(locked);
        }
        self.contain(|| self.hooks.on_stop(thread.index));
        let mut locked = self.lock();
        locked.threads.free_index(thread.index);
        self.decide(&mut locked, Call::Exit);
        let may_join = locked.protocol.ctl.is_running() && self.ended_is_final();
        let others_have_left = locked.threads.left.0.len() > 1;
        drop(locked);
        if may_join && others_have_left {
            self.join(Join::Ended);
        }
    }

    /// Returns the lock when the worker is to pop a task, or `None` when it is to leave.
    #[inline(never)]
    fn wait_for_task<'a>(
        &self,
        mut locked: Guard<'a, Locked<H>>,
        mut origin: Origin,
        thread: &Arc<Thread>,
    ) -> Option<Guard<'a, Locked<H>>> {
        H::gather(locked.batch, locked.lent);
        let mut keep_alive = Deadline::after(self.keep_alive);
        loop {
            let verdict = self.decide(&mut locked, Call::Next(origin));
            if verdict == Verdict::Run {
                return Some(locked);
            }
            if let (Some(slots), Some(inbox)) = (locked.queue.shrink(), &self.inbox) {
                inbox.0.lock().tasks.shrink_to(slots);
            }
            (locked, origin) = match verdict {
                Verdict::Sleep { timed: true } => sleep(locked, thread, &mut keep_alive),
                Verdict::Sleep { timed: false } => {
                    sleep(locked, thread, &mut Deadline::after(FOREVER))
                }
                // The only other answer is `Leave`.
                _ => {
                    locked.leave(thread);
                    return None;
                }
            };
        }
    }

    /// Whether a thread that is marked as ended surely has none of the user's destructors to run.
    /// Only then may it be joined by a retiring worker, or by a caller that holds a reservation.
    pub(super) fn ended_is_final(&self) -> bool {
        orderly_locals() && !self.hooks.wraps_body()
    }

    /// Joins threads that have left, which frees their stacks. Only what a spawn put
    /// around a thread's body can have panicked.
    pub(super) fn join(&self, which: Join) {
        let chosen = |thread: &&Arc<Thread>| which == Join::All || *thread.ended.lock();
        let next = || self.lock().threads.left.0.iter().find(chosen).cloned();
        while let Some(thread) = next() {
            let mut handle = thread.handle.lock();
            let panic = handle.take().and_then(|handle| handle.join().err());
            drop(handle);
            self.lock().threads.left.remove(&thread);
            self.contain(|| panic.map(resume_unwind));
        }
    }
}

impl<H: Hooks> Locked<H> {
    /// Lists a thread as one to join.
    pub fn leave(&mut self, thread: &Arc<Thread>) {
        self.stats.workers = self.stats.workers.saturating_sub(1);
        self.threads.left.0.push_back(thread.clone());
    }
}

/// Puts a worker to sleep. Only the list says whether it was woken: a wake-up can be spurious, and a
/// timeout can be overtaken on the way to the lock.
fn sleep<'a, H: Hooks>(
    mut locked: Guard<'a, Locked<H>>,
    thread: &Arc<Thread>,
    deadline: &mut Deadline,
) -> (Guard<'a, Locked<H>>, Origin) {
    let number = locked.threads.add_sleeper(thread);
    while let Some(position) = locked.threads.find_sleeper(number) {
        if deadline.passed() {
            locked.threads.sleepers.remove(position);
            return (locked, Origin::Timeout);
        }
        locked = deadline.sleep(&thread.condvar, locked);
    }
    (locked, Origin::Awake)
}
