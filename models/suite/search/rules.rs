//! The guarantees, as rules about one state or one step.
//!
//! They are written over the threads' positions and the real queue's length, so that a protocol
//! which miscounts cannot vouch for itself.

use super::call::Call;
use super::step::{Step, Verdict};
use super::world::{World, SUBMIT_LINES};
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
pub(super) fn check_state(w: &World) -> Checked {
    let (p, Limits { max, growth, .. }) = (&w.protocol, w.limits());
    let stopped = w.word.stop_requested();
    rule!("G1: the counters have lost or invented a task",
        true => w.queue == p.promised + p.queued && p.active == w.running + p.promised);
    rule!("G3: an accepted task has no worker, and no shutdown_now is about to take it",
        w.queue > 0 => w.workers() > 0 || (stopped && w.closing));
    rule!("G4: an idle worker is promised to two tasks", true => p.promised <= w.idle());
    let settled = w.awake + w.starting + w.spawning() == 0;
    rule!("G6: the word's count is not the workers plus the spawns under way",
        true => w.word.count() == w.workers() + w.spawning());
    rule!("G6: Terminated, with a task, a worker or a stop hook left",
        w.word.state() == State::Terminated => w.queue + w.word.count() + w.leaving == 0);
    check_sleepers(w)?;
    rule!("G4: a task waits while fewer than max workers are busy",
        growth == Growth::WorkersFirst && w.queue > 0 && settled && !w.excused && !stopped
            => w.running >= max);
    rule!("G7: a shut-down pool has come to rest, and is not Terminated",
        !w.word.is_running() && at_rest(w) => w.word.state() == State::Terminated);
    rule!("G2: the counters have lost track of a thread",
        true => (p.workers, p.idle, p.asleep) == (w.workers(), w.idle(), w.asleep)
            && p.leaving == w.leaving
            && Event::ALL.iter().all(|&event| p.lines[event].waiting == w.lines[event].all()));
    Ok(())
}

/// G2 as safety: whoever could go on is awake, or one of its kind is, whose step must keep this so.
fn check_sleepers(w: &World) -> Checked {
    let dormant = |event| w.lines[event].dormant();
    let workers_dormant = w.asleep > 0 && w.awake == 0;
    rule!("G2: wait_idle sleeps through an idle moment",
        is_idle(w) => w.lines[Event::Idle].asleep == 0);
    rule!("G2: wait_terminated sleeps in a terminated pool",
        dormant(Event::Terminated) => w.word.state() != State::Terminated);
    if w.closing {
        // The shutdown call is on its way to the lock, and the rest is checked after that.
        return Ok(());
    }
    rule!("G7: a worker or a submitter sleeps through shutdown",
        !w.word.is_running() => !workers_dormant && !SUBMIT_LINES.into_iter().any(dormant));
    rule!("G2: a worker sleeps while a task waits for one",
        workers_dormant && w.queue > 0 => w.protocol.promised == 0 && w.running >= w.limits().max);
    rule!("G2: a submitter sleeps while there is room", dormant(Event::Room) => is_full(w, true));
    rule!("G2: a submitter whose spawn failed sleeps while there is room, or no worker to make any",
        dormant(Event::QueueRoom) => is_full(w, false));
    rule!("G2: a submitter sleeps after the spawn that it waited for",
        dormant(Event::Spawn) => w.workers() == 0 && w.spawning() > 0);
    Ok(())
}

/// What must hold of a step from `w`.
pub(super) fn check_step(w: &World, step: &Step) -> Checked {
    let Step { call, race, verdict, ref after, .. } = *step;
    let Limits { core, max, .. } = after.limits();
    let reserved = after.word.count() > w.word.count();
    rule!("G5: a worker is reserved beyond max", reserved => after.word.count() <= max);
    rule!("G6: a worker is reserved after shutdown",
        reserved => w.word.is_running() && (race.is_none() || !step.has_gap));
    rule!("G6: the state has moved backward, or a shutdown's CAS is lost",
        true => after.word.state() >= w.word.state()
            && after.word.stop_requested() >= (w.word.stop_requested() || race == Some(true))
            && (race.is_none() || !after.word.is_running()));
    match (call, verdict) {
        (Call::Submit(offer), Verdict::Admission(admission)) => {
            check_admission(w, offer, admission)?;
            rule!("G9: a running pool says that it is shut down",
                admission == Admission::ShutDown => !after.word.is_running());
        }
        (Call::Next { origin, .. }, Verdict::Next(next)) => {
            let keep = if origin == Origin::Timeout { core } else { max };
            rule!("G5: a worker retires early, or below core",
                next == Next::Leave && w.word.is_running() => w.workers() > keep);
            rule!("G5: a worker above max stays idle",
                matches!(next, Next::Poll | Next::Sleep { .. }) => w.workers() <= max);
            rule!("G5: a worker above core sleeps with no keep-alive",
                next == Next::Sleep { timed: false } => w.workers() <= core);
        }
        (Call::Resize { core, max }, Verdict::Resized(Some(_))) => {
            rule!("G7: a shut-down pool is resized", true => w.word.is_running());
            rule!("G5: a resize leaves the old bounds, or a worker asleep under them",
                true => after.limits() == Limits { core, max, ..w.limits() } && after.asleep == 0);
        }
        (_, Verdict::Resized(None)) => {
            rule!("G7: a resize is refused before shutdown, or changes the bounds",
                true => !after.word.is_running() && after.limits() == w.limits());
        }
        (Call::Close { stop }, Verdict::Count(tasks)) => {
            rule!("G1: shutdown hands back tasks, or shutdown_now not just those with no worker",
                true => tasks == if stop { w.protocol.queued } else { 0 });
        }
        (Call::Watch { event, .. }, Verdict::Holds(holds)) => {
            let terminated = w.word.state() == State::Terminated;
            rule!("G2: a waiter is misinformed of its condition",
                true => holds == if event == Event::Idle { is_idle(w) } else { terminated });
        }
        _ => {}
    }
    rule!("G7: a step after shutdown brings termination no nearer",
        !w.word.is_running() && race.is_none() && is_owed(w, call) => measure(after) < measure(w));
    Ok(())
}

fn check_admission(w: &World, offer: Offer, admission: Admission) -> Checked {
    let Offer { when_full, may_spawn, .. } = offer;
    let Limits { capacity, inline, .. } = w.limits();
    let waits_for_room = matches!(admission, Admission::Wait(Event::Room | Event::QueueRoom));
    let counts_as_full = waits_for_room
        || matches!(admission, Admission::Full | Admission::Displace)
        || (admission == Admission::RunInCaller && !inline);
    rule!("G7: a submit is not refused after shutdown",
        !w.word.is_running() => admission == Admission::ShutDown);
    rule!("G13: one of the pool's own threads is not queued beyond the capacity",
        when_full == WhenFull::Overflow => !counts_as_full);
    rule!("G5: a task is admitted beyond capacity plus idle workers",
        admission == Admission::Queue && when_full != WhenFull::Overflow
            => w.queue < capacity.saturating_add(w.idle()));
    rule!("G9: a pool with room counts as full", counts_as_full => is_full(w, may_spawn));
    rule!("G9: a try waits for a task", waits_for_room => when_full == WhenFull::Wait);
    rule!("G9: a submitter that would wait is refused as Full",
        admission == Admission::Full => when_full != WhenFull::Wait);
    rule!("G1: a task is displaced unasked, or after it was promised",
        admission == Admission::Displace
            => when_full == WhenFull::Displace && w.queue > w.protocol.promised);
    rule!("G3: SpawnFailed, with no failed spawn or with a worker",
        admission == Admission::NoWorker => !may_spawn && w.workers() == 0);
    rule!("G3: a submit spawns twice, or waits for a spawn after its own has failed",
        matches!(admission, Admission::Start | Admission::Wait(Event::Spawn | Event::Room))
            => may_spawn);
    Ok(())
}

/// There are workers, but no place in the queue, no idle one within max and no leave to start one.
fn is_full(w: &World, may_spawn: bool) -> bool {
    let Limits { max, capacity, .. } = w.limits();
    let places = capacity.saturating_add(w.idle().min(max.saturating_sub(w.running)));
    w.workers() > 0 && w.queue >= places && (!may_spawn || w.word.count() >= max)
}

fn is_idle(w: &World) -> bool {
    w.queue + w.running + w.starting == 0
}

/// Whether a call is sure to come: it needs no timeout, no spurious wake-up and no new caller.
fn is_owed(w: &World, call: Call) -> bool {
    match call {
        Call::Spawned { .. } | Call::RollBack { .. } | Call::Exit => true,
        Call::Next { origin, .. } => origin != Origin::Timeout,
        Call::Submit(offer) => offer.waited.is_some_and(|event| w.lines[event].woken > 0),
        Call::Watch { event, waited, will_wait } => {
            waited && w.lines[event].woken > 0 && !(will_wait && event == Event::Idle)
        }
        Call::Close { stop } => w.closing && stop == w.word.stop_requested(),
        Call::Prestart | Call::Resize { .. } | Call::Advance { .. } => false,
    }
}

fn at_rest(w: &World) -> bool {
    let mut owed = false;
    w.calls(&[], |call| owed = owed || is_owed(w, call));
    !owed
}

/// After shutdown, no more than this many owed steps can follow one another. Each position weighs
/// more than the next on a thread's way out, and a task more than an awake worker gains by it.
fn measure(w: &World) -> usize {
    let threads =
        5 * w.spawning() + 4 * (w.starting + w.running) + 3 * w.asleep + 2 * w.awake + w.leaving;
    threads + 3 * w.queue + w.waiting(&Event::ALL) + usize::from(w.closing)
}
