//! What every execution must satisfy, whatever its scenario: each task has one fate, each of the
//! protocol's steps keeps its rules, no thread is left, and nothing deadlocks.

mod ledger;
mod steps;
mod tasks;
mod world;

pub use ledger::Fate;
pub use steps::{observe, observe_shutdown, observe_upgrade};
pub use tasks::{disposing, task};
pub use world::{Gate, World, until, update};

use crate::State;
use crate::kernel::inside::Protocol;
use crate::replay::Replay;

/// Call this when a wait for termination has succeeded.
pub fn assert_joined() {
    assert_eq!(update(|world| world.threads), 0, "G8: a thread outlives the wait for termination");
    let unjoined = harness::unjoined();
    assert_eq!(unjoined, 0, "G8: the wait for termination returns with a thread unjoined");
}

/// Call this from users' code: a task, a hook, a waker or a destructor.
pub fn assert_unlocked() {
    assert_eq!(harness::locks_held(), 0, "G13: users' code runs under a pool lock");
}

/// Runs one execution of a scenario, and checks how it ends.
pub fn run_and_check(scenario: impl FnOnce()) {
    update(|world| world.replay = Some(Replay::default()));
    scenario();

    // A pool that is dropped by one of its own tasks has nobody to join it.
    until(|world| world.threads == 0);
    update(|world| {
        let pool = world.pool;
        if pool != Protocol::default() {
            assert_eq!(pool.ctl.state(), State::Terminated, "G6: the pool never terminates");
            let Protocol { limits, ctl, start_failed, .. } = pool;
            let expected = Protocol { limits, ctl, start_failed, ..Protocol::default() };
            assert_eq!(pool, expected, "G6: a gauge does not end at zero");
        }
        world.ledger.assert_settled();
    });
}
