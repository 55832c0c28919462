//! A function over a stream of items, in parallel and in order.

use std::collections::VecDeque;
use std::fmt;
use std::iter::Fuse;
use std::sync::Arc;

use super::handle::Handle;
use super::job::Job;
use crate::api::{error::JoinError, pool::Pool, queue::Queue};
use crate::kernel::{Reason, WhenFull};
use crate::sync::Sealed;

impl<Q: Queue<Job>> Pool<Job, Q> {
    /// Applies `f` to each item on the pool, and yields the results in input order.
    ///
    /// Nothing runs until the first result is asked for. From then on at most a
    /// [`window`](Map::window) of items is in flight, and no input is taken while a result is ready.
    /// So the input may be slow or endless. Dropping the iterator cancels the items that have not
    /// started. Each step blocks and allocates as [`submit`](Self::submit) and [`Handle::join`] do.
    ///
    /// An item whose call panics yields [`JoinError::Panicked`], and the later items still follow.
    /// If the pool refuses an item, the results under way are followed by one
    /// [`JoinError::Refused`], and [`into_rest`](Map::into_rest) has the input from that item on. An
    /// item that the pool hands back is waited for until its job is run or dropped.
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
        let window = self.stats().max_workers.clamp(1, 1024).saturating_mul(4);
        let (items, f, in_flight) =
            (items.into_iter().fuse(), Arc::new(f), InFlight(VecDeque::new()));
        Map {
            pool: self,
            items,
            f,
            spare: Vec::new(),
            window,
            in_flight,
            refused: None,
            reason: None,
        }
    }
}

/// The iterator that [`Pool::map`] returns.
#[must_use = "nothing runs until the results are asked for"]
pub struct Map<'a, I: Iterator, F, R, Q: Queue<Job> = VecDeque<Job>> {
    pool: &'a Pool<Job, Q>,
    items: Fuse<I>,
    f: Arc<F>,
    /// Each job gives its reference to `f` back with its result, which saves changing the count.
    spare: Vec<Arc<F>>,
    window: usize,
    in_flight: InFlight<(R, Arc<F>)>,
    /// The item that the pool refused, and why, until that has been yielded.
    refused: Option<Sealed<I::Item>>,
    reason: Option<Reason>,
}

// Nothing pins its parts.
impl<I: Iterator, F, R, Q: Queue<Job>> Unpin for Map<'_, I, F, R, Q> {}

/// The items that have been submitted and not yielded, oldest first.
struct InFlight<R>(VecDeque<Handle<R>>);

impl<R> Drop for InFlight<R> {
    fn drop(&mut self) {
        self.0.iter().for_each(|handle| _ = handle.cancel());
    }
}

impl<I: Iterator, F, R, Q: Queue<Job>> Map<'_, I, F, R, Q> {
    /// Sets how many items may be in flight; 0 counts as 1. The default is four for each of the
    /// pool's max workers, up to 4,096.
    ///
    /// A wide window is faster for tiny items. With 1, each result is yielded before the next item
    /// is taken, as a loop of requests and replies needs.
    ///
    /// ```
    /// let pool = selvedge::Pool::new(2)?;
    /// assert_eq!(pool.map(0..10_000, |n| n * 2).window(1024).count(), 10_000);
    /// # anyhow::Ok(())
    /// ```
    pub fn window(self, items: usize) -> Self {
        Self { window: items.max(1), ..self }
    }

    /// The item that the pool refused, if there is one, and then the input not yet taken. Items
    /// that are still in flight are cancelled, as by a drop.
    ///
    /// ```
    /// use selvedge::{JoinError, Pool, Reason};
    ///
    /// let pool = Pool::new(2)?;
    /// pool.shutdown();
    /// let mut squares = pool.map(1..=3, |n| n * n);
    /// assert!(matches!(squares.next(), Some(Err(JoinError::Refused(Reason::ShutDown)))));
    /// assert!(squares.into_rest().eq(1..=3));
    /// # anyhow::Ok(())
    /// ```
    pub fn into_rest(self) -> impl Iterator<Item = I::Item> + use<I, F, R, Q> {
        self.refused.map(Sealed::into_inner).into_iter().chain(self.items)
    }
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
        let in_flight = &mut self.in_flight.0;
        let result = loop {
            if let Some(result) = in_flight.front().and_then(Handle::try_join) {
                in_flight.pop_front();
                break result;
            }
            let has_room = self.refused.is_none() && in_flight.len() < self.window;
            let Some(item) = has_room.then(|| self.items.next()).flatten() else {
                let Some(oldest) = in_flight.pop_front() else {
                    return Some(Err(JoinError::Refused(self.reason.take()?)));
                };
                break oldest.join();
            };
            let input = (self.spare.pop().unwrap_or_else(|| self.f.clone()), item);
            let call = |(f, item): (Arc<F>, _)| (f(item), f);
            match self.pool.offer_call(input, call, |job| job, WhenFull::Wait, None) {
                Ok(handle) => in_flight.push_back(handle),
                Err(rejected) => {
                    self.reason = Some(rejected.reason());
                    self.refused = Some(Sealed::new(rejected.into_task().1));
                }
            }
        };
        Some(result.map(|(value, f)| {
            self.spare.push(f);
            value
        }))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let due = self.in_flight.0.len().saturating_add(usize::from(self.reason.is_some()));
        let (least, most) =
            if self.refused.is_some() { (0, Some(0)) } else { self.items.size_hint() };
        // The pool may refuse the next item, and then that one's error is the last result.
        (due.saturating_add(least.min(1)), most.and_then(|most| most.checked_add(due)))
    }
}

impl<I: Iterator, F, R, Q: Queue<Job>> fmt::Debug for Map<'_, I, F, R, Q> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Map").field("in_flight", &self.in_flight.0.len()).finish_non_exhaustive()
    }
}
