//! What each step may do, given the invariant before it.

use super::action::Action;
use super::census::Census;
use super::check::{Check, rule};
use super::kernel::{Call, Count, Event, Growth, Origin, Request, Round, Verdict, ZERO};
use super::step::Step;
use super::submit_rules::check_submit;

pub fn check_step(step: &Step, check: &mut impl Check) {
    check_word(step, check);
    check_verdict(step, check);
    check_wake_ups(step, check);
    check_lending(step, check);
    check_progress(step, check);
    match step.action.call() {
        Some(Call::Submit(request)) => check_submit(step, request, check),
        Some(Call::FindWork(origin)) => check_worker(step, origin, check),
        Some(call) => check_other_call(step, call, check),
        None => {}
    }
}

fn check_word(Step { before: c, raced, verdict, after, .. }: &Step, check: &mut impl Check) {
    let reserves = || after.word.count() > c.word.count();
    rule!(check, "G5: a worker is reserved beyond max",
        reserves() => after.word.count() <= after.limits.max);
    rule!(check, "G6: a worker is reserved after shutdown",
        reserves() => c.word.is_running() && !raced.get());
    rule!(check, "G6: the state has moved backward",
        true => after.word.state() >= c.word.state()
            && after.word.stop_requested() >= c.word.stop_requested());
    rule!(check, "G5: a worker above max takes another task",
        matches!(verdict, Verdict::Run) => after.running <= c.limits.max);
}

/// The census acts on any verdict, but each place in the monitor knows only a few. It ignores the
/// others, or takes them for one that it knows.
fn check_verdict(&Step { action, verdict, .. }: &Step, check: &mut impl Check) {
    use Verdict::*;
    let Some(call) = action.call() else { return };
    let is_known = || match call {
        Call::Submit(_) => match verdict {
            Grow(reserved) => reserved == 1,
            Wait(event) => event == Event::Admission,
            Queue | Displace | Start { .. } | Block | Full | ShutDown | NoWorker => true,
            Run | Poll | Sleep { .. } | Leave | Take(_) | Done => false,
        },
        Call::FindWork(_) => matches!(verdict, Run | Poll | Sleep { .. } | Leave),
        Call::TakeQueued => matches!(verdict, Run | Done),
        Call::Prestart | Call::Resize { .. } => matches!(verdict, Grow(_) | ShutDown),
        Call::Failed { .. } | Call::ShutDown { stop: true } => matches!(verdict, Take(_)),
        Call::Watch(_) | Call::Withdraw { to_run: true } => matches!(verdict, Wait(_) | Done),
        _ => matches!(verdict, Done),
    };
    rule!(check, "G9: a call gets a verdict that is meant for another",
        true => is_known());
}

/// No busy loop: nobody is woken without cause, and a thread that is told to sleep is not woken by
/// the same step. It is not yet asleep, so it would also miss that wake-up.
fn check_wake_ups(Step { before: c, action, verdict, after, .. }: &Step, check: &mut impl Check) {
    let call = action.call();
    // A step that does not collect the inbox goes by the queue alone.
    let seen = Census { inbox: ZERO, ..*after };
    let stay_asleep =
        || c.asleep - Count::from(matches!(call, Some(Call::FindWork(Origin::Timeout))));
    let restarts_clocks = match action {
        Action::EndStart(..) => after.starting() == 0 && after.workers() > after.limits.core,
        _ => matches!(call, Some(Call::Resize { .. })),
    };
    rule!(check, "G2: a worker is woken for nothing, or while another is awake",
        after.asleep < stay_asleep() && !restarts_clocks => after.awake == 1
            && (!after.holds(Event::NoneDispatched)
                || (!after.word.is_running() && !after.last_worker_must_stay())));
    rule!(check, "G2: a worker is woken by the step that puts it to sleep",
        matches!(verdict, Verdict::Sleep { .. }) => after.asleep > stay_asleep());
    rule!(check, "G2: a submitter is woken for nothing",
        after.notified.get() && !c.notified.get() => seen.can_unblock());
    if let Some(Call::Submit(Request { round, .. })) = call {
        let is_current = || round == Some(Round::Current) || c.current == 0;
        rule!(check, "G2: a round is woken by the step that blocks one of it",
            matches!(verdict, Verdict::Block) && is_current() => !after.notified.get());
    }
    for event in Event::ALL {
        rule!(check, "G2: a caller is woken by the step that tells it to wait",
            *verdict == Verdict::Wait(event) => after.is_watched(event));
    }
    for event in [Event::NoneDispatched, Event::Idle, Event::Terminated] {
        rule!(check, "G9: a caller is woken for an event that has not come",
            c.is_watched(event) && !after.is_watched(event) => seen.holds(event));
    }
}

/// The invariant says that no more is lent than is safe. This says that no less is.
fn check_lending(Step { action, after: c, .. }: &Step, check: &mut impl Check) {
    let full = || Census { inbox: c.lent, ..*c };
    let may_overtake = || c.lent < c.overtaking_allowed().saturating_sub(c.overtaken);
    rule!(check, "G2: the inbox is refused room for a task that would just be queued",
        action.collects() && c.word.is_running() && c.workers() > 0 && !c.all_idle_asleep()
            => !full().has_room() || full().should_grow() || (c.current > 0 && !may_overtake()));
}

/// G8: once a shutdown call has been through the lock, only so many steps are left to make.
fn check_progress(Step { before: c, action, verdict, after, .. }: &Step, check: &mut impl Check) {
    let closed = || !c.word.is_running() && !c.closing.get();
    // These are sure to come, once tasks and hooks end. They need no timeout and no new caller.
    let is_owed = match action.call() {
        Some(Call::Started { .. } | Call::Failed { .. } | Call::Exit | Call::Helped) => true,
        Some(Call::FindWork(origin)) => origin != Origin::Timeout,
        Some(Call::TakeQueued) => matches!(verdict, Verdict::Run),
        Some(Call::Submit(request)) => request.round.is_some(),
        _ => false,
    };
    rule!(check, "G8: a step after shutdown puts termination off",
        closed() => measure(after) <= measure(c));
    rule!(check, "G8: a thread's step after shutdown brings termination no nearer",
        is_owed && closed() => measure(after) < measure(c));
}

/// Each place weighs more than the next on a thread's way out, and a task more than a worker gains
/// by taking it. The odd unit is for the last worker, which may have to go back to sleep.
fn measure(c: &Census) -> Count {
    let threads = c.starting() * 4 + c.running * 3 + c.idle() * 2 + c.leaving;
    (threads + c.tasks() * 2 + c.helping + c.blocked()) * 2 + c.awake.min(1)
}

fn check_worker(
    Step { before: c, verdict, after, .. }: &Step,
    origin: Origin,
    check: &mut impl Check,
) {
    let expired = origin == Origin::Timeout;
    let surplus = || c.workers() > if expired { c.limits.core } else { c.limits.max };
    rule!(check, "G2: a free worker sleeps or leaves while a task waits",
        !matches!(verdict, Verdict::Run) && c.tasks() > 0 => after.running >= c.limits.max);
    rule!(check, "G5: a worker retires early, or below core",
        matches!(verdict, Verdict::Leave) && c.word.is_running() => surplus());
    rule!(check, "G5: a surplus worker stays idle",
        matches!(verdict, Verdict::Poll | Verdict::Sleep { .. }) && surplus()
            => c.last_worker_must_stay());
    rule!(check, "G2: a worker polls unasked, or sleeps when it asked to poll",
        matches!(verdict, Verdict::Poll | Verdict::Sleep { .. })
            => (*verdict == Verdict::Poll) == (origin == Origin::Task { polls: true }));
    rule!(check, "G5: a worker sleeps with a keep-alive that it does not need, or without one",
        matches!(verdict, Verdict::Sleep { .. })
            => *verdict == Verdict::Sleep { timed: !expired && c.workers() > c.limits.core });
}

fn check_other_call(step: &Step, call: Call, check: &mut impl Check) {
    let Step { before: c, verdict, after, .. } = step;
    match call {
        Call::TakeQueued => {
            rule!(check, "G4: a worker within max passes by the next task in the queue",
                c.queue > 0 && c.running <= c.limits.max => matches!(verdict, Verdict::Run));
        }
        Call::Failed { .. } => {
            rule!(check, "G3: a failed start runs a task that has a thread, or is not a hook's",
                after.helping > c.helping => after.reserved() == 0 && c.hook_submitted.get());
        }
        Call::Withdraw { to_run: true } => {
            rule!(check, "G13: join runs a task that a free worker could take",
                c.free() > 0 => *verdict == Verdict::Wait(Event::NoneDispatched));
            rule!(check, "G13: join waits for a worker, and none is free",
                c.free() == 0 => *verdict == Verdict::Done);
        }
        Call::Prestart => {
            rule!(check, "G5: a new pool does not reserve its core workers",
                after.word.is_running() && c.reserved() == 0 => after.bare == c.limits.core);
        }
        Call::Resize { .. } => check_resize(step, check),
        Call::ShutDown { stop } => {
            rule!(check, "G1: shutdown hands back tasks, or shutdown_now not just the backlog",
                true => c.tasks() - after.tasks() == if stop { c.backlog() } else { ZERO });
            rule!(check, "G6: Stop is not set by shutdown_now, or is by shutdown",
                true => after.word.stop_requested() == (stop || c.word.stop_requested()));
        }
        Call::Watch(event) => {
            let answer = || if c.holds(event) { Verdict::Done } else { Verdict::Wait(event) };
            rule!(check, "G9: a waiter is misinformed of its condition",
                true => *verdict == answer());
        }
        _ => {}
    }
}

fn check_resize(Step { before: c, verdict, after, .. }: &Step, check: &mut impl Check) {
    let refused = matches!(verdict, Verdict::ShutDown);
    let target = match c.limits.growth {
        Growth::WorkersFirst => after.limits.max,
        Growth::QueueFirst => after.limits.core,
    };
    let wanted = || after.backlog().min(target.saturating_sub(c.reserved()));
    rule!(check, "G7: a shut-down pool is resized",
        !c.word.is_running() => refused);
    rule!(check, "G7: a resize is refused before shutdown",
        refused => !after.word.is_running());
    rule!(check, "G5: a resize leaves a worker asleep under the old bounds",
        !refused => after.asleep == 0);
    rule!(check, "G4: a resize does not start just the workers that the backlog calls for",
        !refused => after.bare - c.bare == wanted());
}
