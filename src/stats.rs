//! What a pool reports about itself.

/// One consistent snapshot of a pool, from [`Pool::stats`](crate::Pool::stats).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stats {
    /// Workers. One counts from when its spawn has returned until it decides to leave.
    pub workers: usize,
    /// The most workers that the pool has had at once.
    pub peak_workers: usize,
    /// Tasks that are running on a worker, or on their way to an idle or new one.
    pub active: usize,
    /// Tasks that are waiting for a worker.
    pub queued: usize,
    /// Tasks that have ended, by returning or by panicking. A cancelled task counts when a worker
    /// reaches its empty shell. This may trail a `join`, never a `wait_idle`.
    pub completed: u64,
    /// Tasks that panicked, whether or not a handle received the panic. A subtask that `join` ran
    /// counts here with the task that joined it, which can be before its shell is `completed`.
    pub panicked: u64,
    /// Submits that were refused.
    pub rejected: u64,
}

impl Stats {
    #[inline]
    pub(crate) fn count_task(&mut self, panics: u64) {
        self.completed = self.completed.saturating_add(1);
        self.panicked = self.panicked.saturating_add(panics);
    }
}
