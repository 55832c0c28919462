//! The record of each task: how it was offered, and what became of it.

use harness::ThreadId;

use super::{CallId, History, JobId, NEVER, Span, TaskId, Tick, What, WorkerId};
use crate::program::{Ending, Form, Key};
use selvedge::Reason;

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
    /// How many panics of its `Task::job`, its destructors and its waker have yet to reach its pool's
    /// `on_panic`, or whoever drops its handle.
    pub unreported: isize,
    /// Of a job: when the waker of the latest poll of its handle was woken.
    pub woken: Tick,
    /// Of a job: a task or a hook has joined it, so it is not resubmitted.
    pub is_pinned: bool,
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

impl History {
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

    /// Has the job of a task go on as a new one, in its wrapper's hands.
    pub fn skip(&mut self, old: TaskId) -> TaskId {
        let Task { job, pool, call, ending, .. } = self.tasks[old];
        let new = self.begin_offer(pool, call, Key::default(), ending);
        self.end_offer(new);
        (self.tasks[new].job, self.tasks[new].is_kept) = (job, true);
        self.tasks[old].is_skipped = true;
        new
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
        let Task { offer, is_kept, call, .. } = *self.task_at(job, self.now);
        // It may have been held up in its cancel, before it came to the pool.
        let cancels =
            matches!(self.calls[call].what, What::Submit(_, Form::Shared { cancel: true, .. }));
        !is_kept && (offer.end != NEVER || !cancels && offer.begin < self.last_rest(self.now))
    }
}
