//! The ways to give a pool a task. They differ only in what happens when it is full.

use std::collections::VecDeque;
use std::time::Duration;

use crate::deadline::{Deadline, FOREVER};
use crate::error::Rejected;
use crate::handle::Handle;
use crate::monitor::Answer;
use crate::pool::Pool;
use crate::promise::Promise;
use crate::queue::Queue;
use crate::task::{Job, Task};
use crate::verdict::WhenFull;

impl<T: Task, Q: Queue<T>> Pool<T, Q> {
    /// Gives the pool a task, and blocks while the pool is full.
    ///
    /// On the pool's own threads it never waits for room, and queues beyond the capacity instead
    /// (G13). What precedes the call happens before the task (G11).
    ///
    /// Like every submit, it may spawn a worker or wait for one that is being spawned. It
    /// allocates only to spawn, to make a large [`Job`], or to queue beyond the storage that
    /// `build` reserved.
    ///
    /// # Errors
    ///
    /// The task comes back as [`ShutDown`](crate::Reason::ShutDown), or as
    /// [`SpawnFailed`](crate::Reason::SpawnFailed) if the pool has no worker and cannot start one.
    ///
    /// ```
    /// let pool = selvedge::Pool::new(2)?;
    /// pool.execute(|| println!("hello"))?;
    /// # anyhow::Ok(())
    /// ```
    #[inline]
    pub fn execute(&self, task: impl Into<T>) -> Result<(), Rejected<T>> {
        self.offer(task.into(), self.patience(), FOREVER)
    }

    /// [`execute`](Self::execute), without waiting for room. It may block while a thread is being
    /// spawned, never for a task (G9), and allocates as `execute` does.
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
    #[inline]
    pub fn try_execute(&self, task: impl Into<T>) -> Result<(), Rejected<T>> {
        self.offer(task.into(), WhenFull::Refuse, FOREVER)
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
    #[inline]
    pub fn execute_timeout(
        &self,
        task: impl Into<T>,
        timeout: Duration,
    ) -> Result<(), Rejected<T>> {
        self.offer(task.into(), WhenFull::Wait, timeout)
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
        self.offer(task.into(), WhenFull::RunInCaller, FOREVER)
    }

    fn patience(&self) -> WhenFull {
        if self.on_own_thread() {
            WhenFull::Overflow
        } else {
            WhenFull::Wait
        }
    }

    #[inline(always)]
    pub(crate) fn offer(
        &self,
        task: T,
        when_full: WhenFull,
        timeout: Duration,
    ) -> Result<(), Rejected<T>> {
        self.admit(task, when_full, timeout, |_, _| None).map(drop)
    }

    /// Offers a task until its fate is known, and does whatever must be done outside the lock.
    #[inline(always)]
    fn admit(
        &self,
        mut task: T,
        when_full: WhenFull,
        timeout: Duration,
        displace: fn(&mut Q, usize) -> Option<T>,
    ) -> Result<Option<T>, Rejected<T>> {
        let monitor = &self.crew.monitor;
        let mut deadline = Deadline::after(timeout);
        let mut answer = monitor.offer(when_full, &mut deadline, None);
        // The busy path, apart from the loop so that the task is copied only once.
        if let Answer::Queue(place) = answer {
            place.fill(task);
            return Ok(None);
        }
        loop {
            match answer {
                Answer::Queue(place) => place.fill(task),
                Answer::Displace(place) => return Ok(place.swap(task, displace)),
                Answer::RunInCaller => {
                    let context = &monitor.context;
                    monitor.ran_in_caller(context.enter(|| context.run(task)));
                }
                Answer::Refused(reason) => return Err(Rejected::new(reason, task)),
                Answer::Start(index) => {
                    if let Err((error, returned)) = self.crew.start(index, task) {
                        task = returned;
                        answer = monitor.offer(when_full, &mut deadline, Some(error));
                        continue;
                    }
                }
            }
            return Ok(None);
        }
    }
}

impl<T: Task> Pool<T, VecDeque<T>> {
    /// [`try_execute`](Self::try_execute), but a full pool displaces its oldest queued task and
    /// returns it. Blocks and allocates as `try_execute` does. Only for the default, FIFO queue.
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
        self.admit(task.into(), WhenFull::Displace, FOREVER, VecDeque::remove)
    }
}

impl<Q: Queue<Job>> Pool<Job, Q> {
    /// [`execute`](Self::execute), with a handle to the result. Blocks as `execute` does, and
    /// allocates the place for the result.
    ///
    /// # Errors
    ///
    /// As `execute`. What comes back is the caller's own closure.
    ///
    /// ```
    /// let pool = selvedge::Pool::new(2)?;
    /// let handle = pool.submit(|| 6 * 7)?;
    /// assert_eq!(handle.join()?, 42);
    /// # anyhow::Ok(())
    /// ```
    pub fn submit<F, R>(&self, f: F) -> Result<Handle<R>, Rejected<F>>
    where
        F: FnOnce() -> R + Send + 'static,
        R: Send + 'static,
    {
        self.offer_with_handle(f, self.patience(), FOREVER)
    }

    /// [`try_execute`](Self::try_execute), with a handle to the result. Never waits for room, so
    /// it suits async code. Allocates the place for the result.
    ///
    /// # Errors
    ///
    /// As `try_execute`. What comes back is the caller's own closure.
    ///
    /// ```
    /// let pool = selvedge::Pool::new(2)?;
    /// assert_eq!(pool.try_submit(|| 6 * 7)?.join()?, 42);
    /// # anyhow::Ok(())
    /// ```
    pub fn try_submit<F, R>(&self, f: F) -> Result<Handle<R>, Rejected<F>>
    where
        F: FnOnce() -> R + Send + 'static,
        R: Send + 'static,
    {
        self.offer_with_handle(f, WhenFull::Refuse, FOREVER)
    }

    /// [`execute_timeout`](Self::execute_timeout), with a handle to the result. Blocks for room
    /// for at most `timeout`, and allocates the place for the result.
    ///
    /// # Errors
    ///
    /// As `execute_timeout`. What comes back is the caller's own closure.
    ///
    /// ```
    /// let pool = selvedge::Pool::new(2)?;
    /// let answer = match pool.submit_timeout(|| 6 * 7, std::time::Duration::from_millis(10)) {
    ///     Ok(handle) => handle.join()?,
    ///     Err(rejected) => rejected.into_task()(),
    /// };
    /// assert_eq!(answer, 42);
    /// # anyhow::Ok(())
    /// ```
    pub fn submit_timeout<F, R>(&self, f: F, timeout: Duration) -> Result<Handle<R>, Rejected<F>>
    where
        F: FnOnce() -> R + Send + 'static,
        R: Send + 'static,
    {
        self.offer_with_handle(f, WhenFull::Wait, timeout)
    }

    pub(crate) fn offer_with_handle<F, R>(
        &self,
        f: F,
        when_full: WhenFull,
        timeout: Duration,
    ) -> Result<Handle<R>, Rejected<F>>
    where
        F: FnOnce() -> R + Send + 'static,
        R: Send + 'static,
    {
        let context = &self.crew.monitor.context;
        let promise = Promise::new(f, context.home());
        if let Err(rejected) = self.offer(Job::keeping(promise.clone()), when_full, timeout) {
            // Always `Some`: only the refused job could have taken it, and that is dropped after.
            if let Some((f, _)) = promise.take_closure() {
                return Err(Rejected::new(rejected.reason(), f));
            }
        }
        Ok(Handle::new(promise, Some(context.id)))
    }
}
