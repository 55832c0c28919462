//! One race, with nothing hidden. Run it with `just check-models start-here`.
//!
//! A pool's only worker has nothing to do, and its keep-alive runs out just as a second task
//! arrives. Either the worker sees the task and stays, or the submitter sees that it has gone and
//! starts another. If each counts on the other, the task never runs.
//!
//! `Pool` is the shipped source, compiled on the harness's locks, threads and clocks. Loom runs the
//! closure once for every order in which the threads' steps can matter.
//!
//! `bugs/retire-race.toml` plants this very mistake: `just check-bugs retire-race` shows it caught.
//! The models in `suite/scenarios` are written in the same way, with their assertions in a rig.

use std::sync::Arc;

use harness::{Check, Checker, DUE, Explored, Failure, MEDIUM, Timeouts, set_up, until_quiet};
use model::{Evidence, Model};

use crate::{Latch, Pool, report};

fn the_last_worker_retires_as_a_task_arrives() -> Result<Explored, Failure> {
    // No real time passes. A limit of DUE runs out at some moment after the set-up, and loom tries
    // every such moment. One of MEDIUM runs out only when every thread is blocked.
    Check::new(Checker::Loom).timeouts(Timeouts::Staged).run(|| {
        let pool = Pool::builder().core_workers(0).max_workers(1).keep_alive(DUE).build().unwrap();
        let ran = Arc::new(Latch::new(1));

        // A first task starts the other thread: the worker, which runs it and goes to sleep.
        set_up(|| {
            pool.execute(|| ()).unwrap();
            until_quiet();
        });

        // The race: the worker times out, while this thread submits again.
        let theirs = ran.clone();
        pool.execute(move || theirs.count_down()).unwrap();

        let waited = ran.wait_timeout(MEDIUM);
        assert!(waited.is_ok(), "G3: a task was accepted, and no worker is left to run it");
    })
}

/// Its row in `just check-models`.
pub fn model() -> Model {
    let run = |_: &_| {
        let outcome = the_last_worker_retires_as_a_task_arrives();
        report::explored(outcome.unwrap_or_else(|failure| report::fail(failure, "G3", "")))
    };
    Model {
        family: "start-here",
        name: "last-worker".into(),
        checker: model::Checker::Loom,
        evidence: Evidence::Exhaustive,
        guarantees: model::guarantees("G3"),
        faults: "none".into(),
        deep: false,
        run: Box::new(run),
    }
}
