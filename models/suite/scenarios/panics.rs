//! A panic costs no worker and spoils no count, wherever it comes from.

use std::panic::resume_unwind;
use std::sync::Arc;

use super::prelude::*;
use crate::{BuildError, Job, JoinError, Task};

pub fn scenarios() -> Vec<Scenario> {
    vec![
        Scenario::each("task", "G12 G1", BOTH, in_a_task),
        Scenario::new("payload", "G12", in_the_payload),
        Scenario::each("handle", "G12 G14", BOTH, behind_a_handle),
        Scenario::new("captures", "G12 G14", in_the_captures),
        Scenario::new("caller-run", "G12", in_the_caller),
        Scenario::each("hooks", "G12 G8", BOTH, in_the_hooks),
        Scenario::new("spawn", "G13 G12 G3", in_the_spawn),
        Scenario::new("no-hook", "G12 G13", with_no_hook),
    ]
}

fn assert_reported(panics: usize) {
    assert_eq!(update(|world| world.reported), panics, "G12: on_panic has the wrong count");
}

fn in_a_task(shut_down: bool) {
    let rig = Rig::idle(fixed(1, 1));
    rig.execute(crash);
    rig.execute(|| ());
    if shut_down {
        rig.shut_down(false);
    }
    rig.wait_idle(FOREVER).unwrap();
    let stats = rig.0.stats();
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

/// The handle gets the panic or else `on_panic` does, whichever end lets go last.
fn behind_a_handle(joined: bool) {
    let rig = Rig::idle(fixed(1, 0));
    let handle = rig.0.submit(task(crash).1).unwrap();
    if joined {
        assert!(matches!(handle.join(), Err(JoinError::Panicked(_))), "G14: a panic is lost");
    } else {
        _ = handle.is_finished();
        drop(handle);
    }
    rig.settle();
    assert_reported(usize::from(!joined));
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
    let handle = rig.0.submit(move || drop(capture)).unwrap();
    let cancelled = handle.cancel();
    let outcome = handle.join();
    assert_eq!(matches!(outcome, Err(JoinError::Cancelled)), cancelled, "G14: {outcome:?}");
    rig.release();
    assert_reported(usize::from(cancelled));
}

fn in_the_caller() {
    let rig = Rig::finishing(fixed(1, 0), 1, 0);
    rig.offer(Form::OrRun, crash).unwrap();
    rig.settle();
    assert_reported(1);
}

/// A panicking start hook fails `build` if it waits for the hook, and otherwise costs nothing.
fn in_the_hooks(prestart: bool) {
    let settings = fixed(1, 0).on_worker_start(|_| crash()).on_worker_stop(|_| crash());
    match Rig::build(settings.prestart(prestart)) {
        Ok(rig) if !prestart => (rig.execute(|| ()), rig.release()).1,
        Err(BuildError::StartHookPanicked(_)) if prestart => {}
        _ => panic!("G12: build misjudges a panicking start hook"),
    }
    assert_reported(2);
}

/// The task comes back, and `on_panic` is not kept waiting for the spawn that it reports.
fn in_the_spawn() {
    let settings = watched(pool(0, 1, 1)).spawn_with(|_, _, _| {
        update(|world| world.failed_spawns += 1);
        resume_unwind(Box::new(()))
    });
    let settings = settings.on_panic(|_| until(|world| world.pool.ctl.count() == 0));
    let rig = Rig(Arc::new(settings.build().unwrap()));
    let failed = Some(Reason::SpawnFailed(std::io::ErrorKind::Other));
    assert_eq!(rig.offer(Form::Execute, || ()).err(), failed, "G3: the task does not come back");
    let other = rig.spawn(|rig| rig.shut_down(false));
    _ = rig.offer(Form::Execute, || ());
    other();
    rig.settle();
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
