//! Workers that poll before they sleep, as the default back end's do. A notification that is sent
//! while one is polling reaches nobody, so it has to look again.
//!
//! These are for loom. Under shuttle, every scenario has executions that poll.

use super::prelude::*;

pub fn scenarios() -> Vec<Scenario> {
    let all = [
        Scenario::each("worker-sleeps", "G2 G1", SMALL, worker_sleeps),
        Scenario::each("worker-retires", "G3 G2", GROWTHS, super::inbox::last_worker_retires),
        Scenario::each("shutdown", "G7 G8", Shutdown::BOTH, shutdown),
        Scenario::new("full-inbox", "G2 G1", full_inbox),
        Scenario::each("blocked-submitters", "G2 G16", SMALL, blocked_submitters).waits(0),
        Scenario::new("wait-idle", "G2 G11", wait_idle),
    ];
    all.map(Scenario::polling).into()
}

/// A task can arrive before the worker polls, while it does, or as it goes to sleep.
fn worker_sleeps(Capacity(capacity): Capacity) {
    let rig = Rig::finishing(fixed(1, capacity), 1, 0);
    rig.execute(|| ());
    rig.settle();
}

/// A shutdown wakes no worker that is polling.
fn shutdown(how: Shutdown) {
    let rig = Rig::finishing(fixed(1, 1), 1, 0);
    rig.shut_down(how);
    rig.wait_terminated(Forever).unwrap();
    rig.release();
}

/// While a submitter polls, the worker may empty the inbox, recall its room and go to sleep.
fn full_inbox() {
    let rig = Rig::finishing(fixed(1, 1), 1, 1);
    rig.execute(|| ());
    rig.settle();
}

/// Room appears for a blocked submitter while the worker polls, and a later submitter is in line.
fn blocked_submitters(Capacity(capacity): Capacity) {
    let (rig, gate) = Rig::busy(fixed(1, capacity), 1, capacity);
    let [sleeper] = rig.blocked([Form::Execute]);
    gate.open();
    rig.execute(|| ());
    sleeper().unwrap();
    rig.settle();
}

/// The pool is idle while its worker polls.
fn wait_idle() {
    let rig = Rig::finishing(fixed(1, 1), 1, 1);
    rig.wait_idle(Forever).unwrap();
    rig.settle();
}
