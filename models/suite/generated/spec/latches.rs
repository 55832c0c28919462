//! A latch is a count that goes down to zero, and its waits end when it gets there.

use super::Verdict;
use crate::history::{Answer, History, Tick, What};
use crate::program::LatchOp;

pub fn judge(history: &History, counts: &[usize]) -> Verdict {
    for call in &history.calls {
        let What::Latch(latch, op) = call.what else { continue };
        let downs =
            || history.calls.iter().filter(|c| c.what == What::Latch(latch, LatchOp::CountDown));
        let most =
            |t: Tick| counts[latch].saturating_sub(downs().filter(|c| c.span.end < t).count());
        let least =
            |t: Tick| counts[latch].saturating_sub(downs().filter(|c| c.span.begin < t).count());
        let possible = least(call.span.end)..=most(call.span.begin);
        let is_true = match (op, &call.answer) {
            (_, Answer::Count(count)) => possible.contains(count),
            (LatchOp::Wait(_), Answer::Done) => possible.contains(&0),
            (LatchOp::Wait(_), Answer::GaveUp(_)) => *possible.end() > 0,
            _ => true,
        };
        require!(
            is_true,
            "G9: latch {latch} was in {possible:?}, and {op:?} gave {:?}",
            call.answer
        );
        for rest in history.rests.iter().filter(|rest| call.span.covers(rest.at)) {
            require!(most(rest.at) > 0, "G2: {op:?} sleeps on latch {latch}, which is open");
        }
    }
    Ok(())
}
