//! What became of each task.

use crate::history::{CallId, History, NEVER, TaskId, Tick, What, Worker};
use crate::program::{Fault, HandleOp};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    Refused,
    RunByWorker,
    /// By `execute_or_run`, or by any submit to an inline pool.
    RunBySubmitter,
    RunByJoin,
    /// A start hook queued it, every start then failed, and the last to fail ran it.
    Rescued,
    Cancelled,
    /// Its job was cancelled or joined, perhaps where the pool could not take it out: before it was
    /// accepted, or in a queue that was losing it. So what is left may keep a place, unseen.
    Spent,
    /// The user's queue dropped it. It keeps its place until a worker looks for it.
    Discarded,
    /// By this call of `shutdown_now`, `force_execute` or a build.
    HandedBack(CallId),
    /// It is the job of a task that ran and did not run it. The rest is up to the user.
    Kept,
    /// It never ran, and nobody cancelled it or was given it back.
    Lost,
}

pub fn fate(history: &History, id: TaskId) -> Fate {
    let task = &history.tasks[id];
    let ran = task.run.begin != NEVER;
    let within = task.within.map(|call| history.calls[call].what);
    let by_failed_thread =
        task.worker.is_some_and(|worker| history.workers[worker].fails_to_start());
    let in_its_offer = task.within == Some(task.call);
    let on_own_thread = history.calls[task.call].homes.contains(&task.pool);
    let fate = match within {
        _ if task.refusal.is_some() => Fate::Refused,
        _ if task.is_kept => Fate::Kept,
        _ if task.is_empty => Fate::Spent,
        _ if task.is_discarded => Fate::Discarded,
        Some(What::Dispose(call, _)) => Fate::HandedBack(call),
        Some(What::Handle(of, HandleOp::Cancel)) if of == task.job && !ran => Fate::Cancelled,
        Some(What::Map(_)) if in_its_offer && !ran => Fate::Cancelled,
        _ if !ran => Fate::Lost,
        Some(What::Handle(of, HandleOp::Join)) if of == task.job => Fate::RunByJoin,
        Some(What::Map(_)) if in_its_offer && on_own_thread => Fate::RunByJoin,
        Some(_) if in_its_offer && !strands_itself(history, id) => Fate::RunBySubmitter,
        Some(_) => Fate::Rescued,
        None if by_failed_thread => Fate::Rescued,
        None => Fate::RunByWorker,
    };
    let is_out_of_reach = |call: CallId| {
        let span = history.calls[call].span;
        let mut losses = history.losses.iter().filter(|loss| loss.pool == task.pool);
        !in_its_offer && span.begin < task.offer.end || losses.any(|loss| loss.span.overlaps(span))
    };
    match fate {
        Fate::Cancelled | Fate::RunByJoin if task.within.is_some_and(is_out_of_reach) => {
            Fate::Spent
        }
        fate => fate,
    }
}

/// A thread with no body may see its own start fail while it submits. If the thread that it asks for
/// then has no body either, that submit is where the last start fails.
fn strands_itself(History { tasks, workers, .. }: &History, id: TaskId) -> bool {
    let drops_body =
        |t: &Worker| matches!(t.fault, Some(Fault::BodyDropped | Fault::SpawnDropsBody));
    tasks[id].worker.is_some_and(|worker| workers[worker].fault == Some(Fault::SpawnDropsBody))
        && workers.iter().any(|thread| thread.task == Some(id) && drops_body(thread))
}

/// A task may be handed back, and then be cancelled or joined before its new owner looks at it.
pub fn first_unknown_hand_back(History { calls, tasks, .. }: &History) -> Tick {
    let unknown = calls.iter().enumerate().filter_map(|(id, call)| match call.what {
        What::Dispose(of, _) if tasks.iter().all(|task| task.within != Some(id)) => Some(of),
        _ => None,
    });
    unknown.map(|call| calls[call].span.begin).min().unwrap_or(NEVER)
}
