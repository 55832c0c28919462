//! What an observed build of the pool calls after each transition. The oracle follows a scenario's first
//! pool, and any other is a bystander.

use harness::Role;

use super::world::update;
use crate::kernel::inside::{Call, Caller, Ctl, Protocol, Verdict, Wakes};
use crate::replay::Observed;
use crate::trace::{self, WordStep};

/// A step of the protocol, which is held to the proof's rules. The main lock is still held, so no
/// other step comes between.
pub fn observe(
    pool: usize,
    collected: usize,
    call: Call,
    verdict: Verdict,
    wakes: Wakes,
    lent: usize,
    &protocol: &Protocol,
) {
    if update(|world| *world.followed.get_or_insert(pool)) != pool {
        return;
    }
    let step = Observed { collected, call, verdict, wakes, lent, protocol };
    trace::record(step);
    let replayed = update(|world| {
        world.pool = protocol;
        world.replay.as_mut().map_or(Ok(()), |replay| replay.follow(step))
    });
    replayed.unwrap_or_else(|broken| panic!("{broken}"));
    if let Call::Submit(request) = call {
        assert_true_caller(request.caller);
    }
}

/// A shutdown call's change to the word, which it makes with no lock.
pub fn observe_shutdown(_pool: usize, advanced: Result<Ctl, Ctl>) {
    let (Ok(ctl) | Err(ctl)) = advanced;
    trace::record(WordStep("advances the state", ctl));
}

/// A handle is about to share in its pool. No checker switches threads at an `Arc`, so none would see
/// that share become the last.
pub fn observe_upgrade() {
    assert_eq!(harness::locks_held(), 0, "G13: a pool may be dropped under a lock");
}

/// The protocol has to take a submitter's word for who it is.
fn assert_true_caller(caller: Caller) {
    let is_worker = harness::role() == Role::Worker;
    let truthful = match caller {
        _ if update(|world| world.only_outsiders_submit) => caller == Caller::Outside,
        // A wrapper can submit before its spawn has returned, and so before the pool knows it.
        Caller::Outside => !is_worker || update(|world| world.wrapper_calls),
        // A caller whose start has failed may have to run the queue.
        Caller::Own => is_worker || update(|world| world.failed_starts > 0),
        // The replay checks that some start is under way.
        Caller::Starting => true,
    };
    assert!(truthful, "G13: the pool takes a submitter for {caller:?}, which it is not");
}
