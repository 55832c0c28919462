//! Virtual time. Each thread has a clock of its own, which starts from its parent's and moves only
//! in a timed wait, a sleep or a stall. One clock for all would make every step race with those.

use std::sync::LazyLock;
use std::time::Duration;

use crate::faults::Fault;
use crate::trace::Step;
use crate::{engine, execution, pause};

/// Longer than any limit that is meant to run out.
const STALL: Duration = Duration::from_secs(365 * 24 * 3600);

/// The calling thread's clock. Reading it here is no place for a fault.
pub fn now() -> Duration {
    static START: LazyLock<std::time::Instant> = LazyLock::new(std::time::Instant::now);
    match engine::current() {
        Some(_) => execution::with(|execution| execution.me().clock),
        None => START.elapsed(),
    }
}

/// How long the calling thread has spent in timed waits. Only a checker counts that.
pub fn time_waited() -> Duration {
    execution::try_with(|execution| execution.me().waited).unwrap_or_default()
}

/// Moves the calling thread's clock. Under a checker, other threads may or may not run meanwhile.
pub fn sleep(time: Duration) {
    if engine::current().is_none() {
        return std::thread::sleep(time);
    }
    execution::with(|execution| {
        execution.me().clock = execution.me().clock.saturating_add(time);
        execution.record(Step::Sleeps(time));
    });
    pause();
}

/// A reading of the calling thread's clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Instant(Duration);

impl Instant {
    /// The time now.
    pub fn now() -> Self {
        Self(now())
    }

    /// The time since then.
    pub fn elapsed(&self) -> Duration {
        if engine::current().is_some() {
            execution::with(|execution| {
                if execution.strikes(Fault::Stall) {
                    execution.me().clock = execution.me().clock.saturating_add(STALL);
                    execution.record(Step::Stalls);
                }
            });
        }
        now().saturating_sub(self.0)
    }
}
