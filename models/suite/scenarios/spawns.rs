//! Spawns that fail. Each budget lets every spawn in its scenario fail, or any few of them.

use std::io::ErrorKind;
use std::sync::mpsc;

use super::prelude::*;
use crate::BuildError;

pub fn scenarios() -> Vec<Scenario> {
    vec![
        Scenario::new("at-build", "G8 G6", at_build).failing_spawns(1).waits(0).deep(1),
        Scenario::each("no-worker", "G3 G9", GROWTHS, no_worker).failing_spawns(3).waits(0).deep(1),
        Scenario::each("one-worker", "G3 G2", SMALL, one_worker).failing_spawns(2),
        Scenario::new("two-wait-for-room", "G2 G3", two_wait_for_room).failing_spawns(2).waits(0),
        Scenario::new("last-worker-retires", "G3 G5", last_worker_retires)
            .failing_spawns(2)
            .large()
            .deep(0),
        Scenario::new("timeout-during-a-spawn", "G5 G3", timeout_during_a_spawn).failing_spawns(1),
        Scenario::new("at-resize", "G3 G6", at_resize).failing_spawns(1).waits(0),
        Scenario::new("thread-starts-anyway", "G1 G3", thread_starts_anyway),
    ]
}

/// All or nothing: a failed build leaves no thread.
fn at_build() {
    match Rig::build(fixed(2, 0)) {
        Ok(rig) => {
            assert_eq!(update(|world| world.pool.idle), 2, "G4: build returns before its workers");
            rig.settle();
        }
        Err(error) => assert!(matches!(error, BuildError::SpawnFailed(_)), "G9: {error}"),
    }
}

/// Neither may queue behind the other's spawn, which can yet fail.
fn no_worker(growth: Growth) {
    let rig = Rig::idle(pool(0, 1, 1).growth(growth));
    let other = rig.spawn(|rig| _ = rig.submit(Form::Try, || ()));
    _ = rig.submit(Form::Execute, || ());
    other();
    assert!(update(|world| world.failed_starts) <= 2, "G3: a submit spawns more than once");
    rig.settle();
}

/// With a worker, the task queues if there is room, and otherwise waits for room.
fn one_worker(Capacity(capacity): Capacity) {
    let rig = Rig::finishing(pool(1, 2, capacity), 1, 0);
    rig.execute(|| ());
    rig.settle();
}

/// A roll-back is room for one that has not tried to spawn, and not for one that has.
fn two_wait_for_room() {
    let (rig, gate) = Rig::busy(pool(1, 2, 0), 1, 0);
    let submitters = [(); 2].map(|()| rig.spawn(|rig| rig.execute(|| ())));
    until(|world| world.failed_starts == 2 || world.ledger.count(Fate::Ran) > 0);
    set_up(|| {
        gate.open();
        submitters.into_iter().for_each(|submitter| submitter());
    });
    rig.settle();
}

/// A spawn under way is no reason to think that a worker will be left.
fn last_worker_retires() {
    let rig = Rig::retiring(pool(0, 2, 1), 1);
    (0..2).for_each(|_| _ = rig.submit(Form::Try, || ()));
    rig.settle();
}

/// The one worker times out while a second is being spawned, and must not count on it.
fn timeout_during_a_spawn() {
    let rig = Rig::finishing(pool(1, 2, 0).keep_alive(AlwaysTimesOut.duration()), 1, 0);
    _ = rig.submit(Form::Try, || ());
    rig.settle();
}

fn at_resize() {
    let (rig, gate) = Rig::busy(fixed(1, 2), 1, 2);
    rig.resize(3, 3);
    rig.let_go(gate);
}

/// A spawner that reports an error has started the body after all. It must not become a worker.
fn thread_starts_anyway() {
    let (sender, strays) = mpsc::channel();
    let settings = pool(0, 1, 1).spawn_with(move |_, _, body| {
        sender.send(spawn(body)).unwrap();
        update(|world| world.failed_starts += 1);
        Err(ErrorKind::Other.into())
    });
    let rig = Rig::build(settings).unwrap();
    let failed = Some(Reason::SpawnFailed(ErrorKind::Other));
    assert_eq!(rig.submit(Form::Execute, || ()).err(), failed, "G3: the task does not come back");
    strays.try_recv().unwrap()();
    rig.settle();
}
