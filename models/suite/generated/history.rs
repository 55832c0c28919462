//! What a user could see of one execution: calls and their answers, tasks, and threads.
//!
//! A checker runs one thread at a time, so events have one order, and each has a `Tick` in it.
//! Recording takes no step that the checker can see, and so hides no race.

use std::collections::BTreeSet;
use std::time::Duration;

use harness::ThreadId;

use crate::program::{Disposal, Ending, Fault, Form, HandleOp, Key, LatchOp, Pause, PoolOp};
use selvedge::{Reason, State, Stats, WaitError};

pub type Tick = usize;
/// When something happens that has not happened.
pub const NEVER: Tick = Tick::MAX;

/// Places in the lists of a `History`.
pub type CallId = usize;
pub type TaskId = usize;
pub type WorkerId = usize;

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
    pub rests: Vec<Rest>,
    /// The threads that are now a pool's own for a while, each with that pool.
    pub visits: Vec<(ThreadId, usize)>,
    /// The pools whose `on_panic` has run.
    pub reporters: BTreeSet<usize>,
}

pub struct Call {
    pub what: What,
    pub thread: ThreadId,
    /// The pools to which that thread was one of their own.
    pub homes: Vec<usize>,
    pub span: Span,
    pub answer: Answer,
    /// How far the calling thread's clock moved, and how much of that was in timed waits.
    pub took: Duration,
    pub waited: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum What {
    Build(usize),
    Submit(TaskId, Form),
    Map(usize),
    Pool(usize, PoolOp),
    Handle(TaskId, HandleOp),
    Latch(usize, LatchOp),
    /// Asked by this task.
    StopRequested(TaskId),
    /// Runs or drops one task that this call handed back.
    Dispose(CallId, Disposal),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    /// The call has not returned.
    Blocked,
    Done,
    Refused(Reason),
    GaveUp(WaitError),
    BuildFailed,
    BadBounds,
    Yes,
    No,
    Count(usize),
    State(State),
    Stats(Stats),
    HandedBack(usize),
    Joined(Outcome),
    Mapped {
        results: Vec<Outcome>,
        rest: Vec<TaskId>,
    },
}

/// A task returns its id, or panics with it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Value(TaskId),
    Panicked(TaskId),
    Cancelled,
    Refused(Reason),
}

pub struct Task {
    pub pool: usize,
    pub key: Key,
    pub ending: Ending,
    /// The submit or the map that gave it to the pool.
    pub call: CallId,
    /// The part of that call in which it was accepted or refused.
    pub offer: Span,
    pub refusal: Option<Reason>,
    pub run: Span,
    /// The pool thread that ran it, if one did.
    pub worker: Option<WorkerId>,
    /// When it was dropped without having run.
    pub dropped: Tick,
    /// The call that ran or dropped it. A worker that takes a task is in no call.
    pub within: Option<CallId>,
    /// The pools whose `on_panic` its panic reached.
    pub reports: Vec<usize>,
    /// When the waker of the latest poll of its handle was woken.
    pub woken: Tick,
}

/// A thread that a pool asked for.
pub struct Worker {
    pub pool: usize,
    pub index: usize,
    pub thread: Option<ThreadId>,
    pub fault: Option<Fault>,
    /// The call that asked for it, and the task which that call was offering.
    pub call: Option<CallId>,
    pub task: Option<TaskId>,
    /// From the call of `spawn_with` until that fails or the start hook returns. After a start hook
    /// that panics, it lasts until the end of the stop hook.
    pub start: Span,
    pub ran_start_hook: bool,
    /// How many panics of its spawn and its hooks have yet to reach `on_panic`.
    pub unreported: isize,
    /// The stop hook. With none, both ends are the return of the worker's body.
    pub stop: Span,
    /// When its thread-locals had been destroyed, or its spawn failed.
    pub gone: Tick,
    /// Its own clock when it last ended a task or its start hook, and when it began to stop.
    pub idle_since: Duration,
    pub idle_until: Duration,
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

    /// The innermost call that this thread is in.
    pub fn open_call(&self, thread: ThreadId) -> Option<CallId> {
        self.calls.iter().rposition(|call| call.thread == thread && call.span.end == NEVER)
    }

    /// The innermost call that each thread was in at a tick.
    pub fn blocked(&self, tick: Tick) -> impl Iterator<Item = (CallId, &Call)> {
        self.calls.iter().enumerate().filter(move |&(id, call)| {
            let inner = |other: &Call| other.thread == call.thread && other.span.covers(tick);
            call.span.covers(tick) && !self.calls[id + 1..].iter().any(inner)
        })
    }

    /// A pool's own threads are those that it started, and any other while it spawns a worker or
    /// runs the tasks that a failed start has left.
    pub fn homes(&self, thread: ThreadId) -> Vec<usize> {
        let started = self.worker_on(thread).map(|worker| self.workers[worker].pool);
        let visited = self.visits.iter().filter(|visit| visit.0 == thread).map(|visit| visit.1);
        visited.chain(started).collect()
    }

    pub fn worker_on(&self, thread: ThreadId) -> Option<WorkerId> {
        self.workers.iter().position(|worker| worker.thread == Some(thread))
    }
}

impl Task {
    /// When it had run or been dropped.
    pub fn over(&self) -> Tick {
        self.run.end.min(self.dropped)
    }
}

impl Worker {
    pub fn fails_to_start(&self) -> bool {
        self.fault.is_some_and(Fault::prevents_start)
    }

    /// By when it was neither starting nor a worker.
    pub fn left(&self) -> Tick {
        if self.fails_to_start() {
            self.start.end
        } else {
            self.stop.begin
        }
    }
}
