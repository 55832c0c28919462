//! Priorities.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use super::handle::Handle;
use super::job::{Job, Task};
use crate::api::error::{BuildError, Rejected};
use crate::api::{builder::Builder, pool::Pool, queue::Queue};
use crate::kernel::WhenFull;

/// A pool that runs the job with the greatest key first, and those with equal keys in order.
/// [`Builder::build_ranked`] has an example.
pub type RankedPool<K> = Pool<Ranked<K>, RankedQueue<K>>;

/// A job with a priority: the task of a [`RankedPool`].
#[derive(Debug)]
pub struct Ranked<K> {
    /// The greatest goes first.
    pub key: K,
    /// The work.
    pub job: Job,
}

impl<K> Ranked<K> {
    /// A task for [`execute`](Pool::execute) and its kin. Allocates as a [`Job`] does.
    pub fn new(key: K, job: impl Into<Job>) -> Self {
        Self { key, job: job.into() }
    }
}

impl<K: Send + 'static> Task for Ranked<K> {
    fn run(self) {
        self.job.run();
    }

    fn job(&self) -> Option<&Job> {
        Some(&self.job)
    }
}

/// The queue of a [`RankedPool`].
#[derive(Debug)]
pub struct RankedQueue<K> {
    /// By key, and then by order of arrival.
    jobs: BTreeMap<(K, Reverse<u64>), Job>,
    arrivals: u64,
    /// The job on its way in, where a panic cannot drop it.
    pushing: Option<((K, Reverse<u64>), Job)>,
}

impl<K: Ord + Send + 'static> Queue<Ranked<K>> for RankedQueue<K> {
    fn push(&mut self, Ranked { key, job }: Ranked<K>) {
        self.arrivals = self.arrivals.wrapping_add(1);
        // An insert that panicked would drop the job, so a search makes its comparisons first.
        let (place, _) = self.pushing.insert(((key, Reverse(self.arrivals)), job));
        _ = self.jobs.contains_key(place);
        self.jobs.extend(self.pushing.take());
    }

    fn pop(&mut self) -> Option<Ranked<K>> {
        self.jobs.pop_last().map(|((key, _), job)| Ranked { key, job })
    }

    fn len(&self) -> usize {
        self.jobs.len()
    }

    fn salvage(&mut self) -> Vec<Ranked<K>> {
        let pushing = self.pushing.take().map(|((key, _), job)| Ranked { key, job });
        std::iter::from_fn(|| self.pop()).chain(pushing).collect()
    }

    fn check(task: &Ranked<K>) {
        let _ = task.key.cmp(&task.key);
    }
}

impl Builder {
    /// [`build`](Self::build), for a pool with priorities. Its queue allocates as it grows.
    ///
    /// # Errors
    ///
    /// As `build`.
    ///
    /// ```
    /// use selvedge::{Pool, Ranked};
    ///
    /// let pool = Pool::builder().workers(2).build_ranked::<u8>()?;
    /// pool.execute(Ranked::new(0, || println!("when there is time")))?;
    /// assert_eq!(pool.submit_ranked(9, || 6 * 7)?.join()?, 42);
    /// # anyhow::Ok(())
    /// ```
    pub fn build_ranked<K: Ord + Send + 'static>(self) -> Result<RankedPool<K>, BuildError> {
        self.start(RankedQueue { jobs: BTreeMap::new(), arrivals: 0, pushing: None })
    }
}

impl<K: Ord + Send + 'static> RankedPool<K> {
    /// [`submit`](Pool::submit), with a priority. [`Builder::build_ranked`] has an example.
    ///
    /// # Errors
    ///
    /// As `submit`.
    pub fn submit_ranked<F, R>(&self, key: K, f: F) -> Result<Handle<R>, Rejected<F>>
    where
        F: FnOnce() -> R + Send + 'static,
        R: Send + 'static,
    {
        self.offer_call(f, |f| f(), |job| Ranked { key, job }, WhenFull::Wait, None)
    }

    /// [`try_submit`](Pool::try_submit), with a priority.
    ///
    /// # Errors
    ///
    /// As `try_submit`.
    pub fn try_submit_ranked<F, R>(&self, key: K, f: F) -> Result<Handle<R>, Rejected<F>>
    where
        F: FnOnce() -> R + Send + 'static,
        R: Send + 'static,
    {
        self.offer_call(f, |f| f(), |job| Ranked { key, job }, WhenFull::Refuse, None)
    }

    /// [`submit_timeout`](Pool::submit_timeout), with a priority.
    ///
    /// # Errors
    ///
    /// As `submit_timeout`.
    pub fn submit_ranked_timeout<F, R>(
        &self,
        key: K,
        f: F,
        timeout: Duration,
    ) -> Result<Handle<R>, Rejected<F>>
    where
        F: FnOnce() -> R + Send + 'static,
        R: Send + 'static,
    {
        self.offer_call(f, |f| f(), |job| Ranked { key, job }, WhenFull::Wait, Some(timeout))
    }
}
