//! A job that one pool has handed back goes to another, while a worker of the first uses its handle.

use super::prelude::*;
use crate::{Handle, Job};

pub fn scenarios() -> Vec<Scenario> {
    let all = [
        Scenario::new("join", "G1 G13 G14", || against_a_move(|handle| handle.join().unwrap())),
        Scenario::new("cancel", "G1 G14", || against_a_move(|handle| _ = handle.cancel())),
    ];
    all.map(|scenario| scenario.waits(0).checkers_only()).into()
}

/// The task that has displaced the job is still queued, and must not be mistaken for it.
fn against_a_move(call: fn(Handle<()>)) {
    let [may_call, busy] = [(); 2].map(|()| Gate::new());
    let (rig, second, job) = set_up(|| {
        let (rig, (job, handle)) = (Rig::idle(fixed(1, 1)), Job::with_handle(|| ()));
        rig.execute(move || _ = (may_call.wait(), call(handle)));
        let second = unwrapped(1, 1, 1).build().unwrap();
        second.execute(move || busy.wait()).unwrap();
        harness::until_quiet();
        rig.pool.execute(job).unwrap();
        let job = rig.pool.force_execute(task(|| ()).1).unwrap().unwrap();
        (rig, second, job)
    });
    may_call.open();
    second.execute(job).unwrap();
    harness::until_quiet();
    set_up(|| {
        busy.open();
        second.wait_idle().unwrap();
        let stats = second.stats();
        assert_eq!(stats.completed + stats.cancelled, 2, "G1: the second pool's tasks");
        drop(second);
        rig.wait_idle(Forever).unwrap();
        let ran = update(|world| world.ledger.count(Fate::Ran));
        assert_eq!(ran, 2, "G1: a task is left in the first pool");
        rig.settle();
    });
}
