//! Where accepted tasks wait.

use std::collections::VecDeque;

use super::stats::Outcome;

/// Where a task is. Only one that can be withdrawn needs to know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    /// Not in the pool: yet to be accepted, or handed back.
    Outside,
    /// In the queue or the inbox.
    Queued,
    /// With a thread that is starting.
    Carried,
    /// With a worker.
    Taken,
    /// Cancelled, or run by its `join`. The queue may keep what is left of it, a *shell*.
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
    fn as_fifo(&mut self) -> Option<&mut VecDeque<T>>;

    /// Frees the memory that a spike has left. If there was one, returns the slots to keep.
    fn shrink(&mut self) -> Option<usize> {
        None
    }

    /// Users' code that the last calls had to put off until the lock is free (G13).
    fn take_cleanup(&mut self) -> Option<Box<dyn FnOnce()>> {
        None
    }

    /// Calls `f`, which does not unwind, on a thread that has a task in hand and will run it
    /// afterwards. Users' code in `f` may wait for that task (G13).
    fn holding<R>(_task: Option<&T>, f: impl FnOnce() -> R) -> R {
        f()
    }

    /// Tells a task that it has moved, other than by `push`, `pop` or `remove`. Returns false if it
    /// has been withdrawn, and then `pop` will never return it.
    fn set_location(_task: &T, _location: Location) -> bool {
        true
    }

    /// How a task has ended that was withdrawn while a thread carried it.
    fn outcome(_task: &T) -> Outcome {
        Outcome::Cancelled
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

    fn as_fifo(&mut self) -> Option<&mut Self> {
        Some(self)
    }
}
