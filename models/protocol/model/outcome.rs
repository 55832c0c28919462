//! A step with every rule checked, and what is printed if one breaks.

use std::any::Any;
use std::fmt::{self, Display, Formatter};
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::{Action, Effects, Flag, Name, Pool, Step};
use super::{check_census, check_counters, check_step, describe};

const PANICKED: Name = "G12: a step panics, overflows or takes a count below zero";

/// A step that breaks at least one rule.
#[derive(Debug)]
pub struct Failure {
    pub broken: Vec<Name>,
    before: Pool,
    action: Action,
    raced: Flag,
    /// The message, if the step itself panicked.
    after: Result<(Step, Pool), String>,
}

/// Returns the state after the step, with what the rules saw and what the monitor is to do.
pub fn checked_step(
    before: &Pool,
    action: Action,
    raced: Flag,
) -> Result<(Pool, Step, Effects), Box<Failure>> {
    let (mut broken, mut after) = (Vec::new(), None);
    let taken = catch_unwind(AssertUnwindSafe(|| {
        let mut pool = *before;
        let (step, effects) = pool.step(action, raced);
        after = Some((step, pool));
        check_census(&pool.census, &mut broken);
        check_step(&step, &mut broken);
        check_counters(&pool, &mut broken);
        (pool, step, effects)
    }));
    broken.extend(taken.is_err().then_some(PANICKED));
    match taken {
        Ok(taken) if broken.is_empty() => Ok(taken),
        taken => {
            let after = after.ok_or_else(|| panic_message(&*taken.expect_err("no step was taken")));
            Err(Box::new(Failure { broken, before: *before, action, raced, after }))
        }
    }
}

pub fn panic_message(payload: &(dyn Any + Send)) -> String {
    let literal = payload.downcast_ref::<&str>().map(|text| text.to_string());
    literal.or_else(|| payload.downcast_ref().cloned()).unwrap_or_default()
}

impl Failure {
    /// The step, between the states before and after it.
    pub fn step(&self) -> String {
        let Self { before, action, raced, .. } = self;
        let race = if raced.get() { ", raced by a shutdown" } else { "" };
        let result = match &self.after {
            Ok((step, after)) => format!("answers {:?}\n  after:\n{after}", step.verdict),
            Err(message) => format!("panics: {message}"),
        };
        format!("  before:\n{before}\n  step: {action:?}{race}\n    {result}")
    }
}

impl Display for Pool {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let (census, protocol) = (describe(self.census), describe(self.protocol));
        write!(f, "    the pool:     {census}\n    its counters: {protocol}")
    }
}
