//! From a reservation to a worker, or back (G3).
//!
//! A start can fail in three places: the spawn, a wrapper that drops the thread's body, and the start
//! hook. Each gives the reservation back. A task that the thread was to carry returns to its
//! submitter if that is still waiting, and otherwise goes into the queue.

use std::io::{self, ErrorKind};
use std::sync::Arc;

use super::call::{Call, Event};
use super::hooks::Hooks;
use super::monitor::{Kernel, Locked};
use super::role::Role;
use super::stats::Outcome;
use super::storage::{Place, Storage};
use super::sync::{Condvar, Guard, Mutex};
use super::threads::{set_at_end, Thread};
use super::worker::Join;

/// Where a spawner and its new thread leave word for each other.
pub struct Start<H: Hooks> {
    kernel: Arc<Kernel<H>>,
    /// Whether the spawner waits for the outcome.
    awaited: bool,
    /// The thread's [`Thread::ended`].
    ended: Arc<Mutex<bool>>,
    message: Mutex<Option<Message<H::Task>>>,
    posted: Condvar,
}

enum Message<T> {
    /// To the thread: its spawn has returned, and this is its first task.
    Spawned(Arc<Thread>, Option<T>),
    /// Either way: the spawn has failed, or the body has been dropped.
    Abandoned,
    /// To the spawner: the thread is a worker.
    Ready,
    /// To the spawner: the set-up has failed.
    Failed(Option<T>),
}

/// A new thread's body. It notices if it is dropped instead of run.
struct Body<H: Hooks>(Option<Arc<Start<H>>>);

impl<H: Hooks> Kernel<H> {
    /// Starts a reserved worker that carries `task`, which comes back if that fails. With it comes
    /// the error, or none if the start is worth another try.
    pub(super) fn start_with(
        self: &Arc<Self>,
        locked: Guard<'_, Locked<H>>,
        task: H::Task,
        awaited: bool,
    ) -> Option<(H::Task, Option<ErrorKind>)> {
        let may_join = locked.threads.caller_may_join();
        let some_ended =
            !self.ended_is_final() && locked.threads.left.0.iter().any(|it| *it.ended.lock());
        let mut task = Some(task);
        let error = match self.spawn(locked, &mut task, 1, awaited) {
            Ok(start) if awaited => start.wait(&mut task).err(),
            Ok(_) => None,
            // What the OS lacked may have been held by a thread that was still ending.
            Err(_) if may_join && (awaited || some_ended) => {
                self.join(if awaited { Join::All } else { Join::Ended });
                None
            }
            Err(error) => Some(error),
        };
        Some((task?, error.map(|error| error.kind())))
    }

    /// Spawns reserved workers that carry no task. The first failure is the last item.
    pub(super) fn grow(self: &Arc<Self>, reserved: usize) -> Vec<io::Result<Arc<Start<H>>>> {
        let mut starts = Vec::new();
        while starts.len() < reserved && !matches!(starts.last(), Some(Err(_))) {
            let unspawned = reserved.saturating_sub(starts.len());
            starts.push(self.spawn(self.lock(), &mut None, unspawned, false));
        }
        starts
    }

    /// Spawns a thread and gives it `task`, or else gives back all `reserved` reservations.
    fn spawn(
        self: &Arc<Self>,
        mut locked: Guard<'_, Locked<H>>,
        task: &mut Option<H::Task>,
        reserved: usize,
        awaited: bool,
    ) -> io::Result<Arc<Start<H>>> {
        let (index, may_join) = (locked.threads.claim_index(), locked.threads.caller_may_join());
        drop(locked);
        let spawned = Role { starting: self.id, ..Role::current() }.during(|| {
            if may_join && self.ended_is_final() {
                self.join(Join::Ended);
            }
            self.try_spawn(index, awaited)
        });
        let mut locked = self.lock();
        let (start, thread) = match spawned {
            Ok(spawned) => spawned,
            Err(error) => {
                self.run_stranded(self.roll_back(locked, index, reserved, None));
                return Err(error);
            }
        };
        locked.stats.workers = locked.stats.workers.saturating_add(1);
        locked.stats.peak_workers = locked.stats.peak_workers.max(locked.stats.workers);
        locked.stats.active = locked.stats.active.saturating_add(usize::from(task.is_some()));
        task.iter().filter(|_| !awaited).for_each(|task| _ = H::Queue::note(task, Place::Carried));
        // A wrapper on the new thread may be submitting already, and must not wait for itself.
        locked.threads.starting.0.push_back(thread.clone());
        if locked.protocol.workers == 0 && self.hooks.wraps_body() {
            self.wake_all(Event::Answer);
        }
        drop(locked);
        if let Some(Message::Abandoned) = start.post(Message::Spawned(thread, task.take())) {
            start.abandon();
        }
        // Only now: a thread can be marked as ended before a destructor that waits for this start.
        if may_join && !self.ended_is_final() {
            self.join(Join::Ended);
        }
        Ok(start)
    }

    fn try_spawn(
        self: &Arc<Self>,
        index: usize,
        awaited: bool,
    ) -> io::Result<(Arc<Start<H>>, Arc<Thread>)> {
        let (message, posted) = (Mutex::new(None), Condvar::default());
        let ended = Arc::new(Mutex::new(false));
        let start = Arc::new(Start { kernel: self.clone(), awaited, ended, message, posted });
        let body = Body(Some(start.clone()));
        let spawned = self.contain(|| self.hooks.spawn(index, Box::new(|| body.run())));
        let spawned = spawned.unwrap_or_else(|| Err(io::Error::other("the spawn panicked")));
        let handle = spawned.inspect_err(|_| start.abandon())?;
        let (id, condvar, ended) = (handle.thread().id(), Condvar::default(), start.ended.clone());
        let thread = Thread { index, id, condvar, handle: Mutex::new(Some(handle)), ended };
        Ok((start, Arc::new(thread)))
    }

    /// Gives reservations back, and queues `task`. Returns the tasks that this leaves with no thread.
    fn roll_back(
        &self,
        mut locked: Guard<'_, Locked<H>>,
        index: usize,
        reserved: usize,
        task: Option<H::Task>,
    ) -> Vec<H::Task> {
        locked.threads.free_index(index);
        let with_task = task.as_ref().is_some_and(|task| H::Queue::note(task, Place::Queued));
        if task.is_some() && !with_task {
            locked.stats.count(Outcome::Cancelled);
        }
        let verdict = self.decide(&mut locked, Call::Failed { reserved, with_task });
        task.into_iter().for_each(|task| locked.queue.push(task));
        // Each blocked submitter may try a spawn of its own, and a joiner may have to help.
        self.wake_all(Event::Dispatched);
        let stranded = locked.take(verdict);
        Self::unlock(locked);
        stranded
    }

    /// Has every blocked submitter look again, and all who wait for `event`.
    pub(super) fn wake_all(&self, event: Event) {
        self.rounds.iter().chain([self.event(event)]).for_each(Condvar::notify_all);
    }

    fn run_stranded(self: &Arc<Self>, tasks: Vec<H::Task>) {
        Role { owner: self.id, ..Role::current() }.during(|| {
            tasks.into_iter().for_each(|task| self.run_withdrawn(|| self.hooks.run(task)));
        });
    }
}

impl<H: Hooks> Start<H> {
    /// Waits for the set-up to end. If it fails, an awaited start puts its task back in `task`.
    pub fn wait(&self, task: &mut Option<H::Task>) -> io::Result<()> {
        let outcome = self.take(|message| matches!(message, Message::Ready | Message::Failed(_)));
        let Message::Failed(returned) = outcome else { return Ok(()) };
        *task = returned;
        Err(io::Error::other("the thread ended during its set-up"))
    }

    /// The body will never run. If the spawn has returned, this finds `Spawned` and the start fails
    /// now. Otherwise the spawner will find `Abandoned` as it posts `Spawned`, and call this again.
    fn abandon(&self) {
        if let Some(Message::Spawned(thread, task)) = self.post(Message::Abandoned) {
            self.fail(thread, task);
        }
    }

    fn fail(&self, thread: Arc<Thread>, mut task: Option<H::Task>) {
        let mut locked = self.kernel.lock();
        locked.stats.active = locked.stats.active.saturating_sub(usize::from(task.is_some()));
        locked.threads.starting.remove(&thread);
        locked.leave(&thread);
        let stranded =
            self.kernel.roll_back(locked, thread.index, 1, task.take_if(|_| !self.awaited));
        self.post(Message::Failed(task));
        self.kernel.run_stranded(stranded);
    }

    /// Runs on the new thread, from its start hook to its end.
    fn run(self: Arc<Self>, thread: Arc<Thread>, task: Option<H::Task>) {
        let kernel = self.kernel.clone();
        let set_up = Role { starting: kernel.id, ..Role::current() }.during(|| {
            let set_up = kernel.contain(|| kernel.hooks.on_start(thread.index)).is_some();
            if !set_up {
                kernel.contain(|| kernel.hooks.on_stop(thread.index));
            }
            set_up
        });
        if !set_up {
            return self.fail(thread, task);
        }
        let mut locked = kernel.lock();
        locked.threads.starting.remove(&thread);
        kernel.decide(&mut locked, Call::Started { with_task: task.is_some() });
        if let Some(task) = &task {
            locked.stats.active = locked.stats.active.saturating_sub(1);
            H::Queue::note(task, Place::Taken);
            kernel.event(Event::Dispatched).notify_all();
        }
        drop(locked);
        self.post(Message::Ready);
        drop(self);
        kernel.work(&thread, task);
    }

    /// Leaves a message, and returns the one that nobody had taken.
    fn post(&self, message: Message<H::Task>) -> Option<Message<H::Task>> {
        let mut slot = self.message.lock();
        self.posted.notify_all();
        slot.replace(message)
    }

    fn take(&self, wanted: impl Fn(&Message<H::Task>) -> bool) -> Message<H::Task> {
        let mut slot = self.message.lock();
        loop {
            match slot.take_if(|message| wanted(message)) {
                Some(message) => return message,
                None => slot = self.posted.wait(slot, None),
            }
        }
    }
}

impl<H: Hooks> Body<H> {
    fn run(mut self) {
        let Some(start) = self.0.take() else { return };
        let Message::Spawned(thread, task) = start.take(|_| true) else { return };
        let kernel = start.kernel.clone();
        Role { owner: kernel.id, starting: 0 }.adopt();
        set_at_end(&start.ended);
        H::enter(&kernel, || start.run(thread, task));
    }
}

impl<H: Hooks> Drop for Body<H> {
    fn drop(&mut self) {
        let Some(start) = &self.0 else { return };
        // Unless this is still the spawner, it is the new thread.
        if Role::current().starting != start.kernel.id {
            set_at_end(&start.ended);
        }
        start.abandon();
    }
}
