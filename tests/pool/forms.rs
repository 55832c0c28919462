//! Every way to submit a task, for the tests of what holds for all of them.

use std::thread;
use std::time::Duration;

use selvedge::{Pool, Reason};

use crate::fixtures::*;

#[derive(Clone, Copy, Debug)]
pub enum Form {
    Execute,
    TryExecute,
    ExecuteTimeout(Duration),
    ExecuteOrRun,
    ForceExecute,
    Submit,
    TrySubmit,
    SubmitTimeout(Duration),
}

impl Form {
    pub const ALL: [Self; 10] = [
        Self::Execute,
        Self::TryExecute,
        Self::ExecuteTimeout(Duration::ZERO),
        Self::ExecuteTimeout(Duration::from_nanos(1)),
        Self::ExecuteTimeout(HOUR),
        Self::ExecuteOrRun,
        Self::ForceExecute,
        Self::Submit,
        Self::TrySubmit,
        Self::SubmitTimeout(Duration::ZERO),
    ];

    /// Submits a brief task, and returns any refusal. Running it here or displacing another is `Full`.
    pub fn offer(self, pool: &Pool) -> Option<Reason> {
        let runners = Log::new();
        let note = runners.hook();
        let task = move || note(thread::current().id());
        let refused = match self {
            Self::Execute => refusal(pool.execute(task)),
            Self::TryExecute => refusal(pool.try_execute(task)),
            Self::ExecuteTimeout(limit) => refusal(pool.execute_timeout(task, limit)),
            Self::ExecuteOrRun => refusal(pool.execute_or_run(task)),
            Self::ForceExecute => match pool.force_execute(task) {
                Ok(displaced) => displaced.map(|_| Reason::Full),
                refused => refusal(refused),
            },
            Self::Submit => refusal(pool.submit(task)),
            Self::TrySubmit => refusal(pool.try_submit(task)),
            Self::SubmitTimeout(limit) => refusal(pool.submit_timeout(task, limit)),
        };
        let ran_here = runners.entries() == [thread::current().id()];
        refused.or(ran_here.then_some(Reason::Full))
    }
}
