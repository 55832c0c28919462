//! A panic costs no worker and spoils no count, wherever it comes from.

use std::panic::resume_unwind;

use super::prelude::*;
use crate::{BuildError, Job, JoinError, Task};

pub fn scenarios() -> Vec<Scenario> {
    vec![
        Scenario::each("task", "G12 G1", [State::Running, State::Shutdown], in_a_task),
        Scenario::new("payload", "G12", in_the_payload),
        Scenario::each("handle", "G12 G14", [HandleIs::Joined, HandleIs::Dropped], behind_a_handle),
        Scenario::new("captures", "G12 G14", in_the_captures),
        Scenario::new("caller-run", "G12", in_the_caller),
        Scenario::each("hooks", "G12 G8", Startup::BOTH, in_the_hooks),
        Scenario::new("spawn", "G13 G12 G3", in_the_spawn),
        Scenario::new("wrapper", "G12 G8", in_the_wrapper).checkers_only(),
        Scenario::new("no-hook", "G12 G13", with_no_hook),
    ]
}

fn in_a_task(state: State) {
    let rig = Rig::idle(fixed(1, 1));
    rig.execute(crash);
    rig.execute(|| ());
    if state == State::Shutdown {
        rig.shut_down(Shutdown::Drain);
    }
    rig.wait_idle(Forever).unwrap();
    let stats = rig.pool.stats();
    assert_eq!((stats.completed, stats.panicked), (2, 1), "G12: a panic spoils a count");
    rig.settle();
    assert_reported(1);
}

/// Dropping it panics with another of its kind, for ever.
struct Bomb;

impl Drop for Bomb {
    fn drop(&mut self) {
        resume_unwind(Box::new(Self));
    }
}

fn in_the_payload() {
    let rig = Rig::idle(fixed(1, 1));
    rig.execute(|| resume_unwind(Box::new(Bomb)));
    rig.execute(|| ());
    rig.settle();
    assert_reported(1);
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum HandleIs {
    Joined,
    Dropped,
}

/// The handle gets the panic or else `on_panic` does, whichever end lets go last.
fn behind_a_handle(fate: HandleIs) {
    let rig = Rig::idle(fixed(1, 0));
    let handle = rig.pool.submit(task(crash).1).unwrap();
    if fate == HandleIs::Joined {
        assert!(matches!(handle.join(), Err(JoinError::Panicked(_))), "G14: a panic is lost");
    } else {
        _ = handle.is_finished();
        drop(handle);
    }
    rig.settle();
    assert_reported(usize::from(fate == HandleIs::Dropped));
}

/// The closure is dropped by the worker or by the cancel, and the handle resolves either way.
fn in_the_captures() {
    struct Capture;
    impl Drop for Capture {
        fn drop(&mut self) {
            crash();
        }
    }
    let (rig, capture) = (Rig::idle(fixed(1, 0)), Capture);
    let handle = rig.pool.submit(move || drop(capture)).unwrap();
    let cancelled = handle.cancel();
    let outcome = handle.join();
    assert_eq!(matches!(outcome, Err(JoinError::Cancelled)), cancelled, "G14: {outcome:?}");
    rig.release();
    assert_reported(usize::from(cancelled));
}

fn in_the_caller() {
    let rig = Rig::finishing(fixed(1, 0), 1, 0);
    rig.submit(Form::OrRun, crash).unwrap();
    rig.settle();
    assert_reported(1);
}

/// The start fails, the stop hook runs all the same, and both panics are reported.
fn in_the_hooks(startup: Startup) {
    fail_set_ups(Some(SetUpFailure::HookPanics), 0);
    let settings = fixed(1, 0).on_worker_stop(|_| crash()).prestart(startup == Startup::Prestart);
    match (startup, Rig::build(settings)) {
        (Startup::Lazy, Ok(rig)) => {
            assert!(rig.submit(Form::Execute, || ()).is_err(), "G3: a failed thread takes a task");
            rig.settle();
        }
        (Startup::Prestart, Err(BuildError::StartHookPanicked(_))) => {}
        _ => panic!("G12: build misjudges a panicking start hook"),
    }
    assert_reported(2);
}

/// The task comes back, and an `on_panic` that submits does not wait for the spawn that it reports.
fn in_the_spawn() {
    let settings = pool(0, 1, 1).spawn_with(|_, _, _| {
        update(|world| world.failed_starts += 1);
        resume_unwind(Box::new(()))
    });
    let settings = settings.on_panic(|_| _ = Rig::current().unwrap().submit(Form::Try, || ()));
    let rig = Rig::build(settings).unwrap();
    let failed = Some(Reason::SpawnFailed(std::io::ErrorKind::Other));
    assert_eq!(rig.submit(Form::Execute, || ()).err(), failed, "G3: the task does not come back");
    let other = rig.spawn(|rig| rig.shut_down(Shutdown::Drain));
    _ = rig.submit(Form::Execute, || ());
    other();
    rig.settle();
}

/// Only the thread's joiner can learn of a panic that follows its body.
fn in_the_wrapper() {
    let settings = unwrapped(1, 1, 0).spawn_with(|_, thread, body| {
        thread.spawn(|| {
            body();
            crash();
        })
    });
    set_up(|| Rig::build(settings).unwrap()).release();
    assert_reported(1);
}

/// With no `on_panic` and no join, whichever end lets go last drops the payload.
fn with_no_hook() {
    struct Payload;
    impl Drop for Payload {
        fn drop(&mut self) {
            assert_unlocked();
            update(|world| world.reported += 1);
        }
    }
    let (job, handle) = Job::with_handle::<_, ()>(|| resume_unwind(Box::new(Payload)));
    let runner = spawn(|| job.run());
    _ = handle.is_finished();
    drop(handle);
    runner();
    assert_reported(1);
}
