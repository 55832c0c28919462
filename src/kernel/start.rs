//! From a reservation to a worker, or back (G3).
//!
//! A start can fail in three places: the spawn, a wrapper that drops the thread's body, and the start
//! hook. Each drops the [`Start`], which gives the reservation back. If that leaves no thread for
//! tasks that hooks have submitted, the same drop runs them, even while a wrapper is unwinding.

use std::io::{self, ErrorKind};
use std::sync::Arc;

use super::call::{Call, Caller};
use super::hooks::Hooks;
use super::mailbox::Mailbox;
use super::monitor::{Kernel, Locked};
use super::role;
use super::stats::Outcome;
use super::storage::{Location, Storage};
use super::sync::{Guard, Mutex};
use super::threads::{set_at_end, Reap, Thread};

/// A reservation that is not yet a worker.
struct Start<H: Hooks> {
    kernel: Arc<Kernel<H>>,
    index: usize,
    /// The reservations that a failure gives back: its own, and any that wait for its spawn.
    reserved: usize,
    /// These two are set once the spawn has returned.
    thread: Option<Arc<Thread>>,
    task: Option<H::Task>,
    reply: Option<Reply<H::Task>>,
}

/// Where a submitter awaits a start's outcome: nothing, or its task back.
type Reply<T> = Arc<Mailbox<Option<T>>>;

/// What a new thread is given to run.
struct Body<H: Hooks> {
    pool: usize,
    /// Once the spawn has returned, the spawner leaves the start here, or `None` if it failed. A body
    /// that is dropped leaves `None`. That drops a start which is already here; otherwise the
    /// spawner finds the `None`, and drops the start itself.
    gate: Arc<Mailbox<Option<Start<H>>>>,
    /// The thread's [`Thread::ended`].
    ended: Arc<Mutex<bool>>,
}

/// Why a spawn failed. There is no error if another try is worth it: what the OS lacked may have
/// been held by a thread that has since been reaped (G8).
type SpawnError = Option<io::Error>;

impl<H: Hooks> Kernel<H> {
    /// Starts a reserved worker that carries `task`, which comes back if that fails. If `awaited`,
    /// also waits for its set-up.
    pub(super) fn start_with(
        self: &Arc<Self>,
        locked: Guard<'_, Locked<H>>,
        task: H::Task,
        awaited: bool,
    ) -> Result<(), (SpawnError, H::Task)> {
        let (mut task, reply) = (Some(task), awaited.then(Reply::default));
        let error = self.spawn(locked, 1, &mut task, reply.clone()).err().unwrap_or_else(|| {
            task = reply.and_then(|reply| reply.take());
            Some(ErrorKind::Other.into())
        });
        task.map_or(Ok(()), |task| Err((error, task)))
    }

    /// Spawns reserved workers that carry no task, until one spawn fails.
    pub(super) fn grow(self: &Arc<Self>, reserved: usize) -> Result<(), SpawnError> {
        (1..=reserved).rev().try_for_each(|left| self.spawn(self.lock(), left, &mut None, None))
    }

    /// Spawns a thread and gives it `task`, or else gives back all `reserved` reservations.
    fn spawn(
        self: &Arc<Self>,
        mut locked: Guard<'_, Locked<H>>,
        reserved: usize,
        task: &mut Option<H::Task>,
        reply: Option<Reply<H::Task>>,
    ) -> Result<(), SpawnError> {
        // With no worker to fall back on, it is worth waiting for threads that are still ending.
        let which = if reply.is_some() { Reap::All } else { Reap::Ended };
        let has_stale = self.may_reap(&locked) && locked.threads.to_reap(which).is_some();
        let index = locked.threads.claim_index();
        drop(locked);
        let kernel = self.clone();
        let mut start = Start { kernel, index, reserved, thread: None, task: None, reply };
        let (gate, ended) = (Arc::<Mailbox<_>>::default(), Arc::new(Mutex::new(false)));
        let body = Body { pool: self.id, gate: gate.clone(), ended: ended.clone() };
        let spawn = || self.hooks.spawn(index, Box::new(|| body.run()));
        let handle = match role::with(self.id, Caller::Starting, spawn) {
            Ok(handle) => handle,
            Err(error) => {
                gate.put(None);
                drop(start);
                if has_stale {
                    drop(self.reap(self.lock(), which));
                }
                return Err((!has_stale).then_some(error));
            }
        };

        let thread = Arc::new(Thread::new(index, handle, task.is_some(), ended));
        (start.reserved, start.thread, start.task) = (1, Some(thread.clone()), task.take());
        let mut locked = self.lock();
        if let (Some(task), None) = (&start.task, &start.reply) {
            H::Queue::set_location(task, Location::Carried);
        }
        locked.threads.starting.0.push_back(thread);
        locked.stats.peak_workers = locked.stats.peak_workers.max(locked.spawned_workers());
        // A wrapper on the new thread may be submitting already, and must not wait for itself.
        if locked.protocol.workers == 0 && self.hooks.wraps_body() {
            self.waits.wake_all();
        }
        let body_was_dropped = gate.put(Some(start)).is_some();
        if body_was_dropped {
            // Fail the start now: a destructor on that thread may be waiting for its outcome.
            drop(locked);
            drop(gate.take());
            locked = self.lock();
        }
        // Only once the caller's last reservation is a new thread's.
        if reserved == 1 && self.may_reap(&locked) {
            drop(self.reap(locked, Reap::Ended));
        }
        Ok(())
    }

    /// A caller that is ending reaps no thread, nor does one that holds a reservation: a
    /// destructor on the other thread may be waiting for it (G8).
    pub(super) fn may_reap(&self, locked: &Locked<H>) -> bool {
        !locked.threads.unreaped.has_caller() && role::in_pool(self.id) != Caller::Starting
    }
}

impl<H: Hooks> Body<H> {
    fn run(self) {
        let Some(start) = self.gate.take() else { return };
        // Now, so that the thread-local which this sets comes before any of the user's.
        drop(self);
        let kernel = start.kernel.clone();
        role::set_owner(kernel.id);
        H::enter(&kernel, || start.set_up().map(|(thread, task)| kernel.work(&thread, task)));
    }
}

impl<H: Hooks> Drop for Body<H> {
    fn drop(&mut self) {
        // Unless this is still the spawner, it is the new thread.
        if role::in_pool(self.pool) != Caller::Starting {
            set_at_end(&self.ended);
        }
        self.gate.put(None);
    }
}

impl<H: Hooks> Start<H> {
    /// Runs the start hook. If that returns, the thread is a worker, and has this first task.
    fn set_up(mut self) -> Option<(Arc<Thread>, Option<H::Task>)> {
        let (kernel, index) = (&self.kernel, self.index);
        role::with(kernel.id, Caller::Starting, || {
            kernel.contain(|| kernel.hooks.on_start(index)).or_else(|| {
                kernel.contain(|| kernel.hooks.on_stop(index));
                None
            })
        })?;
        let (thread, task) = (self.thread.take()?, self.task.take());
        self.reserved = 0;
        let mut locked = kernel.lock();
        locked.threads.starting.remove(&thread);
        kernel.decide(&mut locked, Call::Started { with_task: task.is_some() });
        if let Some(task) = &task {
            H::Queue::set_location(task, Location::Taken);
            // A thread in the task's `join` may be waiting to see whether it has to run it.
            kernel.waits.events.notify_all();
        }
        drop(locked);
        self.reply.take().map(|reply| reply.put(None));
        Some((thread, task))
    }
}

/// A failed start. Its task returns to a submitter that is waiting, or else goes into the queue.
impl<H: Hooks> Drop for Start<H> {
    fn drop(&mut self) {
        let (kernel, reserved @ 1..) = (&self.kernel, self.reserved) else { return };
        let mut locked = kernel.lock();
        locked.threads.free_index(self.index);
        if let Some(thread) = self.thread.take() {
            locked.threads.starting.remove(&thread);
            locked.threads.unreaped.0.push_back(thread);
        }
        let task = self.task.take_if(|_| self.reply.is_none());
        let with_task =
            task.as_ref().is_some_and(|task| H::Queue::set_location(task, Location::Queued));
        let verdict = kernel.decide(&mut locked, Call::Failed { reserved, with_task });
        if let Some(task) = task {
            locked.queue.push(task);
            if !with_task {
                locked.stats.count(Outcome::Cancelled);
            }
        }
        // Each blocked submitter may try a spawn of its own, and a task's `join` may have to run it.
        kernel.waits.wake_all();
        let stranded = locked.take(verdict);
        Kernel::unlock(locked);
        if let Some(reply) = &self.reply {
            reply.put(self.task.take());
        }
        for task in stranded {
            role::with(kernel.id, Caller::Own, || kernel.run_withdrawn(|| kernel.hooks.run(task)));
        }
    }
}
