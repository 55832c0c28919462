//! What a user could see of one execution: calls and their answers, tasks, and threads.
//!
//! A checker runs one thread at a time, so events have one order, and each has a `Tick` in it.
//! Recording takes no step that the checker can see, and so hides no race.

mod calls;
mod tasks;
mod workers;

use std::collections::BTreeSet;

use harness::ThreadId;
use harness::meter::Payer;

use crate::program::Pause;
use crate::queues::Method;
pub use calls::{Answer, BuildFailure, Call, Outcome, Site, What};
use selvedge::Stats;
pub use tasks::Task;
pub use workers::{Hook, InlineHook, Join, Worker};

pub type Tick = usize;
/// When something happens that has not happened.
pub const NEVER: Tick = Tick::MAX;

/// Places in the lists of a `History`.
pub type CallId = usize;
pub type TaskId = usize;
pub type WorkerId = usize;
/// A job is a new task each time that it is submitted. It goes by the id of the first.
pub type JobId = TaskId;

#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub begin: Tick,
    pub end: Tick,
}

#[derive(Default)]
pub struct History {
    pub now: Tick,
    pub calls: Vec<Call>,
    pub tasks: Vec<Task>,
    pub workers: Vec<Worker>,
    pub inline_hooks: Vec<InlineHook>,
    pub rests: Vec<Rest>,
    /// A queue drops tasks, or is given up. Nobody sees when that is, so each begins at a rest.
    pub losses: Vec<Loss>,
    /// Each lasts until it reaches `on_panic`.
    pub queue_panics: Vec<QueuePanic>,
    /// The pools whose queues have salvaged a task that has no label.
    pub blind_salvagers: BTreeSet<usize>,
    /// When the user's code panicked, each with the pool that it was for.
    pub panics: Vec<(usize, Tick)>,
    pub allocations: Vec<Allocation>,
    /// The threads that are now a pool's own for a while, each with that pool.
    pub visits: Vec<(ThreadId, usize)>,
    /// The pools whose `on_panic` has run.
    pub reporters: BTreeSet<usize>,
    /// Whether the rounds are over, so that nobody would come for a job that is kept.
    pub is_winding_down: bool,
}

/// One that the pool's own code made, just after a tick.
pub struct Allocation {
    pub payer: Payer,
    pub bytes: usize,
    pub at: Tick,
}

/// Tasks that the user's queue of a pool has lost.
pub struct Loss {
    pub pool: usize,
    pub span: Span,
}

pub struct QueuePanic {
    pub pool: usize,
    /// `None` for the destructor of what a withdrawn job has left in the queue.
    pub method: Option<Method>,
    pub span: Span,
}

/// A moment when every thread is blocked or has ended.
pub struct Rest {
    pub at: Tick,
    pub after: Pause,
    /// Of each pool that has not been dropped.
    pub stats: Vec<Option<Stats>>,
}

impl Span {
    pub const NEVER: Self = Self::from(NEVER);

    pub const fn from(begin: Tick) -> Self {
        Self { begin, end: NEVER }
    }

    pub fn covers(self, tick: Tick) -> bool {
        self.begin <= tick && tick < self.end
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.begin < other.end && other.begin < self.end
    }
}

impl History {
    pub fn tick(&mut self) -> Tick {
        self.now += 1;
        self.now
    }

    pub fn record_panic(&mut self, pool: usize) {
        self.panics.push((pool, self.now));
    }

    pub fn last_rest(&self, tick: Tick) -> Tick {
        self.rests.iter().map(|rest| rest.at).rfind(|&at| at <= tick).unwrap_or(0)
    }

    /// The pool that a worker belongs to or that a call is on. A handle's is its job's.
    pub fn pool_of(&self, payer: Payer) -> Option<usize> {
        match payer {
            Payer::Worker(worker) => Some(self.workers[worker].pool),
            Payer::Call(call) => self.target(&self.calls[call], self.calls[call].span.begin),
        }
    }

    pub fn record_queue_panic(&mut self, pool: usize, method: Option<Method>) {
        let span = Span::from(self.tick());
        self.queue_panics.push(QueuePanic { pool, method, span });
    }

    pub fn report_queue_panic(&mut self, pool: usize, method: Option<Method>) {
        let now = self.tick();
        let mut panics = self.queue_panics.iter_mut().filter(|panic| panic.method == method);
        let oldest = panics.find(|panic| panic.pool == pool && panic.span.end == NEVER);
        oldest.expect("G12: a queue's panic is reported to a pool that had none").span.end = now;
    }
}
