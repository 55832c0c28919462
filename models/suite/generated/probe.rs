//! The task that generated programs submit. It records what becomes of it.

use std::any::Any;
use std::panic::resume_unwind;
use std::sync::Arc;

use harness::{meter, trace};

use crate::history::{CallId, JobId, NEVER, Site, Task, TaskId, What};
use crate::label::{JobHidden, Label};
use crate::life::{self, WorkerPanicked};
use crate::parcel::Parcel;
use crate::perform::Performer;
use crate::program::{Ending, HandleOp, Manner, Script};
use crate::queues::QueuePanicked;
use crate::remains::{Panicked, Remains, Value};
use crate::spec::{Fate, fate};
use crate::visibility;
use crate::world::{World, assert_unlocked, is_discarding};
use selvedge::{Handle, Job};

pub struct Probe {
    pub job: JobId,
    pub script: Arc<Script>,
    world: Arc<World>,
}

/// The payload of a panic in a destructor of a task or its result, or in its handle's waker.
pub struct PanickedBeside(pub TaskId);

impl Probe {
    /// A task that `call` is about to offer to `pool`.
    pub fn new(world: &Arc<World>, pool: usize, call: CallId, script: &Arc<Script>) -> Self {
        let job = world.history().begin_offer(pool, call, script.key, script.ending);
        visibility::before_submit(world, job);
        Self { job, script: script.clone(), world: world.clone() }
    }

    pub fn into_parcel(self) -> Parcel {
        let (key, label) = (self.script.key, self.label(self.script.manner));
        Parcel { key, label, job: Job::from(|| _ = self.perform()) }
    }

    pub fn with_handle(self) -> (Parcel, Handle<Value>) {
        let manner = match self.script.manner {
            Manner::Hides => Manner::Runs,
            manner => manner,
        };
        let (key, label) = (self.script.key, self.label(manner));
        let (job, handle) = Job::with_handle(|| self.perform());
        (Parcel { job, key, label }, handle)
    }

    fn label(&self, manner: Manner) -> Label {
        Label::new(&self.world, self.job, manner)
    }

    pub fn perform(self) -> Value {
        let _paused = meter::pause();
        let Self { job, script, world } = &self;
        let id = world.history().decisive(*job);
        run_as(world, id, || {
            visibility::in_task(world, id);
            Performer::inside(world, Some(id)).perform(&script.ops);
        });
        if script.ending == Ending::Panics {
            let pool = world.history().tasks[id].pool;
            world.history().record_panic(pool);
        }
        let remains = |site| Remains::new(world, id, script, site);
        match script.ending {
            Ending::Panics => resume_unwind(Box::new(Panicked(remains(Site::Payload)))),
            _ => Value(remains(Site::Result)),
        }
    }
}

impl Drop for Probe {
    fn drop(&mut self) {
        let _paused = meter::pause();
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
            let calls = &self.script.if_cancelled;
            world.at_site(Site::Captures, || Performer::inside(world, None).perform(calls));
        }
        let mut history = world.history();
        history.tasks[id].finished = history.tick();
        drop(history);
        if self.script.ending == Ending::PanicsIfDropped {
            panic_beside(world, id);
        }
    }
}

/// Records `body` as the run of a task.
pub fn run_as(world: &Arc<World>, id: TaskId, body: impl FnOnce()) {
    assert_unlocked();
    trace::note(format!("begins task {id}"));
    let thread = harness::current().id();
    let mut history = world.history();
    let (worker, within) = (history.worker_on(thread), history.open_call(thread));
    history.tasks[id].run.begin = history.tick();
    history.tasks[id].thread = Some(thread);
    history.tasks[id].worker = worker;
    history.tasks[id].within = within;
    let (pool, fate) = (history.tasks[id].pool, fate(&history, id));
    drop(history);
    if let (Some(worker), None) = (worker, within) {
        life::on_task(world, worker);
    }

    harness::pause();
    match fate {
        Fate::Rescued => world.visit(pool, body),
        _ => body(),
    }

    trace::note(format!("ends task {id}"));
    let mut history = world.history();
    let now = history.tick();
    (history.tasks[id].run.end, history.tasks[id].finished) = (now, now);
    if let (Some(worker), None) = (worker, within) {
        history.workers[worker].idle_since = harness::now();
    }
}

pub fn panic_beside(world: &World, task: TaskId) {
    let mut history = world.history();
    history.tasks[task].unreported += 1;
    let pool = history.tasks[task].pool;
    history.record_panic(pool);
    drop(history);
    resume_unwind(Box::new(PanickedBeside(task)));
}

/// Makes calls from code that follows a task. On the thread that has just run it, they are part of
/// that run, and a thread that has rescued it is still the pool's own.
pub fn after_task(world: &World, id: TaskId, calls: impl FnOnce()) {
    let thread = harness::current().id();
    let mut history = world.history();
    let Task { pool, call, within, .. } = history.tasks[id];
    let is_in_place = within == history.open_call(thread);
    let is_rescuer = is_in_place && fate(&history, id) == Fate::Rescued;
    // A map that runs an item itself keeps the outcome, which it may drop much later.
    let is_maps = within == Some(call) && history.calls[call].what == What::Map(pool);
    let is_runner = is_in_place && !is_maps && history.tasks[id].thread == Some(thread);
    if is_runner {
        history.tasks[id].run.end = NEVER;
    }
    drop(history);
    if is_rescuer {
        world.visit(pool, calls);
    } else {
        calls();
    }
    if is_runner {
        let mut history = world.history();
        history.tasks[id].run.end = history.tick();
    }
}

/// The hook for `on_panic`.
pub fn report(world: &Arc<World>, pool: usize, payload: &(dyn Any + Send)) {
    let _paused = meter::pause();
    assert_unlocked();
    // This one makes no calls, since its submit has yet to reach the pool, and would seem to have.
    if let Some(&JobHidden(task)) = payload.downcast_ref() {
        world.history().tasks[task].unreported -= 1;
        return;
    }
    // Only the first report makes calls, since they may lead to another panic.
    let is_first = world.history().reporters.insert(pool);
    let calls = || {
        if is_first && world.is_built() {
            let ops = &world.program.pools[pool].on_panic;
            world.at_site(Site::OnPanic, || Performer::inside(world, None).perform(ops));
        }
    };
    if let Some(&Panicked(Remains { task, .. })) = payload.downcast_ref() {
        world.history().tasks[task].reports.push(pool);
        after_task(world, task, calls);
    } else if let Some(&PanickedBeside(task)) = payload.downcast_ref() {
        let is_its_pool = world.history().tasks[task].pool == pool;
        world.history().tasks[task].unreported -= isize::from(is_its_pool);
        after_task(world, task, calls);
    } else if let Some(&WorkerPanicked(worker)) = payload.downcast_ref() {
        life::report(world, worker, calls);
    } else {
        if let Some(&QueuePanicked(method)) = payload.downcast_ref() {
            world.history().report_queue_panic(pool, method);
        }
        calls();
    }
}
