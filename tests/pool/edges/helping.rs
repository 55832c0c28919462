//! In every place, a `join` runs its task if, and only if, no worker can take it (G13).

use std::sync::Arc;
use std::thread;

use selvedge::{Job, Pool, State};

use super::stage::{Place, Stage, put_in_a_plain_pool};
use crate::cases::{check_each, product};
use crate::fixtures::*;

/// Submits a task, calls `meanwhile`, and returns whether the join ran that task.
fn runs_it(pool: &Pool, meanwhile: impl FnOnce()) -> bool {
    let (job, handle) = Job::with_handle(|| thread::current().id());
    pool.execute(job).unwrap();
    meanwhile();
    handle.join().unwrap() == thread::current().id()
}

/// Each place, and whether its pool has a `spawn_with`.
fn places() -> impl Iterator<Item = (Place, bool)> {
    product(Place::ALL, [true]).into_iter().chain(product(Place::PLAIN, [false]))
}

/// Returns a pool and the gate of its busy worker, once another of its threads is making the call.
fn put(
    (place, is_wrapped): (Place, bool),
    call: impl FnOnce(&Pool) + Send + 'static,
) -> (Arc<Pool>, Gate) {
    if !is_wrapped {
        return put_in_a_plain_pool(1, place, call);
    }
    let stage = Stage::new(1);
    let (pool, own) = (stage.pool.clone(), stage.pool.clone());
    stage.put(place, move || call(&own));
    (pool, stage.let_go().0)
}

/// The only worker is busy, and the task stays queued or a shutdown hands it back.
#[test]
fn it_does_so_in_any_state() {
    let states = [State::Running, State::Shutdown, State::Stop];
    check_each(product(places(), states), |(place, state)| {
        let (ready, answers) = (Gate::new(), Log::new());
        let (pass, answer) = (ready.pass(), answers.hook());
        let (pool, _busy) = put(place, move |pool| {
            pass();
            let mut handed_back = Vec::new();
            answer(runs_it(pool, || match state {
                State::Shutdown => pool.shutdown(),
                State::Stop => handed_back = pool.shutdown_now(),
                _ => {}
            }));
        });
        pool.resize(1, 1).unwrap();
        ready.open();
        assert_eq!(answers.wait_for(1), [true]);
    });
}

/// One worker is idle. A join that did not wait for it would mostly be the quicker. The joiner may be
/// in a task that an earlier join had to run.
#[test]
fn it_leaves_the_task_to_an_idle_worker() {
    const ROUNDS: usize = 20;
    let cases = product(places(), product([1, 2], [false, true]));
    check_each(cases, |((place, is_wrapped), (spare, is_nested))| {
        let (saturated, ready, answers) = (Gate::new(), Gate::new(), Log::new());
        let (begin, pass, answer) = (saturated.pass(), ready.pass(), answers.hook());
        // In a task, the joiner is a busy worker itself.
        let busy = usize::from(place == Place::Task);
        // The joiner's own task is active until it has ended, or its start has failed.
        let active = usize::from(matches!(
            place,
            Place::BeforeTheBody | Place::StartHook | Place::Task | Place::StopHookOfAFailedStart
        ));
        let later = <Later>::default();
        let own = later.clone();
        let rounds = move || {
            let pool = own.pool();
            pass();
            for _ in 0..ROUNDS {
                until(|| pool.stats().active == active);
                answer(runs_it(&pool, || ()));
            }
        };
        let (pool, gate) = put((place, is_wrapped), move |pool| {
            begin();
            if is_nested { pool.submit(rounds).unwrap().join().unwrap() } else { rounds() }
        });
        later.set(&pool);
        pool.resize(1, 1).unwrap();
        saturated.open();
        ready.wait_for(1);
        pool.resize(busy + 1, busy + spare).unwrap();
        gate.open();
        ready.open();
        assert_eq!(answers.wait_for(ROUNDS), [false; ROUNDS], "G13: which tasks the join ran");
    });
}
