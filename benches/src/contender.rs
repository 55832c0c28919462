//! What the workloads ask of a pool.

use std::time::Duration;

use crate::cases::Window;
use crate::work::{SMALL, Work};

/// How long an elastic pool keeps an idle worker.
pub const KEEP_ALIVE: Duration = Duration::from_millis(1);
/// A timed call's limit, which no run should reach.
pub const TIMEOUT: Duration = Duration::from_secs(30);
/// The maximum of a pool that is meant to stay below it. It is tokio's default.
const FAR_MAX: usize = 512;

/// The pool that a case wants. One that lacks a setting ignores it.
#[derive(Clone, Copy)]
pub struct Shape {
    pub workers: usize,
    pub capacity: Option<usize>,
    pub sizing: Sizing,
}

/// How the number of threads may depart from [`Shape::workers`].
#[derive(Clone, Copy, PartialEq)]
pub enum Sizing {
    Fixed,
    /// Down to none, after [`KEEP_ALIVE`].
    Shrinking,
    /// Upwards, whenever no worker is free.
    WorkersFirst,
    /// Upwards, when the queue is full.
    QueueFirst,
}

impl Shape {
    pub fn core(self) -> usize {
        match self.sizing {
            Sizing::Shrinking => 0,
            _ => self.workers,
        }
    }

    pub fn max(self) -> usize {
        match self.sizing {
            Sizing::Fixed | Sizing::Shrinking => self.workers,
            Sizing::WorkersFirst | Sizing::QueueFirst => FAR_MAX,
        }
    }

    /// The maximum for a peer that can only grow workers first. Where selvedge would queue
    /// instead, such a peer is spared its spawns too.
    pub fn eager_max(self) -> usize {
        match self.sizing {
            Sizing::QueueFirst => self.workers,
            _ => self.max(),
        }
    }

    pub fn keep_alive(self) -> Duration {
        match self.sizing {
            Sizing::Shrinking => KEEP_ALIVE,
            _ => Duration::from_secs(60),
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

/// A pool that runs any closure.
pub trait Spawn: Contender {
    /// Waits for room.
    fn run(&self, f: impl FnOnce() + Send + 'static);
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

    fn map(&self, items: impl Iterator<Item = Work>, _: Window) -> u64 {
        self.submit_all(items)
    }
}
