//! A random walk of the `usize` build, from a new pool with random limits.

use anyhow::{Result, anyhow};
use fastrand::Rng;

use crate::concrete::kernel::{Call, Growth, Limits, MAX_WORKERS, UNBOUNDED};
use crate::concrete::model::{Action, Choice, Flag, Pool, Step, checked_step};

pub struct Walk {
    pool: Pool,
    rng: Rng,
}

/// One step of a walk, with the whole state on either side.
pub struct Stride {
    pub before: Pool,
    pub choice: Choice,
    pub step: Step,
    pub after: Pool,
}

impl Walk {
    pub fn new(mut rng: Rng) -> Self {
        loop {
            let max =
                [rng.usize(..4), rng.usize(..4), rng.usize(..20), MAX_WORKERS][rng.usize(..4)];
            let capacity = [0, 1, 2, 5, UNBOUNDED][rng.usize(..5)];
            let growth = if rng.bool() { Growth::WorkersFirst } else { Growth::QueueFirst };
            let (core, inline) = (rng.usize(..=max.min(20)), rng.usize(..50) == 0);
            if let Ok(limits) = (Limits { core, max, capacity, growth, inline }).check() {
                return Self { pool: Pool::new(limits), rng };
            }
        }
    }

    /// Fails if the step breaks a rule.
    pub fn step(&mut self) -> Result<Stride> {
        let Self { pool, rng } = self;
        let (before, numbers) = (*pool, (rng.usize(..3), rng.usize(..4)));
        let actions = Action::all(numbers.into());
        let action = loop {
            let index = rng.usize(..actions.len());
            if before.census.allows(actions[index]) && rng.usize(..rarity(actions[index])) == 0 {
                break index;
            }
        };
        let choice = Choice { action, numbers, raced: Flag::from(rng.usize(..200) == 0) };
        let (after, step, _) =
            checked_step(&before, actions[action], choice.raced).map_err(|failure| {
                anyhow!(
                    "{}\nFound by a random walk:\n{}",
                    failure.broken.join("\n"),
                    failure.step()
                )
            })?;
        *pool = after;
        Ok(Stride { before, choice, step, after })
    }
}

/// A walk that shut down early, or did little but submit, would miss most of the protocol.
fn rarity(action: Action) -> usize {
    match action {
        Action::Advance => 20,
        Action::Call(Call::Submit(_) | Call::Resize { .. }) => 5,
        _ => 1,
    }
}
