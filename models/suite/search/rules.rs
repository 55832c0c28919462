//! The guarantees, as rules about one state or one step.
//!
//! They are written over the threads' positions and the real queue's length, so that a protocol
//! which miscounts cannot vouch for itself.

use super::call::Call;
use super::census::{Census, SUBMIT_LINES};
use super::step::{Step, Verdict};
use crate::ctl::State;
use crate::limits::{Growth, Limits};
use crate::verdict::{Admission, Event, Next, Offer, Origin, WhenFull};

/// The rule that broke, beginning with its guarantee.
pub(super) type Broken = &'static str;
type Checked = Result<(), Broken>;

/// Fails with `rule` if `premise` holds and `conclusion` does not.
macro_rules! rule {
    ($rule:literal, $premise:expr => $conclusion:expr) => {
        if $premise && !$conclusion {
            return Err($rule);
        }
    };
}

/// What must hold whenever the lock is free.
pub(super) fn check_state(c: &Census) -> Checked {
    let (p, Limits { max, growth, .. }) = (&c.protocol, c.limits());
    let stopped = c.word.stop_requested();
    rule!("G1: the counters have lost or invented a task",
        true => c.queue == p.promised + p.queued && p.active == c.running + p.promised);
    rule!("G3: an accepted task has no worker, and no shutdown_now is about to take it",
        c.queue > 0 => c.workers() > 0 || (stopped && c.closing));
    rule!("G4: an idle worker is promised to two tasks", true => p.promised <= c.idle());
    let settled = c.awake + c.starting + c.spawning() == 0;
    rule!("G6: the word's count is not the workers plus the spawns under way",
        true => c.word.count() == c.workers() + c.spawning());
    rule!("G6: Terminated, with a task, a worker or a stop hook left",
        c.word.state() == State::Terminated => c.queue + c.word.count() + c.leaving == 0);
    check_sleepers(c)?;
    rule!("G4: a task waits while fewer than max workers are busy",
        growth == Growth::WorkersFirst && c.queue > 0 && settled && !c.excused && !stopped
            => c.running >= max);
    rule!("G7: a shut-down pool has come to rest, and is not Terminated",
        !c.word.is_running() && at_rest(c) => c.word.state() == State::Terminated);
    rule!("G2: the counters have lost track of a thread",
        true => (p.workers, p.idle, p.asleep) == (c.workers(), c.idle(), c.asleep)
            && p.leaving == c.leaving
            && Event::ALL.iter().all(|&event| p.lines[event].waiting == c.lines[event].all()));
    Ok(())
}

/// G2 as safety: whoever could go on is awake, or one of its kind is, whose step must keep this so.
fn check_sleepers(c: &Census) -> Checked {
    let dormant = |event| c.lines[event].dormant();
    let workers_dormant = c.asleep > 0 && c.awake == 0;
    rule!("G2: wait_idle sleeps through an idle moment",
        is_idle(c) => c.lines[Event::Idle].asleep == 0);
    rule!("G2: wait_terminated sleeps in a terminated pool",
        dormant(Event::Terminated) => c.word.state() != State::Terminated);
    if c.closing {
        // The shutdown call is on its way to the lock, and the rest is checked after that.
        return Ok(());
    }
    rule!("G7: a worker or a submitter sleeps through shutdown",
        !c.word.is_running() => !workers_dormant && !SUBMIT_LINES.into_iter().any(dormant));
    rule!("G2: a worker sleeps while a task waits for one",
        workers_dormant && c.queue > 0 => c.protocol.promised == 0 && c.running >= c.limits().max);
    rule!("G2: a submitter sleeps while there is room", dormant(Event::Room) => is_full(c, true));
    rule!("G2: a submitter whose spawn failed sleeps while there is room, or no worker to make any",
        dormant(Event::QueueRoom) => is_full(c, false));
    rule!("G2: a submitter sleeps after the spawn that it waited for",
        dormant(Event::Spawn) => c.workers() == 0 && c.spawning() > 0);
    Ok(())
}

/// What must hold of a step from `c`.
pub(super) fn check_step(c: &Census, step: &Step) -> Checked {
    let Step { call, race, verdict, ref after, .. } = *step;
    let Limits { core, max, .. } = after.limits();
    let reserved = after.word.count() > c.word.count();
    rule!("G5: a worker is reserved beyond max", reserved => after.word.count() <= max);
    rule!("G6: a worker is reserved after shutdown",
        reserved => c.word.is_running() && (race.is_none() || !step.has_gap));
    rule!("G6: the state has moved backward, or a shutdown's CAS is lost",
        true => after.word.state() >= c.word.state()
            && after.word.stop_requested() >= (c.word.stop_requested() || race == Some(true))
            && (race.is_none() || !after.word.is_running()));
    let took_one = usize::from(verdict == Verdict::Next(Next::Run));
    rule!("G5: a worker above max takes another task",
        after.protocol.promised + took_one > c.protocol.promised
            => after.running + after.protocol.promised <= max);
    match (call, verdict) {
        (Call::Submit(offer), Verdict::Admission(admission)) => {
            check_admission(c, offer, admission)?;
            rule!("G9: a running pool says that it is shut down",
                admission == Admission::ShutDown => !after.word.is_running());
        }
        (Call::Next { origin, .. }, Verdict::Next(next)) => {
            let keep = if origin == Origin::Timeout { core } else { max };
            rule!("G5: a worker retires early, or below core",
                next == Next::Leave && c.word.is_running() => c.workers() > keep);
            rule!("G5: a worker above max stays idle",
                matches!(next, Next::Poll | Next::Sleep { .. }) => c.workers() <= max);
            rule!("G5: a worker above core sleeps with no keep-alive",
                next == Next::Sleep { timed: false } => c.workers() <= core);
        }
        (Call::Resize { core, max }, Verdict::Resized(Some(_))) => {
            rule!("G7: a shut-down pool is resized", true => c.word.is_running());
            rule!("G5: a resize leaves the old bounds, or a worker asleep under them",
                true => after.limits() == Limits { core, max, ..c.limits() } && after.asleep == 0);
        }
        (_, Verdict::Resized(None)) => {
            rule!("G7: a resize is refused before shutdown, or changes the bounds",
                true => !after.word.is_running() && after.limits() == c.limits());
        }
        (Call::Close { stop }, Verdict::Count(tasks)) => {
            rule!("G1: shutdown hands back tasks, or shutdown_now not just those with no worker",
                true => tasks == if stop { c.protocol.queued } else { 0 });
        }
        (Call::Watch { event, .. }, Verdict::Holds(holds)) => {
            let terminated = c.word.state() == State::Terminated;
            rule!("G2: a waiter is misinformed of its condition",
                true => holds == if event == Event::Idle { is_idle(c) } else { terminated });
        }
        _ => {}
    }
    rule!("G7: a step after shutdown brings termination no nearer",
        !c.word.is_running() && race.is_none() && is_owed(c, call) => measure(after) < measure(c));
    Ok(())
}

fn check_admission(c: &Census, offer: Offer, admission: Admission) -> Checked {
    let Offer { when_full, may_spawn, .. } = offer;
    let Limits { capacity, inline, .. } = c.limits();
    let waits_for_room = matches!(admission, Admission::Wait(Event::Room | Event::QueueRoom));
    let counts_as_full = waits_for_room
        || matches!(admission, Admission::Full | Admission::Displace)
        || (admission == Admission::RunInCaller && !inline);
    rule!("G7: a submit is not refused after shutdown",
        !c.word.is_running() => admission == Admission::ShutDown);
    rule!("G13: one of the pool's own threads is not queued beyond the capacity",
        when_full == WhenFull::Overflow => !counts_as_full);
    rule!("G5: a task is admitted beyond capacity plus idle workers",
        admission == Admission::Queue && when_full != WhenFull::Overflow
            => c.queue < capacity.saturating_add(c.idle()));
    rule!("G9: a pool with room counts as full", counts_as_full => is_full(c, may_spawn));
    rule!("G9: a try waits for a task", waits_for_room => when_full == WhenFull::Wait);
    rule!("G9: a submitter that would wait is refused as Full",
        admission == Admission::Full => when_full != WhenFull::Wait);
    rule!("G1: a task is displaced unasked, or after it was promised",
        admission == Admission::Displace
            => when_full == WhenFull::Displace && c.queue > c.protocol.promised);
    rule!("G3: SpawnFailed, with no failed spawn or with a worker",
        admission == Admission::NoWorker => !may_spawn && c.workers() == 0);
    rule!("G3: a submit spawns twice, or waits for a spawn after its own has failed",
        matches!(admission, Admission::Start | Admission::Wait(Event::Spawn | Event::Room))
            => may_spawn);
    Ok(())
}

/// There are workers, but no place in the queue, no idle one within max and no leave to start one.
fn is_full(c: &Census, may_spawn: bool) -> bool {
    let Limits { max, capacity, .. } = c.limits();
    let places = capacity.saturating_add(c.idle().min(max.saturating_sub(c.running)));
    c.workers() > 0 && c.queue >= places && (!may_spawn || c.word.count() >= max)
}

fn is_idle(c: &Census) -> bool {
    c.queue + c.running + c.starting == 0
}

/// Whether a call is sure to come: it needs no timeout, no spurious wake-up and no new caller.
fn is_owed(c: &Census, call: Call) -> bool {
    match call {
        Call::Spawned { .. } | Call::RollBack { .. } | Call::Exit => true,
        Call::Next { origin, .. } => origin != Origin::Timeout,
        Call::Submit(offer) => offer.waited.is_some_and(|event| c.lines[event].woken > 0),
        Call::Watch { event, waited, will_wait } => {
            waited && c.lines[event].woken > 0 && !(will_wait && event == Event::Idle)
        }
        Call::Close { stop } => c.closing && stop == c.word.stop_requested(),
        Call::Prestart | Call::Resize { .. } | Call::Advance { .. } => false,
    }
}

fn at_rest(c: &Census) -> bool {
    let mut owed = false;
    c.calls(&[], |call| owed = owed || is_owed(c, call));
    !owed
}

/// After shutdown, no more than this many owed steps can follow one another. Each position weighs
/// more than the next on a thread's way out, and a task more than an awake worker gains by it.
fn measure(c: &Census) -> usize {
    let threads =
        5 * c.spawning() + 4 * (c.starting + c.running) + 3 * c.asleep + 2 * c.awake + c.leaving;
    threads + 3 * c.queue + c.waiting(&Event::ALL) + usize::from(c.closing)
}
