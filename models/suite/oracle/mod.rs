//! What every execution must satisfy, whatever its scenario: each task has one fate, the counters'
//! invariants hold after each transition, no thread is left, and nothing deadlocks.

mod invariants;
mod ledger;
mod tasks;
mod world;

use std::any::Any;

pub use ledger::Fate;
pub use tasks::{disposing, task};
pub use world::{until, update, Gate, World};

use crate::ctl::{Ctl, State};
use crate::protocol::Protocol;
use crate::report;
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
            world.peak_workers = world.peak_workers.max(after.ctl.count());
            world.pool = *after;
        }
        #[cfg(selvedge_shuttle)]
        world.replay.step(call, &verdict, state).unwrap_or_else(|error| panic!("{error}"));
    });
}

/// Call this when a wait for termination has succeeded.
pub fn assert_joined() {
    assert_eq!(update(|world| world.threads), 0, "G8: a thread outlives the wait for termination");
    assert_eq!(unjoined(), 0, "G8: the wait for termination returns with a thread unjoined");
}

/// The pool's threads that nobody has joined. Real threads do not tell.
pub fn unjoined() -> usize {
    #[cfg(checked)]
    return crate::checker::unjoined();
    #[cfg(not(checked))]
    0
}

/// Runs one execution of a scenario, and judges it.
pub fn judge(scenario: impl FnOnce()) {
    report::run().executions += 1;
    trace::clear();
    world::reset();
    #[cfg(checked)]
    crate::checker::forget_threads();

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
        let size = [world.peak_workers, world.callers + 1, world.ledger.len()];
        report::run().size.iter_mut().zip(size).for_each(|(most, now)| *most = now.max(*most));
    });
}
