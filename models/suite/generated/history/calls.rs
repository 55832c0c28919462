//! The record of each call: who made it, and what it was told.

use std::io::ErrorKind;
use std::time::Duration;

use harness::ThreadId;

use super::{CallId, History, JobId, NEVER, Span, TaskId, Tick};
use crate::program::{Disposal, Form, HandleOp, LatchOp, PoolOp};
use selvedge::{Reason, State, Stats, WaitError};

pub struct Call {
    pub what: What,
    pub thread: ThreadId,
    /// The pools to which that thread was one of their own.
    pub homes: Vec<usize>,
    pub site: Option<Site>,
    pub span: Span,
    pub answer: Answer,
    /// How far the calling thread's clock moved, and how much of that was in timed waits.
    pub took: Duration,
    pub waited: Duration,
}

/// The user's code that a call comes from, where that is no caller, task or worker's hook.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Site {
    SpawnWith,
    BeforeBody,
    AfterBody,
    /// The destructors of a thread-local that a start hook or a task sets, and of a wrapper's.
    HookLocal,
    WrapperLocal,
    /// A destructor that runs after all of Rust's.
    CLibrary,
    OnPanic,
    Waker,
    /// The destructors of a task's captures, of its result and of its panic's payload.
    Captures,
    Result,
    Payload,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum What {
    Build(usize),
    Submit(TaskId, Form),
    Map(usize),
    Pool(usize, PoolOp),
    Handle(JobId, HandleOp),
    Latch(usize, LatchOp),
    /// Asked by this task, or by a caller that is in none.
    StopRequested(Option<TaskId>),
    /// Runs, drops or resubmits one task that this call handed back.
    Dispose(CallId, Disposal),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    /// The call has not returned.
    Blocked,
    Done,
    Refused(Reason),
    GaveUp(WaitError),
    BuildFailed(BuildFailure),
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

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BuildFailure {
    Spawn(ErrorKind),
    StartHook,
    NoWorkers,
    MaxTooLarge(usize),
    CoreAboveMax { core: usize, max: usize },
    UnreachableMax,
    QueueTooLarge,
    NulInName,
}

/// A task returns its id, or panics with it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Value(TaskId),
    Panicked(TaskId),
    Cancelled,
    Refused(Reason),
}

impl History {
    /// The pool that a call is on at a tick, if any.
    pub fn target(&self, call: &Call, tick: Tick) -> Option<usize> {
        match call.what {
            What::Submit(task, _) => Some(self.tasks[task].pool),
            What::Handle(job, _) => Some(self.task_at(job, tick).pool),
            What::Build(pool) | What::Map(pool) | What::Pool(pool, _) => Some(pool),
            What::Latch(..) | What::StopRequested(_) | What::Dispose(..) => None,
        }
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
}
