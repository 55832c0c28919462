//! A task's result, as its submitter sees it.

use std::fmt;
use std::future::Future;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{self, Poll};
use std::time::Duration;

use super::job::Job;
use super::promise::{Pending, Promise};
use crate::api::error::JoinError;
use crate::kernel::{FOREVER, WaitError, sync::polls};

/// The result of a task, once it has one: a value, a panic or `Cancelled` (G14).
///
/// Dropping a handle detaches the task. It still runs, and a panic goes to
/// [`on_panic`](crate::Builder::on_panic).
///
/// A handle is also a [`Future`] with [`join`](Self::join)'s output, for any executor. Polling
/// clones the waker unless the task has finished, and unlike `join` it never runs the task. The outcome
/// is given once; asking again after that gives `Cancelled`. Async code must not block, so it should use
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
pub struct Handle<R>(pub(super) Arc<dyn Pending<R>>);

impl<R> Handle<R> {
    /// Blocks until the task has ended, and returns its value. A panic's message is
    /// allocated.
    ///
    /// On one of the pool's own threads, `join` runs an unstarted task itself if no other worker
    /// can take it. The task's submit must have begun, and may still be blocked. So a task can wait
    /// for its subtasks even on one worker (G13).
    ///
    /// A worker is still busy for a moment after its task's handle has resolved, so do not hold a
    /// borrow of per-worker state across a `join` unless another worker is sure to be idle.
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
        if let Some(outcome) = self.0.hint().then(|| self.0.take()).flatten() {
            return outcome;
        }
        self.0.offer_help();
        let _never_times_out = self.0.wait(FOREVER);
        self.0.take().unwrap_or(Err(JoinError::Cancelled))
    }

    /// Takes the outcome, if there is one yet.
    pub(super) fn try_join(&self) -> Option<Result<R, JoinError>> {
        (self.0.hint() || !polls()).then(|| self.0.take())?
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
        self.0.wait(timeout)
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
        self.0.wait(Duration::ZERO).is_ok()
    }

    /// Cancels the task if it has not started. Waits for no task. Once half of the queue is
    /// cancelled, one call sweeps it.
    ///
    /// True means that the task never runs, and that this call has dropped its captures. Its place in
    /// the queue is free at once.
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
        self.0.cancel()
    }
}

impl<R> Future for Handle<R> {
    type Output = Result<R, JoinError>;

    fn poll(self: Pin<&mut Self>, context: &mut task::Context<'_>) -> Poll<Self::Output> {
        self.0.leave_waker(context.waker());
        self.0.take().map_or(Poll::Pending, Poll::Ready)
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
    /// Dropping the job unrun resolves the handle as `Cancelled`. Have your task return the job
    /// from [`Task::job`](crate::Task::job), and the handle joins and cancels as one from `submit`
    /// does. Allocates, and does not block.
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
        let promise = Promise::new(f, |f: F| f(), None);
        (Self::promised(promise.clone()), Handle(promise))
    }
}
