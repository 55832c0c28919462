//! A worker thread's life: spawn, loop, exit, join.

use std::io;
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
    ) -> Result<(), (io::Error, T)>
    where
        Q: Queue<T>,
    {
        self.spawn(index, task, Some).inspect_err(|_| self.monitor.roll_back(index, 1))
    }

    /// Spawns reserved workers that have no task of their own, up to the first failure.
    pub(crate) fn start_idle<T: Task>(self: &Arc<Self>, reserved: usize) -> io::Result<()>
    where
        Q: Queue<T>,
    {
        for left in (1..=reserved).rev() {
            let index = self.monitor.claim_index();
            if let Err((error, ())) = self.spawn(index, (), |()| None) {
                self.monitor.roll_back(index, left);
                return Err(error);
            }
        }
        Ok(())
    }

    /// Spawns a thread, and only once that has worked turns `cargo` into its first task.
    fn spawn<T: Task, C>(
        self: &Arc<Self>,
        index: usize,
        cargo: C,
        first_task: fn(C) -> Option<T>,
    ) -> Result<(), (io::Error, C)>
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
                crew.work(index, thread, first);
            }
        });
        match self.spawn_thread(index, body) {
            Ok(thread) => {
                let first = first_task(cargo);
                self.monitor.spawned(first.is_some());
                *parcel = Some((thread, first));
                Ok(())
            }
            Err(error) => Err((error, cargo)),
        }
    }

    fn spawn_thread(&self, index: usize, body: Body) -> io::Result<JoinHandle> {
        let Threads { name, stack_size, spawn, .. } = &self.threads;
        let mut builder = ThreadBuilder::new().name(format!("{name}-{index}"));
        if let Some(size) = *stack_size {
            builder = builder.stack_size(size);
        }
        catch(|| spawn(index, builder, body)).unwrap_or_else(|payload| {
            let error = io::Error::other(format!("the spawn panicked: {}", message(&payload)));
            self.contain(Err(payload));
            Err(error)
        })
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
        self.contain(join(self.monitor.exit(index, thread)));
    }

    pub(crate) fn run_start_hook(&self, index: usize) {
        let Some(hook) = &self.threads.on_start else { return };
        self.contain(catch(|| hook(index)).inspect_err(|payload| {
            self.start_panic.lock().get_or_insert_with(|| message(payload));
        }));
    }

    pub(crate) fn run_stop_hook(&self, index: usize) {
        let Some(hook) = &self.threads.on_stop else { return };
        self.contain(catch(|| hook(index)));
    }

    /// Joins every thread of a terminated pool.
    pub(crate) fn join_all(&self) {
        let joining = self.joining.lock();
        let joined = join(self.monitor.take_last_thread());
        drop(joining);
        self.contain(joined);
    }

    fn contain(&self, outcome: Result<(), Payload>) {
        if let Err(payload) = outcome {
            report(Some(&self.monitor.context), payload);
        }
    }
}

/// Only code that `spawn_with` put around a worker's body can have panicked.
fn join(thread: Option<JoinHandle>) -> Result<(), Payload> {
    thread.map_or(Ok(()), JoinHandle::join)
}
