//! A fixed pool allocates nothing once it is built, for any caller (G15).

use harness::Locals;
use harness::meter::Payer;

use super::census::Census;
use super::fates::Fate;
use super::stays::Stay;
use super::{Verdict, by};
use crate::history::{Allocation, Answer, Call, NEVER, Outcome, Span, Tick, What};
use crate::program::{Form, HandleOp, Launch, Patience, PoolOp};
use crate::words;

pub fn judge(pool: &Census) -> Verdict {
    let covered = covered(pool);
    let upsets = if covered.begin == NEVER { Vec::new() } else { upsets(pool) };
    let is_covered = |at| covered.covers(at) && !upsets.iter().any(|upset| upset.covers(at));
    for &Allocation { payer, bytes, at } in &pool.history.allocations {
        let call = match payer {
            Payer::Call(call) => Some(&pool.history.calls[call]),
            Payer::Worker(_) => None,
        };
        let is_forbidden = match pool.history.pool_of(payer) {
            Some(id) => id == pool.id && is_covered(at) && !call.is_some_and(is_excepted),
            // A latch, or `stop_requested`.
            None => true,
        };
        let verdict = || {
            require!(
                !is_forbidden,
                "G15: the pool allocates after build: {bytes} bytes, in {}",
                call.map_or("a worker".to_owned(), |call| words::call(call.what))
            );
            Ok(())
        };
        verdict().map_err(by(at + 1))?;
    }
    Ok(())
}

/// From the end of the build until the pool is resized, or its queue outgrows its storage.
fn covered(pool: &Census) -> Span {
    let settings = pool.settings;
    let is_fixed = settings.launch == Launch::Prestart
        && settings.core == settings.max
        && settings.capacity.is_some_and(|capacity| settings.held.len() <= capacity)
        && !settings.queue.is_ranked()
        && !settings.queue.may_panic()
        && pool.locals == Locals::Orderly;
    let build = pool.history.calls.iter().rfind(|call| call.what == What::Build(pool.id));
    let Some(build) = build.filter(|_| is_fixed) else { return Span::NEVER };
    let resizes = pool.calls.iter().filter_map(|&(op, call)| match op {
        PoolOp::Resize { core, max } if [core, max] != [settings.max; 2] => Some(call.span.begin),
        _ => None,
    });
    let overflows = pool.stays.iter().map(|stay| overflow(pool, stay));
    Span { begin: build.span.end, end: resizes.chain(overflows).min().unwrap_or(NEVER) }
}

/// A panic or a withdrawal may leave work for later calls, until the pool has nothing left to do.
fn upsets(pool: &Census) -> Vec<Span> {
    let is_calm = |at| {
        pool.maybe_waiting(at) + pool.running(at) == 0 && pool.history.blocked(at).next().is_none()
    };
    let until_calm = |begin| {
        let mut rests = pool.history.rests.iter().map(|rest| rest.at);
        Span { begin, end: rests.find(|&at| begin < at && is_calm(at)).unwrap_or(NEVER) }
    };
    let withdrawals = pool.stays.iter().map(|stay| withdrawal(pool, stay));
    let panics = pool.history.panics.iter().filter(|panic| panic.0 == pool.id).map(|panic| panic.1);
    withdrawals.chain(panics).map(until_calm).collect()
}

/// The `Vec` from `shutdown_now`, and the message of a panic, which may be another pool's.
fn is_excepted(call: &Call) -> bool {
    matches!(
        (call.what, &call.answer),
        (What::Pool(..), Answer::HandedBack(1..)) | (_, Answer::Joined(Outcome::Panicked(_)))
    )
}

/// From when a task's job may have been taken out of the queue by its handle or its map.
fn withdrawal(pool: &Census, stay: &Stay) -> Tick {
    let decisive = &pool.history.tasks[pool.history.decisive(stay.task.job)];
    let Some(call) = decisive.within.map(|call| &pool.history.calls[call]) else { return NEVER };
    let withdraws = match call.what {
        What::Handle(job, HandleOp::Cancel | HandleOp::Join) => job == stay.task.job,
        _ => matches!(stay.fate, Fate::Cancelled | Fate::RunByJoin),
    };
    if withdraws { call.span.begin } else { NEVER }
}

/// From when one of the pool's own threads may have queued a task beyond the capacity.
fn overflow(pool: &Census, stay: &Stay) -> Tick {
    let offer = stay.task.offer;
    let may_overflow = pool.is_own(pool.offer(stay))
        && pool.form(stay).map_or(Patience::Block, Form::patience) == Patience::Block
        && pool.ticks(offer).any(|tick| pool.maybe_waiting(tick) > pool.capacity());
    if may_overflow { offer.begin } else { NEVER }
}
