//! From a reservation to a worker, or back (G3).
//!
//! A start can fail in three places: the spawn, a wrapper that drops the thread's body, and the start
//! hook. Each drops the [`Start`], which gives the reservation back. If that leaves no thread for
//! tasks that hooks have submitted, the same drop runs them, even while a wrapper is unwinding.

use std::io::{self, ErrorKind};
use std::sync::Arc;

use super::call::{Call, Caller, Verdict};
use super::hooks::Hooks;
use super::mailbox::Mailbox;
use super::monitor::{Kernel, Locked};
use super::reap::{Reap, set_at_end};
use super::role;
use super::storage::{Location, Storage};
use super::sync::{Guard, Mutex, current_thread};
use super::threads::{Ended, Thread};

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
    /// Once the spawn has returned, the spawner leaves the start here, or `None` if it failed. A body
    /// that is dropped leaves `None`. That drops a start which is already here; otherwise the
    /// spawner finds the `None`, and drops the start itself.
    gate: Arc<Mailbox<Option<Start<H>>>>,
    /// Shared with its [`Thread`].
    ended: Ended,
}

/// Why a start failed.
pub enum StartError {
    /// What the OS lacked may have been held by a thread that has since been reaped (G8).
    Retry,
    Failed(io::Error),
}

impl<H: Hooks> Kernel<H> {
    /// Starts a reserved worker that carries `task`, which comes back if that fails. If `awaited`,
    /// also waits for its set-up.
    pub(super) fn start_with(
        self: &Arc<Self>,
        locked: Guard<'_, Locked<H>>,
        task: H::Task,
        awaited: bool,
    ) -> Result<(), (StartError, H::Task)> {
        let (mut task, reply) = (Some(task), awaited.then(Reply::default));
        let (error, returned) = match self.spawn(locked, 1, &mut task, reply.clone()) {
            Err(error) => (error, task),
            // A failed set-up has no error of its own.
            Ok(()) => (StartError::Failed(ErrorKind::Other.into()), reply.and_then(|it| it.take())),
        };
        returned.map_or(Ok(()), |task| Err((error, task)))
    }

    /// Spawns reserved workers that carry no task, until one spawn fails.
    pub(super) fn grow(self: &Arc<Self>, reserved: usize) -> Result<(), StartError> {
        (1..=reserved).rev().try_for_each(|left| self.spawn(self.lock(), left, &mut None, None))
    }

    /// A failure's kind, or none if it is worth another try. The error may own a user's value (G12).
    pub(super) fn dispose_of(&self, error: StartError) -> Option<ErrorKind> {
        let StartError::Failed(error) = error else { return None };
        let kind = error.kind();
        self.contain(|| drop(error));
        Some(kind)
    }

    /// Spawns a thread and gives it `task`, or else gives back all `reserved` reservations.
    fn spawn(
        self: &Arc<Self>,
        mut locked: Guard<'_, Locked<H>>,
        reserved: usize,
        task: &mut Option<H::Task>,
        reply: Option<Reply<H::Task>>,
    ) -> Result<(), StartError> {
        // With no worker to fall back on, it is worth waiting for threads that are still ending.
        let which = if reply.is_some() { Reap::Taskless } else { Reap::Ended };
        let reaps_before = locked.threads.reaps;
        let index = locked.threads.claim_index();
        drop(locked);
        let kernel = self.clone();
        let mut start = Start { kernel, index, reserved, thread: None, task: None, reply };
        let (gate, ended) = (Arc::<Mailbox<_>>::default(), Arc::new(Mutex::new(None)));
        let body = Body { gate: gate.clone(), ended: ended.clone() };
        let spawn = || self.hooks.spawn(index, Box::new(|| body.run()));
        let handle = match role::with(self.id, Caller::Starting, spawn) {
            Ok(handle) => handle,
            Err(error) => {
                gate.put(None);
                drop(start);
                if self.reap_for_retry(which, reaps_before) {
                    self.contain(|| drop(error));
                    return Err(StartError::Retry);
                }
                return Err(StartError::Failed(error));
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
        // A wrapper on the new thread may be in a call already, and must not wait for itself.
        if self.hooks.wraps_body() {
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
        if reserved == 1 {
            drop(self.reap_ended(locked));
        }
        Ok(())
    }
}

impl<H: Hooks> Body<H> {
    fn run(self) {
        // If the spawn has failed, the drop must find that out too.
        let Some(start) = self.gate.take() else { return drop(self.gate.put(None)) };
        let kernel = start.kernel.clone();
        // This registers a thread-local, which must come before any of the user's.
        set_at_end(&self.ended);
        role::set_owner(kernel.id);
        drop(self);
        H::enter(&kernel, || start.set_up().map(|(thread, task)| kernel.work(&thread, task)));
    }
}

impl<H: Hooks> Drop for Body<H> {
    fn drop(&mut self) {
        // A start that is here fails when this is dropped.
        let left = self.gate.put(None);
        // `spawn_with` may have sent the body to any thread.
        let is_its_thread = match &left {
            Some(Some(start)) => start.thread.as_ref().is_some_and(|it| it.id == current_thread()),
            // The spawn has failed.
            Some(None) => false,
            // The spawn has yet to return, or this thread has taken the start and has a role by now.
            None => role::has_none(),
        };
        if is_its_thread {
            set_at_end(&self.ended);
            role::set_leaving();
        }
    }
}

impl<H: Hooks> Start<H> {
    /// Runs the start hook. If that returns, the thread is a worker, and has this first task.
    fn set_up(mut self) -> Option<(Arc<Thread>, Option<H::Task>)> {
        let (kernel, index) = (&self.kernel, self.index);
        let hooks = || {
            kernel.contain(|| kernel.hooks.on_start(index)).or_else(|| {
                kernel.run_stop_hook(index);
                None
            })
        };
        role::with(kernel.id, Caller::Starting, || H::Queue::holding(self.task.as_ref(), hooks))?;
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
        let (kernel, reserved) = (&self.kernel, self.reserved);
        if reserved == 0 {
            return; // It has become a worker.
        }
        let mut locked = kernel.lock();
        locked.threads.free_index(self.index);
        if let Some(thread) = self.thread.take() {
            locked.threads.starting.remove(&thread);
            locked.threads.unreaped.0.push_back(thread);
            locked.threads.set_up_failed = true;
        }
        let task = self.task.take_if(|_| self.reply.is_none());
        let with_task =
            task.as_ref().is_some_and(|task| H::Queue::set_location(task, Location::Queued));
        let verdict = kernel.decide(&mut locked, Call::Failed { reserved, with_task });
        if let Some(task) = task {
            if !with_task {
                locked.stats.count(H::Queue::outcome(&task));
            }
            locked.queue.push(task);
        }
        // Each blocked submitter may try a spawn of its own, and a task's `join` may have to run it.
        kernel.waits.wake_all();
        let stranded = locked.take(verdict);
        // There is nothing to run for those that a custom queue has lost.
        if let Verdict::Take(counted) = verdict {
            (stranded.len()..counted).for_each(|_| _ = kernel.decide(&mut locked, Call::Helped));
        }
        if stranded.is_empty() {
            Kernel::unlock(locked);
        } else {
            // The queue's cleanup may join one of them.
            role::with(kernel.id, Caller::Own, || Kernel::unlock(locked));
        }
        if let Some(reply) = &self.reply {
            reply.put(self.task.take());
        }
        for task in stranded {
            role::with(kernel.id, Caller::Own, || kernel.run_withdrawn(|| kernel.hooks.run(task)));
        }
    }
}
