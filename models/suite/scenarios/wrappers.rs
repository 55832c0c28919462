//! A `spawn_with` wrapper that calls its pool before the body, and so races the spawn's return.
//! The pool has no worker, so the wrapper must never wait for one (G13).

use std::io::ErrorKind;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use harness::until_quiet;

use super::endings::retiring;
use super::prelude::*;
use crate::{Pool, WaitError};

pub fn scenarios() -> Vec<Scenario> {
    let all = [
        Scenario::new("submits", "G13 G3", submits),
        Scenario::new("joins", "G13 G14", joins),
        Scenario::new("waits", "G13 G2", waits),
        Scenario::new("spawn-fails", "G8 G13", spawn_fails).waits(0),
    ];
    all.map(Scenario::checkers_only).into()
}

fn submits() {
    first_submit(2, |pool| pool.execute(task(|| ()).1).unwrap());
}

fn joins() {
    first_submit(2, |pool| pool.submit(task(|| ()).1).unwrap().join().unwrap());
}

fn waits() {
    first_submit(1, |pool| {
        let refusal = pool.wait_idle().err();
        assert_eq!(refusal, Some(WaitError::WouldDeadlock), "G13: a wrapper may wait for its pool");
    });
}

/// A retired thread's destructor submits, and so waits for the wrapper's start. The wrapper's own
/// spawn fails, and it must not join that thread to free its stack.
fn spawn_fails() {
    let submit = || _ = Rig::current().map(|rig| rig.pool.execute(|| ()));
    let spawns = AtomicUsize::new(0);
    let settings =
        unwrapped(1, 2, 0).spawn_with(move |_, thread, body| match spawns.fetch_add(1, Relaxed) {
            0 => thread.spawn(move || _ = (at_thread_end(submit), body())),
            1 => thread.spawn(move || wrapper(submit, body)),
            _ => Err(ErrorKind::OutOfMemory.into()),
        });
    let rig = retiring(settings, 2);
    until_quiet();
    set_up(|| rig.release());
}

/// Submits to an empty pool whose wrapper makes `call`, and sees that so many `tasks` run in all.
fn first_submit(tasks: usize, call: fn(&Pool)) {
    let rig = Rig::idle(unwrapped(0, 1, 0).spawn_with(move |_, thread, body| {
        thread.spawn(move || wrapper(|| call(&Rig::current().unwrap().pool), body))
    }));
    rig.execute(|| ());
    until(move |world| world.ledger.count(Fate::Ran) == tasks);
    set_up(|| rig.release());
}

fn wrapper(call: impl FnOnce(), body: impl FnOnce()) {
    update(|world| world.wrapper_calls = true);
    call();
    update(|world| world.wrapper_calls = false);
    body();
}
