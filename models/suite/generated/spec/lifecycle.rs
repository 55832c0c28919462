//! What a pool says of its state is true: that it is idle, shut down, or terminated.

use super::census::Census;
use super::fates::Fate;
use super::{Verdict, by};
use crate::history::{Answer, Call, NEVER, Span, Tick, What};
use crate::program::PoolOp;
use crate::spelling::MOST_WORKERS;
use selvedge::{Growth, Reason, State, WaitError};

pub fn judge(pool: &Census) -> Verdict {
    for &(op, call) in pool.calls.iter().filter(|(_, call)| call.span.end != NEVER) {
        let verdict = match (op, &call.answer) {
            (PoolOp::WaitIdle(_) | PoolOp::WaitTerminated(_), _) => wait(pool, op, call),
            (PoolOp::State, Answer::State(answer)) => state(pool, call.span, *answer),
            (PoolOp::Resize { core, max }, _) => resize(pool, call, core, max),
            (PoolOp::Drop, _) if !pool.is_own(call) => all_joined(pool, call.span.end),
            _ => Ok(()),
        };
        verdict.map_err(by(call.span.end))?;
    }
    pool.history
        .calls
        .iter()
        .try_for_each(|call| stop_requested(pool, call).map_err(by(call.span.end)))
}

fn stop_requested(pool: &Census, call: &Call) -> Verdict {
    let What::StopRequested(task) = call.what else { return Ok(()) };
    let Some(task) = task else {
        require!(call.answer == Answer::No, "G7: stop_requested is true outside any task");
        return Ok(());
    };
    let is_true = match call.answer {
        Answer::Yes => pool.stop.begin < call.span.end,
        _ => call.span.begin < pool.stop.end,
    };
    let is_the_pools = pool.stays.iter().any(|stay| stay.id == task && stay.kept);
    require!(is_true || !is_the_pools, "G7: stop_requested misled task {task}");
    Ok(())
}

fn wait(pool: &Census, op: PoolOp, call: &Call) -> Verdict {
    let Span { begin, end } = call.span;
    let refused = call.answer == Answer::GaveUp(WaitError::WouldDeadlock);
    require!(
        refused == pool.is_own(call) || pool.may_precede_its_spawn(call),
        "G13: {op:?} gave {:?} on {} thread",
        call.answer,
        if refused { "an outside" } else { "the pool's own" }
    );
    let since_rest = Span { begin: pool.last_rest(begin), end };
    match (op, &call.answer) {
        (PoolOp::WaitIdle(_), Answer::Done) => {
            let in_start_hook = |t| pool.settings.hooks.start && pool.starting(t) > 0;
            let may_be_idle = |t| unfinished(pool, t) == 0 && !in_start_hook(t);
            require!(
                pool.ticks(call.span).any(may_be_idle),
                "G9: wait_idle returned, and the pool was never idle"
            );
        }
        (PoolOp::WaitIdle(_), Answer::GaveUp(WaitError::TimedOut)) => {
            let tasks =
                pool.count_tasks(|s| s.task.offer.begin < end && since_rest.begin < s.over());
            let threads = pool.count_threads(|thread| thread.start.overlaps(since_rest));
            require!(
                tasks + threads > 0 || pool.resized(since_rest),
                "G9: wait_idle timed out on an idle pool"
            );
        }
        (PoolOp::WaitTerminated(_), Answer::Done) => {
            terminated(pool, end)?;
            all_joined(pool, end)?;
        }
        (PoolOp::WaitTerminated(_), Answer::GaveUp(WaitError::TimedOut)) => {
            require!(
                !surely_terminated(pool, begin),
                "G9: wait_terminated timed out on a terminated pool"
            );
        }
        _ => {}
    }
    Ok(())
}

/// The accepted tasks that have surely not ended.
fn unfinished(pool: &Census, tick: Tick) -> usize {
    let helped = pool.count_tasks(|stay| {
        let is_covered = matches!(stay.fate, Fate::RunByJoin | Fate::Rescued);
        is_covered && stay.kept && stay.task.run.covers(tick)
    });
    pool.surely_waiting(tick) + pool.busy(tick) + helped
}

fn state(pool: &Census, span: Span, state: State) -> Verdict {
    let Census { shutdown, stop, .. } = *pool;
    let is_true = match state {
        State::Running => span.begin < shutdown.end,
        State::Shutdown => shutdown.begin < span.end && span.begin < stop.end,
        State::Stop => stop.begin < span.end,
        _ => return terminated(pool, span.end),
    };
    require!(is_true, "G6: the state cannot have been {state:?}");
    require!(
        !surely_terminated(pool, span.begin),
        "G8: the state is {state:?}, with nothing left to end"
    );
    let mut earlier = pool.calls.iter().filter(|(_, call)| call.span.end < span.begin);
    let moved_back =
        earlier.any(|(_, call)| matches!(call.answer, Answer::State(was) if was > state));
    require!(!moved_back, "G6: the state moved back to {state:?}");
    Ok(())
}

fn terminated(pool: &Census, tick: Tick) -> Verdict {
    require!(pool.shutdown.begin < tick, "G6: a pool that nobody shut down is terminated");
    require!(unfinished(pool, tick) == 0, "G6: a pool is terminated, and a task has not ended");
    let unstopped = pool.count_threads(|thread| thread.owes_stop_hook && tick < thread.stop.end);
    require!(unstopped == 0, "G8: a pool is terminated before a stop hook has returned");
    Ok(())
}

fn surely_terminated(pool: &Census, tick: Tick) -> bool {
    let rest = pool.last_rest(tick);
    pool.shutdown.begin < rest
        && pool.running(rest) == 0
        && pool.count_threads(|thread| rest < thread.stop.end.min(thread.gone)) == 0
}

pub fn all_joined(pool: &Census, tick: Tick) -> Verdict {
    let alive = pool.count_threads(|thread| thread.start.begin < tick && tick < thread.gone);
    require!(alive == 0, "G8: the pool is over, and {alive} of its threads have not ended");
    Ok(())
}

fn resize(pool: &Census, call: &Call, core: usize, max: usize) -> Verdict {
    let never_grows =
        pool.settings.growth == Growth::QueueFirst && pool.settings.capacity.is_none();
    let valid = core <= max
        && max <= MOST_WORKERS
        && (max > 0 || pool.is_inline())
        && !(never_grows && max > core.max(1));
    let is_true = match call.answer {
        Answer::BadBounds => !valid,
        Answer::Refused(Reason::ShutDown) => pool.shutdown.begin < call.span.end,
        _ => valid && call.span.begin < pool.shutdown.end,
    };
    require!(is_true, "G9: resize({core}, {max}) cannot have given {:?}", call.answer);
    Ok(())
}
