//! How a pool's settings are drawn.

use std::cmp::Reverse;
use std::io::ErrorKind;
use std::sync::Arc;

use harness::SHORT;
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;

use super::ops::{closed_latch, code, form};
use super::{Mix, Place, Theme, limit, weighted};
use crate::program::*;
use crate::spelling::{DEFAULT_CAPACITY, DEFAULT_KEEP_ALIVE};
use selvedge::Growth;

impl Mix {
    pub(super) fn settings(&self, pool: usize) -> impl Strategy<Value = Settings> + use<> {
        use Launch::*;
        let retires = matches!(self.theme, Theme::Threads | Theme::Endings);
        let bounded = if matches!(self.theme, Theme::Spikes | Theme::Queues) { 0.3 } else { 0.9 };
        let capacity = prop_oneof![30 => 0..=self.size.capacity, 1 => Just(DEFAULT_CAPACITY)];
        let limits = (
            1..=self.size.workers,
            0..=if retires { 0 } else { self.size.workers },
            option::weighted(bounded, capacity),
            select(&[Growth::WorkersFirst, Growth::WorkersFirst, Growth::QueueFirst][..]),
        );
        // The first pool. The other calls it, from threads that come and go.
        let fixed = (self.theme == Theme::Fixed && pool == 0).then_some(self.fixed_workers);
        let launch = prop_oneof![15 => Just(Prestart), 15 => Just(Lazy), 1 => Just(Inline)];
        let hooks = [0.7, 0.7, 0.85].map(prop::bool::weighted);
        let hooks = hooks.prop_map(|[start, stop, panic]| Hooks { start, stop, panic });
        let fewest = if retires { 2 } else { 0 };
        let lives = vec(self.life(pool), fewest..=self.size.workers + 1);
        let wrapped = if self.theme == Theme::Threads { 4 } else { 1 };
        let spawner = prop_oneof![1 => Just(Spawner::Os), wrapped => Just(Spawner::User)];
        let stacks = weighted([
            (6, Just(None).boxed()),
            (self.faults, (1..=self.size.workers).prop_map(Some).boxed()),
        ]);
        let call = weighted([(6, self.brief_call(pool)), (self.slow_code, closed_latch().boxed())]);
        let calls = vec(call, 0..=2);
        let on_wake = (calls.clone(), prop::bool::weighted(0.2))
            .prop_map(|(calls, panics)| Callback { calls, panics });
        let code = (lives, spawner, stacks, hooks, calls, on_wake);
        let short = if self.theme == Theme::Endings { 3 } else { 0 };
        let keep_alive = weighted([
            (10, limit().boxed()),
            (1, Just(DEFAULT_KEEP_ALIVE).boxed()),
            (10 * short, Just(SHORT).boxed()),
        ]);
        let rest = (launch, keep_alive, option::of(Just(1 << 20)), self.spelling());
        (code, limits, rest, self.queue(), self.held(), prop::bool::weighted(0.2)).prop_map(
            move |(code, limits, rest, queue, held, shells_panic)| {
                let (launch, keep_alive, stack_size, spelling) = rest;
                let (lives, spawner, stacks, hooks, on_panic, on_wake) = code;
                let (max, core, capacity, growth) = limits;
                let settings = Settings {
                    core,
                    max,
                    capacity,
                    growth,
                    launch,
                    keep_alive,
                    stack_size,
                    spelling,
                    queue,
                    held,
                    shells_panic,
                    spawner,
                    stacks,
                    hooks,
                    on_panic,
                    on_wake,
                    lives,
                };
                made_legal(match fixed {
                    Some(workers) => made_fixed(settings, workers),
                    None => settings,
                })
            },
        )
    }

    fn queue(&self) -> impl Strategy<Value = Order> + use<> {
        let weight = |theme, weight| if self.theme == theme { weight } else { 0 };
        let (handles, spikes) = (weight(Theme::Handles, 7), weight(Theme::Spikes, 40));
        let queues = weight(Theme::Queues, 20);
        // Large tasks are slow to move, and their size matters only to the queue's storage.
        let storage_matters = self.size.burst >= 10 || self.theme == Theme::Fixed;
        let large = u32::from(storage_matters) + spikes;
        let calls = 0..=self.size.burst.min(4);
        let flaw = prop_oneof![
            1 => Just(Flaw::None),
            3 + queues => panics(),
            1 => calls.clone().prop_map(Flaw::LosesAfter),
            1 + handles => calls.prop_map(Flaw::SticksAfter),
        ];
        weighted([
            (6, Just(Order::Fifo).boxed()),
            (4 + 3 * handles, Just(Order::TypedFifo).boxed()),
            (large, Just(Order::BulkyFifo).boxed()),
            (4 + handles + queues, flaw.clone().prop_map(Order::Stack).boxed()),
            (1 + spikes / 2 + 5 * queues, flaw.prop_map(Order::TypedStack).boxed()),
            (1, Just(Order::Heap).boxed()),
            (3, Just(Order::Ranked).boxed()),
            (large, Just(Order::BulkyRanked).boxed()),
        ])
    }

    /// They run before anyone can reach the pool, so they make no calls on it.
    fn held(&self) -> impl Strategy<Value = Vec<Held>> + use<> {
        let task = (self.script(Place::Edge), any::<bool>())
            .prop_map(|(script, has_handle)| Held { script, has_handle });
        prop_oneof![6 => Just(Vec::new()), 1 => vec(task, 1..=self.size.burst + 1)]
    }

    /// A call for `on_panic`, a waker or a destructor. Any thread may be running those, so it waits
    /// for no task.
    pub(super) fn brief_call(&self, pool: usize) -> BoxedStrategy<Op> {
        let disposal = Disposal::Drop;
        let submit =
            move |form| Op::Submit { pool, form, task: Arc::default(), times: 1, disposal };
        let on_pool = move |op| Just(Op::Pool(pool, op)).boxed();
        weighted([
            (self.submits, form(Place::Edge).prop_map(submit).boxed()),
            (self.queries, on_pool(PoolOp::Stats)),
            (self.shutdowns, on_pool(PoolOp::Shutdown)),
            (self.shutdowns, on_pool(PoolOp::ShutdownNow(disposal))),
        ])
    }

    /// A wrapper is the pool's own once its spawn has returned, and cannot tell when that is. So it
    /// makes only calls that end the same way if they begin earlier.
    fn call_before_body(&self, pool: usize) -> BoxedStrategy<Op> {
        use PoolOp::*;
        let (form, disposal) = (Form::Execute(Patience::Block), Disposal::Drop);
        let execute = Op::Submit { pool, form, task: Arc::default(), times: 2, disposal };
        let on_pool = move |op| Op::Pool(pool, op);
        let wait = select(&[WaitIdle(None), WaitTerminated(None), Drop][..]);
        weighted([
            (4, self.brief_call(pool)),
            (2, Just(execute).boxed()),
            (self.resizes, self.resize().prop_map(on_pool).boxed()),
            (self.waits, wait.prop_map(on_pool).boxed()),
        ])
    }

    fn life(&self, pool: usize) -> impl Strategy<Value = Life> + use<> {
        let calls = |call: BoxedStrategy<Op>, slow| {
            code(8, slow, Some((self.nested_calls, vec(call, 1..=2).boxed())))
        };
        let edge = self.op(Place::Edge);
        let hook = calls(self.op(Place::Inside(1)), self.latches);
        let early = calls(self.call_before_body(pool), self.latches);
        let late = calls(edge.clone(), self.slow_code);
        let start = (calls(edge, self.slow_code / 2), early, hook.clone());
        let end = (hook, late.clone(), late.clone(), late.clone(), late);
        (self.fault(), start, end, [0.3, 0.25].map(prop::bool::weighted)).prop_map(
            |(fault, start, end, [fails_late, is_in_a_task])| {
                let (on_spawn, before_body, on_start) = start;
                let (on_stop, after_body, on_exit, on_wrapper_exit, in_c_library) = end;
                Life {
                    fault,
                    fails_late,
                    on_spawn,
                    before_body,
                    after_body,
                    on_start,
                    on_stop,
                    on_exit,
                    on_wrapper_exit,
                    in_c_library,
                    is_in_a_task,
                }
            },
        )
    }

    fn fault(&self) -> BoxedStrategy<Option<Fault>> {
        use {ErrorKind::*, Fault::*};
        let kinds = select(&[WouldBlock, OutOfMemory, PermissionDenied, Interrupted][..]);
        let fault = prop_oneof![
            3 => kinds.prop_map(SpawnFails),
            7 => select(&[SpawnPanics, BodyDropped, SpawnDropsBody, StartHookPanics][..]),
            2 => select(&[StopHookPanics, WrapperPanics][..]),
        ];
        weighted([(4, Just(None).boxed()), (self.faults, fault.prop_map(Some).boxed())])
    }
}

/// Each method panics never, once in eight calls, or often. No `pop` is given up.
fn panics() -> impl Strategy<Value = Flaw> + Clone {
    let calls = prop_oneof![2 => Just(0), 1 => (0..8).prop_map(|nth| 1_u8 << nth), 1 => 0..u8::MAX];
    (prop::array::uniform5(calls), select(&[0, 0, 1, 2, usize::MAX][..]))
        .prop_map(|(calls, salvages)| Flaw::Panics { calls, salvages })
}

/// The nearest pool that G15 covers.
fn made_fixed(pool: Settings, workers: usize) -> Settings {
    Settings {
        core: workers,
        max: workers,
        capacity: pool.capacity.or(Some(1)),
        launch: Launch::Prestart,
        queue: match pool.queue {
            Order::Heap | Order::TypedFifo | Order::BulkyFifo => pool.queue,
            Order::Stack(_) => Order::Stack(Flaw::None),
            Order::TypedStack(_) => Order::TypedStack(Flaw::None),
            _ => Order::Fifo,
        },
        ..pool
    }
}

/// Takes out what does not go together.
fn made_legal(mut pool: Settings) -> Settings {
    pool.core = pool.core.min(pool.max);
    // Growing only when the queue is full needs a queue that can be full.
    if pool.capacity.is_none() && pool.max > pool.core.max(1) {
        pool.growth = Growth::WorkersFirst;
    }
    if pool.launch == Launch::Inline {
        let only_fault = |life: &Life| Life { fault: life.fault, ..Life::default() };
        pool.lives = pool.lives.iter().map(only_fault).collect();
        // They run in the build, on the thread that opens the latches.
        pool.held.retain(|held| held.script.ops.is_empty());
    }
    pool.shells_panic &= pool.queue.has_labels();
    // Nobody sees which task a thread has in hand while it reports a queue's panic. So that report
    // must not wait, as a submit may when it spawns.
    if pool.queue.may_panic() || pool.shells_panic {
        let is_quick = |life: &Life| life.on_spawn.is_empty() && life.last_calls().next().is_none();
        let may_submit = pool.lives.iter().all(is_quick);
        pool.on_panic.retain(|op| match op {
            // The task that it displaces may be slow to drop.
            Op::Latch(..) | Op::Submit { form: Form::Force, .. } => false,
            Op::Submit { .. } => may_submit,
            _ => true,
        });
    }
    // A queue must not call the pool, and a job that it drops runs its waker and `on_panic`.
    if pool.queue.loses_tasks() {
        (pool.on_panic, pool.on_wake) = Default::default();
    }
    match pool.queue {
        Order::Fifo | Order::TypedFifo | Order::BulkyFifo => {}
        Order::Stack(Flaw::None) | Order::TypedStack(Flaw::None) => {}
        Order::Heap => {
            pool.held.retain(|held| held.script.key.0.is_some());
            pool.held.sort_by_key(|held| Reverse(held.script.key));
            pool.held.dedup_by_key(|held| held.script.key);
        }
        // A queue's panic in a build reaches the caller, and only a build makes a `RankedQueue`.
        Order::Stack(_) | Order::TypedStack(_) | Order::Ranked | Order::BulkyRanked => {
            pool.held.clear();
        }
    }
    pool
}
