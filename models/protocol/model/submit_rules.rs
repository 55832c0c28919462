//! What a submit may be told.

use super::census::Census;
use super::check::{Check, rule};
use super::kernel::{Caller, Request, Verdict, WhenFull};
use super::step::{Step, overtakes};

pub fn check_submit(step: &Step, request: Request, check: &mut impl Check) {
    check_acceptance(step, request, check);
    check_refusal(step, request, check);
}

fn check_acceptance(step: &Step, request: Request, check: &mut impl Check) {
    let Step { before: c, verdict, after, .. } = step;
    let queues = matches!(verdict, Verdict::Queue);
    let starts = matches!(verdict, Verdict::Start { .. });
    let spawns = starts || matches!(verdict, Verdict::Grow(_));
    rule!(check, "G7: a submit is not refused after shutdown",
        !c.word.is_running() => matches!(verdict, Verdict::ShutDown));
    rule!(check, "G5: a task is admitted beyond capacity plus free workers",
        queues && request.when_full != WhenFull::Overflow => c.has_room());
    rule!(check, "G5: a worker is started that the limits do not call for",
        spawns => c.should_grow());
    rule!(check, "G4: a task is queued that should start a worker",
        queues && !has_failed(c, request) => !c.should_grow());
    rule!(check, "G3: a submit spawns again after its start has failed",
        spawns => !has_failed(c, request));
    rule!(check, "G4: a new worker is not given the task that it was started for",
        spawns && !starts => c.start_failed.get() && !lacks_worker(c, request)
            && (c.tasks() > c.places() || must_yield(c, request)));
    rule!(check, "G9: a submit does not await its start exactly when there is no worker",
        starts => *verdict == Verdict::Start { awaited: lacks_worker(c, request) });
    rule!(check, "G16: a task takes the room of a round that has been overtaken enough",
        starts || (queues && c.has_room()) => !must_yield(c, request));
    rule!(check, "G2: the inbox takes a task that a plain submit would not just have queued",
        c.inbox < c.lent && c.word.is_running() && request.round.is_none()
            => queues && (after.asleep, after.notified.get()) == (c.asleep, c.notified.get())
                && after.watchers == c.watchers);
}

fn check_refusal(step: &Step, request: Request, check: &mut impl Check) {
    let Step { before: c, verdict, after, .. } = step;
    let cannot_start = || has_failed(c, request) || !c.should_grow();
    let is_full = || !c.has_room() && !lacks_worker(c, request) && cannot_start();
    let awaits_others = || {
        let awaits_start = lacks_worker(c, request) && c.starting() > 0 && !c.should_grow();
        awaits_start || (must_yield(c, request) && after.notified.get())
    };
    let asked = |when_full| request.when_full == when_full;
    rule!(check, "G9: a running pool says that it is shut down",
        matches!(verdict, Verdict::ShutDown) => !after.word.is_running());
    rule!(check, "G9: Full, with room, or for a submitter that asked for something else",
        matches!(verdict, Verdict::Full) => is_full()
            && (asked(WhenFull::Refuse) || (asked(WhenFull::Displace) && c.backlog() == 0)));
    rule!(check, "G1: a task is displaced unasked, with room, or from under a free worker",
        matches!(verdict, Verdict::Displace)
            => asked(WhenFull::Displace) && is_full() && c.backlog() > 0);
    rule!(check, "G13: a submitter blocks that asked to overflow or not to wait",
        matches!(verdict, Verdict::Block) => asked(WhenFull::Wait));
    rule!(check, "G2: a submitter blocks while there is room",
        matches!(verdict, Verdict::Block) => is_full() || awaits_others());
    rule!(check, "G9: a try waits for a task",
        matches!(verdict, Verdict::Wait(_)) => !asked(WhenFull::Wait) && awaits_others());
    rule!(check, "G3: SpawnFailed, with no failed start or with a worker",
        matches!(verdict, Verdict::NoWorker) => has_failed(c, request) && c.workers() == 0
            && (request.caller != Caller::Starting || !c.has_room()));
}

/// Whether this submit has had its one try at a start.
fn has_failed(c: &Census, request: Request) -> bool {
    request.start_tried && c.start_failed.get()
}

/// Whether a queued task would depend on a start. A starting thread cannot wait for one (G13).
fn lacks_worker(c: &Census, request: Request) -> bool {
    request.caller != Caller::Starting && c.workers() == 0
}

/// Whether the next room belongs to the current round (G16).
fn must_yield(c: &Census, request: Request) -> bool {
    overtakes(request) && c.current > 0 && c.overtaken >= c.overtaking_allowed()
}
