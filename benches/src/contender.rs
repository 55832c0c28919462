//! What the workloads ask of a pool.

use std::time::Duration;

use crate::work::{Work, SMALL};

/// How long an elastic pool keeps an idle worker.
pub const KEEP_ALIVE: Duration = Duration::from_millis(1);
/// A timed call's limit, which no run should reach.
pub const TIMEOUT: Duration = Duration::from_secs(30);

/// The pool that a case wants. One that lacks a setting ignores it.
#[derive(Clone, Copy)]
pub struct Shape {
    pub workers: usize,
    pub capacity: Option<usize>,
    /// Whether it shrinks after [`KEEP_ALIVE`], so that `workers` is only its maximum.
    pub elastic: bool,
}

impl Shape {
    pub fn core(self) -> usize {
        if self.elastic {
            0
        } else {
            self.workers
        }
    }

    pub fn keep_alive(self) -> Duration {
        if self.elastic {
            KEEP_ALIVE
        } else {
            Duration::from_secs(60)
        }
    }
}

/// A pool that runs tasks with `N` words of data.
pub trait Contender<const N: usize = SMALL>: Sync {
    fn build(shape: Shape) -> Self;

    /// Waits for room.
    fn execute(&self, work: Work<N>);

    /// Tries until it is accepted, and yields after each refusal.
    fn execute_trying(&self, work: Work<N>) {
        self.execute(work);
    }

    /// Waits for room for at most [`TIMEOUT`].
    fn execute_timed(&self, work: Work<N>) {
        self.execute(work);
    }
}

/// A pool that gives results back.
pub trait Results: Contender {
    type Handle;

    fn submit(&self, work: Work) -> Self::Handle;

    /// Joins in order, and sums the results.
    fn join(&self, handles: impl IntoIterator<Item = Self::Handle>) -> u64;

    fn submit_all(&self, items: impl Iterator<Item = Work>) -> u64 {
        self.join(items.map(|work| self.submit(work)).collect::<Vec<_>>())
    }

    fn map(&self, items: impl Iterator<Item = Work>) -> u64 {
        self.submit_all(items)
    }
}
