//! One execution of a program. Answers are ignored, since `generated` judges those.

use std::collections::BinaryHeap;
use std::sync::{Arc, OnceLock, Weak};

use harness::{MEDIUM, shared, trace};
use selvedge_backend::meter::{building, counted, uncounted};

use crate::program::{Call, Opening, Program, Step, Work};
use crate::selvedge::{Builder, Latch, Pool, Queue, Task, stop_requested};

/// The padding of a large task. With 8 KiB, an unoptimised build overflows a checker's stacks.
const LARGE: usize = 1024;

/// A pool of any type: it makes a call, with a task that does this work.
type AnyPool = dyn Fn(Call, Work) + Send + Sync;

/// A change to the pool's settings, with which the self-test makes it allocate.
pub type Adjust = fn(Builder) -> Builder;

/// What tasks and hooks can reach.
struct World {
    pool: Weak<AnyPool>,
    gates: Vec<Latch>,
    can_overflow: bool,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Chore<const PADDING: usize>(Work, [u8; PADDING]);

impl<const PADDING: usize> Task for Chore<PADDING> {
    fn run(self) {
        uncounted(|| perform(self.0));
    }
}

pub fn run(program: &Program, adjust: Adjust) {
    let builder = adjust(builder(program));
    let build = if program.has_large_tasks { build::<LARGE> } else { build::<0> };
    let mut pool = Some(harness::set_up(|| building(|| build(builder, program))));
    let world = shared::<OnceLock<World>>();
    let world = world.get_or_init(|| World {
        pool: Arc::downgrade(pool.as_ref().unwrap()),
        gates: program.periods.iter().map(|_| Latch::new(1)).collect(),
        can_overflow: program.can_overflow(),
    });
    for (nth, period) in program.periods.iter().enumerate() {
        let start = |steps: &Vec<Step>| {
            let (pool, steps) = (pool.clone().unwrap(), steps.clone());
            harness::spawn(move || take_steps(pool, &steps))
        };
        let callers = Vec::from_iter(period.callers.iter().map(start));
        match period.opening {
            Opening::AtOnce => {}
            Opening::WhenAllAreBlocked => harness::until_quiet(),
            Opening::AsTimeoutsFire => _ = harness::pass_time(MEDIUM),
        }
        counted(|| world.gates[nth].count_down());
        if nth + 1 == program.periods.len() {
            counted(|| pool = None);
        }
        callers.into_iter().for_each(|caller| caller.join().unwrap());
        harness::pass_time(MEDIUM);
    }
}

fn take_steps(pool: Arc<AnyPool>, steps: &[Step]) {
    for &(call, times, work) in steps {
        (0..times).for_each(|_| make(&*pool, call, work, false));
    }
    counted(|| drop(pool));
}

/// What a task or a stop hook does.
fn perform(work: Work) {
    let world = shared::<OnceLock<World>>();
    let world = world.get().expect("the pool is built");
    match work {
        Work::Nothing => harness::pause(),
        Work::AwaitGate(nth) => counted(|| world.gates[nth].wait()),
        Work::Call(call) => {
            let Some(pool) = world.pool.upgrade() else { return };
            make(&*pool, call, Work::Nothing, world.can_overflow);
            counted(|| drop(pool));
        }
    }
}

/// Makes a call, which is counted unless it is one of G15's exceptions.
fn make(pool: &AnyPool, call: Call, work: Work, can_overflow: bool) {
    trace::note(format!("calls {call:?}"));
    match call {
        Call::ShutdownNow => pool(call, work),
        Call::Execute if can_overflow => pool(call, work),
        _ => counted(|| pool(call, work)),
    }
}

fn builder(program: &Program) -> Builder {
    let stop_hook = program.stop_hook;
    let builder = Pool::builder()
        .workers(program.workers)
        .queue_capacity(program.capacity)
        .growth(program.growth)
        .keep_alive(program.keep_alive)
        .on_worker_stop(move |_| uncounted(|| perform(stop_hook)));
    match program.has_wrapper {
        true => builder.spawn_with(|_, thread, body| thread.spawn(body)),
        false => builder,
    }
}

fn build<const N: usize>(builder: Builder, program: &Program) -> Arc<AnyPool> {
    if program.has_heap {
        let pool = builder.build_with_queue(BinaryHeap::<Chore<N>>::new()).unwrap();
        // Only the default queue has `force_execute`.
        erase(pool, program.workers, |pool, task| _ = pool.try_execute(task))
    } else {
        let pool = builder.build_for::<Chore<N>>().unwrap();
        erase(pool, program.workers, |pool, task| _ = pool.force_execute(task))
    }
}

fn erase<const N: usize, Q: Queue<Chore<N>>>(
    pool: Pool<Chore<N>, Q>,
    workers: usize,
    force_execute: fn(&Pool<Chore<N>, Q>, Chore<N>),
) -> Arc<AnyPool> {
    let latch = Latch::new(1);
    Arc::new(move |call, work| {
        let task = Chore(work, [0; N]);
        match call {
            Call::Execute => _ = pool.execute(task),
            Call::TryExecute => _ = pool.try_execute(task),
            Call::ExecuteTimeout(limit) => _ = pool.execute_timeout(task, limit),
            Call::ExecuteOrRun => _ = pool.execute_or_run(task),
            Call::ForceExecute => force_execute(&pool, task),
            Call::WaitIdle => _ = pool.wait_idle(),
            Call::WaitIdleTimeout(limit) => _ = pool.wait_idle_timeout(limit),
            Call::WaitTerminatedTimeout(limit) => _ = pool.wait_terminated_timeout(limit),
            Call::WaitForLatch(limit) => _ = (latch.wait_timeout(limit), latch.count()),
            Call::ResizeToSame => _ = pool.resize(workers, workers),
            Call::Inspect => _ = (pool.stats(), pool.state(), stop_requested()),
            Call::Shutdown => pool.shutdown(),
            Call::ShutdownNow => _ = pool.shutdown_now(),
            Call::ShutdownAndWait => {
                pool.shutdown();
                _ = pool.wait_terminated();
            }
        }
    })
}
