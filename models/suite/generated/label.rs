//! The part of a user's own type of task that is not its job. It decides whether the job is run,
//! and it is left in the queue when the job is cancelled or joined.

use std::cell::Cell;
use std::panic::resume_unwind;
use std::sync::Arc;

use harness::meter;

use crate::history::{NEVER, TaskId};
use crate::parcel::Returned;
use crate::perform::Performer;
use crate::probe::run_as;
use crate::program::{Disposal, Manner};
use crate::queues::{QueuePanicked, Runner};
use crate::world::{World, assert_unlocked, is_discarding};
use selvedge::{Job, Task as _};

/// The payload of a panic in `Task::job`.
pub struct JobHidden(pub TaskId);

pub struct Label {
    pub task: TaskId,
    manner: Manner,
    was_asked: Cell<bool>,
    /// `None` once it has been run or peeled off. Otherwise it is the pool that drops it.
    world: Option<Arc<World>>,
}

impl Label {
    pub fn new(world: &Arc<World>, task: TaskId, manner: Manner) -> Self {
        Self { task, manner, was_asked: Cell::new(false), world: Some(world.clone()) }
    }

    pub fn peel(mut self) -> TaskId {
        self.world = None;
        self.task
    }

    /// Whether it runs its job. One that a task has joined is not kept, or that task might wait
    /// for good.
    fn runs(&self, world: &World) -> bool {
        let is_built = world.is_built();
        let history = world.history();
        let task = &history.tasks[self.task];
        let is_spent = task.is_empty || task.run.begin.min(task.dropped) != NEVER;
        let may_keep = !history.tasks[task.job].is_pinned && !history.is_winding_down;
        match self.manner {
            _ if is_spent || !is_built => true,
            Manner::Runs | Manner::Hides => true,
            Manner::Drops => false,
            Manner::Keeps => !may_keep,
        }
    }
}

impl Runner for Label {
    fn run(mut self, job: Job) {
        let world = &self.world.take().expect("a label is used once");
        let paused = meter::pause();
        if self.runs(world) {
            drop(paused);
            return job.run();
        }
        let (call, task) = {
            let mut history = world.history();
            (history.tasks[self.task].call, history.skip(self.task))
        };
        let job = Returned { job, task: Some(task) };
        run_as(world, self.task, || match self.manner {
            Manner::Keeps => world.kept.lock().push((call, job)),
            _ => Performer::inside(world, None).dispose(call, Disposal::Drop, [job]),
        });
    }

    fn show_job(&self) {
        let (Manner::Hides, Some(world)) = (self.manner, &self.world) else { return };
        let _paused = meter::pause();
        let mut history = world.history();
        // However often the pool asks, one report is due.
        history.tasks[self.task].unreported += isize::from(!self.was_asked.replace(true));
        let pool = history.tasks[self.task].pool;
        history.record_panic(pool);
        drop(history);
        resume_unwind(Box::new(JobHidden(self.task)));
    }
}

impl Drop for Label {
    fn drop(&mut self) {
        let _paused = meter::pause();
        assert_unlocked();
        let Some(world) = &self.world else { return };
        let pool = world.history().tasks[self.task].pool;
        // Otherwise the panic would reach the queue, or whoever drops the pool.
        let is_swept = !is_discarding() && world.pool(pool).is_some();
        if is_swept && world.program.pools[pool].shells_panic {
            world.history().record_queue_panic(pool, None);
            resume_unwind(Box::new(QueuePanicked(None)));
        }
    }
}
