//! What a pool reports about itself.

/// One consistent snapshot of a pool.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Workers. One counts from when its spawn has returned until it decides to leave, or its
    /// set-up fails.
    pub workers: usize,
    /// The most workers that the pool has had at once.
    pub peak_workers: usize,
    /// Tasks that are running on a worker, or on their way to an idle or new one.
    pub active: usize,
    /// Tasks that are waiting for a worker.
    pub queued: usize,
    /// Tasks that have ended, by returning or by panicking. This and the next two may trail a
    /// `join` or a `cancel`, never a `wait_idle`.
    pub completed: u64,
    /// Completed tasks that panicked, whether or not a handle received the panic.
    pub panicked: u64,
    /// Tasks that were cancelled while the pool had them. They do not count as completed. A job
    /// that the pool comes to while a `join` is running it, unknown to the pool, counts here too.
    pub cancelled: u64,
    /// Submits that were refused.
    pub rejected: u64,
    /// The workers that stay when idle.
    pub core_workers: usize,
    /// The most workers that the pool may have.
    pub max_workers: usize,
    /// The most tasks that may wait for a worker, or `None` for an unbounded queue.
    pub capacity: Option<usize>,
}

/// How a task ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It ran to its end.
    Returned,
    /// It ran until it panicked.
    Panicked,
    /// It had been cancelled, so there was nothing to run.
    Cancelled,
}

impl Stats {
    #[inline]
    pub(super) fn count(&mut self, outcome: Outcome) {
        self.completed = self.completed.wrapping_add(u64::from(outcome != Outcome::Cancelled));
        self.panicked = self.panicked.wrapping_add(u64::from(outcome == Outcome::Panicked));
        self.cancelled = self.cancelled.wrapping_add(u64::from(outcome == Outcome::Cancelled));
    }
}
