//! Building a program's pools, with the tasks that their queues already hold.

use std::collections::{BinaryHeap, VecDeque};
use std::sync::Arc;

use crate::history::{Answer, BuildFailure, CallId, Hook, What};
use crate::parcel::{Parcel, Returned, Wrapper};
use crate::perform::Performer;
use crate::pools::AnyPool;
use crate::probe::{self, Probe};
use crate::program::{Disposal, Flaw, Launch, Order, Spawner};
use crate::queues::Stack;
use crate::spelling::Setter;
use crate::world::World;
use crate::{inline, life};
use selvedge::{BuildError, Builder, Pool, Queue};

/// Why a build failed, and the tasks that it returned.
type Failed = (BuildFailure, Vec<Returned>);

/// A failed `build` uses up a mistake or a life that fails, so one succeeds in the end.
pub fn build(world: &Arc<World>, id: usize) {
    let settings = &world.program.pools[id];
    let mut mistaken = settings.mistaken_setters(id).map(|(setters, _)| setters);
    while world.pool(id).is_none() {
        let builder = builder(world, id, mistaken.take().unwrap_or_else(|| settings.setters(id)));
        let mut returned = Vec::new();
        let call = world.call(What::Build(id), |call| match attempt(world, id, call, builder) {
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

fn attempt(
    world: &Arc<World>,
    id: usize,
    call: CallId,
    builder: Builder,
) -> Result<AnyPool, Failed> {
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
    let pool = build_with(world, id, builder, parcels);
    tasks.into_iter().for_each(|task| world.history().end_offer(task));
    if pool.is_ok() {
        handles.into_iter().for_each(|(job, handle)| world.keep_handle(job, handle));
    }
    pool
}

fn build_with(
    world: &Arc<World>,
    id: usize,
    builder: Builder,
    held: Vec<Parcel>,
) -> Result<AnyPool, Failed> {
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
        Order::BulkyRanked => AnyPool::BulkyRanked(builder.build_ranked().map_err(failed)?),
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
    match *error {
        BuildError::SpawnFailed(ref error) => BuildFailure::Spawn(error.kind()),
        BuildError::StartHookPanicked(_) => BuildFailure::StartHook,
        BuildError::NoWorkers => BuildFailure::NoWorkers,
        BuildError::MaxTooLarge(max) => BuildFailure::MaxTooLarge(max),
        BuildError::CoreAboveMax { core, max } => BuildFailure::CoreAboveMax { core, max },
        BuildError::UnreachableMax => BuildFailure::UnreachableMax,
        BuildError::QueueTooLarge(_) => BuildFailure::QueueTooLarge,
        BuildError::NulInName => BuildFailure::NulInName,
        _ => panic!("G9: a build failed with {error:?}"),
    }
}

fn builder(world: &Arc<World>, id: usize, setters: Vec<Setter>) -> Builder {
    let settings = &world.program.pools[id];
    let [for_spawn, for_panic] = [(); 2].map(|()| world.clone());
    let hook = |hook| {
        let world = world.clone();
        move |index| match hook {
            _ if world.program.pools[id].launch == Launch::Inline => {
                inline::on_hook(&world, id, hook, index)
            }
            Hook::Start => life::on_start(&world, index),
            Hook::Stop => life::on_stop(&world, index),
        }
    };
    let mut builder = setters.into_iter().fold(Pool::builder(), set);
    if settings.hooks.start {
        builder = builder.on_worker_start(hook(Hook::Start));
    }
    if settings.hooks.stop {
        builder = builder.on_worker_stop(hook(Hook::Stop));
    }
    if settings.hooks.panic {
        builder = builder.on_panic(move |payload| probe::report(&for_panic, id, &*payload));
    }
    if settings.spawner == Spawner::User {
        builder = builder.spawn_with(move |index, thread, body| {
            life::spawn(&for_spawn, id, index, &thread, body)
        });
    }
    builder
}

fn set(builder: Builder, setter: Setter) -> Builder {
    match setter {
        Setter::Workers(workers) => builder.workers(workers),
        Setter::Core(core) => builder.core_workers(core),
        Setter::Max(max) => builder.max_workers(max),
        Setter::Capacity(Some(capacity)) => builder.queue_capacity(capacity),
        Setter::Capacity(None) => builder.unbounded_queue(),
        Setter::Growth(growth) => builder.growth(growth),
        Setter::KeepAlive(idle) => builder.keep_alive(idle),
        Setter::Prestart(prestart) => builder.prestart(prestart),
        Setter::Inline => builder.inline(),
        Setter::Name(name) => builder.name(name),
        Setter::StackSize(bytes) => builder.stack_size(bytes),
    }
}
