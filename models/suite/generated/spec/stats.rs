//! `Stats` agrees with what was seen: exactly at a rest, and within what is possible otherwise.

use super::census::Census;
use super::fates::Fate;
use super::stays::Stay;
use super::{Verdict, by};
use crate::history::{Answer, NEVER, Span, Tick};
use selvedge::Stats;

pub fn judge(pool: &Census) -> Verdict {
    for rest in &pool.history.rests {
        let Some(stats) = rest.stats[pool.id] else { continue };
        totals(pool, Span { begin: rest.at, end: rest.at }, stats)
            .and_then(|()| gauges(pool, rest.at, stats))
            .map_err(by(rest.at))?;
    }
    for (_, call) in &pool.calls {
        if let Answer::Stats(stats) = call.answer {
            totals(pool, call.span, stats).map_err(by(call.span.end))?;
        }
    }
    Ok(())
}

fn within(name: &str, value: impl TryInto<usize>, least: usize, most: usize) -> Verdict {
    let value = value.try_into().unwrap_or(usize::MAX);
    require!(
        (least..=most).contains(&value),
        "G6: stats has {name} = {value}, outside {least}..={most}"
    );
    Ok(())
}

fn totals(pool: &Census, span: Span, stats: Stats) -> Verdict {
    let rest = pool.last_rest(span.begin);
    let count =
        |name, value: u64, surely: &dyn Fn(&Stay) -> bool, maybe: &dyn Fn(&Stay) -> bool| {
            within(name, value, pool.count_tasks(surely), pool.count_tasks(maybe))
        };
    let ran = |s: &Stay| {
        matches!(s.fate, Fate::RunByWorker | Fate::RunBySubmitter | Fate::RunByJoin | Fate::Rescued)
    };
    let completed = |s: &Stay| ran(s) && s.fate != Fate::Rescued && s.kept && s.task.run.end < rest;
    let may_be_completed =
        |s: &Stay| (ran(s) || s.fate == Fate::Spent) && s.task.run.end < span.end;
    let panics = |s: &Stay| s.task.panics();
    count("completed", stats.completed, &completed, &may_be_completed)?;
    count("panicked", stats.panicked, &|s| panics(s) && completed(s), &|s| {
        (panics(s) || s.task.has_spoilt_result) && s.task.run.end < span.end
    })?;
    let (cancelled, refused) =
        (|s: &Stay| s.fate == Fate::Cancelled, |s: &Stay| s.fate == Fate::Refused);
    // What is left of a cancelled job counts when a worker comes to it, unless it goes elsewhere.
    let emptied = |s: &Stay| {
        let is_kept = s.over() < pool.unknown_hand_back && !pool.settings.queue.loses_tasks();
        s.fate == Fate::Spent && s.task.run.begin == NEVER && is_kept && s.over() <= rest
    };
    // So does what is left of one that was joined, if a failed start had already taken it to run.
    let may_leave_a_shell =
        |s: &Stay| s.fate == Fate::Spent || s.fate == Fate::RunByJoin && !s.kept;
    count(
        "cancelled",
        stats.cancelled,
        &|s| cancelled(s) && !s.carried && s.kept && s.maybe.end < rest || emptied(s),
        &|s| {
            cancelled(s) && s.surely.end < span.end
                || may_leave_a_shell(s) && s.task.offer.begin < span.end
        },
    )?;
    count("rejected", stats.rejected, &|s| refused(s) && s.task.offer.end < span.begin, &|s| {
        refused(s) && s.task.offer.begin < span.end
    })?;

    let bounds = pool.bounds(span);
    within("core_workers", stats.core_workers, bounds.core.least, bounds.core.most)?;
    within("max_workers", stats.max_workers, bounds.max.least, bounds.max.most)?;
    require!(
        stats.capacity == pool.settings.capacity,
        "G6: stats has capacity = {:?}",
        stats.capacity
    );
    let rests = pool.history.rests.iter().filter(|rest| rest.at <= span.begin);
    let peak = rests.map(|rest| pool.workers(rest.at)).max().unwrap_or(0).max(stats.workers);
    within(
        "peak_workers",
        stats.peak_workers,
        peak,
        pool.bounds(Span { begin: 0, ..span }).max.most,
    )?;
    let unfinished = pool.count_tasks(|s| s.task.offer.begin < span.end && rest < s.over());
    within("queued", stats.queued, 0, unfinished)
}

fn gauges(pool: &Census, now: Tick, stats: Stats) -> Verdict {
    let carried = pool.count_threads(|thread| thread.task.is_some() && thread.start.covers(now));
    within("workers", stats.workers, pool.workers(now), pool.workers(now) + pool.starting(now))?;
    within("active", stats.active, pool.busy(now), pool.busy(now) + carried)?;
    within(
        "queued",
        stats.queued,
        pool.surely_waiting(now).saturating_sub(carried),
        pool.maybe_waiting(now),
    )
}
