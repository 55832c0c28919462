//! Runs a scenario under loom: every interleaving, under every plan of faults.

mod plans;
mod steps;
mod thread;

use std::sync::Arc;

pub use loom::thread::Builder as PlainBuilder;
pub use loom::{sync, thread_local as plain_thread_local};
pub use plans::strikes;
pub use steps::{step, unexplored};
pub use thread::{spawn, JoinHandle, Parker};

pub const CHECKER: model::Checker = model::Checker::Loom;

/// Calls `body` once for each execution. The searches end only when nothing is left.
pub fn explore(_samples: usize, _seed: u64, body: impl Fn() + Send + Sync + 'static) {
    let mut loom = loom::model::Builder::new();
    loom.max_threads = loom::MAX_THREADS;
    // Passing this is a failure, unlike the three limits after it, which would end in silence.
    loom.max_branches = 10_000;
    loom.max_permutations = None;
    loom.max_duration = None;
    loom.preemption_bound = None;
    loom.checkpoint_file = None;
    loom.checkpoint_interval = usize::MAX;
    loom.expect_explicit_explore = false;
    loom.location = false;
    loom.log = false;

    let body = Arc::new(body);
    steps::reset();
    plans::for_each(|plan| {
        steps::search(|| {
            let (plan, body) = (plan.clone(), body.clone());
            loom.check(move || steps::count(|| plans::follow(&plan, &*body)));
        });
    });
}
