//! Where accepted tasks wait.

use std::collections::VecDeque;

/// Where a task is. Only one that can be withdrawn needs to know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// Not in the pool: yet to be accepted, or handed back.
    Outside,
    /// In the queue or the inbox.
    Queued,
    /// With a thread that is starting.
    Carried,
    /// With a worker.
    Taken,
    /// Cancelled, or run by a joiner. What is left of it in the queue is a *shell*.
    Withdrawn,
}

/// A queue, as the kernel uses it. These methods run under a lock, and must not panic.
pub trait Storage<T>: Send + 'static {
    /// Adds a task.
    fn push(&mut self, task: T);

    /// Removes the task that should run next.
    fn pop(&mut self) -> Option<T>;

    /// Removes the task that `skip` others are ahead of.
    fn remove(&mut self, skip: usize) -> Option<T>;

    /// The buffer that the inbox is emptied into, if the order is first in, first out.
    fn fifo(&mut self) -> Option<&mut VecDeque<T>>;

    /// Frees the memory that a spike has left. If there was one, returns the slots to keep.
    fn shrink(&mut self) -> Option<usize> {
        None
    }

    /// Users' code that the last calls had to put off until the lock is free (G13).
    fn deferred(&mut self) -> Option<Box<dyn FnOnce()>> {
        None
    }

    /// Tells a task that it has moved, other than by `push`, `pop` or `remove`. Returns false if it
    /// has been withdrawn, and then `pop` will never return it.
    fn note(_task: &T, _place: Place) -> bool {
        true
    }
}

impl<T: Send + 'static> Storage<T> for VecDeque<T> {
    fn push(&mut self, task: T) {
        self.push_back(task);
    }

    fn pop(&mut self) -> Option<T> {
        self.pop_front()
    }

    fn remove(&mut self, skip: usize) -> Option<T> {
        self.remove(skip)
    }

    fn fifo(&mut self) -> Option<&mut Self> {
        Some(self)
    }
}
