//! The invariant: what holds whenever the pool's lock is free.
//!
//! Some clauses are guarantees, and the others are why the next step keeps them. Each is named for
//! what has gone wrong if it fails. `docs/design.md` gives them in plain words.

use super::census::Census;
use super::check::{Check, rule};
use super::kernel::{Event, Growth, Limits, State};
use super::step::Pool;

/// The protocol's counters tell the truth.
pub fn check_counters(Pool { protocol: p, census: c }: &Pool, check: &mut impl Check) {
    rule!(check, "G1: the counters have lost or invented a task",
        true => p.queued == c.queue && p.helping == c.helping);
    rule!(check, "G2: the counters have lost track of a worker",
        true => (p.workers, p.idle) == (c.workers(), c.idle())
            && (p.asleep, p.leaving) == (c.asleep, c.leaving));
    rule!(check, "G2: the counters have lost track of a blocked submitter",
        true => (p.in_current_round, p.in_next_round) == (c.current, c.next) && p.woken == c.notified.get());
    rule!(check, "G2: the counters have lost track of a waiting caller",
        true => p.watchers == c.watchers);
    rule!(check, "G3: the protocol misremembers whether a start has failed",
        true => p.start_failed == c.start_failed.get());
    rule!(check, "G5: the protocol's limits are not those last accepted",
        true => p.limits == c.limits);
    rule!(check, "G6: the protocol's copy of the word is behind by more than a shutdown on its way",
        p.ctl != c.word => c.closing.get() && p.ctl.advance(false) == Some(c.word));
    rule!(check, "G16: the counters have lost track of an overtaking task",
        c.current > 0 => p.overtakes + c.inbox == c.overtaken);
    rule!(check, "G16: tasks count as overtaking when nobody is blocked",
        c.current == 0 => p.overtakes == 0 && c.overtaken == 0);
}

/// The rest, which never looks at the protocol.
pub fn check_census(c: &Census, check: &mut impl Check) {
    check_word(c, check);
    check_tasks(c, check);
    check_inbox(c, check);
    check_sleepers(c, check);
}

fn check_word(c: &Census, check: &mut impl Check) {
    let terminated = || c.word.state() == State::Terminated;
    let under_way = || c.starting() + c.running + c.awake + c.leaving + c.helping;
    rule!(check, "G6: the word's count is not the workers plus the starts under way",
        true => c.word.count() == c.reserved());
    rule!(check, "G6: the word has left Running without its Shutdown bit",
        !c.word.is_running() || c.closing.get() => c.word.advance(false).is_none());
    rule!(check, "G6: Terminated, with a task, a thread or a stop hook left",
        terminated() => c.tasks() + c.lent + c.reserved() + c.leaving + c.helping == 0);
    rule!(check, "G8: a shut-down pool has come to rest, and is not Terminated",
        !c.word.is_running() && !c.closing.get() && under_way() == 0 => terminated());
}

fn check_tasks(c: &Census, check: &mut impl Check) {
    let Limits { max, capacity, growth, inline, .. } = c.limits;
    rule!(check, "G3: a task is queued, with no thread to run it",
        c.tasks() > 0 => c.reserved() > 0);
    rule!(check, "G3: an accepted task depends on a start that may fail, and no hook submitted it",
        c.tasks() + c.carrying > 0 && c.workers() == 0 => c.hook_submitted.get());
    rule!(check, "G4: a task waits while fewer than max workers are busy",
        growth == Growth::WorkersFirst && c.tasks() > 0 && c.awake + c.starting() == 0
            && !c.short_handed.get() => c.running >= max);
    rule!(check, "G4: a task waits below max workers, and no thread is starting for it",
        c.is_under_used() && !c.short_handed.get() => c.backlog() <= c.bare);
    rule!(check, "G5: the limits are ones that no pool could keep",
        true => c.limits.check().is_ok());
    rule!(check, "G5: an inline pool has a thread, a task or a blocked submitter",
        inline => c.reserved() + c.tasks() + c.blocked() == 0);
    rule!(check, "G5: more tasks wait than the capacity plus max, or more than max threads exist",
        !c.stretched.get()
            => c.tasks() + c.carrying <= capacity.saturating_add(max) && c.reserved() <= max);
    rule!(check, "G5: more tasks wait than there are places, and no start has failed",
        !c.stretched.get() && !c.start_failed.get() => c.tasks() <= c.places());
}

/// Filling the inbox to the brim would do no harm.
fn check_inbox(c: &Census, check: &mut impl Check) {
    let brim = || c.queue + c.lent;
    rule!(check, "G5: the inbox holds more than it was lent",
        true => c.inbox <= c.lent);
    rule!(check, "G5: room is lent beyond capacity plus free workers",
        c.lent > 0 => brim() <= c.places());
    rule!(check, "G3: room is lent with no worker",
        c.lent > 0 => c.workers() > 0);
    rule!(check, "G2: room is lent while every idle worker sleeps",
        c.lent > 0 => !c.all_idle_asleep());
    rule!(check, "G4: room is lent for a task that should start a worker",
        c.lent > 0 => !Census { inbox: c.lent - 1, ..*c }.should_grow());
    rule!(check, "G7: room is lent after shutdown",
        c.lent > 0 => c.word.is_running() || c.closing.get());
    rule!(check, "G16: room is lent that belongs to a blocked submitter",
        c.lent > 0 && c.current > 0
            => c.lent - c.inbox <= c.overtaking_allowed() - c.overtaken);
}

/// G2 as safety: whoever could go on is awake, or one of its kind is, whose step must keep this so.
/// A shutdown call that is on its way to the lock will wake the others when it gets there.
fn check_sleepers(c: &Census, check: &mut impl Check) {
    let closing = || c.closing.get();
    rule!(check, "G2: a worker sleeps while a task waits for one",
        c.all_idle_asleep() && c.tasks() > 0 => c.running >= c.limits.max);
    rule!(check, "G7: a worker sleeps through shutdown",
        c.all_idle_asleep() && !c.word.is_running() && !closing() => c.last_worker_must_stay());
    rule!(check, "G5: more than max workers sleep",
        true => c.asleep <= c.limits.max);
    rule!(check, "G5: more than core workers sleep with no keep-alive",
        true => c.untimed <= c.asleep && (c.untimed <= c.limits.core || c.starting() > 0));
    rule!(check, "G2: a submitter sleeps while there is room, a worker to start or a shutdown",
        c.current > 0 && !c.notified.get() && !closing() => !c.can_unblock());
    rule!(check, "G2: a submitter or a wake-up waits for a round that is empty",
        c.next > 0 || c.notified.get() => c.current > 0);
    rule!(check, "G9: a try sleeps, and not for a start or for a submitter that has been woken",
        c.is_watched(Event::Admission) && !closing() => !c.holds(Event::Admission));
    rule!(check, "G2: a join sleeps, and no worker is on its way to a task",
        c.is_watched(Event::NoneDispatched) => !c.holds(Event::NoneDispatched));
    rule!(check, "G2: wait_idle sleeps through an idle moment",
        c.is_watched(Event::Idle) => !c.holds(Event::Idle));
    rule!(check, "G2: wait_terminated sleeps in a terminated pool",
        c.is_watched(Event::Terminated) => !c.holds(Event::Terminated));
}
