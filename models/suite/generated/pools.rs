//! The four kinds of pool behind one type, so that the rest is compiled once.

use std::collections::BinaryHeap;
use std::sync::Arc;

use crate::history::{Answer, Outcome, TaskId};
use crate::life;
use crate::map::{MapCall, Mapped};
use crate::probe::{self, Panicked, Probe};
use crate::program::{Form, Hooks, Key, Launch, Order, Patience, PoolOp, Spawner};
use crate::queues::{Destructor, Keyed, Stack};
use crate::world::World;
use selvedge::{
    Handle, Job, JoinError, Pool, Queue, Ranked, RankedPool, Reason, Rejected, ResizeError, Stats,
    Task, WaitError,
};

/// What came of a submit.
pub enum Offered {
    Accepted(Option<Handle<TaskId>>),
    Displaced(Job),
    Refused(Reason, Job),
}

pub enum AnyPool {
    Fifo(Pool),
    Stack(Pool<Job, Stack>),
    Heap(Pool<Keyed, BinaryHeap<Keyed>>),
    Ranked(RankedPool<Key>),
}

pub fn build(world: &Arc<World>, id: usize) -> Option<AnyPool> {
    let settings = &world.program.pools[id];
    let [for_spawn, for_panic, for_start, for_stop] = [(); 4].map(|()| world.clone());
    let mut builder = Pool::builder()
        .core_workers(settings.core)
        .max_workers(settings.max)
        .growth(settings.growth)
        .keep_alive(settings.keep_alive)
        .name(id.to_string())
        .on_panic(move |payload| probe::report(&for_panic, id, &*payload));
    builder = match settings.capacity {
        Some(capacity) => builder.queue_capacity(capacity),
        None => builder.unbounded_queue(),
    };
    builder = match settings.launch {
        Launch::Prestart => builder,
        Launch::Lazy => builder.prestart(false),
        Launch::Inline => builder.inline(),
    };
    if settings.hooks == Hooks::Set {
        builder = builder
            .on_worker_start(move |index| life::on_start(&for_start, index))
            .on_worker_stop(move |index| life::on_stop(&for_stop, index));
    }
    if settings.spawner == Spawner::User {
        builder =
            builder.spawn_with(move |index, _, body| life::spawn(&for_spawn, id, index, body));
    }
    Some(match settings.queue {
        Order::Fifo => AnyPool::Fifo(builder.build().ok()?),
        Order::Stack => AnyPool::Stack(builder.build_with_queue(Stack::default()).ok()?),
        Order::FlakyStack => AnyPool::Stack(builder.build_with_queue(Stack::flaky()).ok()?),
        Order::Heap => AnyPool::Heap(builder.build_with_queue(BinaryHeap::new()).ok()?),
        Order::Ranked => AnyPool::Ranked(builder.build_ranked().ok()?),
    })
}

impl AnyPool {
    pub fn offer(&self, form: Form, probe: Probe) -> Offered {
        match self {
            Self::Fifo(pool) if matches!(form, Form::Force(_)) => force(pool, probe),
            Self::Fifo(pool) => offer_job(pool, form, probe),
            Self::Stack(pool) => offer_job(pool, form, probe),
            Self::Heap(pool) => offer_keyed(pool, form, probe),
            Self::Ranked(pool) => offer_ranked(pool, form, probe),
        }
    }

    /// Puts the tasks that `op` hands back in `returned`.
    pub fn answer(&self, op: PoolOp, returned: &mut Vec<Job>) -> Answer {
        match self {
            Self::Fifo(pool) => answer(pool, op, |job| returned.push(job)),
            Self::Stack(pool) => answer(pool, op, |job| returned.push(job)),
            Self::Heap(pool) => answer(pool, op, |task| returned.push(task.1)),
            Self::Ranked(pool) => answer(pool, op, |task| returned.push(task.job)),
        }
    }

    pub fn map(&self, call: &MapCall) -> Mapped {
        match self {
            Self::Fifo(pool) => call.run(pool),
            Self::Stack(pool) => call.run(pool),
            _ => unreachable!("only a pool of plain jobs has `map`"),
        }
    }

    pub fn stats(&self) -> Stats {
        match self.answer(PoolOp::Stats, &mut Vec::new()) {
            Answer::Stats(stats) => stats,
            answer => unreachable!("`stats` gave {answer:?}"),
        }
    }
}

fn force(pool: &Pool, probe: Probe) -> Offered {
    match pool.force_execute(probe.into_job()) {
        Ok(displaced) => displaced.map_or(Offered::Accepted(None), Offered::Displaced),
        Err(rejected) => Offered::Refused(rejected.reason(), rejected.into_task()),
    }
}

fn offer_keyed(pool: &Pool<Keyed, BinaryHeap<Keyed>>, form: Form, probe: Probe) -> Offered {
    let key = probe.script.key;
    let (job, handle) = match form {
        Form::Submit(_) => {
            let (job, handle) = Job::with_handle(|| probe.perform());
            (job, Some(handle))
        }
        _ => (probe.into_job(), None),
    };
    match execute(pool, form, Keyed(key, job, Destructor), |task| task.1) {
        Offered::Accepted(_) => Offered::Accepted(handle),
        refused => refused,
    }
}

fn offer_ranked(pool: &RankedPool<Key>, form: Form, probe: Probe) -> Offered {
    let key = probe.script.key;
    let Form::Submit(patience) = form else {
        return execute(pool, form, Ranked::new(key, probe.into_job()), |task| task.job);
    };
    let task = || probe.perform();
    submitted(match patience {
        Patience::Block => pool.submit_ranked(key, task),
        Patience::Try => pool.try_submit_ranked(key, task),
        Patience::For(limit) => pool.submit_ranked_timeout(key, task, limit),
    })
}

fn offer_job<Q: Queue<Job>>(pool: &Pool<Job, Q>, form: Form, probe: Probe) -> Offered {
    let Form::Submit(patience) = form else {
        return execute(pool, form, probe.into_job(), |job| job);
    };
    let task = || probe.perform();
    submitted(match patience {
        Patience::Block => pool.submit(task),
        Patience::Try => pool.try_submit(task),
        Patience::For(limit) => pool.submit_timeout(task, limit),
    })
}

fn submitted<F: FnOnce() -> TaskId + Send + 'static>(
    result: Result<Handle<TaskId>, Rejected<F>>,
) -> Offered {
    match result {
        Ok(handle) => Offered::Accepted(Some(handle)),
        Err(rejected) => {
            let (reason, task) = (rejected.reason(), rejected.into_task());
            Offered::Refused(reason, Job::from(|| _ = task()))
        }
    }
}

fn execute<T: Task, Q: Queue<T>>(
    pool: &Pool<T, Q>,
    form: Form,
    task: T,
    job: fn(T) -> Job,
) -> Offered {
    let result = match form.patience() {
        _ if form == Form::OrRun => pool.execute_or_run(task),
        Patience::Block => pool.execute(task),
        Patience::Try => pool.try_execute(task),
        Patience::For(limit) => pool.execute_timeout(task, limit),
    };
    match result {
        Ok(()) => Offered::Accepted(None),
        Err(rejected) => Offered::Refused(rejected.reason(), job(rejected.into_task())),
    }
}

fn answer<T: Task, Q: Queue<T>>(pool: &Pool<T, Q>, op: PoolOp, returned: impl FnMut(T)) -> Answer {
    match op {
        PoolOp::Stats => Answer::Stats(pool.stats()),
        PoolOp::State => Answer::State(pool.state()),
        PoolOp::WaitIdle(None) => waited(pool.wait_idle()),
        PoolOp::WaitIdle(Some(limit)) => waited(pool.wait_idle_timeout(limit)),
        PoolOp::WaitTerminated(None) => waited(pool.wait_terminated()),
        PoolOp::WaitTerminated(Some(limit)) => waited(pool.wait_terminated_timeout(limit)),
        PoolOp::Resize { core, max } => match pool.resize(core, max) {
            Ok(()) => Answer::Done,
            Err(ResizeError::Bounds(_)) => Answer::BadBounds,
            Err(ResizeError::ShutDown) => Answer::Refused(Reason::ShutDown),
            Err(error) => panic!("the specification does not know {error:?}"),
        },
        PoolOp::Shutdown => {
            pool.shutdown();
            Answer::Done
        }
        PoolOp::ShutdownNow(_) => {
            Answer::HandedBack(pool.shutdown_now().into_iter().map(returned).count())
        }
        PoolOp::Drop => unreachable!("a drop needs the pool itself"),
    }
}

pub fn waited(result: Result<(), WaitError>) -> Answer {
    result.map_or_else(Answer::GaveUp, |()| Answer::Done)
}

pub fn outcome(result: Result<TaskId, JoinError>) -> Outcome {
    match result {
        Ok(task) => Outcome::Value(task),
        Err(JoinError::Cancelled) => Outcome::Cancelled,
        Err(JoinError::Refused(reason)) => Outcome::Refused(reason),
        Err(JoinError::Panicked(panic)) => {
            let payload = panic.into_payload().downcast::<Panicked>();
            Outcome::Panicked(payload.expect("G14: a handle has a panic that is not its task's").0)
        }
        Err(error) => panic!("the specification does not know {error:?}"),
    }
}
