//! The end of a thread's life: its thread-locals' destructors, and who joins it (G8).
//!
//! Platforms destroy thread-locals in two ways, and each scenario runs under both.

use std::cell::RefCell;
use std::io::ErrorKind;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use harness::{DUE, Locals, pass_time, unjoined, until_quiet};

use super::prelude::*;
use crate::{Builder, Pool, WaitError};

pub fn scenarios() -> Vec<Scenario> {
    let all = |locals: Locals| {
        let suffix = if locals == Locals::Orderly { "" } else { "-disorderly" };
        let name = |name: &str| format!("{name}{suffix}");
        let (indices, workers) = ([0, 1], [Workers(0), Workers(1)]);
        let submits = Scenario::new(&name("destructor-submits"), "G13 G3 G8", destructor_submits);
        // Every order of the destructors multiplies the executions.
        let submits = match locals {
            Locals::Orderly => submits.waits(0),
            _ => submits.large().deep(0),
        };
        [
            Scenario::new(&name("retire-and-drop"), "G8", retire_and_drop).large().deep(0),
            Scenario::new(&name("no-pile-up"), "G8", no_pile_up).waits(0).deep(1),
            Scenario::each(&name("one-waits-for-another"), "G8", indices, one_waits_for_another)
                .waits(0),
            Scenario::new(&name("destructor-is-own"), "G13 G8", destructor_is_own),
            Scenario::new(&name("destructor-drops-pool"), "G13 G8", destructor_drops_pool),
            Scenario::new(&name("destructor-joins"), "G13 G14", destructor_joins),
            submits.failing_spawns(1),
            Scenario::each(
                &name("destructor-in-another-pool"),
                "G8",
                FirstUse::ALL,
                in_another_pool,
            ),
            Scenario::new(&name("detached-in-another-pool"), "G8", detached_in_another_pool),
            Scenario::each(&name("submit-frees-a-stack"), "G8", workers, submit_frees_a_stack)
                .failing_spawns(1)
                .waits(0)
                .samples(100, 0),
            Scenario::each(&name("resize-frees-a-stack"), "G8", workers, resize_frees_a_stack)
                .waits(0)
                .samples(100, 0),
            Scenario::new(&name("destructor-meets-dropped-body"), "G13 G3", meets_dropped_body)
                .waits(0),
            Scenario::new(&name("hook-passes-a-spawn"), "G8", hook_passes_a_spawn).waits(0),
            Scenario::new(&name("room-for-one-stack"), "G3", room_for_one_stack),
            Scenario::new(&name("room-for-two-stacks"), "G8", room_for_two_stacks).waits(0),
            Scenario::new(&name("try-passes-stop-hooks"), "G9 G8", try_passes_stop_hooks).large(),
        ]
        .map(|scenario| scenario.locals(locals).checkers_only())
    };
    [Locals::Orderly, Locals::Disorderly].into_iter().flat_map(all).collect()
}

struct Destructor(Option<Box<dyn FnOnce()>>);

impl Drop for Destructor {
    fn drop(&mut self) {
        assert_unlocked();
        self.0.take().into_iter().for_each(|f| f());
    }
}

harness::thread_local!(static LOCAL: RefCell<Destructor> = RefCell::new(Destructor(None)));

/// Has one of this thread's thread-locals call `f` when it is destroyed.
pub fn at_thread_end(f: impl FnOnce() + 'static) {
    LOCAL.with(|local| local.borrow_mut().0 = Some(Box::new(f)));
}

/// A fixed pool's workers, about to retire now that its core has been lowered to none.
pub fn retiring(settings: Builder, workers: usize) -> Rig {
    set_up(|| {
        let rig = Rig::build(settings.keep_alive(DUE)).unwrap();
        rig.resize(0, workers);
        until_quiet();
        rig
    })
}

/// The drop can come while one retired thread is joining the other, and must wait for both.
fn retire_and_drop() {
    retiring(unwrapped(2, 2, 0), 2).release();
}

fn no_pile_up() {
    let rig = Rig::build(unwrapped(0, 1, 0)).unwrap();
    for _ in 0..3 {
        rig.execute(|| ());
        // A fault may wake the worker early, with part of its keep-alive left.
        while pass_time(MayTimeOut.duration()) > 0 {}
        assert!(unjoined() <= 1, "G8: retired threads pile up");
    }
    set_up(|| rig.release());
}

/// No thread's ending may wait for another's: the other may be waiting for it.
fn one_waits_for_another(waiter: usize) {
    let other_has_ended = Gate::new();
    let settings = unwrapped(2, 2, 0).on_worker_start(move |index| {
        at_thread_end(move || match index == waiter {
            true => other_has_ended.wait(),
            false => other_has_ended.open(),
        });
    });
    let rig = retiring(settings, 2);
    until_quiet();
    set_up(|| rig.release());
}

fn destructor_is_own() {
    let settings = unwrapped(1, 1, 0).on_worker_start(|_| {
        at_thread_end(|| {
            let answer = Rig::current().unwrap().pool.wait_terminated();
            assert_eq!(answer, Err(WaitError::WouldDeadlock), "G13: a destructor is not own");
        });
    });
    let rig = retiring(settings, 1);
    rig.shut_down(Shutdown::Drain);
    rig.wait_terminated(Forever).unwrap();
    rig.release();
}

/// The drop must not wait for the thread that it runs on.
fn destructor_drops_pool() {
    let settings = unwrapped(0, 1, 0).keep_alive(AlwaysTimesOut.duration());
    let (rig, main_has_let_go) = (Rig::build(settings).unwrap(), Gate::new());
    let inner = rig.clone();
    rig.execute(move || {
        main_has_let_go.wait();
        at_thread_end(move || inner.release());
    });
    rig.release();
    main_has_let_go.open();
    until_quiet();
}

/// The only worker is busy until the join returns, so the destructor has to run its own task.
fn destructor_joins() {
    let (joined, may_leave) = (Gate::new(), Gate::new());
    let destructor = move || {
        Rig::current().unwrap().submit(Form::Submit, || ()).unwrap().join();
        joined.open();
    };
    let rig = set_up(|| {
        let rig = Rig::build(unwrapped(0, 2, 0)).unwrap();
        rig.execute(move || joined.wait());
        rig.execute(move || _ = (at_thread_end(destructor), may_leave.wait()));
        until_quiet();
        rig.resize(0, 1);
        rig
    });
    may_leave.open();
    joined.wait();
    set_up(|| rig.release());
}

/// A pool with no `spawn_with`, whose workers wait at the gate. One more thread has ended unjoined.
fn with_an_ended_thread(workers: usize) -> (Rig, Gate) {
    set_up(|| {
        let settings = unwrapped(0, workers + 1, 0).keep_alive(Duration::ZERO);
        let (rig, busy, ending) = (Rig::build(settings).unwrap(), Gate::new(), Gate::new());
        (0..workers).for_each(|_| rig.execute(move || busy.wait()));
        rig.execute(move || ending.wait());
        ending.open();
        until_quiet();
        assert_eq!(unjoined(), workers + 1);
        (rig, busy)
    })
}

/// The OS may refuse one thread, for want of the stack that the submit then frees.
fn submit_frees_a_stack(Workers(workers): Workers) {
    let (rig, busy) = with_an_ended_thread(workers);
    let accepted = rig.pool.try_execute(move || busy.wait()).is_ok();
    assert!(accepted, "G8: a thread that has ended causes a refusal");
    assert_eq!(unjoined(), workers + 1, "G8: a spawn leaves an ended thread unjoined");
    set_up(|| _ = (busy.open(), rig.release()));
}

fn resize_frees_a_stack(Workers(workers): Workers) {
    let (rig, busy) = with_an_ended_thread(workers);
    rig.resize(0, 3);
    assert_eq!(unjoined(), workers, "G8: a resize leaves an ended thread unjoined");
    set_up(|| _ = (busy.open(), rig.release()));
}

/// Its submit may have to spawn, and so may one from outside that then fails and joins it.
fn destructor_submits() {
    let submit = || _ = Rig::current().map(|rig| rig.pool.execute(|| ()));
    let first = std::sync::Once::new();
    let hook = move |_| first.call_once(|| at_thread_end(submit));
    let rig = retiring(unwrapped(1, 1, 0).on_worker_start(hook), 1);
    submit();
    until_quiet();
    set_up(|| rig.release());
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

/// A destructor resizes another pool, whose retired thread is waiting for it in a destructor too.
fn in_another_pool(first_use: FirstUse) {
    let (may_resize, resized) = (Gate::new(), Gate::new());
    let (rig, other) = set_up(|| {
        let other = Arc::new(unwrapped(0, 1, 0).keep_alive(Duration::ZERO).build().unwrap());
        let shared = Arc::downgrade(&other);
        let resize = move || {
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
    resized.wait();
    set_up(|| _ = (drop(other), rig.release()));
}

/// The same on a thread whose task has dropped its pool, so that no list has it.
fn detached_in_another_pool() {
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

/// A destructor's submit waits for a start whose body has been dropped. The spawner must fail that
/// start before it reaps the destructor's thread.
fn meets_dropped_body() {
    let submit = || _ = Rig::current().map(|rig| rig.pool.execute(|| ()));
    let (ending, spawning, spawns) = (Gate::new(), Gate::new(), AtomicUsize::new(0));
    let destructor = move || {
        ending.open();
        spawning.wait();
        submit();
    };
    let settings =
        unwrapped(1, 1, 0).spawn_with(move |_, thread, body| match spawns.fetch_add(1, Relaxed) {
            0 => thread.spawn(move || {
                at_thread_end(destructor);
                body();
            }),
            1 => {
                spawning.open();
                drop(body);
                thread.spawn(|| ())
            }
            _ => thread.spawn(body),
        });
    let rig = retiring(settings, 1);
    ending.wait();
    submit();
    until_quiet();
    set_up(|| rig.release());
}

/// A stop hook will join no thread, so after a failed spawn it has no reason to wait for another.
fn hook_passes_a_spawn() {
    let (spawning, refused, spawns) = (Gate::new(), Gate::new(), AtomicUsize::new(0));
    let hook = move |_| {
        spawning.wait();
        assert!(Rig::current().unwrap().pool.try_execute(|| ()).is_err());
        refused.open();
    };
    let settings = unwrapped(1, 2, 0).on_worker_stop(hook).spawn_with(move |_, thread, body| {
        match spawns.fetch_add(1, Relaxed) {
            0 => return thread.spawn(body),
            1 => _ = (spawning.open(), refused.wait()),
            _ => {}
        }
        Err(ErrorKind::OutOfMemory.into())
    });
    let rig = retiring(settings, 2);
    until(|world| world.pool.leaving == 1);
    assert!(rig.pool.execute(|| ()).is_err());
    set_up(|| rig.release());
}

/// Has the OS refuse a thread while so many `stacks` belong to threads that have not been joined.
fn room_for(stacks: usize, settings: Builder) -> Builder {
    settings.spawn_with(move |_, thread, body| match unjoined() < stacks {
        true => thread.spawn(body),
        false => Err(ErrorKind::OutOfMemory.into()),
    })
}

/// A retired thread has the only stack. That is no reason to refuse a task.
fn room_for_one_stack() {
    let rig = retiring(room_for(1, unwrapped(1, 1, 0)), 1);
    assert!(rig.pool.execute(|| ()).is_ok(), "G3: a thread that has left causes a refusal");
    until_quiet();
    set_up(|| rig.release());
}

/// A failed set-up has the second stack, and its task overfills the queue. So the next submit starts
/// a worker that carries no task.
fn room_for_two_stacks() {
    let gate = Gate::new();
    let rig = set_up(|| {
        let rig = Rig::build(room_for(2, unwrapped(1, 2, 0))).unwrap();
        rig.execute(move || gate.wait());
        fail_set_ups(Some(SetUpFailure::HookPanics), 1);
        until_quiet();
        rig.execute(|| ());
        until_quiet();
        fail_set_ups(None, 0);
        rig
    });
    _ = rig.pool.try_execute(|| ());
    until_quiet();
    let ran = update(|world| world.ledger.count(Fate::Ran));
    assert_eq!(ran, 1, "G8: a thread that has ended costs the pool a worker");
    set_up(|| {
        gate.open();
        until_quiet();
        rig.release();
    });
}

/// A try that spawns waits for no thread that is still leaving, however many there are.
fn try_passes_stop_hooks() {
    let (workers, hooks) = (9, Gate::new());
    let rig =
        retiring(unwrapped(workers, workers, 0).on_worker_stop(move |_| hooks.wait()), workers);
    until(move |world| world.pool.leaving == workers);
    assert!(rig.pool.try_execute(|| ()).is_ok(), "G9: a pool with room refuses a task");
    hooks.open();
    until_quiet();
    set_up(|| rig.release());
}
