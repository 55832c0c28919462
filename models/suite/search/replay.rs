//! The tie between the model and the monitor: a real pool's calls must be a path of the model.
//!
//! The monitor reports verdicts, not inputs, and not where in a transition a shutdown landed. So
//! the replay keeps every state of the model that explains the calls so far, and fails when none
//! is left. It has no caps, and holds each step to the search's rules.

use std::any::Any;

use super::call::Call;
use super::census::Census;
use super::display;
use super::rules::{check_state, check_step};
use super::step::{Step, Verdict};
use crate::ctl::Ctl;
use crate::protocol::Protocol;
use crate::trace::decode;
use crate::verdict::Wakes;

/// Follows one pool from its birth.
#[derive(Default)]
pub(crate) struct Replay {
    /// Empty until the first transition shows the pool's limits.
    candidates: Vec<Census>,
    /// The next `candidates`, kept for its storage.
    found: Vec<Census>,
    /// The state's half of the word, as the shutdown calls alone have left it.
    advanced: Ctl,
    /// The `stop` of each call that has moved the word since the last transition.
    unplaced: Vec<bool>,
}

impl Replay {
    /// Takes the arguments of one `observe` call.
    pub(crate) fn step(
        &mut self,
        call: &'static str,
        verdict: &dyn Any,
        state: &dyn Any,
    ) -> Result<(), String> {
        let unknown = || format!("the model does not know the call {call}, or its types");
        if call == "advance" {
            let (&stop, &result) =
                verdict.downcast_ref().zip(state.downcast_ref()).ok_or_else(unknown)?;
            self.advance(stop, result)
        } else {
            let (outcome, protocol) =
                outcome(verdict).zip(state.downcast_ref()).ok_or_else(unknown)?;
            self.transition(call, outcome, protocol)
        }
    }

    /// The count is not compared here, since a transition may be half done. Its end will show it.
    fn advance(&mut self, stop: bool, result: Result<Ctl, Ctl>) -> Result<(), String> {
        let expected = self.advanced.advance(stop);
        self.advanced = expected.unwrap_or(self.advanced);
        self.unplaced.extend(expected.map(|_| stop));
        let (Ok(ctl) | Err(ctl)) = result;
        let bits = |ctl: Ctl| (ctl.is_running(), ctl.stop_requested());
        if result.is_ok() == expected.is_some() && bits(ctl) == bits(self.advanced) {
            return Ok(());
        }
        let verb = if result.is_ok() { "moves the word to" } else { "leaves the word at" };
        Err(format!("G6: in the model, no {} {verb} {}", display::shutdown(stop), decode(ctl)))
    }

    fn transition(
        &mut self,
        name: &str,
        (verdict, wakes): (Verdict, Wakes),
        protocol: &Protocol,
    ) -> Result<(), String> {
        let limits = protocol.limits;
        if self.candidates.is_empty() {
            self.candidates.push(Census::new(limits));
        }
        let mut broken = None;
        self.found.clear();
        // Some of the shutdowns came before the transition, and the others raced with it.
        for (census, early) in self
            .candidates
            .iter()
            .flat_map(|census| (0..=self.unplaced.len()).map(move |n| (census, n)))
        {
            let (early, racing) = self.unplaced.split_at(early);
            let advance = |census: Census, &stop| census.step(Call::Advance { stop }, None).after;
            let census = early.iter().fold(*census, advance);
            census.calls(&[(limits.core, limits.max)], |call| {
                if call.name() != name {
                    return;
                }
                let step @ Step { after, .. } = census.step(call, racing.last().copied());
                let explains = (step.verdict, step.wakes) == (verdict, wakes)
                    && after.protocol == *protocol
                    && after.word.stop_requested() == self.advanced.stop_requested()
                    && after.word.is_running() == self.advanced.is_running();
                if explains && !self.found.contains(&after) {
                    self.found.push(after);
                    if let Err(rule) = check_step(&census, &step).and_then(|()| check_state(&after))
                    {
                        broken = Some(format!("{rule}\n  from {census}\n  {step}\n  to {after}"));
                    }
                }
            });
        }
        if self.found.is_empty() {
            let candidates: String =
                self.candidates.iter().map(|c| format!("\n  from {c}")).collect();
            let (outcome, counters) =
                (display::outcome(verdict, wakes), display::counters(protocol));
            return Err(format!(
                "the model has no step {name}{outcome}{candidates}\n  to {counters}\n  with {limits:?}"
            ));
        }
        std::mem::swap(&mut self.candidates, &mut self.found);
        self.unplaced.clear();
        broken.map_or(Ok(()), Err)
    }
}

fn outcome(observed: &dyn Any) -> Option<(Verdict, Wakes)> {
    fn read<V: Copy + 'static>(any: &dyn Any, wrap: fn(V) -> Verdict) -> Option<(Verdict, Wakes)> {
        any.downcast_ref().map(|&(verdict, wakes)| (wrap(verdict), wakes))
    }
    read(observed, Verdict::Admission)
        .or_else(|| read(observed, Verdict::Next))
        .or_else(|| read(observed, |()| Verdict::Done))
        .or_else(|| read(observed, Verdict::Holds))
        .or_else(|| read(observed, Verdict::Count))
        .or_else(|| read(observed, Verdict::Resized))
}
