//! What is accepted, what is refused, and the order in which it runs.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::prelude::*;

pub fn scenarios() -> Vec<Scenario> {
    vec![
        Scenario::each("busy-lock-is-not-full", "G9 G4", SMALL, busy_lock_is_not_full),
        Scenario::each("last-place", "G5 G9", GROWTHS, last_place),
        Scenario::new("displace-oldest", "G10 G1", displace_oldest),
        Scenario::new("displace-past-a-shell", "G10 G1", || displace_the_backlog(1, 1)).waits(0),
        Scenario::new("displace-past-two", "G10 G1", || displace_the_backlog(2, 0)).waits(0),
        Scenario::new("first-in-first-out", "G10", first_in_first_out),
        Scenario::each("order-survives", "G10", UPSETS, order_survives).large(),
    ]
}

/// N idle workers and capacity k accept N + k tasks, whoever holds the lock meanwhile.
fn busy_lock_is_not_full(Capacity(capacity): Capacity) {
    let (rig, gate) = (Rig::idle(fixed(2 - capacity, capacity)), Gate::new());
    let submit = move |rig: &Rig| rig.submit(Form::Try, move || gate.wait()).err();
    let other = rig.spawn(submit);
    assert_eq!([submit(&rig), other()], [None, None], "G9: Full, with room to spare");
    assert_eq!(submit(&rig), Some(Reason::Full), "G5: a full pool accepts a task");
    gate.open();
    rig.settle();
}

/// Two submitters want the one worker that may still start. Exactly one gets it.
fn last_place(growth: Growth) {
    let (rig, gate) = Rig::busy(pool(1, 2, 0).growth(growth), 1, 0);
    let submit = move |rig: &Rig| rig.submit(Form::Try, move || gate.wait()).is_ok();
    let other = rig.spawn(submit);
    assert_ne!(submit(&rig), other(), "G5: both or neither get the last worker");
    rig.let_go(gate);
}

/// The oldest task in the queue may be on its way to the worker, and then the next one goes.
fn displace_oldest() {
    let (rig, gate) = (Rig::idle(fixed(1, 2)), Gate::new());
    rig.execute(move || gate.wait());
    (0..3).for_each(|_| _ = rig.submit(Form::Force, || ()).unwrap());
    gate.open();
    rig.settle();
    assert_eq!(update(|world| world.ledger.order.clone()), [0, 2, 3], "G10: the wrong task goes");
}

/// Only the task behind all those with a free worker can go, whatever shells are in front.
fn displace_the_backlog(workers: usize, cancels: usize) {
    let (rig, gate) = (Rig::idle(fixed(workers, 1)), Gate::new());
    let submit = |form| rig.submit(form, move || gate.wait()).unwrap();
    // So many that no cancel leads to a sweep.
    let mut live = Vec::from_iter((0..=workers).map(|_| submit(Form::Submit)));
    for _ in 0..cancels {
        if live[0].cancel() {
            live.remove(0);
            live.push(submit(Form::Execute));
        }
    }
    submit(Form::Force);
    let fate = update(|world| world.ledger.fate(live[workers].task));
    assert_eq!(fate, Some(Fate::HandedBack), "G10: a task with a free worker is displaced");
    rig.let_go(gate);
}

fn first_in_first_out() {
    let rig = Rig::idle(fixed(1, 2));
    (0..4).for_each(|_| rig.execute(|| ()));
    rig.settle();
    assert_order(&[0, 1, 2, 3]);
}

/// A call that takes tasks out of the middle of the queue.
#[derive(Clone, Copy, Debug)]
enum Upset {
    Displacement,
    Sweep,
    ShutdownNow,
}

const UPSETS: [Upset; 3] = [Upset::Displacement, Upset::Sweep, Upset::ShutdownNow];

harness::thread_local!(static LAST_RUN: Cell<Option<usize>> = const { Cell::new(None) });

/// Tasks that have free workers keep their order too. Two workers may begin theirs in either order,
/// so it shows only when one worker runs both.
fn order_survives(upset: Upset) {
    const WORKERS: usize = 2;
    // So many that cancelling them leads to a sweep.
    const BACKLOG: usize = WORKERS + 1;
    let rig = Rig::idle(fixed(WORKERS, BACKLOG));
    let went_back = Arc::new(AtomicBool::new(false));
    let submit = |form, number| {
        let went_back = went_back.clone();
        let run = move || {
            let last = LAST_RUN.with(|last| last.replace(Some(number)));
            went_back.fetch_or(last > Some(number), Relaxed);
        };
        rig.submit(form, run).unwrap()
    };
    let tasks = Vec::from_iter((0..WORKERS + BACKLOG).map(|number| submit(Form::Submit, number)));
    match upset {
        Upset::Displacement => _ = submit(Form::Force, tasks.len()),
        Upset::Sweep => tasks[WORKERS..].iter().for_each(|task| _ = task.cancel()),
        Upset::ShutdownNow => _ = rig.shut_down(Shutdown::Now),
    }
    rig.wait_idle(Forever).unwrap();
    assert!(!went_back.load(Relaxed), "G10: a worker runs a task after a later one");
}
