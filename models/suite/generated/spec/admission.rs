//! A submit is refused only for a true reason, and accepted only within the bounds.

use std::io::ErrorKind;

use super::census::Census;
use super::fates::Fate;
use super::stays::Stay;
use super::{Verdict, by};
use crate::history::{Answer, Span, What, Worker};
use crate::program::{Fault, Form, Order, Patience, Spawner};
use selvedge::Reason;

pub fn judge(pool: &Census) -> Verdict {
    for stay in pool.stays.iter().filter(|stay| stay.fate != Fate::Kept) {
        let verdict = match stay.task.refusal {
            Some(reason) => refusal_is_true(pool, stay, reason)
                .and_then(|()| no_ended_thread_is_the_cause(pool, stay, reason)),
            None => acceptance_is_allowed(pool, stay).and_then(|()| gets_its_turn(pool, stay)),
        };
        verdict.map_err(by(pool.offer(stay).span.end))?;
    }
    Ok(())
}

fn refusal_is_true(pool: &Census, stay: &Stay, reason: Reason) -> Verdict {
    let Stay { id, task, .. } = *stay;
    let form = pool.form(stay);
    let patience = form.map_or(Patience::Block, Form::patience);
    let fits_the_call = match reason {
        Reason::Full => patience == Patience::Try && form != Some(Form::OrRun),
        Reason::TimedOut => matches!(patience, Patience::For(_)),
        Reason::QueuePanicked => pool.settings.queue.has_keys() && task.key.0.is_none(),
        _ => true,
    };
    require!(fits_the_call, "G9: this call cannot refuse task {id} as {reason:?}");
    require!(
        task.offer.begin < pool.shutdown.end
            || matches!(reason, Reason::ShutDown | Reason::QueuePanicked),
        "G7: after a shutdown, task {id} was refused as {reason:?}"
    );
    match reason {
        Reason::Full | Reason::TimedOut => {
            require!(
                may_have_been_full(pool, stay),
                "G9: task {id} was refused with room to spare"
            );
            require!(
                !matches!(form, Some(Form::Force)) || pool.capacity() == 0,
                "G9: task {id} was refused when it could have displaced another"
            );
        }
        Reason::ShutDown => {
            require!(pool.shutdown.begin < task.offer.end, "G9: a running pool refused task {id}");
        }
        Reason::SpawnFailed(kind) => {
            // A start hook cannot wait to learn how its own spawn ends, and goes by earlier ones.
            let goes_by_others = stay.carried && pool.is_own(pool.offer(stay));
            let counts = |t: &Worker| t.task == Some(id) || goes_by_others;
            require!(
                pool.count_threads(|t| t.fails_to_start() && counts(t)) > 0,
                "G9: task {id} was refused as SpawnFailed, and no spawn of its submit failed"
            );
            let gave_it =
                |t: &Worker| t.task == Some(id) && t.fault.and_then(Fault::error) == Some(kind);
            require!(
                pool.count_threads(gave_it) > 0 || goes_by_others && kind == ErrorKind::Other,
                "G3: task {id} was refused with {kind:?}, which is not how its spawn failed"
            );
            require!(
                pool.fewest_workers(task.offer) == 0,
                "G3: task {id} was refused as SpawnFailed by a pool that had a worker"
            );
        }
        _ => {}
    }
    Ok(())
}

/// A submit whose spawn finds no stack joins the threads that have ended, and tries again. A pool's
/// thread may not. Nor does one that races another's `spawn_with`, if the pool has a worker.
fn no_ended_thread_is_the_cause(pool: &Census, stay: &Stay, reason: Reason) -> Verdict {
    let (id, call) = (stay.id, pool.offer(stay));
    let Some((_, last)) = pool.asked_for_by(stay.task.call).last() else { return Ok(()) };
    let is_full = matches!(reason, Reason::Full | Reason::TimedOut);
    let lacks_a_worker = is_full || matches!(reason, Reason::SpawnFailed(_));
    let Some(unjoined) = last.unjoined.filter(|_| lacks_a_worker) else { return Ok(()) };
    let rest = pool.last_rest(call.span.begin);
    let around = Span { begin: rest, end: pool.next_rest(call.span.end) };
    let has_rival = pool.count_threads(|t| t.call != last.call && t.start.overlaps(around)) > 0;
    let may_be_worker =
        |t: &Worker| !t.fails_to_start() && t.start.end < call.span.end && rest < t.left();
    let may_give_way =
        pool.settings.spawner == Spawner::User && pool.count_threads(may_be_worker) > 0;
    // A rival or a resize may also leave the pool full before the next try.
    let is_raced = has_rival && may_give_way || is_full && (has_rival || pool.resized(around));
    let may_have_a_stack = |t: &&Worker| {
        let is_spawned = !matches!(t.fault, Some(Fault::SpawnFails(_) | Fault::SpawnPanics));
        // Only its body could tell the pool that a thread has ended.
        let has_ended =
            t.pool == pool.id && t.gone <= rest && t.fault != Some(Fault::SpawnDropsBody);
        is_spawned && t.start.begin < last.start.begin && !has_ended
    };
    let others = pool.history.workers.iter().filter(may_have_a_stack).count();
    require!(
        unjoined <= others || !call.homes.is_empty() || is_raced,
        "G8: task {id} was refused for want of the stack of a thread that had ended"
    );
    Ok(())
}

/// Full means that the queue is at its capacity, that no worker is free, and that none can be
/// added.
fn may_have_been_full(pool: &Census, stay: &Stay) -> bool {
    let offer = stay.task.offer;
    let since_rest = Span { begin: pool.last_rest(offer.begin), end: offer.end };
    let workers = if pool.resized(since_rest) {
        0
    } else if pool.a_start_failed(Span { begin: 0, ..offer }) {
        pool.fewest_workers(offer).min(pool.bounds(offer).max.least)
    } else {
        pool.bounds(offer).max.least
    };
    pool.ticks(offer).any(|tick| {
        pool.maybe_waiting(tick) >= pool.capacity()
            && pool.most_load(tick, |other| other.id == stay.id) >= pool.capacity() + workers
    })
}

fn acceptance_is_allowed(pool: &Census, stay: &Stay) -> Verdict {
    let Stay { id, task, .. } = *stay;
    let (call, form) = (pool.offer(stay), pool.form(stay));
    require!(task.offer.begin < pool.shutdown.end, "G7: task {id} was accepted after a shutdown");
    // Nobody sees an empty job run, so it may have run in its caller.
    if stay.fate == Fate::Spent {
        return Ok(());
    }
    if pool.is_inline() {
        let in_the_call = task.within == Some(task.call);
        require!(in_the_call, "G1: an inline pool did not run task {id} in its caller");
    } else if stay.fate == Fate::RunBySubmitter || call.answer == Answer::HandedBack(1) {
        require!(
            matches!(form, Some(Form::OrRun | Form::Force)) && may_have_been_full(pool, stay),
            "G9: the submit of task {id} treated a pool with room as full"
        );
    } else {
        let may_overflow = call.what == What::Build(pool.id)
            || pool.is_own(call) && form.is_none_or(|f| f.patience() == Patience::Block);
        let had_room = |tick| {
            let others = pool.count_tasks(|other| other.id != id && other.surely.covers(tick));
            others < pool.capacity() + pool.maybe_free(tick)
        };
        let accepted = Span { begin: stay.maybe.begin, end: task.offer.end.min(task.run.begin) };
        require!(
            may_overflow || stay.carried || pool.ticks(accepted).any(had_room),
            "G5: task {id} was admitted beyond the capacity"
        );
    }
    Ok(())
}

/// Counts the later submits that surely took room before one that was blocked at a rest.
fn gets_its_turn(pool: &Census, stay: &Stay) -> Verdict {
    let Stay { id, task, .. } = *stay;
    let blocked = Span { begin: pool.next_rest(task.offer.begin), end: task.offer.end };
    // A submit that will not wait for room, or no longer will, has no place in a round.
    let waits = pool.form(stay).is_some_and(|form| match form.patience() {
        // It may be held up in its cancel, before it comes to the pool.
        _ if matches!(form, Form::Shared { cancel: true, .. }) => false,
        Patience::Block => true,
        Patience::For(limit) => pool.offer(stay).took < limit,
        Patience::Try => false,
    });
    if !waits || blocked.end <= blocked.begin || stay.carried {
        return Ok(());
    }
    // With one worker and a FIFO queue, tasks start in the order in which they took room.
    let one_worker = pool.bounds(Span { begin: 0, end: task.run.begin }).max.most == 1;
    let in_order = one_worker && pool.settings.queue == Order::Fifo;
    let started_first = |other: &Stay| {
        [other.fate, stay.fate] == [Fate::RunByWorker; 2] && other.task.run.begin < task.run.begin
    };
    // In any pool, the submit had no room yet at the last rest that found it blocked.
    let still_blocked = pool.last_rest(blocked.end);
    let overtakers = pool.count_tasks(|other| {
        let later = blocked.begin < other.task.offer.begin && other.task.offer.end < blocked.end;
        let outside = !pool.is_own(pool.offer(other)) && pool.offer(other).answer == Answer::Done;
        let took_room = !other.carried
            && !matches!(other.fate, Fate::RunBySubmitter | Fate::Spent | Fate::Kept);
        let ahead = other.task.offer.end < still_blocked || in_order && started_first(other);
        later && outside && took_room && ahead
    });
    let mut callers: Vec<_> = Vec::new();
    for other in pool.stays.iter().filter(|other| other.task.offer.overlaps(task.offer)) {
        let thread = pool.offer(other).thread;
        if !callers.contains(&thread) {
            callers.push(thread);
        }
    }
    let bound = (pool.capacity().max(1) + 1).saturating_mul(callers.len()) - 1;
    require!(
        overtakers <= bound,
        "G16: {overtakers} later submits overtook that of task {id}; the bound is {bound}"
    );
    Ok(())
}
