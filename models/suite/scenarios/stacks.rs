//! Joining ended threads in time, so that their stacks cause no refusal (G8).

use std::io::ErrorKind;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use harness::{pass_time, unjoined, until_quiet};

use super::endings::retiring;
use super::prelude::*;
use crate::Builder;

pub fn scenarios() -> Vec<Scenario> {
    let workers = [Workers(0), Workers(1)];
    let all = [
        Scenario::new("no-pile-up", "G8", no_pile_up).waits(0).deep(1),
        Scenario::each("submit-frees-a-stack", "G8", workers, submit_frees_a_stack)
            .failing_spawns(1)
            .waits(0)
            .samples(100, 0),
        Scenario::each("resize-frees-a-stack", "G8", workers, resize_frees_a_stack)
            .waits(0)
            .samples(100, 0),
        Scenario::new("hook-passes-a-spawn", "G8", hook_passes_a_spawn).waits(0),
        Scenario::new("room-for-one-stack", "G3", room_for_one_stack),
        Scenario::new("room-for-two-stacks", "G8", room_for_two_stacks).waits(0),
        Scenario::each(
            "rival-frees-the-stack",
            "G8",
            [Workers(1), Workers(3)],
            rival_frees_the_stack,
        )
        .waits(0),
        Scenario::new("try-passes-stop-hooks", "G9 G8", try_passes_stop_hooks).large(),
    ];
    all.into_iter().flat_map(Scenario::on_each_platform).collect()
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
pub fn room_for(stacks: usize, settings: Builder) -> Builder {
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

/// A thread ends during a spawn, which fails for want of its stack. A resize may be the one to join it,
/// even one whose limits are refused.
fn rival_frees_the_stack(Workers(core): Workers) {
    let [busy, stopping, failed] = [(); 3].map(|()| Gate::new());
    let spawns = AtomicUsize::new(0);
    let settings = unwrapped(1, 2, 0).keep_alive(Duration::ZERO);
    let settings = settings.on_worker_stop(move |_| stopping.wait());
    let settings = settings.spawn_with(move |_, thread, body| {
        if spawns.fetch_add(1, Relaxed) != 2 {
            return thread.spawn(body);
        }
        set_up(|| _ = (stopping.open(), until_quiet()));
        failed.open();
        Err(ErrorKind::OutOfMemory.into())
    });
    let rig = set_up(|| {
        let rig = Rig::build(settings).unwrap();
        rig.execute(move || busy.wait());
        until_quiet();
        rig.execute(|| ());
        until(|world| world.pool.leaving == 1);
        rig
    });
    let rival = rig.spawn(move |rig| _ = (failed.wait(), rig.pool.resize(core, 2)));
    let accepted = rig.pool.try_execute(move || busy.wait()).is_ok();
    assert!(accepted, "G8: a thread that has ended causes a refusal");
    rival();
    set_up(|| _ = (busy.open(), rig.release()));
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
