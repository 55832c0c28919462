//! A timeout fires, neither early nor late (G9).

use std::time::Duration;

use super::Verdict;
use crate::history::{Answer, Call, History, Rest, What};
use crate::program::{HandleOp, LatchOp, Patience, Pause, PoolOp};
use selvedge::{Reason, WaitError};

pub fn limit(call: &Call) -> Option<Duration> {
    match call.what {
        What::Submit(_, form) => match form.patience() {
            Patience::For(limit) => Some(limit),
            _ => None,
        },
        What::Pool(_, PoolOp::WaitIdle(limit) | PoolOp::WaitTerminated(limit)) => limit,
        What::Latch(_, LatchOp::Wait(limit)) => limit,
        What::Handle(_, HandleOp::Wait(limit)) => Some(limit),
        _ => None,
    }
}

/// Whether user code ran inside the call, on its thread. That code has limits of its own.
fn has_inner_call(history: &History, call: &Call) -> bool {
    let inside =
        |other: &Call| call.span.begin < other.span.begin && other.span.begin < call.span.end;
    history.calls.iter().any(|other| other.thread == call.thread && inside(other))
}

pub fn timeouts_are_on_time(history: &History) -> Verdict {
    for call in &history.calls {
        let Call { what, took, waited, .. } = call;
        let limit = limit(call).unwrap_or(Duration::MAX);
        let timed_out = matches!(
            call.answer,
            Answer::Refused(Reason::TimedOut) | Answer::GaveUp(WaitError::TimedOut)
        );
        require!(
            !timed_out || (limit != Duration::MAX && *took >= limit),
            "G9: {what:?} timed out early, after {took:?}"
        );
        require!(
            *waited <= limit || has_inner_call(history, call),
            "G9: {what:?} waited beyond its limit, for {waited:?}"
        );
    }
    Ok(())
}

/// Whether a call that is blocked at a rest has had all of its time.
pub fn is_up(call: &Call, rest: &Rest) -> bool {
    rest.after == Pause::Long && limit(call).is_some_and(|limit| limit != Duration::MAX)
}

pub fn timeouts_fire(history: &History, rest: &Rest) -> Verdict {
    let now = rest.at;
    for (_, call) in history.blocked(now).filter(|(_, call)| is_up(call, rest)) {
        let threads =
            |pool| history.workers.iter().filter(move |t| t.pool == pool && t.start.begin < now);
        let excused = match call.what {
            // It is now a `try_` call, and `rests` says what those may wait for.
            What::Submit(..) => true,
            // No limit covers its final joins.
            What::Pool(pool, PoolOp::WaitTerminated(_)) => {
                threads(pool).any(|t| t.is_ending(now))
                    && threads(pool).all(|t| t.fails_to_start() || t.stop.end < now)
            }
            _ => false,
        };
        require!(excused, "G9: the time of {:?} is up, and it still waits", call.what);
    }
    Ok(())
}
