//! A pool made from the kernel alone.

mod defaults;
mod panics;
mod submits;
#[path = "../../../support/mod.rs"]
mod support;

use std::collections::VecDeque;
use std::time::Duration;

use kernel::{BadLimits, Hooks, Limits, Outcome, Pool, Types};

type Chore = Box<dyn FnOnce() + Send>;

/// Runs closures, and has every default.
struct Plain;

impl Types for Plain {
    type Task = Chore;
    type Queue = VecDeque<Chore>;
}

impl Hooks for Plain {
    fn run(&self, chore: Chore) -> Outcome {
        chore();
        Outcome::Returned
    }
}

/// A pool with the plain queue, whose workers above core retire at once.
fn pool<H>(hooks: H, limits: Limits) -> Result<Pool<H>, BadLimits>
where
    H: Hooks<Task = Chore, Queue = VecDeque<Chore>>,
{
    Pool::new(hooks, VecDeque::new(), Vec::new(), limits, Duration::ZERO)
}
