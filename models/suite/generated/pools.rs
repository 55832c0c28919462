//! The four kinds of pool behind one trait, so that the rest is compiled once.

use std::collections::{BinaryHeap, VecDeque};
use std::sync::Arc;

use crate::history::{Answer, Outcome, TaskId};
use crate::life;
use crate::probe::{self, Panicked, Probe};
use crate::program::{Form, Hooks, Key, Launch, Order, Patience, PoolOp};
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

/// A map's input. The items that it leaves untaken are `None`.
pub type Items<'a> = &'a mut dyn Iterator<Item = Option<Probe>>;

pub trait AnyPool: Send + Sync {
    fn offer(&self, form: Form, probe: Probe) -> Offered;
    /// Puts the tasks that `op` hands back in `returned`.
    fn answer(&self, op: PoolOp, returned: &mut Vec<Job>) -> Answer;

    /// Passes each result to `each`, and returns the rest of the input.
    fn map(&self, _: Items, _: Option<usize>, _: &mut dyn FnMut(Outcome)) -> Vec<Option<Probe>> {
        unreachable!("only a pool of plain jobs has `map`")
    }

    fn stats(&self) -> Stats {
        match self.answer(PoolOp::Stats, &mut Vec::new()) {
            Answer::Stats(stats) => stats,
            answer => unreachable!("`stats` gave {answer:?}"),
        }
    }
}

pub fn build(world: &Arc<World>, id: usize) -> Option<Arc<dyn AnyPool>> {
    let settings = &world.program.pools[id];
    let [for_spawn, for_panic, for_start, for_stop] = [(); 4].map(|()| world.clone());
    let mut builder = Pool::builder()
        .core_workers(settings.core)
        .max_workers(settings.max)
        .growth(settings.growth)
        .keep_alive(settings.keep_alive)
        .spawn_with(move |index, builder, body| life::spawn(&for_spawn, id, index, builder, body))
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
    Some(match settings.queue {
        Order::Fifo => Arc::new(builder.build().ok()?),
        Order::Stack => Arc::new(builder.build_with_queue(Stack::default()).ok()?),
        Order::FlakyStack => Arc::new(builder.build_with_queue(Stack::flaky()).ok()?),
        Order::Heap => Arc::new(builder.build_with_queue(BinaryHeap::<Keyed>::new()).ok()?),
        Order::Ranked => Arc::new(builder.build_ranked::<Key>().ok()?),
    })
}

impl AnyPool for Pool<Job, VecDeque<Job>> {
    fn offer(&self, form: Form, probe: Probe) -> Offered {
        let Form::Force(_) = form else { return offer_job(self, form, probe) };
        match self.force_execute(probe.into_job()) {
            Ok(displaced) => displaced.map_or(Offered::Accepted(None), Offered::Displaced),
            Err(rejected) => Offered::Refused(rejected.reason(), rejected.into_task()),
        }
    }

    fn answer(&self, op: PoolOp, returned: &mut Vec<Job>) -> Answer {
        answer(self, op, |job| returned.push(job))
    }

    fn map(
        &self,
        items: Items,
        window: Option<usize>,
        each: &mut dyn FnMut(Outcome),
    ) -> Vec<Option<Probe>> {
        map(self, items, window, each)
    }
}

impl AnyPool for Pool<Job, Stack> {
    fn offer(&self, form: Form, probe: Probe) -> Offered {
        offer_job(self, form, probe)
    }

    fn answer(&self, op: PoolOp, returned: &mut Vec<Job>) -> Answer {
        answer(self, op, |job| returned.push(job))
    }

    fn map(
        &self,
        items: Items,
        window: Option<usize>,
        each: &mut dyn FnMut(Outcome),
    ) -> Vec<Option<Probe>> {
        map(self, items, window, each)
    }
}

impl AnyPool for Pool<Keyed, BinaryHeap<Keyed>> {
    fn offer(&self, form: Form, probe: Probe) -> Offered {
        let key = probe.script.key;
        let (job, handle) = match form {
            Form::Submit(_) => {
                let (job, handle) = Job::with_handle(|| probe.perform());
                (job, Some(handle))
            }
            _ => (probe.into_job(), None),
        };
        match execute(self, form, Keyed(key, job, Destructor), |task| task.1) {
            Offered::Accepted(_) => Offered::Accepted(handle),
            refused => refused,
        }
    }

    fn answer(&self, op: PoolOp, returned: &mut Vec<Job>) -> Answer {
        answer(self, op, |task| returned.push(task.1))
    }
}

impl AnyPool for RankedPool<Key> {
    fn offer(&self, form: Form, probe: Probe) -> Offered {
        let key = probe.script.key;
        let Form::Submit(patience) = form else {
            return execute(self, form, Ranked::new(key, probe.into_job()), |task| task.job);
        };
        let task = || probe.perform();
        submitted(match patience {
            Patience::Block => self.submit_ranked(key, task),
            Patience::Try => self.try_submit_ranked(key, task),
            Patience::For(limit) => self.submit_ranked_timeout(key, task, limit),
        })
    }

    fn answer(&self, op: PoolOp, returned: &mut Vec<Job>) -> Answer {
        answer(self, op, |task| returned.push(task.job))
    }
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

fn map<Q: Queue<Job>>(
    pool: &Pool<Job, Q>,
    items: Items,
    window: Option<usize>,
    each: &mut dyn FnMut(Outcome),
) -> Vec<Option<Probe>> {
    let mut map =
        pool.map(items, |item| item.expect("G1: a map went on after a refusal").perform());
    if let Some(window) = window {
        map = map.window(window);
    }
    map.by_ref().map(outcome).for_each(each);
    map.into_rest().collect()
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
