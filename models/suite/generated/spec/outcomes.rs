//! Each task has one fate (G1), and its handle or its map tells it truly (G14).

use super::census::Census;
use super::fates::Fate;
use super::order::is_behind;
use super::stays::Stay;
use super::{Verdict, by};
use crate::history::{Answer, Call, CallId, NEVER, Outcome, Span, Task, What, Worker};
use crate::program::{Ending, HandleOp, PoolOp};
use selvedge::State;

pub fn judge(pool: &Census) -> Verdict {
    pool.stays
        .iter()
        .try_for_each(|stay| has_one_fate(pool, stay).map_err(by(stay.task.over())))?;
    for (id, call) in pool.history.calls.iter().enumerate() {
        match (call.what, &call.answer) {
            (What::Handle(job, op), _) => {
                let task = pool.history.decisive(job);
                let stay = pool.stays.iter().find(|stay| stay.id == task);
                stay.map_or(Ok(()), |stay| handle(pool, stay, id, op))
                    .map_err(by(call.span.end))?;
            }
            (What::Map(of), Answer::Mapped { results, rest }) if of == pool.id => {
                map(pool, id, results, rest)?;
            }
            _ => {}
        }
    }
    Ok(())
}

fn outcome(id: usize, task: &Task) -> Outcome {
    match task.ending {
        _ if task.run.begin == NEVER || task.is_skipped => Outcome::Cancelled,
        Ending::Panics => Outcome::Panicked(id),
        _ => Outcome::Value(id),
    }
}

fn has_one_fate(pool: &Census, stay: &Stay) -> Verdict {
    let Stay { id, task, fate, .. } = *stay;
    let calls = &pool.history.calls;
    require!(fate != Fate::Lost, "G1: task {id} was accepted, and then lost");
    // A handle that is shared before the submit may get to the job before its owner does.
    let returned = match task.within.map(|call| calls[call].what) {
        Some(What::Dispose(of, _)) => of == task.call,
        Some(What::Handle(job, _)) => job == task.job,
        _ => task.is_empty,
    };
    require!(
        fate != Fate::Refused || returned,
        "G1: task {id} was refused, and not returned to its caller"
    );
    let submitter = Some(pool.offer(stay).thread);
    let submitter_starts = |t: &Worker| {
        let spawner = t.call.map(|call| calls[call].thread);
        t.start.covers(task.offer.begin) && [t.thread, spawner].contains(&submitter)
    };
    require!(
        fate != Fate::Rescued
            || pool.count_threads(submitter_starts) > 0
            || pool.may_precede_its_spawn(pool.offer(stay)),
        "G3: task {id} ran on a thread that is no worker"
    );

    panics_are_seen(pool, stay)?;

    if fate == Fate::RunByJoin && stay.kept {
        let join = &calls[task.within.unwrap_or(task.call)];
        require!(pool.is_own(join), "G13: a join on an outside thread ran task {id}");
        let span = Span { begin: task.offer.begin, end: task.run.begin };
        let workers = pool.fewest_workers(span).min(pool.bounds(span).max.least);
        let behind = |other: &Stay| other.id == id || is_behind(pool, stay, other);
        require!(
            pool.ticks(span).any(|tick| pool.most_load(tick, behind) >= workers),
            "G13: a join ran task {id} while a worker was free"
        );
    }
    Ok(())
}

/// Each panic reaches a handle or the `on_panic` of the pool that has the task, once (G12).
fn panics_are_seen(pool: &Census, stay: &Stay) -> Verdict {
    let Stay { id, task, fate, .. } = *stay;
    let calls = &pool.history.calls;
    let claims = |call: &&Call| match &call.answer {
        Answer::Joined(outcome) => *outcome == Outcome::Panicked(id),
        Answer::Mapped { results, .. } => results.contains(&Outcome::Panicked(id)),
        _ => false,
    };
    let seen = task.reports.len() + calls.iter().filter(claims).count();
    let panics = usize::from(outcome(id, task) == Outcome::Panicked(id));
    let is_owners = !stay.kept;
    let may_be_unseen = is_owners || !pool.settings.hooks.panic;
    require!(
        seen == panics || may_be_unseen && seen < panics,
        "G12: the panic of task {id} was seen {seen} times"
    );
    require!(
        is_owners || task.reports.iter().all(|&to| to == pool.id),
        "G12: the panic of task {id} was reported to another pool"
    );
    require!(
        may_be_unseen || task.unreported == 0,
        "G12: a panic in `Task::job`, a destructor or the waker of task {id} was not reported once"
    );
    let offer = pool.offer(stay);
    let encloses = |call: &Call| {
        call.thread == offer.thread
            && call.span.covers(offer.span.begin - 1)
            && call.span.covers(offer.span.end)
    };
    let ran_outside_any_pool = task.worker.is_none()
        && task.within.is_some_and(|call| calls[call].thread == offer.thread)
        && !calls.iter().any(encloses);
    require!(
        fate != Fate::Refused || !ran_outside_any_pool || task.reports.is_empty(),
        "G12: the panic of task {id} was reported to a pool that had refused it"
    );
    Ok(())
}

fn handle(pool: &Census, stay: &Stay, call_id: CallId, op: HandleOp) -> Verdict {
    let Stay { id, task, .. } = *stay;
    let call = &pool.history.calls[call_id];
    let may_be_over = task.finished < call.span.end;
    let settled = pool.history.settled(task);
    let mut earlier = pool.history.calls.iter().filter(|other| other.span.end < call.span.begin);
    let surely_over = settled < pool.last_rest(call.span.begin)
        || earlier.any(|other| finds_it_over(pool, other, stay));
    let is_true = match (op, &call.answer) {
        (_, Answer::Joined(joined)) => may_be_over && *joined == outcome(id, task),
        (HandleOp::Cancel, Answer::Yes) => task.within == Some(call_id) && task.dropped != NEVER,
        // Someone else had begun to run or drop it, and did so before the next rest.
        (HandleOp::Cancel, _) => {
            task.within != Some(call_id)
                && task.run.begin.min(task.dropped) < pool.next_rest(call.span.end)
        }
        (HandleOp::Drop, _) => true,
        (_, Answer::Yes | Answer::Done) => may_be_over,
        _ => !surely_over,
    };
    require!(is_true, "G14: {op:?} on task {id} cannot have given {:?}", call.answer);

    let mut later = pool.history.calls[call_id + 1..].iter();
    let polled_again = later.any(|other| other.what == call.what);
    require!(
        op != HandleOp::Poll
            || call.answer != Answer::No
            || polled_again
            || pool.history.tasks[task.job].woken < pool.next_rest(settled),
        "G14: task {id} is over, and its waker was not woken"
    );
    Ok(())
}

/// Whether a call's answer says that a task's handle has resolved.
fn finds_it_over(pool: &Census, call: &Call, Stay { task, fate, .. }: &Stay) -> bool {
    match (call.what, &call.answer) {
        (What::Handle(job, op), Answer::Yes | Answer::Done) => {
            job == task.job && op != HandleOp::Drop
        }
        (What::Pool(of, PoolOp::WaitIdle(_) | PoolOp::WaitTerminated(_)), Answer::Done)
        | (What::Pool(of, PoolOp::State), Answer::State(State::Terminated)) => {
            of == pool.id && *fate == Fate::RunByWorker && task.offer.end < call.span.begin
        }
        _ => false,
    }
}

/// A map yields its items' outcomes in order, up to the first refusal, and returns the rest. If it is
/// dropped first, it cancels the items that have not begun.
fn map(pool: &Census, call: CallId, results: &[Outcome], rest: &[usize]) -> Verdict {
    let items: Vec<_> = pool.stays.iter().filter(|stay| stay.task.call == call).collect();
    let accepted = items.iter().take_while(|item| item.fate != Fate::Refused).count();
    let (yielded, unwanted) = items.split_at(results.len().min(items.len()));
    let result =
        |item: &&Stay| item.task.refusal.map_or(outcome(item.id, item.task), Outcome::Refused);
    let expected: Vec<_> = yielded.iter().map(result).collect();
    require!(results == expected, "G1: a map yielded {results:?} in place of {expected:?}");
    for Stay { id, fate, .. } in yielded {
        require!(*fate != Fate::Cancelled, "G1: a map cancelled task {id}, which was wanted");
    }
    let dropped = pool.next_rest(pool.history.calls[call].span.end);
    for Stay { id, task, .. } in unwanted {
        let is_decided = task.run.begin.min(task.dropped) < dropped;
        require!(is_decided, "G14: a map that was dropped left task {id} in the pool");
    }
    let refused: Vec<_> = items[accepted..].iter().map(|item| item.id).collect();
    require!(
        rest == refused && refused.len() <= 1,
        "G1: a map took {refused:?} from its refusal on, and returned {rest:?}"
    );
    Ok(())
}
