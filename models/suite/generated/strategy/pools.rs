//! How a pool's settings are drawn.

use std::cmp::Reverse;
use std::io::ErrorKind;
use std::sync::Arc;

use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;

use super::{closed_latch, form, limit, weighted, Mix, Place};
use crate::program::*;
use selvedge::Growth;

impl Mix {
    pub(super) fn settings(&self, pool: usize) -> impl Strategy<Value = Settings> {
        use Launch::*;
        let limits = (
            1..=self.size.workers,
            0..=self.size.workers,
            option::weighted(0.9, 0..=self.size.capacity),
            select(&[Growth::WorkersFirst, Growth::WorkersFirst, Growth::QueueFirst][..]),
        );
        let launch = prop_oneof![15 => Just(Prestart), 15 => Just(Lazy), 1 => Just(Inline)];
        let hooks = select(&[Hooks::Unset, Hooks::Set, Hooks::Set][..]);
        let lives = vec(self.life(pool), 0..=self.size.workers + 1);
        let spawner = select(&[Spawner::Os, Spawner::User][..]);
        let brief_calls = vec(self.brief_call(pool), 0..=2);
        let on_wake = (brief_calls.clone(), prop::bool::weighted(0.2))
            .prop_map(|(calls, panics)| OnWake { calls, panics });
        let code = (lives, spawner, hooks, brief_calls, on_wake);
        (code, limits, launch, limit(), self.queue(), self.held()).prop_map(
            move |(code, limits, launch, keep_alive, queue, held)| {
                let (lives, spawner, hooks, on_panic, on_wake) = code;
                let (max, core, capacity, growth) = limits;
                made_legal(
                    pool,
                    Settings {
                        core,
                        max,
                        capacity,
                        growth,
                        launch,
                        keep_alive,
                        queue,
                        held,
                        spawner,
                        hooks,
                        on_panic,
                        on_wake,
                        lives,
                    },
                )
            },
        )
    }

    fn queue(&self) -> impl Strategy<Value = Order> {
        let calls = 0..=self.size.burst.min(4);
        prop_oneof![
            6 => Just(Order::Fifo),
            3 => Just(Order::TypedFifo),
            3 => select(&[Flaw::None, Flaw::Flaky][..]).prop_map(Order::Stack),
            1 => calls.clone().prop_map(|pushes| Order::Stack(Flaw::LosesAfter(pushes))),
            1 => calls.prop_map(|pops| Order::Stack(Flaw::SticksAfter(pops))),
            2 => Just(Order::Heap),
            2 => Just(Order::Ranked),
        ]
    }

    /// They run before anyone can reach the pool, so they make no calls on it.
    fn held(&self) -> impl Strategy<Value = Vec<Held>> {
        let task = (self.script(Place::Edge), any::<bool>())
            .prop_map(|(script, has_handle)| Held { script, has_handle });
        prop_oneof![6 => Just(Vec::new()), 1 => vec(task, 1..=self.size.burst + 1)]
    }

    /// The history takes a worker in `on_panic` or in a waker for idle. So those must not wait or
    /// run a task: they leave other pools alone, and their tasks are empty.
    fn brief_call(&self, pool: usize) -> BoxedStrategy<Op> {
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

    fn life(&self, pool: usize) -> impl Strategy<Value = Life> {
        let calls = |call: BoxedStrategy<Op>, blocked| {
            weighted([
                (8, Just(Vec::new()).boxed()),
                (blocked, vec(closed_latch(), 1).boxed()),
                (self.nested_calls, vec(call, 1..=2).boxed()),
            ])
        };
        let edge = self.op(Place::Edge);
        let hook = calls(self.op(Place::Inside(0)), self.latches);
        let on_exit = calls(edge.clone(), self.latches);
        // A wrapper cannot tell whether its spawn has returned, and so whether it is the pool's own.
        // It makes only calls that are safe either way.
        let resize = self.resize().prop_map(move |op| Op::Pool(pool, op));
        let early = weighted([(4, self.brief_call(pool)), (self.resizes, resize.boxed())]);
        let wrapper = (calls(early, self.latches), on_exit.clone());
        (self.fault(), calls(edge, 0), wrapper, hook.clone(), hook, on_exit).prop_map(
            |(fault, on_spawn, (before_body, after_body), on_start, on_stop, on_exit)| Life {
                fault,
                on_spawn,
                before_body,
                after_body,
                on_start,
                on_stop,
                on_exit,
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
fn made_legal(id: usize, mut pool: Settings) -> Settings {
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
    // A pool whose last start fails does not yet allow for tasks that its queue has lost.
    if pool.queue.loses_tasks() {
        pool.lives
            .iter_mut()
            .for_each(|life| _ = life.fault.take_if(|fault| fault.prevents_start()));
    }
    let fails = |life: &Life| matches!(life.fault, Some(Fault::SpawnFails(_) | Fault::SpawnPanics));
    if pool.lives.iter().any(fails) {
        for life in &mut pool.lives {
            // A submit then joins the threads that have left. Another pool's start hook may be
            // making it, so they must not wait for one.
            for ops in [&mut life.on_stop, &mut life.after_body, &mut life.on_exit] {
                ops.retain(|op| op.submits_to().is_none_or(|to| to == id));
            }
            // A wrapper's submit may still join a thread that waits for its start.
            life.before_body.retain(|op| op.submits_to().is_none());
        }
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
