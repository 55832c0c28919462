//! How a pool's settings are drawn.

use std::cmp::Reverse;
use std::io::ErrorKind;
use std::sync::Arc;

use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;

use super::{Mix, Place, Theme, closed_latch, form, limit, weighted};
use crate::program::*;
use selvedge::Growth;

impl Mix {
    pub(super) fn settings(&self, pool: usize) -> impl Strategy<Value = Settings> + use<> {
        use Launch::*;
        let bounded = if self.theme == Theme::Spikes { 0.3 } else { 0.9 };
        let limits = (
            1..=self.size.workers,
            0..=if self.theme == Theme::Threads { 0 } else { self.size.workers },
            option::weighted(bounded, 0..=self.size.capacity),
            select(&[Growth::WorkersFirst, Growth::WorkersFirst, Growth::QueueFirst][..]),
        );
        let launch = prop_oneof![15 => Just(Prestart), 15 => Just(Lazy), 1 => Just(Inline)];
        let hooks = select(&[Hooks::Unset, Hooks::Set, Hooks::Set][..]);
        let fewest = if self.theme == Theme::Threads { 2 } else { 0 };
        let lives = vec(self.life(pool), fewest..=self.size.workers + 1);
        let wrapped = if self.theme == Theme::Threads { 4 } else { 1 };
        let spawner = prop_oneof![1 => Just(Spawner::Os), wrapped => Just(Spawner::User)];
        let stacks = weighted([
            (6, Just(None).boxed()),
            (self.faults, (1..=self.size.workers).prop_map(Some).boxed()),
        ]);
        let brief_calls = vec(self.brief_call(pool), 0..=2);
        let on_wake = (brief_calls.clone(), prop::bool::weighted(0.2))
            .prop_map(|(calls, panics)| OnWake { calls, panics });
        let code = (lives, spawner, stacks, hooks, brief_calls, on_wake);
        (code, limits, launch, limit(), self.queue(), self.held()).prop_map(
            |(code, limits, launch, keep_alive, queue, held)| {
                let (lives, spawner, stacks, hooks, on_panic, on_wake) = code;
                let (max, core, capacity, growth) = limits;
                made_legal(Settings {
                    core,
                    max,
                    capacity,
                    growth,
                    launch,
                    keep_alive,
                    queue,
                    held,
                    spawner,
                    stacks,
                    hooks,
                    on_panic,
                    on_wake,
                    lives,
                })
            },
        )
    }

    fn queue(&self) -> impl Strategy<Value = Order> + use<> {
        let calls = 0..=self.size.burst.min(4);
        let theme = if self.theme == Theme::Handles { 8 } else { 1 };
        let spikes = if self.theme == Theme::Spikes { 40 } else { 0 };
        prop_oneof![
            6 => Just(Order::Fifo),
            3 * theme + spikes => Just(Order::TypedFifo),
            4 => select(&[Flaw::None, Flaw::Flaky, Flaw::Fumbles, Flaw::Miscounts][..]).prop_map(Order::Stack),
            1 => calls.clone().prop_map(|pushes| Order::Stack(Flaw::LosesAfter(pushes))),
            theme => calls.prop_map(|pops| Order::Stack(Flaw::SticksAfter(pops))),
            2 + spikes => Just(Order::Heap),
            2 => Just(Order::Ranked),
        ]
    }

    /// They run before anyone can reach the pool, so they make no calls on it.
    fn held(&self) -> impl Strategy<Value = Vec<Held>> + use<> {
        let task = (self.script(Place::Edge), any::<bool>())
            .prop_map(|(script, has_handle)| Held { script, has_handle });
        prop_oneof![6 => Just(Vec::new()), 1 => vec(task, 1..=self.size.burst + 1)]
    }

    /// The history takes a worker in `on_panic` or in a waker for idle. So those must not wait or
    /// run a task: they leave other pools alone, and their tasks are empty.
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
        let calls = |call: BoxedStrategy<Op>, blocked| {
            weighted([
                (8, Just(Vec::new()).boxed()),
                (blocked, vec(closed_latch(), 1).boxed()),
                (self.nested_calls, vec(call, 1..=2).boxed()),
            ])
        };
        // Destructors may submit only in a program whose hooks make no calls.
        let unless_bare =
            |calls| if self.has_bare_hooks { Just(Vec::new()).boxed() } else { calls };
        let edge = self.op(Place::Edge);
        let hook = unless_bare(calls(self.op(Place::Inside(0)), self.latches));
        let on_exit = calls(edge.clone(), self.latches);
        let early = self.call_before_body(pool);
        let wrapper = (calls(early, self.latches), on_exit.clone(), calls(edge.clone(), 0));
        (self.fault(), unless_bare(calls(edge, 0)), wrapper, hook.clone(), hook, on_exit).prop_map(
            |(
                fault,
                on_spawn,
                (before_body, after_body, on_wrapper_exit),
                on_start,
                on_stop,
                on_exit,
            )| Life {
                fault,
                on_spawn,
                before_body,
                after_body,
                on_start,
                on_stop,
                on_exit,
                on_wrapper_exit,
            },
        )
    }

    fn fault(&self) -> BoxedStrategy<Option<Fault>> {
        use {ErrorKind::*, Fault::*};
        let kinds = select(&[WouldBlock, OutOfMemory, PermissionDenied, Interrupted][..]);
        let fault = prop_oneof![
            3 => kinds.prop_map(SpawnFails),
            6 => select(&[SpawnPanics, BodyDropped, StartHookPanics][..]),
            2 => select(&[StopHookPanics, WrapperPanics][..]),
        ];
        weighted([(4, Just(None).boxed()), (self.faults, fault.prop_map(Some).boxed())])
    }
}

/// Takes out what does not go together.
fn made_legal(mut pool: Settings) -> Settings {
    pool.core = pool.core.min(pool.max);
    // Growing only when the queue is full needs a queue that can be full.
    if pool.capacity.is_none() {
        pool.growth = Growth::WorkersFirst;
    }
    if pool.launch == Launch::Inline {
        pool.hooks = Hooks::Unset;
        // They run in the build, on the thread that opens the latches.
        pool.held.retain(|held| held.script.ops.is_empty());
    }
    // A submit may spawn, and `spawn_with` may run tasks, which a brief call must not.
    if pool.lives.iter().any(|life| !life.on_spawn.is_empty()) {
        pool.on_panic.retain(|op| op.submits_to().is_none());
        pool.on_wake.calls.retain(|op| op.submits_to().is_none());
    }
    // A queue must not call the pool, and a job that it drops runs its waker and `on_panic`.
    if pool.queue.loses_tasks() {
        (pool.on_panic, pool.on_wake) = Default::default();
    }
    match pool.queue {
        Order::Fifo | Order::TypedFifo | Order::Stack(Flaw::None) => {}
        Order::Heap => {
            pool.held.retain(|held| held.script.key.0.is_some());
            pool.held.sort_by_key(|held| Reverse(held.script.key));
            pool.held.dedup_by_key(|held| held.script.key);
        }
        // A queue's panic in a build reaches the caller, and only a build makes a `RankedQueue`.
        Order::Stack(_) | Order::Ranked => pool.held.clear(),
    }
    pool
}
