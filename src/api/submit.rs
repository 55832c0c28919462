//! The ways to give a pool a task. They differ only in what happens when it is full.

use std::collections::VecDeque;
use std::time::Duration;

use super::error::Rejected;
use super::pool::Pool;
use super::queue::Queue;
use super::store::work_of;
use crate::jobs::job::{Job, Task};
use crate::kernel::{Reason, Submitted, WhenFull};

impl<T: Task, Q: Queue<T>> Pool<T, Q> {
    /// Gives the pool a task, and blocks while the pool is full.
    ///
    /// On the pool's own threads it never waits for room, and queues beyond the capacity instead
    /// (G13). What precedes the call happens before the task (G11).
    ///
    /// Like every submit, it may spawn a worker, and in a pool that has none it waits until one has
    /// been set up. It allocates only to spawn, to make a large [`Job`](crate::Job), to queue beyond the
    /// storage that `build` reserved or, with `parking_lot`, when more callers wait for room than before.
    ///
    /// # Errors
    ///
    /// The task comes back as [`ShutDown`](crate::Reason::ShutDown), or as
    /// [`SpawnFailed`](crate::Reason::SpawnFailed) if the pool has no worker and cannot start one.
    /// A queue of your own can also refuse it, in [`Queue::check`].
    ///
    /// ```
    /// let pool = selvedge::Pool::new(2)?;
    /// pool.execute(|| println!("hello"))?;
    /// # anyhow::Ok(())
    /// ```
    #[inline(always)]
    pub fn execute(&self, task: impl Into<T>) -> Result<(), Rejected<T>> {
        self.offer(task.into(), WhenFull::Wait, None).map(drop)
    }

    /// [`execute`](Self::execute), without waiting for room. It may block while a thread
    /// starts or a blocked submitter takes its turn, and for no task except as G9 says. It
    /// allocates as `execute` does.
    ///
    /// # Errors
    ///
    /// As `execute`, and [`Full`](crate::Reason::Full).
    ///
    /// ```
    /// let pool = selvedge::Pool::new(2)?;
    /// if let Err(rejected) = pool.try_execute(|| println!("hello")) {
    ///     eprintln!("shedding load: {}", rejected.reason());
    /// }
    /// # anyhow::Ok(())
    /// ```
    #[inline(always)]
    pub fn try_execute(&self, task: impl Into<T>) -> Result<(), Rejected<T>> {
        self.offer(task.into(), WhenFull::Refuse, None).map(drop)
    }

    /// [`execute`](Self::execute), blocking for room for at most `timeout`, on the pool's own
    /// threads too. `Duration::MAX` means for ever. Allocates as `execute` does.
    ///
    /// # Errors
    ///
    /// As `execute`, and [`TimedOut`](crate::Reason::TimedOut).
    ///
    /// ```
    /// let pool = selvedge::Pool::new(2)?;
    /// pool.execute_timeout(|| println!("hello"), std::time::Duration::from_secs(1))?;
    /// # anyhow::Ok(())
    /// ```
    #[inline(always)]
    pub fn execute_timeout(
        &self,
        task: impl Into<T>,
        timeout: Duration,
    ) -> Result<(), Rejected<T>> {
        self.offer(task.into(), WhenFull::Wait, Some(timeout)).map(drop)
    }

    /// [`execute`](Self::execute), but a full pool runs the task in the caller, which blocks for
    /// that long. Allocates as `execute` does.
    ///
    /// Its panics are contained and it counts as completed, but it is never active, and no wait
    /// covers it.
    ///
    /// # Errors
    ///
    /// As `execute`.
    ///
    /// ```
    /// let pool = selvedge::Pool::builder().workers(1).queue_capacity(0).build()?;
    /// for n in 0..10 {
    ///     pool.execute_or_run(move || println!("{n}"))?;
    /// }
    /// # anyhow::Ok(())
    /// ```
    pub fn execute_or_run(&self, task: impl Into<T>) -> Result<(), Rejected<T>> {
        let submitted = match self.offer_at_home(self.adopt(task.into()), WhenFull::Refuse, None) {
            Err((Reason::Full, task)) => self.kernel.0.run_in_caller(task),
            submitted => submitted,
        };
        submitted.map(drop).map_err(|refusal| self.refused(refusal))
    }

    /// Submits a task that the user has made. Only [`WhenFull::Displace`] gives another back.
    #[inline(always)]
    pub(super) fn offer(
        &self,
        task: T,
        when_full: WhenFull,
        timeout: Option<Duration>,
    ) -> Result<Option<T>, Rejected<T>> {
        let submitted = self.offer_at_home(self.adopt(task), when_full, timeout);
        submitted.map_err(|refusal| self.refused(refusal))
    }

    /// If the task holds a job with a handle, makes this pool its home.
    #[inline(always)]
    fn adopt(&self, task: T) -> T {
        if let Some(work) = self.kernel.0.contain(|| task.job()).flatten().and_then(Job::work) {
            work.set_home(Some(self.home.clone()));
        }
        task
    }

    /// Submits a task whose job, if it has a handle, already has this pool as its home.
    #[inline(always)]
    pub(crate) fn offer_at_home(
        &self,
        task: T,
        when_full: WhenFull,
        timeout: Option<Duration>,
    ) -> Submitted<T> {
        let kernel = &self.kernel.0;
        if kernel.contain(|| Q::check(&task)).is_none() {
            Err((Reason::QueuePanicked, task))
        } else if self.inline {
            kernel.run_in_caller(task)
        } else {
            kernel.submit(task, when_full, timeout)
        }
    }

    #[cold]
    pub(crate) fn refused(&self, (reason, task): (Reason, T)) -> Rejected<T> {
        self.kernel.0.count_refusal();
        if let Some(work) = work_of(&task) {
            work.set_home(None);
        }
        Rejected::new(reason, task)
    }
}

impl<T: Task> Pool<T, VecDeque<T>> {
    /// [`try_execute`](Self::try_execute), but a full pool displaces its oldest queued task and
    /// returns it. Only for the default, FIFO queue. Blocks and allocates as `try_execute` does, and
    /// allocates to dispose of any cancelled tasks that it passes.
    ///
    /// # Errors
    ///
    /// As `execute`, and [`Full`](crate::Reason::Full) if no task is queued.
    ///
    /// ```
    /// let pool = selvedge::Pool::builder().workers(1).queue_capacity(4).build()?;
    /// for frame in 0..100 {
    ///     let stale = pool.force_execute(move || println!("drawing {frame}"))?;
    ///     drop(stale);
    /// }
    /// # anyhow::Ok(())
    /// ```
    pub fn force_execute(&self, task: impl Into<T>) -> Result<Option<T>, Rejected<T>> {
        self.offer(task.into(), WhenFull::Displace, None)
    }
}
