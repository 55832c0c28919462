//! The pool as its owner sees it: making, watching, resizing and shutting down.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use super::call::{Call, Caller, Event, Verdict};
use super::ctl::{State, Word};
use super::deadline::{Deadline, FOREVER};
use super::hooks::Hooks;
use super::limits::{BadLimits, Limits, UNBOUNDED};
use super::monitor::Kernel;
use super::reap::Reap;
use super::start::StartError;
use super::stats::Stats;

/// Owns a [`Kernel`]. Dropping it runs what is queued, and joins every thread.
pub struct Pool<H: Hooks>(pub Arc<Kernel<H>>);

/// Why a wait ended before its condition held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WaitError {
    /// The time ran out.
    TimedOut,
    /// The caller is one of the pool's own threads, and would be waiting for itself (G13).
    WouldDeadlock,
}

impl<H: Hooks> Pool<H> {
    /// A pool with no worker yet. `queue` and `inbox` must be empty. Their buffers change places,
    /// so reserve the same storage in both.
    ///
    /// # Errors
    ///
    /// Limits that no pool could keep.
    pub fn new(
        hooks: H,
        queue: H::Queue,
        inbox: Vec<H::Task>,
        limits: Limits,
        keep_alive: Duration,
    ) -> Result<Self, BadLimits> {
        Ok(Self(Arc::new(Kernel::new(hooks, queue, inbox, limits.check()?, keep_alive))))
    }
}

impl<H: Hooks> Drop for Pool<H> {
    fn drop(&mut self) {
        self.0.shut_down(false);
        // On one of its own threads there is no waiting, and the workers end by themselves.
        _ = self.0.wait_terminated(FOREVER);
    }
}

impl<H: Hooks> Kernel<H> {
    /// Starts a new pool's core workers, and waits until they are set up.
    ///
    /// # Errors
    ///
    /// A start failed.
    pub fn prestart(self: &Arc<Self>) -> io::Result<()> {
        let verdict = self.decide(&mut self.lock(), Call::Prestart);
        let Verdict::Grow(reserved) = verdict else { return Ok(()) };
        if let Err(StartError::Failed(error)) = self.grow(reserved) {
            return Err(error);
        }
        _ = self.wait_idle(FOREVER);
        if self.lock().protocol.workers < reserved {
            return Err(io::Error::other("the thread ended during its set-up"));
        }
        Ok(())
    }

    /// Changes the bounds, and returns whether the pool was still running. If a spawn fails, the
    /// workers that exist serve the queue.
    ///
    /// # Errors
    ///
    /// Limits that no pool could keep.
    pub fn resize(self: &Arc<Self>, core: usize, max: usize) -> Result<bool, BadLimits> {
        let mut locked = self.lock();
        // Reap first, since a resize does not retry a failed spawn. A worker does not, since it may be
        // the only one, and a destructor may be waiting for a task.
        if locked.protocol.ctl.is_running() && self.caller(&locked) == Caller::Outside {
            locked = self.reap_ended(locked);
        }
        Limits { core, max, ..locked.protocol.limits }.check()?;
        let Verdict::Grow(reserved) = self.decide(&mut locked, Call::Resize { core, max }) else {
            return Ok(false);
        };
        // After a failed start, `wakes` wakes no submitter just to try another.
        if locked.protocol.start_failed {
            self.waits.wake_all();
        }
        drop(locked);
        _ = self.grow(reserved).map_err(|error| self.dispose_of(error));
        Ok(true)
    }

    /// Refuses new tasks from now on (G7). With `stop`, also hands back those that are waiting.
    ///
    /// The word refuses them at once. A thread that read it just before holds a lock until its task
    /// is in or it is asleep, so passing through the locks finds every task and every sleeper.
    pub fn shut_down(&self, stop: bool) -> Vec<H::Task> {
        let _advanced = self.ctl.update(|ctl| ctl.advance(false));
        #[cfg(selvedge_observed)]
        crate::observe_shutdown(self.id, _advanced);
        let mut locked = self.lock();
        let verdict = self.decide(&mut locked, Call::ShutDown { stop });
        let tasks = locked.take(verdict);
        Self::unlock(locked);
        tasks
    }

    /// Blocks until the pool has been idle at some moment since the call.
    ///
    /// # Errors
    ///
    /// The time ran out, or the caller is one of the pool's own threads.
    pub fn wait_idle(&self, timeout: Duration) -> Result<(), WaitError> {
        self.wait_for(Event::Idle, timeout)
    }

    /// Blocks until the pool has terminated, and then joins its threads (G8).
    ///
    /// # Errors
    ///
    /// As [`wait_idle`](Self::wait_idle).
    pub fn wait_terminated(&self, timeout: Duration) -> Result<(), WaitError> {
        self.wait_for(Event::Terminated, timeout)?;
        drop(self.reap(self.lock(), Reap::All));
        Ok(())
    }

    fn wait_for(&self, event: Event, timeout: Duration) -> Result<(), WaitError> {
        let mut deadline = Deadline::after(timeout);
        let mut locked = self.lock();
        while self.caller(&locked) == Caller::Outside {
            if self.decide(&mut locked, Call::Watch(event)) == Verdict::Done {
                return Ok(());
            }
            if deadline.passed() {
                return Err(WaitError::TimedOut);
            }
            let idle_moments = locked.idle_moments;
            locked = deadline.sleep(&self.waits.events, locked);
            // An idle moment counts even if it is over by now.
            if event == Event::Idle && locked.idle_moments != idle_moments {
                return Ok(());
            }
        }
        Err(WaitError::WouldDeadlock)
    }

    /// Where the pool is in its life. Takes no lock.
    pub fn state(&self) -> State {
        self.ctl.load().state()
    }

    /// Whether the pool has been shut down with `stop`. Takes no lock.
    pub fn stop_requested(&self) -> bool {
        self.ctl.load().stop_requested()
    }

    /// One consistent snapshot of the counts.
    pub fn stats(&self) -> Stats {
        let mut locked = self.lock();
        self.decide(&mut locked, Call::Inspect);
        let (protocol, workers) = (&locked.protocol, locked.spawned_workers());
        let Limits { core: core_workers, max: max_workers, capacity, .. } = protocol.limits;
        let carried = locked.threads.starting.0.iter().filter(|thread| thread.carries).count();
        let active = carried.saturating_add(protocol.busy()).saturating_add(protocol.dispatched());
        let (queued, capacity) = (protocol.backlog(), (capacity != UNBOUNDED).then_some(capacity));
        Stats { workers, active, queued, core_workers, max_workers, capacity, ..locked.stats }
    }
}
