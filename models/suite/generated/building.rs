//! Building a program's pools, with the tasks that their queues already hold.

use std::collections::{BinaryHeap, VecDeque};
use std::sync::Arc;

use crate::history::{Answer, BuildFailure, CallId, What};
use crate::life;
use crate::parcel::{Parcel, Returned, Wrapper};
use crate::perform::Performer;
use crate::pools::AnyPool;
use crate::probe::{self, Probe};
use crate::program::{Disposal, Flaw, Hooks, Launch, Order, Spawner};
use crate::queues::Stack;
use crate::world::World;
use selvedge::{BuildError, Builder, Pool, Queue};

/// Why a build failed, and the tasks that it returned.
type Failed = (BuildFailure, Vec<Returned>);

/// A failed `build` uses up a life that fails, so one succeeds in the end.
pub fn build(world: &Arc<World>, id: usize) {
    while world.pool(id).is_none() {
        let mut returned = Vec::new();
        let call = world.call(What::Build(id), |call| match attempt(world, id, call) {
            Ok(pool) => {
                world.pools.lock().unwrap()[id] = Some(Arc::new(pool));
                Answer::Done
            }
            Err((failure, tasks)) => {
                returned = tasks;
                Answer::BuildFailed(failure)
            }
        });
        Performer::caller(world).dispose(call, Disposal::Drop, returned);
    }
}

fn attempt(world: &Arc<World>, id: usize, call: CallId) -> Result<AnyPool, Failed> {
    let (mut parcels, mut handles) = (Vec::new(), Vec::new());
    for held in &world.program.pools[id].held {
        let probe = Probe::new(world, id, call, &held.script);
        if held.has_handle {
            let (parcel, handle) = probe.with_handle();
            handles.push((parcel.label.task, handle));
            parcels.push(parcel);
        } else {
            parcels.push(probe.into_parcel());
        }
    }
    let tasks: Vec<_> = parcels.iter().map(|parcel| parcel.label.task).collect();
    let pool = build_with(world, id, parcels);
    tasks.into_iter().for_each(|task| world.history().end_offer(task));
    if pool.is_ok() {
        handles.into_iter().for_each(|(job, handle)| world.keep_handle(job, handle));
    }
    pool
}

fn build_with(world: &Arc<World>, id: usize, held: Vec<Parcel>) -> Result<AnyPool, Failed> {
    let builder = builder(world, id);
    let failed = |error| (failure(&error), Vec::new());
    Ok(match world.program.pools[id].queue {
        Order::Fifo if held.is_empty() => AnyPool::Fifo(builder.build().map_err(failed)?),
        Order::Fifo => AnyPool::Fifo(with_queue(builder, held, VecDeque::from)?),
        Order::TypedFifo => AnyPool::TypedFifo(typed_fifo(builder, held)?),
        Order::BulkyFifo => AnyPool::BulkyFifo(typed_fifo(builder, held)?),
        Order::Stack(flaw) => AnyPool::Stack(with_queue(builder, held, stack(world, id, flaw))?),
        Order::TypedStack(flaw) => {
            AnyPool::TypedStack(with_queue(builder, held, stack(world, id, flaw))?)
        }
        Order::Heap => AnyPool::Heap(with_queue(builder, held, BinaryHeap::from)?),
        Order::Ranked => AnyPool::Ranked(builder.build_ranked().map_err(failed)?),
    })
}

fn typed_fifo<T: Wrapper>(builder: Builder, held: Vec<Parcel>) -> Result<Pool<T>, Failed> {
    if held.is_empty() {
        return builder.build_for().map_err(|error| (failure(&error), Vec::new()));
    }
    with_queue(builder, held, VecDeque::from)
}

fn stack<T: Wrapper>(world: &Arc<World>, id: usize, flaw: Flaw) -> impl FnOnce(Vec<T>) -> Stack<T> {
    let world = world.clone();
    move |tasks| Stack::new(tasks, flaw, move |event| world.record(id, event))
}

fn with_queue<T: Wrapper, Q: Queue<T>>(
    builder: Builder,
    held: Vec<Parcel>,
    queue: impl FnOnce(Vec<T>) -> Q,
) -> Result<Pool<T, Q>, Failed> {
    builder.build_with_queue(queue(held.into_iter().map(T::wrap).collect())).map_err(|rejected| {
        (failure(rejected.error()), rejected.into_task().into_iter().map(T::unwrap).collect())
    })
}

fn failure(error: &BuildError) -> BuildFailure {
    match error {
        BuildError::SpawnFailed(error) => BuildFailure::Spawn(error.kind()),
        BuildError::StartHookPanicked(_) => BuildFailure::StartHook,
        error => panic!("G9: a build with good settings failed with {error:?}"),
    }
}

fn builder(world: &Arc<World>, id: usize) -> Builder {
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
    builder
}
