//! The task that generated programs submit. It records what becomes of it.

use std::any::Any;
use std::panic::resume_unwind;
use std::sync::Arc;

use harness::trace;

use crate::history::{self, CallId, Span, TaskId, NEVER};
use crate::life::{self, WorkerPanicked};
use crate::perform::Performer;
use crate::program::{Ending, Script};
use crate::spec::{fate, Fate};
use crate::visibility;
use crate::world::{assert_unlocked, World};
use selvedge::Job;

pub struct Probe {
    pub id: TaskId,
    pub script: Arc<Script>,
    world: Arc<World>,
}

/// The payload of a task's panic.
pub struct Panicked(pub TaskId);

impl Probe {
    /// A task that `call` is about to offer to `pool`.
    pub fn new(world: &Arc<World>, pool: usize, call: CallId, script: &Arc<Script>) -> Self {
        let mut history = world.history();
        let task = history::Task {
            pool,
            key: script.key,
            ending: script.ending,
            call,
            offer: Span::from(history.tick()),
            refusal: None,
            run: Span::NEVER,
            worker: None,
            dropped: NEVER,
            within: None,
            reports: Vec::new(),
            woken: NEVER,
        };
        history.tasks.push(task);
        let id = history.tasks.len() - 1;
        drop(history);
        visibility::before_submit(world, id);
        Self { id, script: script.clone(), world: world.clone() }
    }

    pub fn into_job(self) -> Job {
        Job::from(|| _ = self.perform())
    }

    pub fn perform(self) -> TaskId {
        let Self { id, script, world } = &self;
        assert_unlocked();
        trace::note(format!("begins task {id}"));
        let thread = harness::current().id();
        let mut history = world.history();
        let (worker, within) = (history.worker_on(thread), history.open_call(thread));
        history.tasks[*id].run.begin = history.tick();
        history.tasks[*id].worker = worker;
        history.tasks[*id].within = within;
        let (pool, fate) = (history.tasks[*id].pool, fate(&history, *id));
        drop(history);

        harness::pause();
        visibility::in_task(world, *id);
        let perform = || Performer::inside(world, Some(*id)).perform(&script.ops);
        match fate {
            Fate::Rescued => world.visit(pool, perform),
            _ => perform(),
        }

        trace::note(format!("ends task {id}"));
        let mut history = world.history();
        history.tasks[*id].run.end = history.tick();
        if let (Some(worker), None) = (worker, within) {
            history.workers[worker].idle_since = harness::now();
        }
        drop(history);
        match script.ending {
            Ending::Panics => resume_unwind(Box::new(Panicked(*id))),
            _ => *id,
        }
    }
}

impl Drop for Probe {
    fn drop(&mut self) {
        if self.world.history().tasks[self.id].run.begin == NEVER {
            assert_unlocked();
            trace::note(format!("drops task {}", self.id));
            let mut history = self.world.history();
            history.tasks[self.id].dropped = history.tick();
            history.tasks[self.id].within = history.open_call(harness::current().id());
            drop(history);
            if self.script.ending == Ending::PanicsIfDropped {
                resume_unwind(Box::new("a task's destructor panics"));
            }
        }
    }
}

/// The hook for `on_panic`.
pub fn report(world: &Arc<World>, pool: usize, payload: &(dyn Any + Send)) {
    assert_unlocked();
    // Only the first report makes calls, since they may lead to another panic.
    let is_first = world.history().reporters.insert(pool);
    let calls = || {
        if is_first && !world.history().rests.is_empty() {
            Performer::inside(world, None).perform(&world.program.pools[pool].on_panic);
        }
    };
    if let Some(Panicked(task)) = payload.downcast_ref() {
        world.history().tasks[*task].reports.push(pool);
        let history = world.history();
        let is_rescuer = history.tasks[*task].within == history.open_call(harness::current().id());
        if is_rescuer && fate(&history, *task) == Fate::Rescued {
            drop(history);
            return world.visit(pool, calls);
        }
    } else if let Some(WorkerPanicked(worker)) = payload.downcast_ref() {
        return life::report(world, *worker, calls);
    }
    calls();
}
