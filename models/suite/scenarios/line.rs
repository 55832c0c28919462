//! Submitters that poll for room with their tasks in the inbox's line. Most are held up in their
//! polls, as one is that has yielded its core.

use std::sync::Mutex;

use harness::Role;

use super::prelude::*;

pub fn scenarios() -> Vec<Scenario> {
    let rivals = product(&SMALL, &[Form::Try, Form::Execute]);
    let all = [
        Scenario::each("oldest-first", "G10 G5", SMALL, oldest_first),
        Scenario::each("rival", "G16 G2", rivals, rival),
        Scenario::new("leaves", "G1 G9", leaves),
        Scenario::each("shutdown", "G7 G1", Shutdown::BOTH, shutdown),
        Scenario::new("state-seen", "G7", state_seen),
        Scenario::new("failed-start", "G16", failed_start).failing_spawns(2),
        Scenario::new("cancel", "G14", cancel),
    ];
    all.map(|scenario| scenario.polling().checkers_only()).into()
}

/// Starts a submitter for each form in turn. Returns them once all are in line, with the gate that
/// lets them go on.
fn in_line<const N: usize>(
    rig: &Rig,
    forms: [Form; N],
) -> ([impl FnOnce() -> Result<Accepted, Reason> + use<N>; N], Gate) {
    let (arrivals, resume) = ([(); N].map(|()| Gate::new()), Gate::new());
    let expected = Mutex::new(arrivals.into_iter());
    harness::during_polls(move || {
        let is_caller = harness::role() != Role::Worker;
        if let Some(arrival) = is_caller.then(|| expected.lock().unwrap().next()).flatten() {
            arrival.open();
            resume.wait();
        }
    });
    let start = |nth: usize| {
        let form = forms[nth];
        let submitter = rig.spawn(move |rig| rig.submit(form, || ()));
        arrivals[nth].wait();
        submitter
    };
    (set_up(|| std::array::from_fn(start)), resume)
}

/// The worker alone serves the line.
fn oldest_first(Capacity(capacity): Capacity) {
    let (rig, gate) = Rig::busy(fixed(1, capacity), 1, capacity);
    let (submitters, resume) = in_line(&rig, [Form::Execute; 2]);
    gate.open();
    let tasks = Vec::from_iter(0..capacity + 3);
    let count = tasks.len();
    until(move |world| world.ledger.count(Fate::Ran) == count);
    assert_order(&tasks);
    set_up(|| {
        resume.open();
        submitters.into_iter().for_each(|submitter| _ = submitter().unwrap());
    });
    rig.settle();
}

/// A later submitter finds room that the worker has made, and has not yet lent.
fn rival((Capacity(capacity), form): (Capacity, Form)) {
    let (rig, gate) = Rig::busy(fixed(1, capacity), 1, capacity);
    let ([submitter], resume) = in_line(&rig, [Form::Execute]);
    gate.open();
    _ = rig.submit(form, || ());
    let waited = set_up(|| {
        resume.open();
        submitter().unwrap()
    });
    rig.settle();
    let first = update(|world| world.ledger.order[capacity + 1]);
    assert_eq!(first, waited.task, "G16: a later submit takes the room of one that is in line");
}

/// One place is lent as two submitters give up. Each has its own task either accepted or back.
fn leaves() {
    let (rig, gate) = Rig::busy(fixed(1, 1), 1, 0);
    let queued = set_up(|| rig.submit(Form::Submit, || ()).unwrap());
    let (submitters, resume) = in_line(&rig, [Form::Timed(AlwaysTimesOut); 2]);
    resume.open();
    assert!(queued.cancel());
    let accepted = submitters.into_iter().filter_map(|submitter| submitter().ok()).count();
    assert!(accepted <= 1, "G5: two tasks take one place");
    rig.let_go(gate);
}

/// The task gets in before the shutdown, or else it comes back.
fn shutdown(how: Shutdown) {
    let (rig, gate) = Rig::busy(fixed(1, 0), 1, 0);
    let ([submitter], resume) = in_line(&rig, [Form::Execute]);
    gate.open();
    resume.open();
    rig.shut_down(how);
    _ = submitter();
    rig.settle();
}

/// The worker may have read the word before the state moved, and be about to serve the line.
fn state_seen() {
    let rig = Rig::finishing(fixed(1, 0), 1, 0);
    let closer = rig.spawn(|rig| rig.shut_down(Shutdown::Drain));
    let state = rig.pool.state();
    let accepted = state != State::Running && rig.submit(Form::Execute, || ()).is_ok();
    assert!(!accepted, "G7: a pool that is shut down takes a task");
    closer();
    rig.settle();
}

/// While spawns fail, submitters take room that cannot be lent. So none may rely on the line.
fn failed_start() {
    let (rig, gate) = Rig::busy(pool(1, 2, 1).growth(Growth::QueueFirst), 1, 0);
    let queued = rig.submit(Form::Submit, || ()).unwrap();
    let has_grown = rig.submit(Form::Try, || ()).is_ok();
    if has_grown {
        return rig.let_go(gate);
    }
    assert!(queued.cancel());
    rig.execute(|| ());
    harness::during_polls(|| {
        assert_eq!(
            harness::role(),
            Role::Worker,
            "G16: a submitter is in line after a failed start"
        );
    });
    _ = rig.submit(Form::Timed(AlwaysTimesOut), || ());
    rig.let_go(gate);
}

/// A job that another thread has moved from the line knows that it is in the queue.
fn cancel() {
    let (rig, gate) = Rig::busy(fixed(1, 1), 1, 0);
    let queued = set_up(|| rig.submit(Form::Submit, || ()).unwrap());
    let ([submitter], resume) = in_line(&rig, [Form::Submit]);
    resume.open();
    assert!(queued.cancel());
    assert!(submitter().unwrap().cancel());
    assert!(rig.submit(Form::Try, || ()).is_ok(), "G14: a cancelled task keeps its place");
    rig.let_go(gate);
}
