//! A function over a stream of items, in parallel and in order.

use std::collections::VecDeque;
use std::fmt;
use std::iter::Fuse;
use std::sync::Arc;

use crate::deadline::FOREVER;
use crate::error::JoinError;
use crate::handle::Handle;
use crate::pool::Pool;
use crate::queue::Queue;
use crate::task::Job;
use crate::verdict::WhenFull;

impl<Q: Queue<Job>> Pool<Job, Q> {
    /// Applies `f` to each item on the pool, and yields the results in input order.
    ///
    /// Nothing runs until the first result is asked for. From then on a bounded number of items is
    /// in flight: at most max workers plus the queue's capacity, each counted up to 1,024. So the
    /// input may be endless. Dropping the iterator cancels those not yet started.
    ///
    /// Each step blocks and allocates as [`submit`](Self::submit) and [`Handle::join`] do. On the
    /// pool's own threads, an item that finds the pool full runs in the caller. (An unbounded queue
    /// is never full, so there the shells of the items that `join` ran wait for a free worker.)
    ///
    /// An item whose call panics yields [`JoinError::Panicked`], and one that the pool refuses
    /// yields [`JoinError::Cancelled`]; the later items still follow. An item that the pool hands
    /// back is waited for until its job is run or dropped.
    ///
    /// ```
    /// let pool = selvedge::Pool::new(2)?;
    /// let squares: Result<Vec<u32>, _> = pool.map(1..=4, |n| n * n).collect();
    /// assert_eq!(squares?, [1, 4, 9, 16]);
    /// # anyhow::Ok(())
    /// ```
    pub fn map<I, F, R>(&self, items: I, f: F) -> Map<'_, I::IntoIter, F, R, Q>
    where
        I: IntoIterator<Item: Send + 'static>,
        F: Fn(I::Item) -> R + Send + Sync + 'static,
        R: Send + 'static,
    {
        let limits = self.crew.monitor.limits();
        let window = limits.max.min(1024).saturating_add(limits.capacity.min(1024)).max(1);
        let refill_at = limits.max.saturating_mul(4).max(window / 4);
        let items = items.into_iter().fuse();
        Map { pool: self, items, f: Arc::new(f), window, refill_at, in_flight: VecDeque::new() }
    }
}

/// The iterator that [`Pool::map`] returns.
#[must_use = "nothing runs until the results are asked for"]
pub struct Map<'a, I, F, R, Q: Queue<Job> = VecDeque<Job>> {
    pool: &'a Pool<Job, Q>,
    items: Fuse<I>,
    f: Arc<F>,
    window: usize,
    /// Refilling in runs keeps the caller and the workers from meeting at the lock on every item.
    refill_at: usize,
    /// `None` stands for an item that the pool refused.
    in_flight: VecDeque<Option<Handle<R>>>,
}

impl<I, F, R, Q> Iterator for Map<'_, I, F, R, Q>
where
    I: Iterator<Item: Send + 'static>,
    F: Fn(I::Item) -> R + Send + Sync + 'static,
    R: Send + 'static,
    Q: Queue<Job>,
{
    type Item = Result<R, JoinError>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.in_flight.len() <= self.refill_at {
            // Not an overflow, or the shells of the items that `join` ran would pile up.
            let when_full =
                if self.pool.on_own_thread() { WhenFull::RunInCaller } else { WhenFull::Wait };
            for item in self.items.by_ref().take(self.window.saturating_sub(self.in_flight.len())) {
                let f = self.f.clone();
                let handle = self.pool.offer_with_handle(move || f(item), when_full, FOREVER);
                self.in_flight.push_back(handle.ok());
            }
        }
        Some(self.in_flight.pop_front()?.map_or(Err(JoinError::Cancelled), Handle::join))
    }
}

impl<I, F, R, Q: Queue<Job>> Drop for Map<'_, I, F, R, Q> {
    fn drop(&mut self) {
        for handle in self.in_flight.iter().flatten() {
            handle.cancel();
        }
    }
}

impl<I, F, R, Q: Queue<Job>> fmt::Debug for Map<'_, I, F, R, Q> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Map").field("in_flight", &self.in_flight.len()).finish_non_exhaustive()
    }
}
