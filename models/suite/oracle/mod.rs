//! What every execution must satisfy, whatever its scenario: each task has one fate, the counters'
//! invariants hold after each transition, no thread is left, and nothing deadlocks.

mod invariants;
mod ledger;
mod tasks;
mod world;

use std::any::Any;

pub use harness::unjoined;
pub use ledger::Fate;
pub use tasks::{disposing, task};
pub use world::{until, update, Gate, World};

use crate::ctl::{Ctl, State};
use crate::protocol::Protocol;
use crate::trace::{self, Step};

/// The facade calls this after each transition, and no other thread's transition comes between.
pub fn observe(call: &'static str, verdict: impl Any + Send + Copy, state: &impl Any) {
    let state: &dyn Any = state;
    let after = state.downcast_ref::<Protocol>();
    trace::record(match (after, state.downcast_ref::<Result<Ctl, Ctl>>()) {
        (Some(&after), _) => Step::Decided(call, Box::new(verdict), Box::new(after)),
        (_, Some(&(Ok(ctl) | Err(ctl)))) => Step::Word("advances the state", ctl),
        _ => panic!("{call} shows neither the counters nor the word"),
    });
    update(|world| {
        if let Some(after) = after {
            invariants::check(after);
            invariants::check_step(world, &verdict, after);
            world.pool = *after;
        }
    });
}

/// Call this when a wait for termination has succeeded.
pub fn assert_joined() {
    assert_eq!(update(|world| world.threads), 0, "G8: a thread outlives the wait for termination");
    assert_eq!(unjoined(), 0, "G8: the wait for termination returns with a thread unjoined");
}

/// Call this from users' code: a task, a hook, a waker or a destructor.
pub fn assert_unlocked() {
    assert_eq!(harness::locks_held(), 0, "G13: users' code runs under a pool lock");
}

/// Runs one execution of a scenario, and judges it.
pub fn judge(scenario: impl FnOnce()) {
    scenario();

    // A pool that is dropped by one of its own tasks has nobody to join it.
    until(|world| world.threads == 0);
    update(|world| {
        let pool = world.pool;
        if pool != Protocol::default() {
            assert_eq!(pool.ctl.state(), State::Terminated, "G6: the pool never terminates");
            let expected = Protocol { limits: pool.limits, ctl: pool.ctl, ..Protocol::default() };
            assert_eq!(pool, expected, "G6: a gauge does not end at zero");
        }
        world.ledger.assert_settled();
    });
}
