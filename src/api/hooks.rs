//! A builder's closures, as the kernel's hooks.

use std::io;
use std::marker::PhantomData;
use std::panic::resume_unwind;
use std::sync::Arc;

use super::context::{AnyPool, OnPanic, enter, is_held, outcome_of};
use super::error::message;
use super::queue::Queue;
use super::store::Store;
use crate::jobs::{job::Task, promise::Work};
use crate::kernel::sync::{JoinHandle, Mutex, ThreadBuilder};
use crate::kernel::{Hooks, Kernel, Location, Outcome, Payload, Types, catch};

type Body = Box<dyn FnOnce() + Send>;
type Spawn = Box<dyn Fn(usize, ThreadBuilder, Body) -> io::Result<JoinHandle> + Send + Sync>;
type Hook = Box<dyn Fn(usize) + Send + Sync>;

/// How a pool's threads are made.
#[derive(Default)]
pub struct Threads {
    pub name: String,
    pub stack_size: Option<usize>,
    pub spawn: Option<Spawn>,
    pub on_start: Option<Hook>,
    pub on_stop: Option<Hook>,
}

pub struct UserHooks<T, Q> {
    threads: Threads,
    pub on_panic: OnPanic,
    /// The message of the first start hook that panicked, for `build` to report.
    pub start_panic: Mutex<Option<String>>,
    types: PhantomData<fn(T) -> Q>,
}

impl<T, Q> UserHooks<T, Q> {
    pub fn new(threads: Threads, on_panic: OnPanic) -> Self {
        Self { threads, on_panic, start_panic: Mutex::new(None), types: PhantomData }
    }
}

impl<T, Q> Types for UserHooks<T, Q> {
    type Task = T;
    type Queue = Store<T, Q>;
}

impl<T: Task, Q: Queue<T>> Hooks for UserHooks<T, Q> {
    #[inline(always)]
    fn run(&self, task: T) -> Outcome {
        outcome_of(task)
    }

    fn spawn(&self, index: usize, body: Body) -> io::Result<JoinHandle> {
        let mut builder = ThreadBuilder::new().name(format!("{}-{index}", self.threads.name));
        if let Some(size) = self.threads.stack_size {
            builder = builder.stack_size(size);
        }
        let Some(spawn) = &self.threads.spawn else { return builder.spawn(body) };
        catch(|| spawn(index, builder, body)).unwrap_or_else(|payload| {
            let error = io::Error::other(format!("the spawn panicked: {}", message(&payload)));
            self.on_panic.report(payload);
            Err(error)
        })
    }

    fn wraps_body(&self) -> bool {
        self.threads.spawn.is_some()
    }

    fn enter<R>(pool: &Arc<Kernel<Self>>, f: impl FnOnce() -> R) -> R {
        enter(pool.clone(), f)
    }

    #[expect(clippy::disallowed_methods, reason = "it passes the hook's own panic on")]
    fn on_start(&self, index: usize) {
        if let Err(payload) = catch(|| self.threads.on_start.iter().for_each(|hook| hook(index))) {
            self.start_panic.lock().get_or_insert_with(|| message(&payload));
            resume_unwind(payload);
        }
    }

    fn on_stop(&self, index: usize) {
        self.threads.on_stop.iter().for_each(|hook| hook(index));
    }

    fn on_panic(&self, payload: Payload) {
        self.on_panic.report(payload);
    }
}

impl<T: Task, Q: Queue<T>> AnyPool for Kernel<UserHooks<T, Q>> {
    fn stop_requested(&self) -> bool {
        self.stop_requested()
    }

    fn on_panic(&self) -> OnPanic {
        self.hooks.on_panic.clone()
    }

    fn cancel(&self, work: &dyn Work) {
        self.withdraw(false, |store| store.find(work, self), |store| store.withdraw(work));
    }

    fn help(self: Arc<Self>, work: &dyn Work) {
        if !self.is_own_thread() {
            return;
        }
        let withdraw = |to_run| {
            self.withdraw(to_run, |store| store.find(work, &*self), |store| store.withdraw(work))
        };
        let location = if is_held(work) {
            // Otherwise a start that fails would queue it, as if it had yet to run (G14).
            withdraw(false);
            Location::Outside
        } else {
            withdraw(true)
        };
        match location {
            Location::Queued => self.run_withdrawn(|| work.run()),
            // No worker is coming for a job that has been handed back, or that this thread holds.
            Location::Outside => _ = enter(self, || work.run()),
            _ => {}
        }
    }
}
