//! The order in which accepted tasks run.

use std::collections::{BinaryHeap, TryReserveError, VecDeque};

/// A plain single-threaded container, which chooses the order in which tasks run (G10).
///
/// The pool does all locking, counting and waiting. All methods but `check` run under the pool's lock, so
/// they must be short, and cannot call the pool. To take tasks out of the middle, the pool pops them
/// all and pushes back those that stay.
///
/// Once the pool is built, a panic here is reported to [`on_panic`](crate::Builder::on_panic), and costs the pool no worker
/// and no count (G12). `pop` is tried again. If it panics eight times in a row, its tasks are out of
/// reach: the pool drops the queue, which cancels their handles, and goes on oldest first.
///
/// ```
/// use selvedge::{Job, Pool, Queue};
///
/// /// Newest first.
/// struct Stack(Vec<Job>);
///
/// impl Queue<Job> for Stack {
///     fn push(&mut self, job: Job) {
///         self.0.push(job);
///     }
///     fn pop(&mut self) -> Option<Job> {
///         self.0.pop()
///     }
///     fn len(&self) -> usize {
///         self.0.len()
///     }
/// }
///
/// let pool = Pool::builder().build_with_queue(Stack(Vec::new()))?;
/// assert_eq!(pool.submit(|| 6 * 7)?.join()?, 42);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[expect(clippy::len_without_is_empty, reason = "the pool never asks")]
pub trait Queue<T>: Send + 'static {
    /// Adds a task. It must take every task: the pool enforces the capacity.
    fn push(&mut self, task: T);

    /// Removes the task that should run next.
    fn pop(&mut self) -> Option<T>;

    /// The number of tasks held.
    fn len(&self) -> usize;

    /// Makes room for `additional` tasks, once, when the pool is built. By default it does nothing.
    ///
    /// # Errors
    ///
    /// An error fails the build with [`QueueTooLarge`](crate::BuildError::QueueTooLarge).
    fn reserve(&mut self, additional: usize) -> Result<(), TryReserveError> {
        let _ = additional;
        Ok(())
    }

    /// Frees storage beyond `slots` tasks, after a spike, once it holds no more than that. By
    /// default it does nothing.
    fn shrink_to(&mut self, slots: usize) {
        let _ = slots;
    }

    /// After a panic, gives up tasks that would otherwise be lost or out of reach. They run next,
    /// in this order. By default there are none.
    fn salvage(&mut self) -> Vec<T> {
        Vec::new()
    }

    /// Panics if the queue could not hold `task`. The submit is then refused as
    /// [`QueuePanicked`](crate::Reason::QueuePanicked), and the queue never sees the task.
    fn check(task: &T) {
        let _ = task;
    }
}

/// Oldest first.
impl<T: Send + 'static> Queue<T> for VecDeque<T> {
    fn push(&mut self, task: T) {
        self.push_back(task);
    }

    fn pop(&mut self) -> Option<T> {
        self.pop_front()
    }

    fn len(&self) -> usize {
        self.len()
    }

    fn reserve(&mut self, additional: usize) -> Result<(), TryReserveError> {
        self.try_reserve_exact(additional)
    }
}

/// Greatest first. A heap does not keep equal tasks in order, as [`RankedQueue`](crate::RankedQueue)
/// does. A task that panics when it is compared with itself, as a NaN may, is refused.
///
/// If another comparison panics, the tasks in the heap run in no particular order. One that panics
/// for only some pairs can strike inside std's `pop`, which drops the greatest task. A `RankedQueue`
/// loses none.
impl<T: Ord + Send + 'static> Queue<T> for BinaryHeap<T> {
    fn push(&mut self, task: T) {
        self.push(task);
    }

    fn pop(&mut self) -> Option<T> {
        self.pop()
    }

    fn len(&self) -> usize {
        self.len()
    }

    fn reserve(&mut self, additional: usize) -> Result<(), TryReserveError> {
        self.try_reserve_exact(additional)
    }

    fn shrink_to(&mut self, slots: usize) {
        self.shrink_to(slots);
    }

    fn salvage(&mut self) -> Vec<T> {
        self.drain().collect()
    }

    fn check(task: &T) {
        // The heap uses both.
        let _ = (task.cmp(task), task.partial_cmp(task));
    }
}
