//! The tie between the model and the monitor: a real pool's steps must be a path of the model.
//!
//! The monitor does not say which kind of start has ended, or where in a step a shutdown's CAS
//! landed. So the replay keeps every state of the model that explains the steps so far, and fails
//! when none is left. It has no caps, and holds each step to the proof's rules.
//!
//! The suite compiles this file against its own build of the kernel.

#[allow(dead_code, unused_imports, reason = "the proof uses the rest")]
#[path = "model/mod.rs"]
mod model;

use std::fmt::{self, Display, Formatter};

use crate::kernel::inside as kernel;

use kernel::{Call, Protocol, Verdict, Wakes};
use model::{Action, Failure, Flag, Pool, Start, checked_step, describe};

/// What the monitor reports after a step.
#[derive(Clone, Copy, Debug)]
pub struct Observed {
    /// The tasks that it found in the inbox first.
    pub collected: usize,
    pub call: Call,
    pub verdict: Verdict,
    pub wakes: Wakes,
    pub lent: usize,
    pub protocol: Protocol,
}

impl Display for Observed {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Self { collected, call, verdict, wakes, lent, protocol } = *self;
        writeln!(f, "  step: {call:?}, with {collected} tasks from the inbox")?;
        writeln!(f, "    answers {verdict:?}, and lends room for {lent}")?;
        writeln!(f, "    {wakes:?}")?;
        write!(f, "  after:\n    its counters: {}", describe(protocol))
    }
}

/// Follows one pool from its birth.
#[derive(Default)]
pub struct Replay {
    /// Empty until the first step shows the pool's limits.
    candidates: Vec<Pool>,
}

impl Replay {
    pub fn follow(&mut self, observed: Observed) -> Result<(), String> {
        if self.candidates.is_empty() {
            self.candidates.push(Pool::new(observed.protocol.limits));
        }
        let mut found = Vec::new();
        for pool in &self.candidates {
            explain(*pool, &observed, &mut found).map_err(|failure| {
                let rules = failure.broken.join("\n");
                format!("{rules}\nFound by the replay, at this step:\n{}", failure.step())
            })?;
        }
        if found.is_empty() {
            let before = &self.candidates[0];
            return Err(format!("the model has no such step\n  before:\n{before}\n{observed}"));
        }
        self.candidates = found;
        Ok(())
    }
}

/// Adds to `found` each state that `observed` could have led to from `pool`.
fn explain(mut pool: Pool, observed: &Observed, found: &mut Vec<Pool>) -> Result<(), Box<Failure>> {
    let unraced = Flag::from(false);
    for _ in 0..observed.collected {
        if !pool.census.allows(Action::Post) {
            return Ok(());
        }
        (pool, ..) = checked_step(&pool, Action::Post, unraced)?;
    }
    // A CAS counts from when a step first sees it, so it landed just before this one, or inside.
    let mut beginnings = vec![(pool, unraced)];
    if pool.census.word.is_running() && !observed.protocol.ctl.is_running() {
        let (advanced, ..) = checked_step(&pool, Action::Advance, unraced)?;
        beginnings = vec![(advanced, unraced), (pool, Flag::from(true))];
    }
    // A resize that a CAS makes fail leaves the protocol's copy of the word as it was.
    if observed.verdict == Verdict::ShutDown && observed.protocol.ctl.is_running() {
        beginnings.push((pool, Flag::from(true)));
    }
    for (pool, raced) in beginnings {
        for action in actions(observed.call).filter(|&action| pool.census.allows(action)) {
            let (after, step, effects) = checked_step(&pool, action, raced)?;
            let explains = (step.verdict, effects.wakes) == (observed.verdict, observed.wakes)
                && after.protocol == observed.protocol
                // A pool with no inbox lends nothing.
                && [0, effects.lent].contains(&observed.lent);
            if explains && !found.contains(&after) {
                found.push(after);
            }
        }
    }
    Ok(())
}

/// The actions that make `call`.
fn actions(call: Call) -> impl Iterator<Item = Action> {
    let ends = Start::ALL.map(|start| Action::EndStart(start, call));
    std::iter::once(Action::Call(call)).chain(ends)
}
