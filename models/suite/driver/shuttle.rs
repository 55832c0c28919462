//! Runs a scenario under shuttle: seeded schedules, with seeded faults.

mod parker;

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::Arc;

use shuttle::rand::{thread_rng, Rng};
use shuttle::scheduler::{PctScheduler, RandomScheduler};
use shuttle::{Config, FailurePersistence, MaxSteps, Runner};

pub use parker::Parker;
pub use shuttle::thread::{spawn, Builder as PlainBuilder, JoinHandle};
pub use shuttle::{sync, thread_local as plain_thread_local};

use crate::site::{Cover, Site};

pub const CHECKER: model::Checker = model::Checker::Shuttle;

/// A fault's chance in 30, one for each execution: none, so that no timeout hides a missing notify;
/// low, so that some of the budget is left for the end; and high.
const CHANCES: [u32; 3] = [0, 1, 6];
static CHANCE: AtomicU32 = AtomicU32::new(0);

/// Calls `body` once for each of `samples` schedules: half random, half PCT at two depths.
pub fn explore(samples: usize, seed: u64, body: impl Fn() + Send + Sync + 'static) {
    let mut config = Config::new();
    config.failure_persistence = FailurePersistence::None;
    config.max_steps = MaxSteps::FailAfter(100_000);
    config.max_time = None;
    // The warning is that every atomic counts as SeqCst. Loom checks the orderings.
    config.silence_warnings = true;

    let body = Arc::new(body);
    let copy = || {
        let body = body.clone();
        // PCT refuses a schedule with no choice in it, so there is always a second thread.
        move || {
            spawn(|| ());
            shuttle::thread::yield_now();
            CHANCE.store(CHANCES[thread_rng().gen_range(0..CHANCES.len())], Relaxed);
            body();
        }
    };
    let quarter = samples.div_ceil(4);
    let mut ran =
        Runner::new(RandomScheduler::new_from_seed(seed, 2 * quarter), config.clone()).run(copy());
    for depth in [3, 6] {
        let pct = PctScheduler::new_from_seed(seed, depth, quarter);
        ran += Runner::new(pct, config.clone()).run(copy());
    }
    assert_eq!(ran, 4 * quarter, "shuttle stopped early");
}

/// Whether a fault strikes here.
pub fn strikes(_: Site, _left: usize) -> bool {
    thread_rng().gen_ratio(CHANCE.load(Relaxed), 30)
}

/// A sample costs the same whatever it explores.
pub fn unexplored<R>(f: impl FnOnce() -> R) -> R {
    f()
}

pub fn step<R>(_: Cover, access: impl FnOnce() -> R) -> R {
    access()
}
