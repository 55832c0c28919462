//! Threads that are spawned and never become workers, and start hooks that use the pool (G3).

use std::io::ErrorKind;

use super::prelude::*;

const FAILURES: [SetUpFailure; 3] = SetUpFailure::ALL;
const SPAWN_FAILED: Reason = Reason::SpawnFailed(ErrorKind::Other);

pub fn scenarios() -> Vec<Scenario> {
    let forms = [Form::Execute, Form::Try, Form::TimedSubmit(AlwaysTimesOut)];
    let hook_fates = [None, Some(SetUpFailure::HookPanics)];
    let two_ways = [SetUpFailure::HookPanics, SetUpFailure::WrapperReturns];
    vec![
        Scenario::each("at-build", "G8 G3 G12", FAILURES, at_build).waits(0),
        Scenario::each("no-worker", "G3 G1 G12", product(&FAILURES, &forms), no_worker),
        Scenario::each("tries-again", "G3", FAILURES, tries_again).waits(0),
        Scenario::each("two-submitters", "G3 G2", two_ways, two_submitters).large().deep(0),
        Scenario::each("one-worker", "G3 G2 G12", product(&FAILURES, &SMALL), one_worker),
        Scenario::each("last-worker-stays", "G3 G5", two_ways, last_worker_stays),
        Scenario::each("shutdown", "G3 G1 G8", product(&two_ways, &Shutdown::BOTH), shutdown)
            .waits(0),
        Scenario::new("overflow-is-bounded", "G5", overflow_is_bounded).waits(0),
        Scenario::new("resize-allows-a-try", "G2 G4", resize_allows_a_try).large(),
        Scenario::new("try-does-not-wait", "G9", try_does_not_wait),
        Scenario::each("hook-submits", "G3 G13", hook_fates, hook_submits),
        Scenario::new("try-passes-the-stranded", "G9 G3", try_passes_the_stranded)
            .failing_spawns(1)
            .waits(0),
        Scenario::new("hook-joins", "G13 G14", hook_joins),
        Scenario::new("spawner-submits", "G3 G13", spawner_submits),
        Scenario::new("hooks-meet", "G13 G2", hooks_meet).waits(0),
    ]
}

/// All or nothing: the first worker is joined too.
fn at_build(failure: SetUpFailure) {
    fail_set_ups(Some(failure), 1);
    assert!(Rig::build(fixed(2, 0)).is_err(), "G3: build succeeds without its workers");
}

fn no_worker((failure, form): (SetUpFailure, Form)) {
    let rig = Rig::idle(pool(0, 1, 1));
    fail_set_ups(Some(failure), 0);
    let refusal = rig.submit(form, || ()).err();
    assert_eq!(refusal, Some(SPAWN_FAILED), "G3: the task does not come back");
    rig.settle();
}

/// The later submit can come while the failed thread is still ending.
fn tries_again(failure: SetUpFailure) {
    let rig = Rig::idle(pool(0, 1, 1));
    fail_set_ups(Some(failure), 0);
    _ = rig.submit(Form::Execute, || ());
    fail_set_ups(None, 0);
    assert!(rig.submit(Form::Try, || ()).is_ok(), "G3: a later submit does not try again");
    rig.settle();
}

/// Neither may queue behind the other's start.
fn two_submitters(failure: SetUpFailure) {
    let rig = Rig::idle(pool(0, 1, 1));
    fail_set_ups(Some(failure), 0);
    let other = rig.spawn(|rig| rig.submit(Form::Try, || ()).err());
    let refusals = [rig.submit(Form::Execute, || ()).err(), other()];
    assert_eq!(refusals, [Some(SPAWN_FAILED); 2], "G3: a task does not come back");
    rig.settle();
}

/// The task goes to the worker that exists, even if that has gone to sleep or the queue is full.
fn one_worker((failure, Capacity(capacity)): (SetUpFailure, Capacity)) {
    let (rig, gate) = (Rig::idle(pool(1, 2, capacity)), Gate::new());
    let thread = || harness::current().id();
    let first = set_up(|| {
        let held = move || {
            gate.wait();
            thread()
        };
        let handle = rig.pool.submit(task(held).1).unwrap();
        until(|world| world.ledger.count(Fate::Running) == 1);
        handle
    });
    fail_set_ups(Some(failure), 1);
    let second = rig.pool.submit(task(thread).1).unwrap();
    gate.open();
    until(|world| world.ledger.count(Fate::Ran) == 2);
    rig.settle();
    assert_eq!(second.join().ok(), first.join().ok(), "G3: a failed thread runs a task");
}

/// The worker's keep-alive passes while the thread that carries a task has yet to fail.
fn last_worker_stays(failure: SetUpFailure) {
    let (rig, gate) = Rig::busy(pool(0, 2, 0).keep_alive(AlwaysTimesOut.duration()), 1, 0);
    fail_set_ups(Some(failure), 1);
    rig.execute(|| ());
    gate.open();
    until(|world| world.threads == 0);
    rig.settle();
}

/// The same when a shutdown tells the worker to leave.
fn shutdown((failure, how): (SetUpFailure, Shutdown)) {
    let (rig, gate) = Rig::busy(pool(1, 2, 0), 1, 0);
    fail_set_ups(Some(failure), 1);
    rig.execute(|| ());
    gate.open();
    rig.shut_down(how);
    rig.wait_terminated(Forever).unwrap();
    rig.settle();
}

/// Each failed start may leave its task in a full queue, but not without end.
fn overflow_is_bounded() {
    let (rig, gate) = Rig::busy(pool(1, 2, 0), 1, 0);
    fail_set_ups(Some(SetUpFailure::HookPanics), 1);
    for _ in 0..3 {
        set_up(|| {
            _ = rig.submit(Form::Try, || ());
            until(|world| world.threads == 1);
        });
    }
    assert!(rig.pool.stats().queued <= 2, "G5: failed starts queue more than capacity + max");
    gate.open();
    rig.settle();
}

/// A blocked submitter has had its try at a start, behind a queue that a failed one has overfilled.
fn resize_allows_a_try() {
    let (rig, gate) = Rig::busy(pool(1, 2, 0).growth(Growth::QueueFirst), 1, 0);
    fail_set_ups(Some(SetUpFailure::HookPanics), 1);
    let [submitter] = set_up(|| {
        rig.execute(|| ());
        until(|world| world.threads == 1);
        let blocked = rig.blocked([Form::Execute]);
        until(|world| world.threads == 1);
        blocked
    });
    fail_set_ups(None, 0);
    rig.resize(1, 3);
    submitter().unwrap();
    rig.let_go(gate);
}

/// With a worker in the pool, no submit waits for another's start hook.
fn try_does_not_wait() {
    let hook = Gate::new();
    let settings = pool(1, 2, 0).on_worker_start(move |index| {
        if index == 1 {
            hook.wait();
        }
    });
    let (rig, gate) = Rig::busy(settings, 1, 0);
    rig.submit(Form::Try, || ()).unwrap();
    let refusal = rig.submit(Form::Try, || ()).err();
    assert_eq!(refusal, Some(Reason::Full), "G9: a pool with no room is not Full");
    hook.open();
    gate.open();
    rig.settle();
}

/// The hook's task is accepted with no worker, and runs whatever becomes of the hook.
fn hook_submits(failure: Option<SetUpFailure>) {
    let rig = Rig::idle(pool(0, 1, 0).on_worker_start(|index| {
        Rig::current().unwrap().execute(|| ());
        start_hook(index);
    }));
    fail_set_ups(failure, 0);
    let refusal = rig.submit(Form::Execute, || ()).err();
    assert_eq!(refusal, failure.map(|_| SPAWN_FAILED), "G3: the submit misjudges the start");
    rig.wait_idle(Forever).unwrap();
    rig.settle();
}

/// A failed thread is running its hook's task. A submit whose spawn fails must not join that thread.
fn try_passes_the_stranded() {
    let gate = Gate::new();
    let rig = Rig::idle(pool(0, 1, 0).on_worker_start(move |index| {
        Rig::current().unwrap().execute(move || gate.wait());
        start_hook(index);
    }));
    fail_set_ups(Some(SetUpFailure::HookPanics), 0);
    set_up(|| _ = rig.submit(Form::Execute, || ()));
    assert!(rig.submit(Form::Try, || ()).is_err(), "G3: the task does not come back");
    gate.open();
    rig.wait_idle(Forever).unwrap();
    rig.settle();
}

/// No worker exists yet, so the hook has to run its own task.
fn hook_joins() {
    let hook = |_| Rig::current().unwrap().submit(Form::Submit, || ()).unwrap().join();
    let rig = Rig::idle(pool(0, 1, 0).on_worker_start(hook));
    rig.execute(|| ());
    rig.settle();
}

/// `spawn_with` submits and then fails, so its caller is the only thread that can run the task.
fn spawner_submits() {
    let rig = Rig::idle(pool(0, 1, 0).spawn_with(|_, _, _| {
        _ = Rig::current().unwrap().submit(Form::Execute, || ());
        update(|world| world.failed_starts += 1);
        Err(ErrorKind::Other.into())
    }));
    let closer = rig.spawn(|rig| rig.shut_down(Shutdown::Drain));
    assert!(rig.submit(Form::Execute, || ()).is_err(), "G3: the task does not come back");
    closer();
    rig.settle();
}

/// `build` spawns every core worker before it waits for any.
fn hooks_meet() {
    let arrived = [Gate::new(), Gate::new()];
    let settings = fixed(2, 0).on_worker_start(move |index| {
        arrived[index].open();
        arrived[1 - index].wait();
    });
    Rig::build(settings).unwrap().settle();
}
