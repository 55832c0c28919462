//! The task that generated programs submit. It records what becomes of it.

use std::any::Any;
use std::panic::resume_unwind;
use std::sync::Arc;

use harness::trace;

use crate::history::{CallId, JobId, NEVER, Site, TaskId, What};
use crate::life::{self, WorkerPanicked};
use crate::parcel::Parcel;
use crate::perform::Performer;
use crate::program::{Ending, HandleOp, Life, Op, Script};
use crate::queues::StackPanicked;
use crate::spec::{Fate, fate};
use crate::visibility;
use crate::world::{World, assert_unlocked, is_discarding};
use selvedge::{Handle, Job};

pub struct Probe {
    pub job: JobId,
    pub script: Arc<Script>,
    world: Arc<World>,
}

/// What a task returns.
pub struct Value(pub TaskId);

impl Drop for Value {
    fn drop(&mut self) {
        assert_unlocked();
    }
}

/// The payload of a task's panic.
pub struct Panicked(pub TaskId);

/// The payload of a panic in a task's destructor, or in its handle's waker.
struct PanickedBeside(TaskId);

impl Probe {
    /// A task that `call` is about to offer to `pool`.
    pub fn new(world: &Arc<World>, pool: usize, call: CallId, script: &Arc<Script>) -> Self {
        let job = world.history().begin_offer(pool, call, script.key, script.ending);
        visibility::before_submit(world, job);
        Self { job, script: script.clone(), world: world.clone() }
    }

    pub fn into_parcel(self) -> Parcel {
        Parcel { key: self.script.key, task: self.job, job: Job::from(|| _ = self.perform()) }
    }

    pub fn with_handle(self) -> (Parcel, Handle<Value>) {
        let (key, task) = (self.script.key, self.job);
        let (job, handle) = Job::with_handle(|| self.perform());
        (Parcel { job, key, task }, handle)
    }

    pub fn perform(self) -> Value {
        let Self { job, script, world } = &self;
        let id = world.history().decisive(*job);
        assert_unlocked();
        trace::note(format!("begins task {id}"));
        let thread = harness::current().id();
        let mut history = world.history();
        let (worker, within) = (history.worker_on(thread), history.open_call(thread));
        history.tasks[id].run.begin = history.tick();
        history.tasks[id].worker = worker;
        history.tasks[id].within = within;
        let (pool, fate) = (history.tasks[id].pool, fate(&history, id));
        drop(history);

        harness::pause();
        visibility::in_task(world, id);
        let perform = || Performer::inside(world, Some(id)).perform(&script.ops);
        match fate {
            Fate::Rescued => world.visit(pool, perform),
            _ => perform(),
        }

        trace::note(format!("ends task {id}"));
        let mut history = world.history();
        history.tasks[id].run.end = history.tick();
        if let (Some(worker), None) = (worker, within) {
            history.workers[worker].idle_since = harness::now();
        }
        drop(history);
        match script.ending {
            Ending::Panics => resume_unwind(Box::new(Panicked(id))),
            _ => Value(id),
        }
    }
}

impl Drop for Probe {
    fn drop(&mut self) {
        let world = &self.world;
        let id = world.history().decisive(self.job);
        if world.history().tasks[id].run.begin != NEVER {
            return;
        }
        assert_unlocked();
        trace::note(format!("drops task {id}"));
        let mut history = world.history();
        history.tasks[id].dropped = history.tick();
        history.tasks[id].within = history.open_call(harness::current().id());
        history.tasks[id].is_discarded = is_discarding();
        let what = history.tasks[id].within.map(|call| history.calls[call].what);
        drop(history);
        if what == Some(What::Handle(self.job, HandleOp::Cancel)) && !is_discarding() {
            // The history takes the task for over, so these calls must not wait.
            let is_brief = |op: &Op| {
                op.submits_to()
                    .is_none_or(|pool| world.program.pools[pool].lives.iter().all(Life::is_quiet))
            };
            let calls =
                Vec::from_iter(self.script.if_cancelled.iter().filter(|op| is_brief(op)).cloned());
            world.at_site(Site::Captures, || Performer::inside(world, None).perform(&calls));
        }
        if self.script.ending == Ending::PanicsIfDropped {
            panic_beside(world, id);
        }
    }
}

pub fn panic_beside(world: &World, task: TaskId) {
    world.history().tasks[task].unreported += 1;
    resume_unwind(Box::new(PanickedBeside(task)));
}

/// Makes calls from code that follows a task. A thread that has rescued it is still the pool's own.
pub fn after_task(world: &World, id: TaskId, calls: impl FnOnce()) {
    let history = world.history();
    let task = &history.tasks[id];
    let is_rescuer = task.within == history.open_call(harness::current().id())
        && fate(&history, id) == Fate::Rescued;
    let pool = task.pool;
    drop(history);
    if is_rescuer {
        world.visit(pool, calls);
    } else {
        calls();
    }
}

/// The hook for `on_panic`.
pub fn report(world: &Arc<World>, pool: usize, payload: &(dyn Any + Send)) {
    assert_unlocked();
    // Only the first report makes calls, since they may lead to another panic.
    let is_first = world.history().reporters.insert(pool);
    let calls = || {
        if is_first && !world.history().rests.is_empty() {
            let ops = &world.program.pools[pool].on_panic;
            world.at_site(Site::OnPanic, || Performer::inside(world, None).perform(ops));
        }
    };
    if let Some(&Panicked(task)) = payload.downcast_ref() {
        world.history().tasks[task].reports.push(pool);
        after_task(world, task, calls);
    } else if let Some(&PanickedBeside(task)) = payload.downcast_ref() {
        let is_its_pool = world.history().tasks[task].pool == pool;
        world.history().tasks[task].unreported -= isize::from(is_its_pool);
        after_task(world, task, calls);
    } else if let Some(&WorkerPanicked(worker)) = payload.downcast_ref() {
        life::report(world, worker, calls);
    } else {
        if payload.is::<StackPanicked>() {
            world.history().report_queue_panic(pool);
        }
        calls();
    }
}
