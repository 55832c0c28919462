//! Workers come only when needed and within max, and leave only when they may (G5).

use super::census::Census;
use super::fates::Fate;
use super::stays::Stay;
use super::{Verdict, by};
use crate::history::{Answer, NEVER, Span, Worker, WorkerId};
use crate::program::{Fault, PoolOp};
use selvedge::Growth;

pub fn judge(pool: &Census) -> Verdict {
    for &(id, thread) in &pool.threads {
        is_needed(pool, id, thread).map_err(by(thread.start.begin))?;
        if !thread.fails_to_start() {
            may_leave(pool, id, thread).map_err(by(thread.stop.begin))?;
        }
        require!(
            !thread.owes_stop_hook || thread.stop.end != NEVER,
            "G8: worker {id} did not run its stop hook"
        );
        // A wrapper's panic is found by joining its thread, which a pool cannot do from inside.
        let dropped_inside = |&(op, call): &_| op == PoolOp::Drop && pool.is_own(call);
        let is_unseen =
            thread.fault == Some(Fault::WrapperPanics) && pool.calls.iter().any(dropped_inside);
        require!(
            thread.unreported == 0 || is_unseen || !pool.settings.hooks.panic,
            "G12: a panic around worker {id} was not reported once"
        );
    }
    for stay in pool.stays.iter().filter(|stay| stay.fate == Fate::RunByWorker && !stay.carried) {
        is_not_surplus(pool, stay).map_err(by(stay.task.run.begin))?;
    }
    for pair in pool.history.rests.windows(2) {
        let span = Span { begin: pair[0].at, end: pair[1].at };
        let floor = pool.workers(span.begin).min(pool.bounds(span).core.least);
        require!(
            pool.workers(span.end) >= floor || pool.shutdown.begin < span.end,
            "G5: the pool has fallen below its core workers"
        );
        newest_idle_worker_is_used(pool, span)?;
    }
    Ok(())
}

fn is_needed(pool: &Census, id: WorkerId, thread: &Worker) -> Verdict {
    let asked = thread.start.begin;
    let call = thread.call.map_or(Span::from(asked), |call| pool.history.calls[call].span);
    let span = Span { begin: call.begin.max(pool.last_rest(asked)), end: asked };
    require!(call.begin < pool.shutdown.end, "G6: worker {id} was asked for after a shutdown");

    let bounds = pool.bounds(Span { begin: call.begin, end: asked });
    // A thread that was there before the call, and has yet to end a task, surely counts.
    let holds_a_place = |&&(other, t): &&(WorkerId, &Worker)| {
        let ends_later = pool.count_tasks(|s| {
            s.task.worker == Some(other) && s.fate == Fate::RunByWorker && asked < s.task.run.end
        });
        t.start.begin < call.begin && (t.start.covers(asked) || ends_later > 0)
    };
    let others = pool.threads.iter().filter(holds_a_place).count();
    require!(others < bounds.max.most, "G5: worker {id} is beyond max");

    let in_use = |&(other, t): &(WorkerId, &Worker)| {
        other < id
            && t.index == thread.index
            && asked < if t.owes_stop_hook { t.stop.end } else { t.start.end }
    };
    require!(
        !pool.threads.iter().any(in_use),
        "G5: worker {id} has the index of another that is alive"
    );

    // Another spawn may have claimed its index, and not have been seen yet.
    let around = Span { begin: pool.last_rest(asked), end: pool.next_rest(asked) };
    let may_hold =
        |index, t: &Worker| t.index == index && around.overlaps(Span { end: t.gone, ..t.start });
    require!(
        (0..thread.index).all(|index| pool.count_threads(|t| may_hold(index, t)) > 0),
        "G5: worker {id} does not have the lowest free index"
    );

    let workers = pool.fewest_workers(Span { begin: call.begin, end: asked }).min(bounds.max.least);
    let Some(task) = thread.task.filter(|_| workers >= bounds.core.most.max(1)) else {
        return Ok(());
    };
    let places = match pool.settings.growth {
        Growth::QueueFirst => workers + pool.capacity(),
        _ => workers,
    };
    require!(
        span.begin > call.begin
            || pool.ticks(span).any(|tick| pool.most_load(tick, |stay| stay.id == task) >= places),
        "G5: worker {id} was started for task {task}, which had a place"
    );
    Ok(())
}

/// After a resize, a worker beyond max takes no further task.
fn is_not_surplus(pool: &Census, stay: &Stay) -> Verdict {
    let taking = Span { begin: pool.taken_after(stay), end: stay.task.run.begin };
    let busy = pool.count_tasks(|other| {
        let run = other.task.run;
        other.fate == Fate::RunByWorker && run.covers(taking.begin) && run.covers(taking.end)
    });
    require!(busy < pool.bounds(taking).max.most, "G5: task {} began beside max others", stay.id);
    Ok(())
}

fn may_leave(pool: &Census, id: WorkerId, thread: &Worker) -> Verdict {
    let left = thread.stop.begin;
    let idle = thread.idle_until.saturating_sub(thread.idle_since);
    let since_rest = Span { begin: pool.last_rest(left), end: left };
    let alive = pool.count_threads(|t| t.start.begin < left && since_rest.begin < t.left());
    let in_failed_build = thread
        .call
        .is_some_and(|call| matches!(pool.history.calls[call].answer, Answer::BuildFailed(_)));
    require!(
        in_failed_build
            || pool.shutdown.begin < left
            || alive > pool.bounds(since_rest).max.least
            || idle >= pool.settings.keep_alive,
        "G5: worker {id} retired before its time, when it had been idle for {idle:?}"
    );
    Ok(())
}

/// If a task is all that happens between two rests, it goes to the worker that was last to be idle.
/// That one is known if the task before was also alone at its end.
fn newest_idle_worker_is_used(pool: &Census, span: Span) -> Verdict {
    let only_task = |span: Span| {
        let in_span = |s: &&Stay| s.task.offer.begin < span.end && span.begin < s.over();
        let mut tasks = pool.stays.iter().filter(in_span);
        tasks.next().filter(|_| tasks.next().is_none())
    };
    let Some(stay) = only_task(span).filter(|stay| span.begin < stay.task.offer.begin) else {
        return Ok(());
    };
    let ends = pool.stays.iter().map(|other| other.over()).filter(|&end| end < span.begin);
    let since = Span { begin: pool.last_rest(ends.max().unwrap_or(0)), end: span.begin };
    let Some(last) = only_task(since) else { return Ok(()) };
    // Whatever wakes a worker without giving it a task puts it back as the newest.
    let whole = Span { end: span.end, ..since };
    let undisturbed = !pool.resized(Span { begin: 0, ..whole })
        && pool.settings.core == pool.settings.max
        && pool.count_threads(|thread| thread.start.overlaps(whole)) == 0
        && [last.fate, stay.fate] == [Fate::RunByWorker; 2];
    require!(
        !undisturbed || last.task.worker == stay.task.worker,
        "G5: task {} did not go to the worker that was last to be idle",
        stay.id
    );
    Ok(())
}
