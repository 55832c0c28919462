//! In every place, a `join` runs its task if, and only if, no worker can take it (G13).

use std::thread;

use selvedge::{Job, Pool};

use super::stage::{Place, Stage};
use crate::cases::{check_each, product};
use crate::fixtures::*;

/// Submits a task, calls `meanwhile`, and returns whether the join ran that task.
fn runs_it(pool: &Pool, meanwhile: impl FnOnce()) -> bool {
    let (job, handle) = Job::with_handle(|| thread::current().id());
    pool.execute(job).unwrap();
    meanwhile();
    handle.join().unwrap() == thread::current().id()
}

/// The only worker is busy, and a shutdown leaves the task queued or hands it back.
#[test]
fn it_does_so_after_a_shutdown() {
    check_each(product(Place::ALL, [false, true]), |(place, stops)| {
        let (stage, ready, answers) = (Stage::new(1), Gate::new(), Log::new());
        let (pool, pass, answer) = (stage.pool.clone(), ready.pass(), answers.hook());
        stage.put(place, move || {
            pass();
            let mut handed_back = Vec::new();
            let shut_down =
                || if stops { handed_back = pool.shutdown_now() } else { pool.shutdown() };
            answer(runs_it(&pool, shut_down));
        });
        stage.pool.resize(1, 1).unwrap();
        ready.open();
        assert_eq!(answers.wait_for(1), [true]);
    });
}

/// One worker is idle. A join that did not wait for it would mostly be the quicker.
#[test]
fn it_leaves_the_task_to_an_idle_worker() {
    const ROUNDS: usize = 20;
    check_each(product(Place::ALL, [1, 2]), |(place, spare)| {
        let (stage, ready, answers) = (Stage::new(1), Gate::new(), Log::new());
        let (pool, pass, answer) = (stage.pool.clone(), ready.pass(), answers.hook());
        // In a task, the joiner is a busy worker itself.
        let busy = usize::from(place == Place::Task);
        // The joiner's own task is active until it has ended, or its start has failed.
        let active = usize::from(matches!(
            place,
            Place::BeforeTheBody | Place::StartHook | Place::Task | Place::StopHookOfAFailedStart
        ));
        stage.put(place, move || {
            pass();
            for _ in 0..ROUNDS {
                until(|| pool.stats().active == active);
                answer(runs_it(&pool, || ()));
            }
        });
        stage.pool.resize(busy + 1, busy + spare).unwrap();
        let _pool = stage.pool.clone();
        drop(stage);
        ready.open();
        assert_eq!(answers.wait_for(ROUNDS), [false; ROUNDS], "G13: which tasks the join ran");
    });
}
