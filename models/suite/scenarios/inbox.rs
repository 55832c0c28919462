//! Submits that take only the inbox's lock, against everything that must recall its room.

use super::prelude::*;

pub fn scenarios() -> Vec<Scenario> {
    let closings = product(&[Form::Execute, Form::Submit], &Shutdown::BOTH);
    vec![
        Scenario::each("worker-sleeps", "G2 G1", [1, 2].map(Capacity), worker_sleeps).waits(2),
        Scenario::each("last-worker-retires", "G3 G2", GROWTHS, last_worker_retires).deep(2),
        Scenario::each("shutdown", "G7 G1", closings, shutdown),
        Scenario::each("state-seen", "G7", Shutdown::BOTH, state_seen),
        Scenario::each("resize", "G4 G2", GROWTHS, resize),
        Scenario::new("below-max", "G4 G2", below_max),
        Scenario::new("capacity", "G5 G9", capacity),
        Scenario::new("order", "G10", order),
        Scenario::new("displace", "G10 G1", displace),
        Scenario::new("wait-idle", "G11 G2", wait_idle),
        Scenario::each("shrinks", "G2 G1", [Afterwards::Leaves, Afterwards::Sleeps], shrinks),
    ]
}

/// The worker finds its queue empty, and must look in the inbox before it sleeps.
fn worker_sleeps(Capacity(capacity): Capacity) {
    let rig = Rig::finishing(fixed(1, capacity), 1, 0);
    rig.execute(|| ());
    rig.execute(|| ());
    rig.settle();
}

/// The same, and it goes on to retire.
pub fn last_worker_retires(growth: Growth) {
    let settings = pool(0, 1, 1).growth(growth).keep_alive(AlwaysTimesOut.duration());
    let rig = Rig::finishing(settings, 1, 0);
    rig.execute(|| ());
    rig.settle();
}

/// A task that gets into the inbox in time is run or handed back, and none gets in afterwards.
fn shutdown((form, how): (Form, Shutdown)) {
    let (rig, gate) = Rig::busy(fixed(1, 2), 1, 0);
    let submitter = rig.spawn(move |rig| rig.submit(form, || ()).is_ok());
    let handed_back = rig.shut_down(how);
    _ = rig.submit(form, || ());
    let waiting = usize::from(submitter());
    let expected = if how == Shutdown::Now { waiting } else { 0 };
    assert_eq!(handed_back, expected, "G1: the wrong tasks are handed back");
    gate.open();
    rig.settle();
}

/// The state moves before the shutdown call can recall the room.
fn state_seen(how: Shutdown) {
    let (rig, gate) = Rig::busy(fixed(1, 1), 1, 0);
    let closer = rig.spawn(move |rig| rig.shut_down(how));
    let state = rig.pool.state();
    let accepted = rig.submit(Form::Try, || ()).is_ok();
    assert!(state == State::Running || !accepted, "G7: a pool that is shut down takes a task");
    closer();
    gate.open();
    rig.settle();
}

/// Room was lent because the pool could not grow. Now it can, and only that frees the held task.
fn resize(growth: Growth) {
    let (rig, gate) = Rig::busy(fixed(1, 2).growth(growth), 1, 0);
    rig.resize(2, 2);
    rig.execute(move || gate.open());
    rig.settle();
}

/// Below max, only a free worker's place may be lent: the second task needs a worker of its own.
fn below_max() {
    let (rig, second_ran) = (Rig::rested(pool(1, 2, 2), 1), Gate::new());
    // A resize wakes the worker with no task for it.
    rig.resize(1, 2);
    rig.execute(move || second_ran.wait());
    rig.execute(move || second_ran.open());
    rig.settle();
}

/// Exactly the capacity is accepted, however often the room is recalled and lent again.
fn capacity() {
    let (rig, gate) = Rig::busy(fixed(1, 3), 1, 0);
    let submit_two = |rig: &Rig| (0..2).filter(|_| rig.submit(Form::Try, || ()).is_ok()).count();
    let other = rig.spawn(submit_two);
    let inspector = rig.spawn(|rig| rig.pool.stats().queued);
    assert_eq!(submit_two(&rig) + other(), 3, "G5: the pool does not take exactly its capacity");
    assert!(inspector() <= 3, "G5: a task is queued beyond capacity");
    rig.let_go(gate);
}

/// The inbox may be collected into an empty queue or behind older tasks, by the worker or another.
fn order() {
    let rig = Rig::finishing(fixed(1, 4), 1, 1);
    let inspector = rig.spawn(|rig| rig.pool.stats());
    (0..2).for_each(|_| rig.execute(|| ()));
    inspector();
    rig.settle();
    assert_order(&[0, 1, 2, 3]);
}

/// The oldest task is in the queue, and a newer one is still in the inbox.
fn displace() {
    let (rig, gate) = Rig::busy(fixed(1, 2), 1, 1);
    let inspector = rig.spawn(|rig| rig.pool.stats());
    (0..2).for_each(|_| _ = rig.submit(Form::Force, || ()).unwrap());
    inspector();
    gate.open();
    rig.settle();
    assert_order(&[0, 2, 3]);
}

/// The counters may say that the pool is idle while a task is in the inbox.
fn wait_idle() {
    let rig = Rig::idle(fixed(1, 1));
    rig.resize(1, 1);
    rig.execute(|| ());
    rig.wait_idle(Forever).unwrap();
    rig.settle();
}

/// What the worker does once it has given the memory back.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Afterwards {
    /// It is surplus, and another worker is busy.
    Leaves,
    /// It is the only worker.
    Sleeps,
}

/// A worker shrinks the queue and the inbox, while a task arrives.
fn shrinks(afterwards: Afterwards) {
    let others = usize::from(afterwards == Afterwards::Leaves);
    let started = others + SPIKE + 2;
    let [stays, spike, last] = [(); 3].map(|()| Gate::new());
    let pool = set_up(|| {
        let pool = fixed(others + 1, 0).unbounded_queue().build_for::<Bulky>().unwrap();
        let held = |gate: Gate| pool.execute(bulky(move || gate.wait())).unwrap();
        (0..others).for_each(|_| held(stays));
        held(spike);
        (0..SPIKE).for_each(|_| pool.execute(bulky(|| ())).unwrap());
        held(last);
        spike.open();
        until(move |world| world.ledger.order.len() == started);
        pool.resize(1, 1).unwrap();
        pool
    });
    last.open();
    pool.execute(bulky(|| ())).unwrap();
    match afterwards {
        Afterwards::Leaves => until(|world| world.threads == 1),
        Afterwards::Sleeps => until(move |world| world.ledger.order.len() > started),
    }
    set_up(|| {
        stays.open();
        drop(pool);
    });
}
