//! A pool's settings, and its start.

use std::any::Any;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use super::context::{Home, OnPanic};
use super::error::{BuildError, Rejected};
use super::hooks::{Threads, UserHooks};
use super::pool::Pool;
use super::queue::Queue;
use super::store::Store;
use crate::jobs::job::{Job, Task};
use crate::kernel::sync::{JoinHandle, ThreadBuilder, cpus};
use crate::kernel::{self, Growth, Hooks, Limits, Reason, UNBOUNDED, WhenFull};

impl Pool {
    /// A pool of `workers` threads, otherwise with the [`Builder`]'s defaults. Blocks until they
    /// have started, and allocates them and the queue.
    ///
    /// # Errors
    ///
    /// As [`Builder::build`].
    ///
    /// ```
    /// let pool = selvedge::Pool::new(4)?;
    /// assert_eq!(pool.stats().workers, 4);
    /// # anyhow::Ok(())
    /// ```
    pub fn new(workers: usize) -> Result<Self, BuildError> {
        Self::builder().workers(workers).build()
    }

    /// The default settings, to change and then build. Allocates the name, and does not block.
    ///
    /// ```
    /// let pool = selvedge::Pool::builder().name("io").max_workers(64).build()?;
    /// # anyhow::Ok(())
    /// ```
    pub fn builder() -> Builder {
        Builder::default()
    }
}

/// A pool's settings.
///
/// The order of calls never matters, except that a setting made twice keeps its later value, and
/// the queue's size is one setting. No setter blocks or fails, and only those that take a name or
/// a closure allocate; [`build`](Self::build) checks the settings.
///
/// ```
/// use selvedge::{Growth, Pool};
/// use std::time::Duration;
///
/// let pool = Pool::builder()
///     .core_workers(5)
///     .max_workers(10)
///     .keep_alive(Duration::from_secs(30))
///     .queue_capacity(200)
///     .growth(Growth::QueueFirst)
///     .prestart(false)
///     .name("request")
///     .stack_size(256 * 1024)
///     .build()?;
/// # anyhow::Ok(())
/// ```
#[must_use = "a builder does nothing until it builds"]
pub struct Builder {
    workers: Option<usize>,
    core: Option<usize>,
    max: Option<usize>,
    /// `None` for an unbounded queue.
    capacity: Option<usize>,
    growth: Growth,
    prestart: bool,
    inline: bool,
    keep_alive: Duration,
    threads: Threads,
    on_panic: OnPanic,
}

impl Default for Builder {
    fn default() -> Self {
        Self {
            workers: None,
            core: None,
            max: None,
            capacity: Some(1024),
            growth: Growth::default(),
            prestart: true,
            inline: false,
            keep_alive: Duration::from_secs(60),
            threads: Threads { name: "selvedge".to_owned(), ..Threads::default() },
            on_panic: OnPanic::default(),
        }
    }
}

impl Builder {
    /// Sets both bounds, for a pool of fixed size. The default is the number of CPUs. A bound that
    /// is set by itself takes precedence.
    ///
    /// ```
    /// let pool = selvedge::Pool::builder().workers(4).build()?;
    /// # anyhow::Ok(())
    /// ```
    pub fn workers(mut self, n: usize) -> Self {
        self.workers = Some(n);
        self
    }

    /// The workers that stay when idle; it may be 0. Left unset, it is the number of CPUs, or
    /// `max_workers` if that is lower. [`Builder`] has an example.
    pub fn core_workers(mut self, n: usize) -> Self {
        self.core = Some(n);
        self
    }

    /// The most workers at once, from 1 to 2^29 − 1. It costs no memory until used. Left unset, it
    /// is the number of CPUs, or `core_workers` if that is higher. [`Builder`] has an example.
    pub fn max_workers(mut self, n: usize) -> Self {
        self.max = Some(n);
        self
    }

    /// How long a worker above core stays idle before it retires. The default is 60 seconds, and
    /// `Duration::MAX` means for ever. [`Builder`] has an example.
    pub fn keep_alive(mut self, idle: Duration) -> Self {
        self.keep_alive = idle;
        self
    }

    /// How many tasks may wait for a worker. The default is 1,024.
    ///
    /// Idle workers add to it: N of them and capacity k accept N + k tasks at once, so 0 means
    /// direct hand-off. `build` reserves capacity plus core slots, twice for the default queue.
    /// [`Builder`] has an example.
    pub fn queue_capacity(mut self, tasks: usize) -> Self {
        self.capacity = Some(tasks);
        self
    }

    /// Lets the queue grow without limit, so that no submit waits for room. It replaces
    /// [`queue_capacity`](Self::queue_capacity): of the two, the later call wins.
    ///
    /// ```
    /// let pool = selvedge::Pool::builder().unbounded_queue().build()?;
    /// # anyhow::Ok(())
    /// ```
    pub fn unbounded_queue(mut self) -> Self {
        self.capacity = None;
        self
    }

    /// When to start workers above core. The default is [`Growth::WorkersFirst`]. Either way, a
    /// new worker runs the task that caused it. [`Builder`] has an example.
    pub fn growth(mut self, growth: Growth) -> Self {
        self.growth = growth;
        self
    }

    /// Whether `build` starts the core workers, which is the default, or submits do. [`Builder`]
    /// has an example.
    pub fn prestart(mut self, prestart: bool) -> Self {
        self.prestart = prestart;
        self
    }

    /// Names the threads `{name}-{index}`. The default is `selvedge`. Linux shows only the first
    /// 15 bytes, so a long name hides the index there.
    ///
    /// An index is the lowest free one. A leaving worker no longer counts toward max, but keeps
    /// its index until its stop hook returns, so an index can reach or pass max. [`Builder`] has
    /// an example.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.threads.name = name.into();
        self
    }

    /// The threads' stack size in bytes. The default is std's. [`Builder`] has an example.
    pub fn stack_size(mut self, bytes: usize) -> Self {
        self.threads.stack_size = Some(bytes);
        self
    }

    /// Spawns the threads with `f(index, builder, body)`: for priority, affinity and fault
    /// injection.
    ///
    /// The returned thread should run `body`, which starts its work once `f` has returned, so `f`
    /// cannot wait for it. It is a failed spawn (G3) if `f` returns an error or panics, or if the
    /// thread drops `body` instead, as it does when its own set-up panics. The pool cannot see the
    /// end of a thread that was never given `body`, and may not join it until termination.
    ///
    /// Once `f` has returned the thread is one of the pool's own (G13), as a start hook's is. A
    /// `join` that it began earlier does not run its task, and one before `body` must not be for the
    /// task that it was started with. Until `f` returns, any other thread that drops `body` may be
    /// taken for this one, and from then on joins threads only as a stop hook does (G8).
    ///
    /// Once `body` has returned and the thread-locals that it used are gone, a later spawn or resize
    /// joins the thread (G8). That call waits for the destructors of any that the wrapper used first, so
    /// those must not wait for its caller. Beyond G8's 64 threads, the caller may be a start hook.
    ///
    /// ```
    /// let pool = selvedge::Pool::builder()
    ///     .spawn_with(|index, builder, body| {
    ///         builder.spawn(move || {
    ///             println!("set worker {index}'s priority here");
    ///             body();
    ///         })
    ///     })
    ///     .build()?;
    /// # anyhow::Ok(())
    /// ```
    pub fn spawn_with<F>(mut self, f: F) -> Self
    where
        F: Fn(usize, ThreadBuilder, Box<dyn FnOnce() + Send>) -> io::Result<JoinHandle>
            + Send
            + Sync
            + 'static,
    {
        self.threads.spawn = Some(Box::new(f));
        self
    }

    /// Gives `f` the panics that no handle will receive: those of tasks, hooks and destructors.
    ///
    /// It runs on the thread that caught the panic, or that drops a handle with a panic in it.
    /// The pool carries on with or without it (G12). For fail-stop behaviour, abort:
    ///
    /// ```
    /// let pool = selvedge::Pool::builder().on_panic(|_| std::process::abort()).build()?;
    /// # anyhow::Ok(())
    /// ```
    pub fn on_panic(mut self, f: impl Fn(Box<dyn Any + Send>) + Send + Sync + 'static) -> Self {
        self.on_panic = OnPanic(Some(Arc::new(f)));
        self
    }

    /// Runs `f(index)` on each worker's thread, before its first task. If it panics, the thread
    /// runs no task and the spawn counts as failed (G3).
    ///
    /// Per-worker state is a `thread_local!` plus the hooks:
    ///
    /// ```
    /// use std::cell::Cell;
    ///
    /// thread_local!(static SHARD: Cell<Option<usize>> = Cell::new(None));
    ///
    /// let pool = selvedge::Pool::builder()
    ///     .workers(1)
    ///     .on_worker_start(|index| SHARD.set(Some(index)))
    ///     .on_worker_stop(|_| println!("closing shard {:?}", SHARD.take()))
    ///     .build()?;
    /// assert_eq!(pool.submit(|| SHARD.get())?.join()?, Some(0));
    /// # anyhow::Ok(())
    /// ```
    pub fn on_worker_start(mut self, f: impl Fn(usize) + Send + Sync + 'static) -> Self {
        self.threads.on_start = Some(Box::new(f));
        self
    }

    /// Runs `f(index)` on each worker's thread, after its last task, even if its start hook
    /// panicked. [`on_worker_start`](Self::on_worker_start) has an example.
    pub fn on_worker_stop(mut self, f: impl Fn(usize) + Send + Sync + 'static) -> Self {
        self.threads.on_stop = Some(Box::new(f));
        self
    }

    /// Uses no threads: for debugging and deterministic tests.
    ///
    /// Every submit runs its task in the caller, as a full pool's
    /// [`execute_or_run`](Pool::execute_or_run) does. The hooks run once, with index 0, at build
    /// and at drop.
    ///
    /// ```
    /// let pool = selvedge::Pool::builder().inline().build()?;
    /// assert!(pool.submit(|| 6 * 7)?.is_finished());
    /// # anyhow::Ok(())
    /// ```
    pub fn inline(mut self) -> Self {
        self.inline = true;
        self
    }

    /// Builds a pool that runs closures, oldest first.
    ///
    /// Allocates the queue. With [`prestart`](Self::prestart), it blocks until every core worker
    /// has run its start hook and counts as idle.
    ///
    /// # Errors
    ///
    /// A [`BuildError`] that names the bad setting, the failed spawn or the panicking start hook.
    /// No thread is left.
    ///
    /// ```
    /// use selvedge::{BuildError, Pool};
    ///
    /// let error = Pool::builder().core_workers(3).max_workers(2).build().unwrap_err();
    /// assert!(matches!(error, BuildError::CoreAboveMax { core: 3, max: 2 }));
    /// ```
    pub fn build(self) -> Result<Pool, BuildError> {
        self.build_for::<Job>()
    }

    /// [`build`](Self::build), for a [`Task`] type of your own, which has an example. Blocks and
    /// allocates as `build` does.
    ///
    /// With no features, a fixed, prestarted pool of such tasks with a bounded queue allocates
    /// nothing afterwards (G15).
    ///
    /// # Errors
    ///
    /// As `build`.
    pub fn build_for<T: Task>(self) -> Result<Pool<T>, BuildError> {
        self.start(VecDeque::new())
    }

    /// [`build`](Self::build), with a [`Queue`] that chooses the order. Any tasks that it already
    /// holds are popped and submitted in that order, beyond the capacity if need be. Blocks and
    /// allocates as `build` does.
    ///
    /// # Errors
    ///
    /// As `build`, with the tasks that the queue held and the pool has not accepted. `?` turns
    /// that into a plain [`BuildError`].
    ///
    /// [`Queue`] has an example. For priorities, see [`build_ranked`](Self::build_ranked).
    pub fn build_with_queue<T: Task, Q: Queue<T>>(
        self,
        mut queue: Q,
    ) -> Result<Pool<T, Q>, Rejected<Vec<T>, BuildError>> {
        let mut tasks = Vec::from_iter((0..queue.len()).map_while(|_| queue.pop())).into_iter();
        let pool =
            self.start(queue).map_err(|error| Rejected::new(error, tasks.by_ref().collect()))?;
        while let Some(task) = tasks.next() {
            if let Err(rejected) = pool.offer(task, WhenFull::Overflow, None) {
                let error = match rejected.reason() {
                    Reason::SpawnFailed(kind) => BuildError::SpawnFailed(kind.into()),
                    reason => BuildError::TaskRefused(reason),
                };
                let task = rejected.into_task();
                return Err(Rejected::new(error, [task].into_iter().chain(tasks).collect()));
            }
        }
        Ok(pool)
    }

    /// Builds a pool around an empty queue.
    pub(crate) fn start<T: Task, Q: Queue<T>>(self, queue: Q) -> Result<Pool<T, Q>, BuildError> {
        let limits = self.limits();
        let bounds = |problem| BuildError::bounds(problem, limits.core, limits.max);
        limits.check().map_err(bounds)?;
        if self.threads.name.contains('\0') {
            return Err(BuildError::NulInName);
        }
        let slots = self.capacity.unwrap_or(0).saturating_add(limits.core);
        let (store, inbox) =
            Store::new(queue, slots, self.on_panic.clone()).map_err(BuildError::QueueTooLarge)?;
        let hooks = UserHooks::new(self.threads, self.on_panic.clone());
        let kernel =
            kernel::Pool::new(hooks, store, inbox, limits, self.keep_alive).map_err(bounds)?;
        let home = Home { pool: Arc::downgrade(&kernel.0) as _, on_panic: self.on_panic };
        // From here on, an error drops the pool, which joins whatever has started.
        let pool = Pool { kernel, home: Arc::new(home), inline: self.inline };
        let kernel = &pool.kernel.0;
        let started = if self.prestart && !self.inline { kernel.prestart() } else { Ok(()) };
        if self.inline {
            kernel.contain(|| kernel.hooks.on_start(0));
        }
        let start_panic = kernel.hooks.start_panic.lock().take();
        if let Some(message) = start_panic {
            // A spawn may have failed too, and its error may own a user's value (G12).
            kernel.contain(|| drop(started));
            return Err(BuildError::StartHookPanicked(message));
        }
        started.map_err(BuildError::SpawnFailed)?;
        Ok(pool)
    }

    fn limits(&self) -> Limits {
        // This pool never grows beyond core, so a bound left unset must follow the other.
        let fixed = self.growth == Growth::QueueFirst && self.capacity.is_none();
        let (core, max) = match (self.core.or(self.workers), self.max.or(self.workers)) {
            (Some(core), Some(max)) => (core, max),
            (Some(core), None) => (core, core.max(if fixed { 1 } else { cpus() })),
            (None, Some(max)) => (if fixed { max } else { max.min(cpus()) }, max),
            (None, None) => {
                let cpus = cpus();
                (cpus, cpus)
            }
        };
        let capacity = self.capacity.unwrap_or(UNBOUNDED);
        Limits { core, max, capacity, growth: self.growth, inline: self.inline }
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder").field("limits", &self.limits()).finish_non_exhaustive()
    }
}
