//! A blocked submitter gets its turn (G16). With one worker, tasks run in the order of admission.

use super::prelude::*;
use crate::Pool;

pub fn scenarios() -> Vec<Scenario> {
    let cases = |capacities: &[usize]| {
        let capacities: Vec<_> = capacities.iter().copied().map(Capacity).collect();
        product(&capacities, &[Form::Execute, Form::Try])
    };
    let disturbances = [Disturbance::TimesOut, Disturbance::Shutdown];
    let rivals =
        product(&[Place::Task, Place::StartHook, Place::StopHook], &[Form::Execute, Form::Try]);
    vec![
        Scenario::each("one-blocked", "G16 G2", cases(&[0, 1]), overtaking::<1>),
        Scenario::each("two-blocked", "G16 G2", cases(&[0]), overtaking::<2>).large().deep(1),
        Scenario::each("three-blocked", "G16 G2", cases(&[0, 1, 2, 4]), overtaking::<3>).large(),
        Scenario::each("rival-from-another-pool", "G16 G13", rivals, rival_from_another_pool)
            .large()
            .deep(0)
            .checkers_only(),
        Scenario::each("try-yields", "G2 G9 G7", disturbances, try_yields),
        Scenario::new("own-thread-goes-first", "G13 G2", own_thread_goes_first),
    ]
}

/// `N` submitters are blocked when the worker comes free, and main then submits more tasks than
/// may overtake any of them.
fn overtaking<const N: usize>((Capacity(capacity), form): (Capacity, Form)) {
    let bound = (capacity.max(1) + 1) * N - 1;
    let (rig, gate) = Rig::busy(fixed(1, capacity), 1, capacity);
    let blocked = rig.blocked([Form::Execute; N]);
    gate.open();
    let later: Vec<_> = (0..=bound).filter_map(|_| rig.submit(form, || ()).ok()).collect();
    let blocked = blocked.map(|submitter| submitter().unwrap());
    rig.settle();

    let order = update(|world| world.ledger.order.clone());
    let position = |accepted: &Accepted| order.iter().position(|&task| task == accepted.task);
    for waited in &blocked {
        let overtakes = later.iter().filter(|task| position(task) < position(waited)).count();
        assert!(overtakes <= bound, "G16: {overtakes} later submits overtake a blocked one");
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Place {
    Task,
    StartHook,
    StopHook,
}

/// Another pool's thread is an outsider here, wherever it is in its life.
fn rival_from_another_pool((place, form): (Place, Form)) {
    let (rig, gate) = Rig::busy(fixed(1, 0), 1, 0);
    let [blocked] = rig.blocked([Form::Execute]);
    update(|world| world.only_outsiders_submit = true);
    let done = Gate::new();
    let rival = move |at| {
        if at == place {
            let rig = Rig::current().unwrap();
            gate.open();
            (0..2).for_each(|_| _ = rig.submit(form, || ()));
            drop(rig);
            done.open();
        }
    };
    let other = Pool::builder().workers(1).prestart(false);
    let other = other.on_worker_start(move |_| rival(Place::StartHook));
    let other = other.on_worker_stop(move |_| rival(Place::StopHook)).build().unwrap();
    other.execute(move || rival(Place::Task)).unwrap();
    other.shutdown();
    done.wait();
    let task = blocked().unwrap().task;
    set_up(|| _ = (drop(other), rig.settle()));

    // The first is the task that held the worker.
    let order = update(|world| world.ledger.order.clone());
    assert!(order[1..].iter().take(2).any(|&it| it == task), "G16: two overtake a blocked submit");
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Disturbance {
    TimesOut,
    Shutdown,
}

/// A try that leaves the room to a blocked submitter gets its answer, however that one leaves.
fn try_yields(disturbance: Disturbance) {
    let (rig, gate) = Rig::busy(fixed(1, 0), 1, 0);
    let limit = if disturbance == Disturbance::TimesOut { MayTimeOut } else { Forever };
    let [blocked] = rig.blocked([Form::Timed(limit)]);
    gate.open();
    let trier = rig.spawn(|rig| _ = rig.submit(Form::Try, || ()));
    if disturbance == Disturbance::Shutdown {
        rig.shut_down(Shutdown::Drain);
    }
    trier();
    _ = blocked();
    rig.settle();
}

/// A task must not wait behind a blocked submitter, who may be waiting for that task to end.
fn own_thread_goes_first() {
    let (rig, gate) = (Rig::idle(fixed(1, 0)), Gate::new());
    let inner = rig.clone();
    set_up(|| {
        rig.execute(move || {
            gate.wait();
            inner.execute(|| ());
        });
    });
    let [blocked] = rig.blocked([Form::Execute]);
    gate.open();
    blocked().unwrap();
    rig.settle();
}
