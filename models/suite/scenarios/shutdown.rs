//! Shutdown races.

use super::prelude::*;
use crate::{Task, stop_requested};

pub fn scenarios() -> Vec<Scenario> {
    let forms = || product(&Form::ALL, &Shutdown::BOTH);
    let (plain, handles) = Form::ALL.split_at(6);
    vec![
        Scenario::each("push-after-close", "G7 G1 G8", forms(), push_after_close),
        Scenario::each("first-submit", "G7 G6 G8", product(plain, &Shutdown::BOTH), first_submit)
            .waits(0)
            .deep(1),
        Scenario::each(
            "first-handle",
            "G7 G6 G8 G14",
            product(handles, &Shutdown::BOTH),
            first_submit,
        )
        .large()
        .deep(0),
        Scenario::each("late-submit", "G7", forms(), late_submit),
        Scenario::each("full-pool", "G7 G1", forms(), full_pool),
        Scenario::each("blocked-submitters", "G7 G2", Shutdown::BOTH, blocked_submitters),
        Scenario::each("two-workers", "G7 G1 G8", Shutdown::BOTH, |how| two_workers(how, 1))
            .deep(2),
        Scenario::each("two-workers-two-tasks", "G7 G1 G8", Shutdown::BOTH, |how| {
            two_workers(how, 2)
        })
        .waits(0)
        .deep(1),
        Scenario::each("two-waiters", "G8 G2", [Forever, MayTimeOut], two_waiters).waits(0).deep(1),
        Scenario::new("stop-is-final", "G6 G7", stop_is_final),
        Scenario::new("hand-back-order", "G10 G1", hand_back_order),
        Scenario::each("from-a-task", "G13 G7", Shutdown::BOTH, from_a_task),
        Scenario::each("build-and-drop", "G8 G2", [Workers(0), Workers(1)], build_and_drop),
        Scenario::new("build-two-and-drop", "G8 G2", || build_and_drop(Workers(2))).large().deep(0),
        Scenario::new("drop-two", "G8 G2", || Rig::idle(fixed(2, 0)).release()),
        Scenario::new("drop-drains", "G1 G8", drop_drains).waits(2),
        Scenario::each(
            "submit-then-drop",
            "G13 G1 G8",
            product(&Form::ALL, &[LastOwner::Main, LastOwner::Task]),
            submit_then_drop,
        ),
    ]
}

/// The state is read, shutdown completes, and the task is queued: it must still run.
fn push_after_close((form, how): (Form, Shutdown)) {
    submit_against_shutdown(Rig::idle(fixed(1, 1)), form, how);
}

/// The same when the submit has to start the pool's first worker.
fn first_submit((form, how): (Form, Shutdown)) {
    submit_against_shutdown(Rig::idle(fixed(1, 1).prestart(false)), form, how);
}

fn submit_against_shutdown(rig: Rig, form: Form, how: Shutdown) {
    let submitter = rig.spawn(move |rig| rig.submit(form, || ()));
    rig.shut_down(how);
    let answer = submitter();
    rig.settle();
    answer.into_iter().for_each(Accepted::join);
}

fn late_submit((form, how): (Form, Shutdown)) {
    let rig = Rig::finishing(fixed(1, 1), 1, 0);
    rig.shut_down(how);
    assert_eq!(rig.submit(form, || ()).err(), Some(Reason::ShutDown), "G7: a late submit");
    rig.settle();
}

/// No room ever appears, so each form refuses, displaces, runs the task or is freed by the shutdown.
fn full_pool((form, how): (Form, Shutdown)) {
    let (rig, gate) = Rig::busy(fixed(1, 1), 1, 1);
    let submitter = rig.spawn(move |rig| _ = rig.submit(form, || ()));
    assert_eq!(
        rig.shut_down(how),
        usize::from(how == Shutdown::Now),
        "G1: the wrong tasks are handed back"
    );
    submitter();
    gate.open();
    rig.settle();
}

/// Shutdown frees both while the worker is still held.
fn blocked_submitters(how: Shutdown) {
    let (rig, gate) = Rig::busy(fixed(1, 0), 1, 0);
    let submitters = rig.blocked([Form::Execute, Form::Timed(MayTimeOut)]);
    rig.shut_down(how);
    for submitter in submitters {
        assert!(submitter().is_err(), "G5: a full pool accepts a task");
    }
    gate.open();
    rig.settle();
}

/// Shutdown can land between a worker's notification and its waking.
fn two_workers(how: Shutdown, tasks: usize) {
    let rig = Rig::idle(fixed(2, 1));
    let submitter =
        rig.spawn(move |rig| (0..tasks).for_each(|_| _ = rig.submit(Form::Execute, || ())));
    rig.shut_down(how);
    submitter();
    rig.settle();
}

/// Each waiter returns only when the worker has been joined, whichever of them joins it.
fn two_waiters(limit: Limit) {
    let rig = Rig::idle(fixed(1, 0));
    let waiter = rig.spawn(move |rig| _ = rig.wait_terminated(limit));
    rig.shut_down(Shutdown::Drain);
    rig.wait_terminated(Forever).unwrap();
    waiter();
    rig.settle();
}

/// `shutdown` must not take a stopped pool back to Shutdown.
fn stop_is_final() {
    let (rig, gate) = (Rig::idle(fixed(1, 1)), Gate::new());
    set_up(|| {
        rig.execute(move || {
            gate.wait();
            assert!(stop_requested(), "G7: a task does not see shutdown_now");
        });
        until(|world| world.ledger.count(Fate::Running) == 1);
    });
    let other = rig.spawn(|rig| rig.shut_down(Shutdown::Drain));
    rig.shut_down(Shutdown::Now);
    other();
    assert_eq!(rig.pool.state(), State::Stop, "G6: the state moves backward");
    gate.open();
    rig.settle();
}

/// The task that is on its way to the worker runs, and the rest come back in order.
fn hand_back_order() {
    let rig = Rig::idle(fixed(1, 2));
    (0..3).for_each(|_| rig.execute(|| ()));
    let returned = rig.pool.shutdown_now();
    assert!(returned.len() < 3, "G1: an active task is handed back");
    rig.release();
    returned.into_iter().for_each(Task::run);
    assert_order(&[0, 1, 2]);
}

fn from_a_task(how: Shutdown) {
    let rig = Rig::idle(fixed(1, 1));
    let inner = rig.clone();
    rig.execute(move || {
        inner.shut_down(how);
        _ = (inner.wait_terminated(Forever), inner.wait_idle(Forever));
    });
    _ = rig.submit(Form::Execute, || ());
    rig.wait_terminated(Forever).unwrap();
    rig.settle();
}

/// With 0 core workers, this is a pool that never ran anything.
fn build_and_drop(Workers(core): Workers) {
    Rig::build(pool(core, 2, 0)).unwrap().release();
}

/// The drop can come just as the last task ends.
fn drop_drains() {
    Rig::finishing(fixed(1, 1), 1, 1).release();
    assert_eq!(update(|world| world.ledger.count(Fate::Ran)), 2, "G1: drop loses a task");
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum LastOwner {
    Main,
    Task,
}

/// No call can overlap a drop. The nearest thing is a task that submits and lets go of the pool,
/// either just before its owner does or after, when the drop is on the worker.
fn submit_then_drop((form, last): (Form, LastOwner)) {
    let (rig, first_has_let_go) = (Rig::idle(fixed(1, 1)), Gate::new());
    let let_go = move |rig: Rig, owner: LastOwner| {
        if owner == last {
            first_has_let_go.wait();
        }
        rig.release();
        first_has_let_go.open();
    };
    let inner = rig.clone();
    rig.execute(move || {
        assert!(inner.submit(form, || ()).is_ok(), "G9: a pool with room refuses a task");
        let_go(inner, LastOwner::Task);
    });
    let_go(rig, LastOwner::Main);
}
