//! A worker thread's life: spawn, loop, exit, join.

use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::time::Duration;

use crate::context::{catch, report};
use crate::error::{message, Payload};
use crate::monitor::Monitor;
use crate::queue::Queue;
use crate::sync::{JoinHandle, Mutex, ThreadBuilder};
use crate::task::Task;

pub(crate) type Body = Box<dyn FnOnce() + Send>;
pub(crate) type Spawn =
    Box<dyn Fn(usize, ThreadBuilder, Body) -> io::Result<JoinHandle> + Send + Sync>;
pub(crate) type Hook = Box<dyn Fn(usize) + Send + Sync>;

/// How a pool's threads are made.
pub(crate) struct Threads {
    pub(crate) name: String,
    pub(crate) stack_size: Option<usize>,
    pub(crate) keep_alive: Duration,
    pub(crate) spawn: Spawn,
    pub(crate) on_start: Option<Hook>,
    pub(crate) on_stop: Option<Hook>,
}

impl Threads {
    fn spawn_one(&self, index: usize, body: Body) -> io::Result<JoinHandle> {
        let mut builder = ThreadBuilder::new().name(format!("{}-{index}", self.name));
        if let Some(size) = self.stack_size {
            builder = builder.stack_size(size);
        }
        (self.spawn)(index, builder, body)
    }
}

/// What a pool and its workers share.
pub(crate) struct Crew<Q> {
    pub(crate) monitor: Monitor<Q>,
    threads: Threads,
    /// The message of the first start hook that panicked, for `build` to report.
    pub(crate) start_panic: Mutex<Option<String>>,
    /// Held while joining, so that a second caller cannot return before the first has joined (G8).
    joining: Mutex<()>,
}

impl<Q> Crew<Q> {
    pub(crate) fn new(monitor: Monitor<Q>, threads: Threads) -> Arc<Self> {
        Arc::new(Self { monitor, threads, start_panic: Mutex::new(None), joining: Mutex::new(()) })
    }

    /// Spawns a reserved worker to run `task`. If that fails, the task comes back (G3).
    pub(crate) fn start<T: Task>(
        self: &Arc<Self>,
        index: usize,
        task: T,
    ) -> Result<(), (ErrorKind, T)>
    where
        Q: Queue<T>,
    {
        let mut first = Some(task);
        match (self.spawn(index, 1, &mut first), first) {
            (Err(error), Some(task)) => Err((error.kind(), task)),
            _ => Ok(()),
        }
    }

    /// Spawns reserved workers that have no task of their own, up to the first failure.
    pub(crate) fn start_idle<T: Task>(self: &Arc<Self>, reserved: usize) -> io::Result<()>
    where
        Q: Queue<T>,
    {
        let mut left = (1..=reserved).rev();
        left.try_for_each(|left| self.spawn(self.monitor.claim_index(), left, &mut None))
    }

    /// Spawns a worker and gives it `first`, or else gives back all `reserved` reservations.
    fn spawn<T: Task>(
        self: &Arc<Self>,
        index: usize,
        reserved: usize,
        first: &mut Option<T>,
    ) -> io::Result<()>
    where
        Q: Queue<T>,
    {
        // The thread waits on this lock until it has been counted and given its own handle.
        let handover = Arc::new(Mutex::new(None));
        let mut parcel = handover.lock();
        let (crew, theirs) = (self.clone(), handover.clone());
        let body = Box::new(move || {
            let parcel = theirs.lock().take();
            if let Some((thread, first)) = parcel {
                crew.monitor.context.enter(|| crew.work(index, thread, first));
            }
        });
        let (error, panic) = match catch(|| self.threads.spawn_one(index, body)) {
            Ok(Ok(thread)) => {
                self.monitor.spawned(first.is_some());
                *parcel = Some((thread, first.take()));
                return Ok(());
            }
            Ok(Err(error)) => (error, Ok(())),
            Err(panic) => {
                (io::Error::other(format!("the spawn panicked: {}", message(&panic))), Err(panic))
            }
        };
        drop(parcel);
        self.monitor.roll_back(index, reserved);
        // Only now: if `on_panic` submits, it must not find a spawn to wait for (G13).
        self.report(panic);
        Err(error)
    }

    fn work<T: Task>(&self, index: usize, thread: JoinHandle, first: Option<T>)
    where
        Q: Queue<T>,
    {
        let context = &self.monitor.context;
        let bell = Arc::default();
        context.adopt_thread();
        self.run_start_hook(index);
        let mut finished = first.map(|task| context.run(task));
        while let Some(task) = self.monitor.next_task(finished, &bell, self.threads.keep_alive) {
            finished = Some(context.run(task));
        }
        self.run_stop_hook(index);
        let mut exited = self.monitor.exit(index, thread);
        while let Some(thread) = exited {
            self.report(thread.join());
            exited = self.monitor.reap();
        }
    }

    pub(crate) fn run_start_hook(&self, index: usize) {
        let Some(hook) = &self.threads.on_start else { return };
        self.report(catch(|| hook(index)).inspect_err(|payload| {
            self.start_panic.lock().get_or_insert_with(|| message(payload));
        }));
    }

    pub(crate) fn run_stop_hook(&self, index: usize) {
        let Some(hook) = &self.threads.on_stop else { return };
        self.report(catch(|| hook(index)));
    }

    /// Joins every thread of a terminated pool. Only code that `spawn_with` put around a worker's
    /// body can have panicked.
    pub(crate) fn join_all(&self) {
        let joining = self.joining.lock();
        let joined = self.monitor.take_threads().map(JoinHandle::join);
        let panics: Vec<_> = joined.filter(Result::is_err).collect();
        drop(joining);
        panics.into_iter().for_each(|panic| self.report(panic));
    }

    fn report(&self, outcome: Result<(), Payload>) {
        if let Err(payload) = outcome {
            report(Some(&self.monitor.context), payload);
        }
    }
}
