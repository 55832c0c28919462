//! A cancel, against each way that its task can move (G14).

use super::prelude::*;

pub fn scenarios() -> Vec<Scenario> {
    let set_ups = [None, Some(SetUpFailure::HookPanics)];
    vec![
        Scenario::each("against-pop", "G14 G1 G2", [Workers(0), Workers(1)], against_pop),
        Scenario::each("against-carry", "G14 G1 G3", set_ups, against_carry).waits(0),
        Scenario::new("against-sweep", "G14 G9", against_sweep).waits(0),
        Scenario::new("frees-its-place", "G14 G9", frees_its_place),
        Scenario::new("lets-a-submitter-in", "G2 G14", lets_a_submitter_in),
        Scenario::each("keeps-the-order", "G10 G14", [0, 1, 2], keeps_the_order).large().deep(0),
        Scenario::new("then-shutdown-now", "G1 G14", then_shutdown_now),
    ]
}

/// The task is on its way to an idle worker, or next for a busy one. Another follows it.
fn against_pop(Workers(busy): Workers) {
    let rig = Rig::finishing(fixed(1, 2), busy, 0);
    let accepted = rig.submit(Form::Submit, || ()).unwrap();
    accepted.cancel();
    rig.execute(|| ());
    accepted.join();
    rig.settle();
}

/// The task is with a new thread, which runs it, or fails and puts it in the queue.
fn against_carry(failure: Option<SetUpFailure>) {
    let (rig, gate) = Rig::busy(pool(1, 2, 0), 1, 0);
    fail_set_ups(failure, 1);
    let accepted = rig.submit(Form::Submit, || ()).unwrap();
    accepted.cancel();
    until(|world| world.pool.ctl.count() == world.pool.workers);
    assert_eq!(rig.pool.stats().queued, 0, "G14: a cancelled task keeps its place");
    gate.open();
    accepted.join();
    rig.settle();
}

/// One cancel sweeps a custom queue, which takes the other's task out and puts it back.
fn against_sweep() {
    let (pool, gate, [first, second]) = set_up(|| {
        let (pool, gate) = (fixed(1, 3).build_ranked().unwrap(), Gate::new());
        let submit = |work| pool.submit_ranked(0, task(work).1).unwrap();
        pool.submit_ranked(0, task(move || gate.wait()).1).unwrap();
        until(|world| world.ledger.count(Fate::Running) == 1);
        let [shell, first, second] = [|| (); 3].map(submit);
        assert!(disposing(Fate::Cancelled, || shell.cancel()));
        (pool, gate, [first, second])
    });
    let rival = spawn(move || disposing(Fate::Cancelled, || first.cancel()));
    assert!(disposing(Fate::Cancelled, || second.cancel()) && rival());
    assert_eq!(pool.stats().queued, 0, "G14: a cancelled task keeps its place");
    set_up(|| _ = (gate.open(), drop(pool)));
}

fn frees_its_place() {
    let (rig, gate) = Rig::busy(fixed(1, 1), 1, 0);
    for _ in 0..3 {
        let accepted = rig.submit(Form::TrySubmit, || ());
        let accepted = accepted.expect("G14: a cancelled task keeps its place");
        assert!(accepted.cancel(), "G14: a queued task cannot be cancelled");
    }
    gate.open();
    rig.settle();
}

/// The worker is held throughout, so only the cancel can make room.
fn lets_a_submitter_in() {
    let (rig, gate) = Rig::busy(fixed(1, 1), 1, 0);
    let accepted = set_up(|| rig.submit(Form::Submit, || ()).unwrap());
    let submitter = rig.spawn(|rig| rig.execute(|| ()));
    accepted.cancel();
    submitter();
    gate.open();
    rig.settle();
}

/// Two of three are cancelled as the worker comes free, which sweeps the queue.
fn keeps_the_order(kept: usize) {
    let (rig, gate) = Rig::busy(fixed(1, 4), 1, 0);
    let accepted = set_up(|| [(); 3].map(|()| rig.submit(Form::Submit, || ()).unwrap()));
    set_up(|| rig.execute(|| ()));
    gate.open();
    (0..3).filter(|&at| at != kept).for_each(|at| _ = accepted[at].cancel());
    rig.settle();
    assert!(update(|world| world.ledger.order.is_sorted()), "G10: out of order");
}

/// What is left of a cancelled task is not handed back, nor taken for a live one.
fn then_shutdown_now() {
    let (rig, gate) = Rig::busy(fixed(1, 3), 1, 1);
    let accepted = rig.submit(Form::Submit, || ()).unwrap();
    rig.execute(|| ());
    accepted.cancel();
    assert_eq!(rig.shut_down(Shutdown::Now), 2, "G1: the wrong tasks are handed back");
    gate.open();
    rig.settle();
}
