//! Tasks leave the queue in its order (G10), and `shutdown_now` leaves none that has no worker.

use super::census::Census;
use super::fates::Fate;
use super::stays::Stay;
use super::{Verdict, by};
use crate::history::{NEVER, Span, Tick, What};
use crate::program::{Flaw, Order, PoolOp};

pub fn judge(pool: &Census) -> Verdict {
    for stay in pool.stays.iter().filter(|stay| !stay.carried) {
        match stay.fate {
            Fate::RunByWorker => {
                taken_in_order(pool, stay).map_err(by(pool.next_rest(stay.maybe.end)))?
            }
            Fate::HandedBack(_) => handed_back_in_order(pool, stay).map_err(by(stay.maybe.end))?,
            _ => {}
        }
    }
    for (op, call) in &pool.calls {
        let end = call.span.end;
        let left = pool.count_tasks(|stay| !stay.carried && stay.surely.covers(end));
        require!(
            !matches!(op, PoolOp::ShutdownNow(_)) || left <= pool.maybe_free(end),
            "G7: shutdown_now left {left} tasks in the queue"
        );
    }
    Ok(())
}

/// Whether `first` surely came out ahead of `second`, if that was taken no earlier than `taken`.
fn precedes(pool: &Census, first: &Stay, second: &Stay, taken: Tick) -> bool {
    let (a, b) = (first.task, second.task);
    // A build submits its queue's tasks one by one, at ticks that nobody sees.
    let are_held = a.call == b.call && pool.offer(first).what == What::Build(pool.id);
    let older = a.offer.end < b.offer.begin || are_held && first.id < second.id;
    let newer = b.offer.end < a.offer.begin || are_held && second.id < first.id;
    let is_blind = pool.history.blind_salvagers.contains(&pool.id);
    let ahead = match pool.settings.queue {
        Order::Fifo | Order::TypedFifo | Order::BulkyFifo => older,
        // Once the pool has given its queue up, it goes on oldest first.
        Order::Stack(Flaw::SticksAfter(_)) | Order::TypedStack(Flaw::SticksAfter(_)) => {
            let mut losses = pool.history.losses.iter().filter(|loss| loss.pool == pool.id);
            older && losses.any(|loss| loss.span.end < a.offer.begin)
        }
        // Salvaged tasks run next, in the order in which the queue gave them up.
        _ if a.salvaged != NEVER => {
            let left = if b.salvaged == NEVER { b.popped } else { b.salvaged };
            // `shutdown_now` pops every task, and pushes back those that have a worker.
            return a.salvaged < left.min(pool.stop.begin) && !first.carried;
        }
        Order::Stack(_) | Order::TypedStack(_) => newer && b.salvaged == NEVER && !is_blind,
        Order::Heap => a.key.0 > b.key.0,
        // A comparison that panics has the queue salvaged, unseen. Its tasks keep their order, and
        // go ahead of any that come later.
        Order::Ranked | Order::BulkyRanked if pool.clash < second.maybe.end => {
            older && a.key.0 >= b.key.0
        }
        Order::Ranked | Order::BulkyRanked => a.key.0 > b.key.0 || a.key == b.key && older,
    };
    ahead && !first.carried && (older || a.offer.end < taken.max(second.maybe.begin))
}

/// Whether `other` came later to a first-in, first-out queue, and so can have no worker before `stay`.
pub fn is_behind(pool: &Census, stay: &Stay, other: &Stay) -> bool {
    pool.settings.queue.is_fifo() && !other.carried && precedes(pool, stay, other, NEVER)
}

fn taken_in_order(pool: &Census, stay: &Stay) -> Verdict {
    let Stay { id, task, .. } = *stay;
    let began = task.run.begin;
    let taken = pool.taken_after(stay);
    let is_ahead = |other: &&Stay| precedes(pool, other, stay, taken);

    // Other workers may have taken earlier tasks, and not have begun them yet.
    let queued = pool.stays.iter().filter(|other| other.surely.covers(began));
    let passed = queued.filter(is_ahead).count();
    require!(passed <= pool.maybe_free(began), "G10: task {id} ran ahead of {passed} others");

    for other in &pool.stays {
        let Fate::HandedBack(call) = other.fate else { continue };
        require!(
            !matches!(pool.history.calls[call].what, What::Pool(..)) || !is_ahead(&other),
            "G10: task {id} ran, and shutdown_now handed back task {}, which was ahead of it",
            other.id
        );
    }
    Ok(())
}

fn handed_back_in_order(pool: &Census, stay: &Stay) -> Verdict {
    let Stay { id, task, .. } = *stay;
    let (taken, returned) = (stay.surely.end, stay.maybe.end);
    let ahead = || pool.stays.iter().filter(|other| precedes(pool, other, stay, taken));
    // The caller disposes of the tasks in the order in which it gets them.
    let later = ahead().find(|other| other.fate == stay.fate && other.task.within > task.within);
    require!(later.is_none(), "G10: task {id} was handed back before one that was ahead of it");
    // `force_execute` displaces no task that has a worker.
    let span = Span { begin: task.offer.begin, end: returned };
    let workers = pool.fewest_workers(span).min(pool.bounds(span).max.least);
    let behind = |other: &Stay| other.id == id || is_behind(pool, stay, other);
    let is_next = pool.ticks(span).all(|tick| pool.most_load(tick, behind) < workers);
    require!(
        !pool.settings.queue.is_fifo() || !is_next,
        "G10: task {id} was handed back, though a worker was free for it"
    );

    let passed = ahead().filter(|other| other.surely.covers(returned)).count();
    let free = pool.ticks(Span { begin: taken, end: returned });
    require!(
        free.into_iter().any(|tick| passed <= pool.maybe_free(tick)),
        "G10: task {id} was handed back, and {passed} that were ahead of it stayed in the queue"
    );
    Ok(())
}
