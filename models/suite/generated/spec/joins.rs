//! Who may join a thread that has left its pool, and wait while it is slow to end (G8, G9).

use harness::Locals;

use super::census::Census;
use super::stays::Stay;
use super::{Verdict, by};
use crate::history::{Call, CallId, History, Join, Site, Span, Tick, What, Worker, WorkerId};
use crate::program::{PoolOp, Spawner};
use crate::words;

/// A join could have had to wait, so each is judged, whether or not it did.
pub fn judge(pool: &Census) -> Verdict {
    for &(id, thread) in &pool.threads {
        let Some(join) = thread.join else { continue };
        has_reason_to_join(pool, id, join).map_err(by(join.at))?;
    }
    Ok(())
}

fn has_reason_to_join(pool: &Census, id: WorkerId, join: Join) -> Verdict {
    let is_orderly = pool.locals == Locals::Orderly;
    let is_early = join.awaits_wrapper || join.awaits_inner_local && is_orderly;
    let Some(joiner) = join.call else {
        require!(
            !is_early && is_orderly && pool.settings.spawner == Spawner::Os,
            "G8: a thread's ending may have to wait for that of worker {id}"
        );
        return Ok(());
    };
    let call = &pool.history.calls[joiner];
    if let What::Build(_) | What::Pool(_, PoolOp::WaitTerminated(_) | PoolOp::Drop) = call.what {
        return Ok(());
    }
    let name = || words::call(call.what);
    require!(spawns_or_resizes(pool, joiner, join.at), "G9: {} joins worker {id}", name());
    let has_failed = |(_, t): (_, &Worker)| t.task.is_some() && t.fails_to_start();
    let needs_a_stack = pool.asked_for_by(joiner).any(has_failed)
        && pool.fewest_workers(Span { end: join.at, ..call.span }) == 0;
    require!(!is_early || needs_a_stack, "G9: {} joins worker {id} before it has ended", name());
    join_is_allowed(pool, call, join.at)
}

fn spawns_or_resizes(pool: &Census, id: CallId, now: Tick) -> bool {
    matches!(pool.history.calls[id].what, What::Pool(of, PoolOp::Resize { .. }) if of == pool.id)
        || pool.asked_for_by(id).any(|(_, thread)| thread.start.begin < now)
}

/// No thread's ending waits for another's, C libraries' destructors apart. So one that has yet to
/// end is in a call of its own.
pub fn endings_are_independent(pool: &Census, now: Tick) -> Verdict {
    for (id, thread) in pool.threads.iter().filter(|(_, thread)| thread.is_ending(now)) {
        require!(
            calls_on(pool.history, thread, now).next().is_some()
                || is_any_held(pool, now, |site| site == Site::CLibrary),
            "G8: the ending of worker {id} waits for another's"
        );
    }
    Ok(())
}

/// A spawn or a resize joins retired threads, and so can wait for the destructors of a wrapper or
/// a C library, or outside Linux for any. Whether that explains why a call is blocked.
pub fn is_behind_a_destructor(pool: &Census, id: CallId, now: Tick) -> bool {
    let is_late = |site| match site {
        Site::WrapperLocal | Site::CLibrary => true,
        Site::HookLocal => pool.locals != Locals::Orderly,
        _ => false,
    };
    spawns_or_resizes(pool, id, now) && is_any_held(pool, now, is_late)
}

/// With no worker, a submit whose spawn has failed may wait for any thread that has left, since its
/// stack may be in the way. First it may wait for other spawns. But it waits for no task that
/// another's failure has stranded.
pub fn may_wait_for_a_stack(pool: &Census, stay: &Stay, now: Tick) -> bool {
    let call = pool.offer(stay);
    let has_failed = pool.count_threads(|t| t.task == Some(stay.id) && t.fails_to_start()) > 0;
    let is_in_the_way = |&(id, thread): &(WorkerId, &Worker)| {
        let runs = |s: &Stay| s.task.worker == Some(id) && s.task.run.covers(now);
        thread.is_being_joined(now) && pool.count_tasks(|s| runs(s) && s.task.within.is_none()) == 0
    };
    let awaits_a_spawn = pool.count_threads(|thread| thread.is_being_spawned(now)) > 0;
    has_failed
        && !pool.is_own(call)
        && may_join(pool.history, call)
        && (awaits_a_spawn || pool.threads.iter().any(is_in_the_way))
}

/// Judges a spawn or a resize that joins a thread, or waits for another caller's join.
pub fn join_is_allowed(pool: &Census, call: &Call, now: Tick) -> Verdict {
    /// With more ended threads than this, G8 lets any spawn join the oldest.
    const PILE: usize = 64;
    let name = || words::call(call.what);
    let is_unjoined =
        |t: &Worker| t.left() < now && t.join.is_none_or(|it| call.span.begin < it.at);
    require!(
        may_join(pool.history, call) || pool.count_threads(is_unjoined) > PILE,
        "G8: {} joins a thread, from a start hook or another thread's ending",
        name()
    );
    let span = Span { begin: call.span.begin, end: now };
    let is_rival = |t: &Worker| t.is_being_spawned(span.begin) && t.is_being_spawned(now);
    let is_raced = pool.settings.spawner == Spawner::User
        && pool.count_threads(is_rival) > 0
        && pool.fewest_workers(span) > 0;
    require!(
        !is_raced || !matches!(call.what, What::Submit(..)),
        "G8: {} joins a thread while it races another's spawn_with",
        name()
    );
    Ok(())
}

/// A call from any pool thread's start hook, or from any part of its ending, joins no thread.
fn may_join(history: &History, call: &Call) -> bool {
    let began = call.span.begin;
    history.worker_on(call.thread).map(|id| &history.workers[id]).is_none_or(|thread| {
        let is_in_start_hook = thread.ran_start_hook && thread.start.covers(began);
        !is_in_start_hook && began < thread.left()
    })
}

/// Whether one of the pool's threads is being joined, and is held up at such a site.
fn is_any_held(pool: &Census, now: Tick, which: impl Fn(Site) -> bool) -> bool {
    let joined = pool.threads.iter().filter(|(_, thread)| thread.is_being_joined(now));
    let mut calls = joined.flat_map(|(_, t)| calls_on(pool.history, t, now));
    calls.any(|call| call.site.is_some_and(&which))
}

/// The calls that a thread is in.
fn calls_on<'a>(
    history: &'a History,
    worker: &Worker,
    now: Tick,
) -> impl Iterator<Item = &'a Call> + use<'a> {
    let thread = worker.thread;
    history.calls.iter().filter(move |call| Some(call.thread) == thread && call.span.covers(now))
}
