//! Where accepted tasks wait.

use std::collections::{BinaryHeap, TryReserveError, VecDeque};

/// A plain single-threaded container, which chooses the order in which tasks run (G10).
///
/// The pool does all locking, counting and waiting. Its guarantees hold for any queue that does
/// not panic, lose items or call the pool. These methods run under the pool's lock, so keep them
/// short.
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

/// Greatest first. A heap does not keep equal tasks in order: to get that, compare a sequence
/// number after the priority.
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
}
