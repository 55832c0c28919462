//! Users' code that calls the pool that is running it (G13).

use super::prelude::*;

pub fn scenarios() -> Vec<Scenario> {
    vec![
        Scenario::new("caller-waits-for-queued", "G13 G2", caller_waits_for_queued),
        Scenario::each("guard", "G13 G11", [Form::Execute, Form::Submit], guard),
        Scenario::each("recursion", "G13 G1", [Form::Execute, Form::Submit], recursion),
        Scenario::new("strict-forms", "G5 G13", strict_forms),
        Scenario::new("hooks", "G13 G7", hooks),
        Scenario::each("inline", "G13 G7", Form::ALL, inline),
    ]
}

/// The caller holds no lock while it runs a task, so the worker can still reach the queue.
fn caller_waits_for_queued() {
    let ((rig, held), queued_ran) = (Rig::busy(fixed(1, 1), 1, 0), Gate::new());
    rig.execute(move || queued_ran.open());
    rig.submit(Form::OrRun, move || {
        held.open();
        queued_ran.wait();
    })
    .unwrap();
    rig.settle();
}

/// A captured guard uses the pool when it is dropped, and is gone before its task counts as done.
fn guard(form: Form) {
    struct Guard(Rig);
    impl Drop for Guard {
        fn drop(&mut self) {
            assert_eq!(self.0.pool.stats().completed, 0, "G11: a task is done before its captures");
            self.0.execute(|| ());
        }
    }
    let rig = Rig::idle(fixed(1, 0));
    let guard = Guard(rig.clone());
    rig.submit(form, move || _ = &guard).unwrap();
    rig.wait_idle(Forever).unwrap();
    assert_eq!(update(|world| world.ledger.count(Fate::Ran)), 2, "G11: wait_idle returns early");
    rig.settle();
}

/// One worker and no capacity, so a task that waited for room would wait for itself.
fn recursion(form: Form) {
    fn visit(rig: &Rig, form: Form, depth: usize) {
        for _ in 0..depth {
            let inner = rig.clone();
            rig.submit(form, move || visit(&inner, form, depth - 1)).unwrap();
        }
    }
    let rig = Rig::idle(fixed(1, 0));
    let inner = rig.clone();
    rig.execute(move || visit(&inner, form, 2));
    rig.wait_idle(Forever).unwrap();
    assert_eq!(update(|world| world.ledger.count(Fate::Ran)), 5, "G1: a node is not visited");
    rig.settle();
}

fn strict_forms() {
    let rig = Rig::idle(fixed(1, 0));
    let inner = rig.clone();
    rig.execute(move || {
        let refusals =
            [Form::Try, Form::Timed(AlwaysTimesOut)].map(|form| inner.submit(form, || ()).err());
        assert_eq!(refusals, [Some(Reason::Full), Some(Reason::TimedOut)], "G5: not strict");
    });
    rig.settle();
}

/// The start hook's submit overflows the queue, and the stop hook's is refused.
fn hooks() {
    let hook = |_| {
        assert_unlocked();
        if let Some(rig) = Rig::current() {
            _ = rig.wait_idle(Forever);
            _ = rig.submit(Form::Execute, || ());
        }
    };
    let rig = Rig::idle(fixed(1, 0).on_worker_start(hook).on_worker_stop(hook).prestart(false));
    rig.execute(|| ());
    rig.shut_down(Shutdown::Drain);
    rig.settle();
}

/// An inline pool has no thread, and its callers can still race.
fn inline(form: Form) {
    let rig = Rig::idle(fixed(1, 0).inline());
    let closer = rig.spawn(|rig| rig.shut_down(Shutdown::Drain));
    let inner = rig.clone();
    if let Ok(accepted) = rig.submit(form, move || _ = inner.submit(form, || ())) {
        let fate = update(|world| world.ledger.fate(accepted.task));
        assert_eq!(fate, Some(Fate::Ran), "G1: an inline pool does not run the task in its caller");
    }
    closer();
    rig.settle();
}
