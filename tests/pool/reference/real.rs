//! The same operations on a real pool.

use std::collections::VecDeque;
use std::thread;
use std::time::Duration;

use selvedge::{
    Builder, Handle, Job, JoinError, Pool, Queue, Ranked, RankedQueue, Reason, Rejected, Task,
};

use super::model::Model;
use super::terms::{Answer, Form, Op, Outcome, Settings, Spec, View};
use crate::fixtures::{Gate, Log, Spawns, elastic, fail, until};

const PATIENCE: Duration = Duration::from_micros(50);

type Body = Box<dyn FnOnce() -> usize + Send>;
type Offered = (Answer, Handle<usize>);

/// A task type, with its queue and the ways to submit it.
pub trait Subject: Task + Sized {
    type Queue: Queue<Self>;
    const FORMS: &[Form];

    fn build(builder: Builder) -> Option<Pool<Self, Self::Queue>>;
    fn offer(pool: &Pool<Self, Self::Queue>, form: Form, rank: usize, body: Body) -> Offered;
}

impl Subject for Ranked<usize> {
    type Queue = RankedQueue<usize>;
    const FORMS: &[Form] = &[
        Form::Execute,
        Form::TryExecute,
        Form::ExecuteTimeout,
        Form::ExecuteOrRun,
        Form::Submit,
        Form::TrySubmit,
        Form::SubmitTimeout,
    ];

    fn build(builder: Builder) -> Option<Pool<Self, Self::Queue>> {
        builder.build_ranked().ok()
    }

    fn offer(pool: &Pool<Self, Self::Queue>, form: Form, rank: usize, body: Body) -> Offered {
        match form {
            Form::Submit => submitted(pool.submit_ranked(rank, body)),
            Form::TrySubmit => submitted(pool.try_submit_ranked(rank, body)),
            Form::SubmitTimeout => submitted(pool.submit_ranked_timeout(rank, body, PATIENCE)),
            _ => as_job(body, |job| execute(pool, form, Ranked::new(rank, job))),
        }
    }
}

impl Subject for Job {
    type Queue = VecDeque<Self>;
    const FORMS: &[Form] = &[
        Form::Execute,
        Form::TryExecute,
        Form::ExecuteTimeout,
        Form::ExecuteOrRun,
        Form::ForceExecute,
        Form::Submit,
        Form::TrySubmit,
        Form::SubmitTimeout,
    ];

    fn build(builder: Builder) -> Option<Pool> {
        builder.build().ok()
    }

    fn offer(pool: &Pool, form: Form, _rank: usize, body: Body) -> Offered {
        match form {
            Form::Submit => submitted(pool.submit(body)),
            Form::TrySubmit => submitted(pool.try_submit(body)),
            Form::SubmitTimeout => submitted(pool.submit_timeout(body, PATIENCE)),
            Form::ForceExecute => as_job(body, |job| force(pool, job)),
            _ => as_job(body, |job| execute(pool, form, job)),
        }
    }
}

fn submitted(result: Result<Handle<usize>, Rejected<Body>>) -> Offered {
    result.map(|handle| (Answer::Done, handle)).unwrap_or_else(|rejected| {
        let reason = rejected.reason();
        as_job(rejected.into_task(), |job| refused(reason, job))
    })
}

fn as_job(body: Body, offer: impl FnOnce(Job) -> Answer) -> Offered {
    let (job, handle) = Job::with_handle(body);
    (offer(job), handle)
}

fn execute<T: Subject>(pool: &Pool<T, T::Queue>, form: Form, task: T) -> Answer {
    let result = match form {
        Form::Execute => pool.execute(task),
        Form::TryExecute => pool.try_execute(task),
        Form::ExecuteTimeout => pool.execute_timeout(task, PATIENCE),
        Form::ExecuteOrRun => pool.execute_or_run(task),
        _ => unreachable!("only a pool of jobs has {form:?}"),
    };
    result.map_or_else(rejected, |()| Answer::Done)
}

fn force(pool: &Pool, job: Job) -> Answer {
    pool.force_execute(job)
        .map_or_else(rejected, |oldest| oldest.map_or(Answer::Done, |job| handed_back(vec![job])))
}

fn rejected(rejected: Rejected<impl Task>) -> Answer {
    refused(rejected.reason(), rejected.into_task())
}

fn refused(reason: Reason, task: impl Task) -> Answer {
    task.run();
    Answer::Refused(reason)
}

fn handed_back(tasks: Vec<impl Task>) -> Answer {
    Answer::HandedBack(tasks.into_iter().map(Task::run).count())
}

pub struct Real<T: Subject> {
    /// Before the pool, so that a failed case opens them before it drops the pool.
    gates: Vec<Option<Gate>>,
    pool: Pool<T, T::Queue>,
    handles: Vec<Handle<usize>>,
    spawns: Spawns,
    on_workers: Log<usize>,
    in_caller: Log<usize>,
}

impl<T: Subject> Real<T> {
    pub fn build(settings: Settings) -> Option<Self> {
        let builder = elastic(settings.core, settings.max)
            .growth(settings.growth)
            .prestart(settings.prestart)
            .keep_alive(if settings.retire { Duration::ZERO } else { Duration::MAX });
        let builder = match settings.capacity {
            Some(capacity) => builder.queue_capacity(capacity),
            None => builder.unbounded_queue(),
        };
        let builder = if settings.inline { builder.inline() } else { builder };
        let (builder, spawns) = Spawns::limit(builder, usize::MAX);
        let pool = T::build(builder)?;
        let (on_workers, in_caller) = (Log::new(), Log::new());
        Some(Self { gates: Vec::new(), pool, handles: Vec::new(), spawns, on_workers, in_caller })
    }

    /// `before` only says which task is meant, and when a call would block for ever.
    pub fn apply(&mut self, op: Op, before: &Model) -> Answer {
        match op {
            Op::Offer(Form::Execute, spec) if before.is_full() => {
                return self.offer(Form::ExecuteTimeout, spec);
            }
            Op::Offer(Form::Submit, spec) if before.is_full() => {
                return self.offer(Form::SubmitTimeout, spec);
            }
            Op::Offer(form, spec) => return self.offer(form, spec),
            Op::Finish(choice) => _ = before.running_task(choice).map(|id| self.gates[id].take()),
            Op::Cancel(age) => {
                let task = before.recent_task(age);
                return Answer::Succeeded(task.is_some_and(|id| self.handles[id].cancel()));
            }
            Op::Resize { core, max } => {
                return Answer::Succeeded(self.pool.resize(core, max).is_ok());
            }
            Op::AllowSpawns(spawns) => self.spawns.allow(spawns),
            Op::Shutdown => self.pool.shutdown(),
            Op::ShutdownNow => return handed_back(self.pool.shutdown_now()),
        }
        Answer::Done
    }

    fn offer(&mut self, form: Form, spec: Spec) -> Answer {
        let (id, gate, caller) = (self.handles.len(), Gate::new(), thread::current().id());
        let (on_workers, in_caller) = (self.on_workers.clone(), self.in_caller.clone());
        let pass = gate.pass();
        let body = Box::new(move || {
            if thread::current().id() == caller {
                in_caller.push(id);
            } else {
                on_workers.push(id);
                pass();
            }
            if spec.panics {
                fail("as specified");
            }
            id
        });
        let (answer, handle) = T::offer(&self.pool, form, spec.priority, body);
        self.gates.push(Some(gate));
        self.handles.push(handle);
        answer
    }

    /// Waits only for what workers do in their own time, so that most wrong views fail at once.
    pub fn come_to_rest(&self, op: Op, expected: &View) {
        let counted = || {
            let stats = self.pool.stats();
            stats.completed >= expected.stats.completed
                && stats.workers <= expected.stats.workers
                && stats.queued <= expected.stats.queued
                && self.pool.state() >= expected.state
        };
        // A submit has moved every count by the time it returns.
        until(|| matches!(op, Op::Offer(..)) || counted());
        if self.pool.stats() == expected.stats {
            self.on_workers.wait_for(expected.on_workers.len());
        }
    }

    pub fn view(&self) -> View {
        View {
            state: self.pool.state(),
            stats: self.pool.stats(),
            idle: self.pool.wait_idle_timeout(Duration::ZERO).is_ok(),
            on_workers: self.on_workers.sorted(),
            in_caller: self.in_caller.entries(),
            unfinished: (0..self.handles.len())
                .filter(|&id| !self.handles[id].is_finished())
                .collect(),
        }
    }

    pub fn outcomes(self) -> Vec<Outcome> {
        let outcome = |handle: Handle<usize>| match handle.join() {
            Ok(id) => Outcome::Value(id),
            Err(JoinError::Panicked(_)) => Outcome::Panicked,
            Err(JoinError::Cancelled) => Outcome::Cancelled,
            Err(error) => panic!("{error}"),
        };
        self.handles.into_iter().map(outcome).collect()
    }
}
