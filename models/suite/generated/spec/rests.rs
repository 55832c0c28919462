//! When every thread is blocked, each has a reason to be, and no task waits without one.

use std::time::Duration;

use super::census::Census;
use super::stays::Stay;
use super::time::{is_up, limit};
use super::{Verdict, joins};
use crate::history::{
    Call, History, NEVER, QueuePanic, Rest, Site, Span, Task, TaskId, Tick, What, Worker,
};
use crate::program::{Form, HandleOp, Patience, Pause, PoolOp};
use crate::queues::Method;
use crate::words;
use selvedge::Growth;

pub fn judge(pool: &Census, rest: &Rest) -> Verdict {
    tasks_have_workers(pool, rest.at)?;
    idle_workers_leave(pool, rest)?;
    queue_panics_are_reported(pool, rest.at)?;
    joins::endings_are_independent(pool, rest.at)?;
    pool.history.blocked(rest.at).try_for_each(|(id, call)| {
        let verdict = has_reason_to_block(pool, id, rest);
        if verdict.is_err() && joins::is_behind_a_destructor(pool, id, rest.at) {
            return joins::join_is_allowed(pool, call, rest.at);
        }
        verdict
    })
}

/// Reasons must not go round in a circle. They end at a closed latch, or at a wait by a pool's
/// thread or task that G13 leaves to the user: one with a limit, one for another pool, or one for a task
/// that has been handed back or kept.
pub fn no_self_deadlock(history: &History, now: Tick) -> Verdict {
    let is_the_users = |call: &Call| {
        let Some(target) = history.target(call, now) else { return true };
        let is_around = |outer: &Call| {
            outer.thread == call.thread
                && outer.span.begin < call.span.begin
                && outer.span.covers(now)
        };
        // A task that its submitter runs is on no pool's thread.
        let is_inside = !call.homes.is_empty() || history.calls.iter().any(is_around);
        call.homes.iter().any(|&home| home != target) || is_inside && limit(call).is_some()
    };
    let blocked = || history.blocked(now).map(|(_, call)| call.what);
    let stuck = blocked().filter(|what| !matches!(what, What::Pool(_, PoolOp::WaitTerminated(_))));
    let stuck: Vec<_> = stuck.map(words::call).collect();
    let disposes = |call: &Call| matches!(call.what, What::Dispose(..)) && call.span.covers(now);
    let is_kept = |task: &Task| task.is_kept && task.offer.begin < now && now < task.over();
    require!(
        stuck.is_empty()
            || history.calls.iter().any(disposes)
            || history.tasks.iter().any(is_kept)
            || history.blocked(now).any(|(_, call)| is_the_users(call)),
        "G13: the pool has deadlocked itself, in {}",
        stuck.join(" and ")
    );
    Ok(())
}

fn tasks_have_workers(pool: &Census, now: Tick) -> Verdict {
    let is_carried =
        |stay: &Stay| pool.count_threads(|t| t.task == Some(stay.id) && t.start.covers(now)) > 0;
    let Some(Stay { id, .. }) = pool.stays.iter().find(|s| s.surely.covers(now) && !is_carried(s))
    else {
        return Ok(());
    };
    let threads = pool.workers(now) + pool.starting(now);
    require!(pool.free(now) == 0, "G2: task {id} waits while a worker sleeps");
    require!(threads > 0, "G3: task {id} is stranded, with no worker");
    let bounds = pool.bounds_at(now);
    let wanted = match pool.settings.growth {
        Growth::WorkersFirst => bounds.max.least,
        _ => 1,
    };
    let all_have_threads = pool.surely_waiting(now) <= pool.starting(now);
    require!(
        pool.may_have_reserved(wanted, now)
            || all_have_threads
            || pool.a_start_failed(Span { begin: 0, end: now }),
        "G4: task {id} waits, and the pool has only {threads} of {wanted} workers"
    );
    Ok(())
}

fn idle_workers_leave(pool: &Census, rest: &Rest) -> Verdict {
    let (now, bounds) = (rest.at, pool.bounds_at(rest.at));
    let workers = pool.workers(now);
    if pool.idle(now) == 0 || pool.starting(now) > 0 {
        return Ok(());
    }
    require!(now < pool.shutdown.begin, "G8: a worker sleeps in a pool that is shut down");
    require!(workers <= bounds.max.most, "G5: a worker sleeps in a pool that is beyond max");
    require!(
        rest.after != Pause::Long
            || pool.settings.keep_alive == Duration::MAX
            || workers <= bounds.core.most,
        "G5: the keep-alive has passed, and a worker beyond core has not retired"
    );
    Ok(())
}

/// A panic in housekeeping after a spike may wait for the queue's next use, or for the pool's end.
fn queue_panics_are_reported(pool: &Census, now: Tick) -> Verdict {
    let may_be_late = pool.settings.queue.has_labels() && now < pool.last_rest(NEVER);
    let is_due = |panic: &QueuePanic| match panic.method {
        Some(Method::Len | Method::ShrinkTo | Method::Salvage) => !may_be_late,
        _ => true,
    };
    let mut panics = pool.history.queue_panics.iter().filter(|panic| is_due(panic));
    let is_unreported = panics.any(|panic| panic.pool == pool.id && panic.span.covers(now));
    let is_held_up = |call: &Call| call.site == Some(Site::OnPanic) && call.span.covers(now);
    require!(
        !is_unreported || !pool.settings.hooks.panic || pool.history.calls.iter().any(is_held_up),
        "G12: a panic in the queue has not been reported"
    );
    Ok(())
}

fn has_reason_to_block(pool: &Census, id: usize, rest: &Rest) -> Verdict {
    let (call, now) = (&pool.history.calls[id], rest.at);
    let stay = |task| pool.stays.iter().find(|stay| stay.id == task);
    let threads_left = pool.count_threads(|t| t.start.begin < now && now < t.gone) > 0;
    match call.what {
        What::Submit(task, form) => {
            stay(task).map_or(Ok(()), |stay| submit(pool, stay, form, rest))?
        }
        What::Map(of) if of == pool.id => {
            let mut items =
                pool.stays.iter().filter(|s| s.task.call == id && s.task.offer.begin < now);
            let is_pending = |item: &Stay| now < pool.history.settled(item.task);
            require!(items.any(is_pending), "G2: a map waits for no item");
        }
        What::Handle(job, op) if pool.history.task_at(job, now).pool == pool.id => {
            handle(pool, pool.history.decisive(job), call, op, now)?
        }
        What::Pool(of, op) if of == pool.id => {
            require!(!pool.is_own(call), "G13: {op:?} blocks on one of the pool's own threads");
            let has_work = pool.maybe_waiting(now) + pool.running(now) + pool.starting(now) > 0;
            let reason = match op {
                PoolOp::WaitIdle(_) => has_work,
                PoolOp::WaitTerminated(_) | PoolOp::Drop => {
                    now < pool.shutdown.begin || has_work || threads_left
                }
                _ => false,
            };
            require!(reason, "G2: {op:?} sleeps, with nothing to wait for");
        }
        _ => {}
    }
    Ok(())
}

fn submit(pool: &Census, stay: &Stay, form: Form, rest: &Rest) -> Verdict {
    let (id, call, now) = (stay.id, pool.offer(stay), rest.at);
    let own_start = |t: &Worker| t.task == Some(id);
    let awaits_own_start = pool.count_threads(|t| own_start(t) && t.start.covers(now)) > 0;
    let start_failed = pool.a_start_failed(Span { begin: 0, end: now });
    let joins = joins::may_wait_for_a_stack(pool, stay, now);
    let had_a_worker = pool.fewest_workers(Span { begin: call.span.begin, end: now }) > 0;
    if (awaits_own_start || joins) && !had_a_worker {
        return Ok(());
    }
    require!(now < pool.shutdown.begin, "G7: the submit of task {id} sleeps through a shutdown");
    // With no worker, others wait for a start. A thread that is itself starting waits only for room.
    let is_caller = |t: &Worker| t.thread == Some(call.thread) && t.start.covers(now);
    if pool.workers(now) == 0 && pool.count_threads(is_caller) == 0 {
        require!(pool.starting(now) > 0, "G2: the submit of task {id} waits for no thread");
        return Ok(());
    }
    require!(form.patience() != Patience::Try, "G9: a try to submit task {id} waits for room");
    require!(!is_up(call, rest), "G9: the time to submit task {id} is up, and it still waits");
    require!(
        form.patience() != Patience::Block || !pool.is_own(call),
        "G13: the submit of task {id} waits for room on one of the pool's own threads"
    );
    let at_max = pool.may_have_reserved(pool.bounds_at(now).max.least, now);
    require!(
        pool.maybe_waiting(now) >= pool.capacity()
            && pool.free(now) == 0
            && (at_max || start_failed),
        "G2: the submit of task {id} sleeps while there is room"
    );
    Ok(())
}

fn handle(pool: &Census, id: TaskId, call: &Call, op: HandleOp, now: Tick) -> Verdict {
    let task = &pool.history.tasks[id];
    require!(matches!(op, HandleOp::Join | HandleOp::Wait(_)), "G14: {op:?} blocks on task {id}");
    require!(now < pool.history.settled(task), "G2: {op:?} sleeps, and task {id} is over");
    require!(
        op != HandleOp::Join
            || !pool.is_own(call)
            || task.run.begin.min(task.dropped) < now
            || pool.starting(now) > 0,
        "G13: a join on one of the pool's own threads waits for task {id}, which nobody is running"
    );
    Ok(())
}
