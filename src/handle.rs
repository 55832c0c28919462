//! A task's result, as its submitter sees it.

use std::fmt;
use std::future::Future;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{self, Poll};
use std::time::Duration;

use crate::context::{is_own_thread, Home};
use crate::deadline::FOREVER;
use crate::error::{JoinError, WaitError};
use crate::promise::{take_outcome, Pending, Promise};
use crate::task::Job;

/// The result of a task, once it has one: a value, a panic or `Cancelled` (G14).
///
/// Dropping a handle detaches the task. It still runs, and a panic goes to
/// [`on_panic`](crate::Builder::on_panic).
///
/// A handle is also a [`Future`] with [`join`](Self::join)'s output, for any executor. Polling
/// clones the waker, and unlike `join` it never runs the task. The outcome is given once; asking
/// again after that gives `Cancelled`. Async code must not block, so it should use
/// [`try_submit`](crate::Pool::try_submit) or an unbounded queue:
///
/// ```
/// let pool = selvedge::Pool::new(2)?;
/// let answer = pollster::block_on(async {
///     let handle = pool.try_submit(|| 6 * 7)?;
///     anyhow::Ok(handle.await?)
/// })?;
/// assert_eq!(answer, 42);
/// # anyhow::Ok(())
/// ```
pub struct Handle<R> {
    promise: Arc<dyn Pending<R>>,
    /// The id of the pool that `submit` gave the task to.
    pool: Option<usize>,
}

impl<R> Handle<R> {
    pub(crate) fn new(promise: Arc<dyn Pending<R>>, pool: Option<usize>) -> Self {
        Self { promise, pool }
    }

    /// Blocks until the task has ended, and returns its value. Allocates only for a panic's message.
    ///
    /// On one of the pool's own threads, `join` runs an unstarted task from `submit` itself, so a
    /// task can wait for its subtasks even on one worker (G13).
    ///
    /// # Errors
    ///
    /// [`JoinError::Panicked`], or [`JoinError::Cancelled`] if the task was cancelled or dropped.
    ///
    /// ```
    /// let pool = selvedge::Pool::new(1)?;
    /// assert_eq!(pool.submit(|| 6 * 7)?.join()?, 42);
    /// # anyhow::Ok(())
    /// ```
    pub fn join(self) -> Result<R, JoinError> {
        if self.pool.is_some_and(is_own_thread) {
            self.promise.run();
        }
        // This wait cannot time out.
        self.promise.slot().wait(FOREVER).map_or(Err(JoinError::Cancelled), take_outcome)
    }

    /// Blocks until the task has ended, for at most `timeout`. Never runs the task, and does not
    /// allocate.
    ///
    /// # Errors
    ///
    /// [`WaitError::TimedOut`]. The handle is still good.
    ///
    /// ```
    /// let pool = selvedge::Pool::new(1)?;
    /// let handle = pool.submit(|| 6 * 7)?;
    /// while handle.wait_timeout(std::time::Duration::from_secs(1)).is_err() {
    ///     println!("still working");
    /// }
    /// assert_eq!(handle.join()?, 42);
    /// # anyhow::Ok(())
    /// ```
    pub fn wait_timeout(&self, timeout: Duration) -> Result<(), WaitError> {
        self.promise.slot().wait(timeout).map(drop)
    }

    /// Whether [`join`](Self::join) would return at once. Neither blocks nor allocates.
    ///
    /// ```
    /// let pool = selvedge::Pool::new(1)?;
    /// let handle = pool.submit(|| ())?;
    /// pool.wait_idle()?;
    /// assert!(handle.is_finished());
    /// # anyhow::Ok(())
    /// ```
    pub fn is_finished(&self) -> bool {
        self.promise.slot().is_finished()
    }

    /// Cancels the task if it has not started. Neither blocks nor allocates.
    ///
    /// True means that the task never runs, and that this call has dropped its captures. An empty
    /// shell keeps its place in the queue until a worker reaches it.
    ///
    /// The first result wins:
    ///
    /// ```
    /// let pool = selvedge::Pool::new(2)?;
    /// let (sender, results) = std::sync::mpsc::channel();
    /// let mut handles = Vec::new();
    /// for mirror in ["north", "south", "east", "west"] {
    ///     let sender = sender.clone();
    ///     handles.push(pool.submit(move || sender.send(mirror))?);
    /// }
    /// let winner = results.recv()?;
    /// let cancelled = handles.iter().filter(|handle| handle.cancel()).count();
    /// println!("{winner} answered first, and {cancelled} never started");
    /// # anyhow::Ok(())
    /// ```
    pub fn cancel(&self) -> bool {
        self.promise.cancel()
    }
}

impl<R> Future for Handle<R> {
    type Output = Result<R, JoinError>;

    fn poll(self: Pin<&mut Self>, context: &mut task::Context<'_>) -> Poll<Self::Output> {
        self.promise.slot().poll(context.waker())
    }
}

impl<R> fmt::Debug for Handle<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Handle").field("finished", &self.is_finished()).finish()
    }
}

impl Job {
    /// A job and a handle to its result, for use inside a task type of your own.
    ///
    /// Dropping the job unrun resolves the handle as `Cancelled`. The handle belongs to no pool,
    /// so its `join` never runs the job. Allocates, and does not block.
    /// [`build_with_queue`](crate::Builder::build_with_queue) shows it with priorities.
    ///
    /// ```
    /// use selvedge::{Job, Task};
    ///
    /// let (job, handle) = Job::with_handle(|| 6 * 7);
    /// job.run();
    /// assert_eq!(handle.join()?, 42);
    /// # anyhow::Ok(())
    /// ```
    pub fn with_handle<F, R>(f: F) -> (Self, Handle<R>)
    where
        F: FnOnce() -> R + Send + 'static,
        R: Send + 'static,
    {
        let promise = Promise::new(f, Home::Current);
        (Self::keeping(promise.clone()), Handle::new(promise, None))
    }

    /// The job that runs a promise, or cancels it if dropped.
    pub(crate) fn keeping<R: 'static>(promise: Arc<dyn Pending<R>>) -> Self {
        let mut keeper = Keeper(Some(promise));
        Self::from(move || keeper.run())
    }
}

struct Keeper<R>(Option<Arc<dyn Pending<R>>>);

impl<R> Keeper<R> {
    fn run(&mut self) {
        if let Some(promise) = self.0.take() {
            promise.run();
        }
    }
}

impl<R> Drop for Keeper<R> {
    fn drop(&mut self) {
        if let Some(promise) = &self.0 {
            promise.cancel();
        }
    }
}
