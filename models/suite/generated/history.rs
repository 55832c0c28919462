//! What a user could see of one execution: calls and their answers, tasks, and threads.
//!
//! A checker runs one thread at a time, so events have one order, and each has a `Tick` in it.
//! Recording takes no step that the checker can see, and so hides no race.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::time::Duration;

use harness::ThreadId;
use harness::meter::Payer;

use crate::program::{Disposal, Ending, Fault, Form, HandleOp, Key, LatchOp, Pause, PoolOp};
use crate::queues::Method;
use selvedge::{Reason, State, Stats, WaitError};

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

pub struct Task {
    pub job: JobId,
    pub pool: usize,
    pub key: Key,
    pub ending: Ending,
    /// Whether the destructor of its result has panicked.
    pub has_spoilt_result: bool,
    /// The submit, the map or the build that gave it to the pool.
    pub call: CallId,
    /// The part of that call in which it was accepted or refused.
    pub offer: Span,
    pub refusal: Option<Reason>,
    /// It includes what the same thread then does for it: a waker, `on_panic` and destructors.
    pub run: Span,
    /// When its own code had ended: its body, or else the destructor of its captures.
    pub finished: Tick,
    /// The thread that ran it, and the worker that this is, if it is one.
    pub thread: Option<ThreadId>,
    pub worker: Option<WorkerId>,
    /// When it was dropped or resubmitted, without having run.
    pub dropped: Tick,
    /// Whether it was dropped by the user's queue.
    pub is_discarded: bool,
    /// When the user's queue last popped it, and when it first salvaged it, if it has a label.
    pub popped: Tick,
    pub salvaged: Tick,
    /// Whether it ran without running its job, which went on as another task.
    pub is_skipped: bool,
    /// Whether it is that other task, which is in no pool.
    pub is_kept: bool,
    /// Whether its job had already been run or cancelled when it was resubmitted as this task.
    pub is_empty: bool,
    /// The call that ran or dropped it. A worker that takes a task is in no call.
    pub within: Option<CallId>,
    /// The pools whose `on_panic` its panic reached.
    pub reports: Vec<usize>,
    /// How many panics of its destructors and its waker have yet to reach its pool's `on_panic`, or
    /// whoever drops its handle.
    pub unreported: isize,
    /// Of a job: when the waker of the latest poll of its handle was woken.
    pub woken: Tick,
    /// Of a job: a task or a hook has joined it, so it is not resubmitted.
    pub is_pinned: bool,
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

/// A thread that a pool asked for.
pub struct Worker {
    pub pool: usize,
    pub index: usize,
    pub thread: Option<ThreadId>,
    pub fault: Option<Fault>,
    /// If there was no stack for it: how many workers nobody had joined.
    pub unjoined: Option<usize>,
    /// The call that asked for it, and the task which that call was offering.
    pub call: Option<CallId>,
    pub task: Option<TaskId>,
    /// From the call of `spawn_with` until that fails or the start hook returns. After a start hook
    /// that panics, it lasts until the end of the stop hook or, with none, of the report.
    pub start: Span,
    /// When its spawn succeeded.
    pub spawned: Tick,
    pub ran_start_hook: bool,
    /// Whether its pool has a stop hook, and it has come far enough to have to run that.
    pub owes_stop_hook: bool,
    /// How many panics of its spawn and its hooks have yet to reach `on_panic`.
    pub unreported: isize,
    /// The stop hook, and the report of its panic. With none, both ends are the return of the
    /// worker's body.
    pub stop: Span,
    /// When its last destructor had run, or its spawn failed.
    pub gone: Tick,
    /// Its own clock when it last ended a task or its start hook, and when it began to stop.
    pub idle_since: Duration,
    pub idle_until: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hook {
    Start,
    Stop,
}

/// One run of a hook of an inline pool.
pub struct InlineHook {
    pub pool: usize,
    pub hook: Hook,
    pub within: Option<CallId>,
    pub panics: bool,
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

    /// Adds a new job, which `call` is about to offer to `pool`.
    pub fn begin_offer(&mut self, pool: usize, call: CallId, key: Key, ending: Ending) -> TaskId {
        let (id, offer) = (self.tasks.len(), Span::from(self.tick()));
        if key.0.is_none() {
            self.record_panic(pool);
        }
        self.tasks.push(Task {
            job: id,
            pool,
            key,
            ending,
            has_spoilt_result: false,
            call,
            offer,
            refusal: None,
            run: Span::NEVER,
            finished: NEVER,
            thread: None,
            worker: None,
            dropped: NEVER,
            is_discarded: false,
            popped: NEVER,
            salvaged: NEVER,
            is_skipped: false,
            is_kept: false,
            is_empty: false,
            within: None,
            reports: Vec::new(),
            unreported: 0,
            woken: NEVER,
            is_pinned: false,
        });
        id
    }

    pub fn end_offer(&mut self, task: TaskId) {
        self.tasks[task].offer.end = self.tick().min(self.tasks[task].offer.end);
    }

    /// Makes `new` the next task of the job that was `old`, which ends in the call `within`.
    pub fn pass_on(&mut self, old: TaskId, within: CallId, new: TaskId) {
        let now = self.tick();
        let old = &mut self.tasks[old];
        let (job, is_empty) = (old.job, old.is_empty || old.run.begin.min(old.dropped) != NEVER);
        if !is_empty {
            (old.dropped, old.finished, old.within) = (now, now, Some(within));
        }
        (self.tasks[new].job, self.tasks[new].is_empty) = (job, is_empty);
    }

    /// The pool that a worker belongs to or that a call is on. A handle's is its job's.
    pub fn pool_of(&self, payer: Payer) -> Option<usize> {
        match payer {
            Payer::Worker(worker) => Some(self.workers[worker].pool),
            Payer::Call(call) => self.target(&self.calls[call], self.calls[call].span.begin),
        }
    }

    /// The pool that a call is on at a tick, if any.
    pub fn target(&self, call: &Call, tick: Tick) -> Option<usize> {
        match call.what {
            What::Submit(task, _) => Some(self.tasks[task].pool),
            What::Handle(job, _) => Some(self.task_at(job, tick).pool),
            What::Build(pool) | What::Map(pool) | What::Pool(pool, _) => Some(pool),
            What::Latch(..) | What::StopRequested(_) | What::Dispose(..) => None,
        }
    }

    /// Has the job of a task go on as a new one, in its wrapper's hands.
    pub fn skip(&mut self, old: TaskId) -> TaskId {
        let Task { job, pool, call, ending, .. } = self.tasks[old];
        let new = self.begin_offer(pool, call, Key::default(), ending);
        self.end_offer(new);
        (self.tasks[new].job, self.tasks[new].is_kept) = (job, true);
        self.tasks[old].is_skipped = true;
        new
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

    /// The task that a job was at a tick.
    pub fn task_at(&self, job: JobId, tick: Tick) -> &Task {
        let is_begun = |task: &&Task| task.job == job && task.offer.begin <= tick;
        self.tasks.iter().rfind(is_begun).expect("a job is a task from when it is made")
    }

    /// The task as which a job was run or dropped, or else the one that it is now.
    pub fn decisive(&self, job: JobId) -> TaskId {
        self.tasks.iter().rposition(|task| task.job == job && !task.is_empty).unwrap_or(job)
    }

    /// When a task had finished, and `on_panic` had dealt with any panic of its destructor. Its handle
    /// resolves only then.
    pub fn settled(&self, task: &Task) -> Tick {
        match (task.ending, task.within) {
            (Ending::PanicsIfDropped, Some(call)) if task.dropped != NEVER => {
                self.calls[call].span.end
            }
            _ => task.finished,
        }
    }

    /// Whether a job's latest submit has returned, or has been seen to block.
    pub fn has_reached_its_pool(&self, job: JobId) -> bool {
        let Task { offer, is_kept, .. } = *self.task_at(job, self.now);
        !is_kept && (offer.end != NEVER || offer.begin < self.last_rest(self.now))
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
    /// Whether its job panics when this task is run.
    pub fn panics(&self) -> bool {
        self.ending == Ending::Panics && !self.is_skipped
    }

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
        if self.fails_to_start() { self.start.end } else { self.stop.begin }
    }

    pub fn is_being_spawned(&self, tick: Tick) -> bool {
        self.start.covers(tick) && tick < self.spawned
    }

    /// Whether it has left, and its thread is still there.
    pub fn is_ending(&self, tick: Tick) -> bool {
        self.left() < tick && tick < self.gone
    }
}
