//! The ways to give a pool a closure, and get a handle to its result.

use std::time::Duration;

use super::handle::Handle;
use super::job::{Job, Task};
use super::promise::Promise;
use crate::api::{error::Rejected, pool::Pool, queue::Queue};
use crate::kernel::WhenFull;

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
        self.offer_call(f, |f| f(), |job| job, WhenFull::Wait, None)
    }

    /// [`try_execute`](Self::try_execute), with a handle to the result. Never waits for room, so
    /// it suits async code, best in a pool that has its workers and no blocking submitters (G9).
    /// Allocates the place for the result.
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
        self.offer_call(f, |f| f(), |job| job, WhenFull::Refuse, None)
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
        self.offer_call(f, |f| f(), |job| job, WhenFull::Wait, Some(timeout))
    }
}

impl<T: Task, Q: Queue<T>> Pool<T, Q> {
    /// Submits `call(input)`, in the task that `wrap` makes of its job. A refusal returns `input`.
    #[inline]
    pub(crate) fn offer_call<A: Send + 'static, R: Send + 'static>(
        &self,
        input: A,
        call: impl Fn(A) -> R + Send + Sync + 'static,
        wrap: impl FnOnce(Job) -> T,
        when_full: WhenFull,
        timeout: Option<Duration>,
    ) -> Result<Handle<R>, Rejected<A>> {
        let promise = Promise::new(input, call, Some(self.home.clone()));
        let task = wrap(Job::promised(promise.clone()));
        if let Err(refusal) = self.offer_at_home(task, when_full, timeout) {
            let rejected = self.refused(refusal);
            let (reason, input) = (rejected.reason(), promise.take_input());
            // The task may own a key.
            self.kernel.0.contain(|| drop(rejected));
            // Always `Ok`: only the refused job could have taken it.
            if let Ok(input) = input {
                return Err(Rejected::new(reason, input));
            }
        }
        Ok(Handle(promise))
    }
}
