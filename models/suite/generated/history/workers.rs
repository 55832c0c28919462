//! The record of each thread that a pool asked for, and of an inline pool's hooks.

use std::time::Duration;

use harness::ThreadId;

use super::{CallId, History, Span, TaskId, Tick, WorkerId};
use crate::program::Fault;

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
    /// Whether it has yet to leave its wrapper, and whether a thread-local that its start hook or a
    /// task has set is yet to be destroyed.
    pub is_in_wrapper: bool,
    pub has_inner_local: bool,
    pub join: Option<Join>,
    /// When its last destructor had run, or its spawn failed.
    pub gone: Tick,
    /// Its own clock when it last ended a task or its start hook, and when it began to stop.
    pub idle_since: Duration,
    pub idle_until: Duration,
}

/// The beginning of a join of a worker.
#[derive(Clone, Copy)]
pub struct Join {
    pub at: Tick,
    /// A worker that joins another as it leaves is in no call.
    pub call: Option<CallId>,
    /// Whether the worker was still in its wrapper, and whether it still had an inner thread-local.
    pub awaits_wrapper: bool,
    pub awaits_inner_local: bool,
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

    pub fn is_being_joined(&self, tick: Tick) -> bool {
        self.join.is_some_and(|join| join.at < tick && tick < self.gone)
    }

    /// Whether it has left, and its thread is still there.
    pub fn is_ending(&self, tick: Tick) -> bool {
        self.left() < tick && tick < self.gone
    }
}

impl History {
    /// A pool's own threads are those that it started, and any other while it spawns a worker or
    /// runs the tasks that a failed start has left.
    pub fn homes(&self, thread: ThreadId) -> Vec<usize> {
        let started = self.worker_on(thread).map(|worker| self.workers[worker].pool);
        let visited = self.visits.iter().filter(|visit| visit.0 == thread).map(|visit| visit.1);
        visited.chain(started).collect()
    }

    pub fn record_join(&mut self, id: WorkerId, joiner: ThreadId) {
        let (at, call) = (self.tick(), self.open_call(joiner));
        let worker = &mut self.workers[id];
        let (awaits_wrapper, awaits_inner_local) = (worker.is_in_wrapper, worker.has_inner_local);
        worker.join = Some(Join { at, call, awaits_wrapper, awaits_inner_local });
    }

    pub fn worker_on(&self, thread: ThreadId) -> Option<WorkerId> {
        self.workers.iter().position(|worker| worker.thread == Some(thread))
    }
}
