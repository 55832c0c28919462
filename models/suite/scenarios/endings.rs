//! The end of a thread's life: its thread-locals' destructors, and who may wait for them (G8).

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use harness::{DUE, until_quiet};

use super::prelude::*;
use crate::{Builder, WaitError};

pub fn scenarios() -> Vec<Scenario> {
    let all = [
        Scenario::new("retire-and-drop", "G8", retire_and_drop).large().deep(0),
        Scenario::each("one-waits-for-another", "G8", [0, 1], one_waits_for_another).waits(0),
        Scenario::new("destructor-is-own", "G13 G8", destructor_is_own),
        Scenario::new("destructor-drops-pool", "G13 G8", destructor_drops_pool),
        Scenario::new("destructor-joins", "G13 G14", destructor_joins),
        Scenario::new("destructor-meets-dropped-body", "G13 G3", meets_dropped_body).waits(0),
    ];
    let submits = Scenario::new("destructor-submits", "G13 G3 G8", destructor_submits);
    let [orderly, disorderly] = submits.failing_spawns(1).on_each_platform();
    // Every order of the destructors multiplies the executions.
    let submits = [orderly.waits(0), disorderly.large().deep(0)];
    all.into_iter().flat_map(Scenario::on_each_platform).chain(submits).collect()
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
