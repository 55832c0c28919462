//! The pool as its owner sees it: waiting, resizing, watching and shutting down.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::context::Home;
use super::error::{BuildError, ResizeError};
use super::hooks::UserHooks;
use super::queue::Queue;
use crate::jobs::job::{Job, Task};
use crate::kernel::{self, FOREVER, Hooks, State, Stats, WaitError};

/// A pool of threads that run tasks of type `T`, which wait in a queue of type `Q`.
///
/// | When the pool is full | No result | With a [`Handle`](crate::Handle) |
/// |---|---|---|
/// | Wait for room | [`execute`](Self::execute) | [`submit`](Self::submit), [`map`](Self::map) |
/// | Wait for a while | [`execute_timeout`](Self::execute_timeout) | [`submit_timeout`](Self::submit_timeout) |
/// | Refuse | [`try_execute`](Self::try_execute) | [`try_submit`](Self::try_submit) |
/// | Run it in the caller | [`execute_or_run`](Self::execute_or_run) | |
/// | Displace the oldest | [`force_execute`](Self::force_execute) | |
///
/// Most methods take the pool's lock for a moment. "Blocks" in these pages means more than that.
/// With the `parking_lot` feature, any call may allocate when its thread first parks.
///
/// # Dropping
///
/// Dropping a pool is [`shutdown`](Self::shutdown) and then
/// [`wait_terminated`](Self::wait_terminated): queued tasks run, and every thread is joined. So it
/// waits for a stuck task too, and [`std::mem::forget`] is the way out. On one of the pool's own
/// threads it only shuts down.
///
/// # Sharing
///
/// Share a pool through an [`Arc`](std::sync::Arc). Tasks that hold that `Arc` keep the pool alive, so dropping
/// yours waits for nothing. End recursive work with `wait_idle`, and only then shut down:
///
/// ```
/// use selvedge::Pool;
/// use std::sync::Arc;
///
/// fn visit(pool: &Arc<Pool>, depth: u32) {
///     for _ in 0..depth {
///         let shared = pool.clone();
///         pool.execute(move || visit(&shared, depth - 1)).expect("not shut down yet");
///     }
/// }
///
/// let pool = Arc::new(Pool::new(2)?);
/// visit(&pool, 4);
/// pool.wait_idle()?;
/// pool.shutdown();
/// assert_eq!(pool.stats().completed, 4 + 12 + 24 + 24);
/// # anyhow::Ok(())
/// ```
pub struct Pool<T: Task = Job, Q: Queue<T> = VecDeque<T>> {
    pub(crate) kernel: kernel::Pool<UserHooks<T, Q>>,
    pub(crate) home: Arc<Home>,
    /// An inline pool gives the kernel no task, and `drop` runs its stop hook.
    pub(crate) inline: bool,
}

impl<T: Task, Q: Queue<T>> Pool<T, Q> {
    /// Blocks until the pool has been idle at some moment since the call: nothing queued, no
    /// task on one of its threads, and no thread starting. Does not allocate.
    ///
    /// Every task accepted before the call has then ended, and happens before the return (G11).
    /// One that another thread is cancelling may still be having its captures dropped there.
    ///
    /// # Errors
    ///
    /// [`WaitError::WouldDeadlock`] on one of the pool's own threads.
    ///
    /// ```
    /// let pool = selvedge::Pool::new(2)?;
    /// pool.execute(|| println!("hello"))?;
    /// pool.wait_idle()?;
    /// assert_eq!(pool.stats().completed, 1);
    /// # anyhow::Ok(())
    /// ```
    pub fn wait_idle(&self) -> Result<(), WaitError> {
        self.wait_idle_timeout(FOREVER)
    }

    /// [`wait_idle`](Self::wait_idle), blocking for at most `timeout`. Does not allocate.
    ///
    /// # Errors
    ///
    /// [`WaitError::TimedOut`], or [`WaitError::WouldDeadlock`] on one of the pool's own threads.
    ///
    /// ```
    /// let pool = selvedge::Pool::new(2)?;
    /// pool.wait_idle_timeout(std::time::Duration::from_secs(5))?;
    /// # anyhow::Ok(())
    /// ```
    pub fn wait_idle_timeout(&self, timeout: Duration) -> Result<(), WaitError> {
        self.kernel.0.wait_idle(timeout)
    }

    /// Sets the core and maximum numbers of workers.
    ///
    /// Growing starts workers for the queued tasks (up to `core` under `Growth::QueueFirst`) and
    /// lets blocked submitters go on; further workers start as tasks arrive. Surplus workers leave
    /// after their current task. An inline pool stays inline. Blocks and allocates only to spawn
    /// and to join retired threads. If a spawn fails, the workers that exist serve the queue.
    ///
    /// # Errors
    ///
    /// Bounds that `build` would refuse, or a pool that is shut down. Nothing has then changed.
    ///
    /// ```
    /// let pool = selvedge::Pool::new(2)?;
    /// pool.resize(4, 16)?;
    /// assert!(pool.resize(4, 3).is_err());
    /// # anyhow::Ok(())
    /// ```
    pub fn resize(&self, core: usize, max: usize) -> Result<(), ResizeError> {
        match self.kernel.0.resize(core, max) {
            Ok(true) => Ok(()),
            Ok(false) => Err(ResizeError::ShutDown),
            Err(problem) => Err(ResizeError::Bounds(BuildError::bounds(problem, core, max))),
        }
    }

    /// Refuses new tasks from now on, and lets the queued ones run. Neither blocks nor allocates.
    ///
    /// Blocked submitters return with their tasks. Both shutdowns may be repeated and mixed, from
    /// any thread (G7).
    ///
    /// ```
    /// let pool = selvedge::Pool::new(2)?;
    /// pool.shutdown();
    /// assert!(pool.execute(|| ()).is_err());
    /// # anyhow::Ok(())
    /// ```
    pub fn shutdown(&self) {
        self.kernel.0.shut_down(false);
    }

    /// Refuses new tasks from now on, and hands the queued ones back in the queue's order. Does
    /// not block. Allocates the `Vec`, and to dispose of any cancelled tasks.
    ///
    /// Active tasks still run, and can see [`stop_requested`](crate::stop_requested). A returned
    /// job's handle resolves when the job is run or dropped.
    ///
    /// ```
    /// use selvedge::{Latch, Pool};
    /// use std::sync::Arc;
    ///
    /// let pool = Pool::new(1)?;
    /// let gate = Arc::new(Latch::new(1));
    /// let held = gate.clone();
    /// pool.execute(move || held.wait())?;
    /// pool.execute(|| println!("never runs"))?;
    /// assert_eq!(pool.shutdown_now().len(), 1);
    /// gate.count_down();
    /// # anyhow::Ok(())
    /// ```
    pub fn shutdown_now(&self) -> Vec<T> {
        self.kernel.0.shut_down(true)
    }

    /// Blocks until the pool has been shut down, its tasks have ended, and every thread that it
    /// ever started has been joined (G8). Does not shut it down, and does not allocate.
    ///
    /// # Errors
    ///
    /// [`WaitError::WouldDeadlock`] on one of the pool's own threads.
    ///
    /// ```
    /// let pool = selvedge::Pool::new(2)?;
    /// pool.shutdown();
    /// pool.wait_terminated()?;
    /// assert_eq!(pool.state(), selvedge::State::Terminated);
    /// # anyhow::Ok(())
    /// ```
    pub fn wait_terminated(&self) -> Result<(), WaitError> {
        self.wait_terminated_timeout(FOREVER)
    }

    /// [`wait_terminated`](Self::wait_terminated), blocking for at most `timeout` on tasks and
    /// hooks. The final joins, which wait for thread-local destructors, are untimed. Does not
    /// allocate.
    ///
    /// # Errors
    ///
    /// [`WaitError::TimedOut`], or [`WaitError::WouldDeadlock`] on one of the pool's own threads.
    ///
    /// ```
    /// let pool = selvedge::Pool::new(2)?;
    /// pool.shutdown();
    /// if pool.wait_terminated_timeout(std::time::Duration::from_secs(5)).is_err() {
    ///     pool.shutdown_now();
    /// }
    /// # anyhow::Ok(())
    /// ```
    pub fn wait_terminated_timeout(&self, timeout: Duration) -> Result<(), WaitError> {
        self.kernel.0.wait_terminated(timeout)
    }

    /// Where the pool is in its life. It reaches `Terminated` whether or not anyone waits. Takes
    /// no lock and does not allocate.
    ///
    /// ```
    /// assert_eq!(selvedge::Pool::new(1)?.state(), selvedge::State::Running);
    /// # anyhow::Ok(())
    /// ```
    pub fn state(&self) -> State {
        self.kernel.0.state()
    }

    /// One consistent snapshot of the pool's counts. Neither blocks nor allocates.
    ///
    /// ```
    /// let stats = selvedge::Pool::new(2)?.stats();
    /// assert_eq!((stats.workers, stats.active, stats.queued), (2, 0, 0));
    /// # anyhow::Ok(())
    /// ```
    pub fn stats(&self) -> Stats {
        self.kernel.0.stats()
    }
}

impl<T: Task, Q: Queue<T>> Drop for Pool<T, Q> {
    fn drop(&mut self) {
        if self.inline {
            self.kernel.0.contain(|| self.kernel.0.hooks.on_stop(0));
        }
    }
}

impl<T: Task, Q: Queue<T>> fmt::Debug for Pool<T, Q> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pool").field("state", &self.state()).field("stats", &self.stats()).finish()
    }
}
