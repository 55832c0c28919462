//! The checks, checked. Each cure has a tiny broken program that must pass without the cure and
//! fail with it.

#[cfg(selvedge_loom)]
mod atomics;
#[cfg(selvedge_loom)]
mod completeness;
mod waits;

use std::sync::Arc;

use model::{Evidence, Model, Settings};

use crate::driver::CHECKER;
use crate::faults::Budget;
use crate::report;
use crate::scenario::explore;
use waits::{ours, plain};

const SELF_TEST: &str = "self-test";
const BUDGET: Budget = Budget { waits: 1, spawns: 1 };

pub fn models() -> Vec<Model> {
    vec![
        cure("spurious-wake-up", plain::spurious_wake_up, ours::spurious_wake_up),
        cure("timeout", plain::timeout, ours::timeout),
        cure("clock", plain::clock, ours::clock),
        cure("failed-spawn", plain::failed_spawn, ours::failed_spawn),
        #[cfg(selvedge_loom)]
        cure("any-waiter", plain::any_waiter, ours::any_waiter),
        #[cfg(selvedge_loom)]
        cure("load-then-cas", atomics::plain_load_then_cas, atomics::our_load_then_cas),
        #[cfg(selvedge_loom)]
        cure("stale-read", || atomics::stale_read(false), || atomics::stale_read(true)),
        #[cfg(selvedge_loom)]
        model("no-outcome-is-lost", Budget::default(), |_| completeness::compare_all()),
    ]
}

fn cure(name: &str, without: fn(), with: fn()) -> Model {
    model(name, BUDGET, move |seed| {
        explore(BUDGET, 1_000, seed, Arc::new(without));
        // From here on that failure ends the process as a pass.
        report::run().expected = Some("planted");
        explore(BUDGET, 1_000, seed, Arc::new(with));
        panic!("the cure misses its bug");
    })
}

fn model(name: &str, budget: Budget, test: impl Fn(u64) + Send + Sync + 'static) -> Model {
    let run = Box::new(move |&Settings { seed, .. }: &Settings| {
        report::watch(SELF_TEST);
        test(seed);
        report::explored()
    });
    let (name, faults) = (name.to_owned(), budget.to_string());
    Model {
        family: SELF_TEST,
        name,
        checker: CHECKER,
        faults,
        evidence: Evidence::SelfTest,
        guarantees: Vec::new(),
        deep: false,
        run,
    }
}
