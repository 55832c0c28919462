//! What an observed build of the pool calls after each transition. A scenario has one pool.

use harness::Role;

use super::world::update;
use crate::kernel::inside::{Call, Caller, Ctl, Protocol, Verdict, Wakes};
use crate::trace::{self, Step, WordStep};

/// A step of the protocol. The main lock is still held, so no other step comes between.
pub fn observe(
    _pool: usize,
    collected: usize,
    call: Call,
    verdict: Verdict,
    wakes: Wakes,
    lent: usize,
    &after: &Protocol,
) {
    trace::record(Step { collected, call, verdict, wakes, lent, after });
    if let Call::Submit(request) = call {
        assert_true_caller(request.caller);
    }
    update(|world| {
        world.pool = after;
        world.verdicts.push(verdict);
    });
}

/// A shutdown call's change to the word, which it makes with no lock.
pub fn observe_shutdown(_pool: usize, advanced: Result<Ctl, Ctl>) {
    let (Ok(ctl) | Err(ctl)) = advanced;
    trace::record(WordStep("advances the state", ctl));
}

/// The protocol has to take a submitter's word for who it is.
fn assert_true_caller(caller: Caller) {
    let is_worker = harness::role() == Role::Worker;
    let truthful = match caller {
        Caller::Outside => !is_worker,
        // A caller whose start has failed may have to run the queue.
        Caller::Own => is_worker || update(|world| world.failed_starts > 0),
        Caller::Starting => update(|world| world.pool.ctl.count() > world.pool.workers),
    };
    assert!(truthful, "G13: the pool takes a submitter for {caller:?}, which it is not");
}
