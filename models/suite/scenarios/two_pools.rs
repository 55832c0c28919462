//! A destructor on one pool's thread calls another pool, and must join none of its threads (G8).

use std::sync::Arc;
use std::time::Duration;

use harness::until_quiet;

use super::prelude::*;
use crate::Pool;

pub fn scenarios() -> Vec<Scenario> {
    let all = [
        Scenario::each("destructor-resizes", "G8", FirstUse::ALL, |first_use| {
            destructor_resizes(first_use, Joiner::Nobody);
        }),
        Scenario::each("joined-thread-resizes", "G8", FirstUse::ALL, |first_use| {
            destructor_resizes(first_use, Joiner::Owner);
        }),
        Scenario::new("detached-thread-resizes", "G8", detached_thread_resizes),
    ];
    all.into_iter().flat_map(Scenario::on_each_platform).collect()
}

/// Where a thread first uses a thread-local. That decides which of the pool's own it outlasts.
#[derive(Clone, Copy, Debug)]
enum FirstUse {
    Task,
    /// A wrapper that has already called a pool, so it comes between two of the pool's.
    BeforeTheBody,
    AfterDroppingTheBody,
}

impl FirstUse {
    const ALL: [Self; 3] = [Self::Task, Self::BeforeTheBody, Self::AfterDroppingTheBody];

    /// A pool whose only thread calls `f` there, and ends once it may. A wrapper calls `other` first.
    fn start(
        self,
        other: &Arc<Pool>,
        may_end: Gate,
        f: impl Fn() + Clone + Send + Sync + 'static,
    ) -> Rig {
        let (settings, other) =
            (unwrapped(0, 1, 0).keep_alive(Duration::ZERO), Arc::downgrade(other));
        if let Self::Task = self {
            let rig = Rig::build(settings).unwrap();
            rig.execute(move || _ = (f(), may_end.wait()));
            return rig;
        }
        let rig = Rig::build(settings.spawn_with(move |_, thread, body| {
            let (other, f) = (other.clone(), f.clone());
            thread.spawn(move || {
                other.upgrade().unwrap().resize(0, 1).unwrap();
                match self {
                    Self::BeforeTheBody => _ = (f(), body()),
                    _ => _ = (drop(body), f(), may_end.wait()),
                }
            })
        }));
        let rig = rig.unwrap();
        _ = rig.pool.execute(move || may_end.wait());
        rig
    }
}

/// Who is already in a join of the thread when its destructor runs.
#[derive(Clone, Copy, PartialEq)]
enum Joiner {
    Nobody,
    Owner,
}

/// A destructor resizes another pool, whose retired thread is waiting for it in a destructor too.
fn destructor_resizes(first_use: FirstUse, joiner: Joiner) {
    let (may_resize, resized) = (Gate::new(), Gate::new());
    let (rig, other) = set_up(|| {
        let other = Arc::new(unwrapped(0, 1, 0).keep_alive(Duration::ZERO).build().unwrap());
        let shared = Arc::downgrade(&other);
        let resize = move || {
            // No checker sees the marks, so none would try this order by itself.
            (joiner == Joiner::Owner).then(until_quiet);
            shared.upgrade().unwrap().resize(0, 2).unwrap();
            resized.open();
        };
        let rig = first_use.start(&other, may_resize, move || at_thread_end(resize.clone()));
        until_quiet();
        other.execute(move || at_thread_end(move || resized.wait())).unwrap();
        until_quiet();
        (rig, other)
    });
    may_resize.open();
    if joiner == Joiner::Owner {
        rig.shut_down(Shutdown::Drain);
        // The rig's own wait would expect the other pool's thread to be joined too.
        rig.pool.wait_terminated().unwrap();
    }
    resized.wait();
    set_up(|| _ = (drop(other), rig.release()));
}

/// The same on a thread whose task has dropped its pool, so that no list has it.
fn detached_thread_resizes() {
    let (may_drop, resized) = (Gate::new(), Gate::new());
    let other = set_up(|| {
        let rig = Rig::build(unwrapped(0, 1, 0)).unwrap();
        let other = Arc::new(unwrapped(0, 1, 0).keep_alive(Duration::ZERO).build().unwrap());
        let (shared, inner) = (Arc::downgrade(&other), rig.clone());
        let resize = move || {
            shared.upgrade().unwrap().resize(0, 2).unwrap();
            resized.open();
        };
        rig.execute(move || _ = (at_thread_end(resize), may_drop.wait(), inner.release()));
        rig.release();
        other.execute(move || at_thread_end(move || resized.wait())).unwrap();
        until_quiet();
        other
    });
    may_drop.open();
    resized.wait();
    set_up(|| _ = (until_quiet(), drop(other)));
}
