//! Priorities with results. `reference` covers each way to submit them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use selvedge::{Job, Ranked, RankedPool, Reason};

use crate::custom::Scored;
use crate::fixtures::*;

/// A pool whose only worker is busy until the gate opens.
fn held<K: Ord + Default + Send + 'static>(capacity: usize) -> (Arc<RankedPool<K>>, Gate) {
    let (pool, gate) = (fixed(1, capacity).build_ranked().unwrap(), Gate::new());
    pool.execute(Ranked::new(K::default(), gate.pass())).unwrap();
    gate.wait_for(1);
    (Arc::new(pool), gate)
}

/// G10: the greatest key goes first and equal keys stay in order, through cancels too.
#[test]
fn equal_keys_keep_their_order() {
    const TASKS: usize = 500;
    let _watchdog = watchdog();
    let mut rng = fastrand::Rng::with_seed(1);
    for percent_cancelled in [0, 30, 80] {
        let ((pool, gate), ran) = (held(TASKS), Log::new());
        let mut tasks = Vec::from_iter((0..TASKS).map(|n| {
            let key = rng.u8(..4);
            (key, n, pool.submit_ranked(key, ran.task(n)).unwrap())
        }));
        rng.shuffle(&mut tasks);
        let cancelled = tasks.drain(..TASKS * percent_cancelled / 100);
        cancelled.for_each(|(_, _, handle)| assert!(handle.cancel()));
        tasks.extend(
            (TASKS..TASKS + TASKS - tasks.len())
                .map(|n| (2, n, pool.try_submit_ranked(2, ran.task(n)).unwrap())),
        );
        gate.open();
        pool.wait_idle().unwrap();
        tasks.sort_by_key(|&(key, n, _)| (Reverse(key), n));
        assert_eq!(ran.entries(), Vec::from_iter(tasks.iter().map(|&(_, n, _)| n)));
    }
}

/// G1, G7, G10: any ordered type is a key, and tasks come back with theirs.
#[test]
fn tasks_come_back_with_their_keys() {
    let _watchdog = watchdog();
    let (pool, _gate) = held(3);
    ["b", "c", "a"]
        .into_iter()
        .for_each(|key| pool.execute(Ranked::new(Reverse(key), || ())).unwrap());
    let rejected = pool.try_submit_ranked(Reverse("d"), || 42).unwrap_err();
    assert_eq!((rejected.reason(), rejected.into_task()()), (Reason::Full, 42));
    assert_eq!(Vec::from_iter(pool.shutdown_now().iter().map(|task| task.key.0)), ["a", "b", "c"]);
}

/// G13: on one worker a task can join its subtask, though others rank above that.
#[test]
fn a_task_can_join_a_subtask_of_any_rank() {
    let _watchdog = watchdog();
    let (pool, ran) = (Arc::new(fixed(1, 8).build_ranked().unwrap()), Log::new());
    let (shared, log) = (pool.clone(), ran.clone());
    let parent = move || {
        let [_high, low] = [9, 0].map(|key| shared.submit_ranked(key, log.task(key)).unwrap());
        low.join().unwrap();
    };
    pool.submit_ranked(5, parent).unwrap().join().unwrap();
    pool.wait_idle().unwrap();
    assert_eq!((ran.entries(), totals(&pool)), (vec![0, 9], [3, 0, 0, 0]));
}

/// G5, G13: a task type of the user's own joins and cancels in the same way, if it shows its job.
#[test]
fn a_wrapped_job_can_be_joined_and_cancelled() {
    let _watchdog = watchdog();
    let pool = start_with(fixed(1, 1), BinaryHeap::<Scored>::new());
    let shared = pool.clone();
    let (parent, answer) = Job::with_handle(move || {
        let submit = |n| {
            let (job, handle) = Job::with_handle(move || n);
            shared.try_execute(Scored(1.0, job)).unwrap();
            handle
        };
        assert!(submit(0).cancel());
        submit(40).join().unwrap() + submit(2).join().unwrap()
    });
    pool.execute(Scored(0.0, parent)).unwrap();
    assert_eq!(answer.join().unwrap(), 42);
    pool.wait_idle().unwrap();
    assert_eq!(totals(&pool), [3, 0, 1, 0]);
}

/// G10: with more arrivals than 16 bits can number.
#[test]
fn equal_keys_keep_their_order_in_a_long_queue() {
    const TASKS: usize = 70_000;
    let _watchdog = watchdog();
    let ((pool, gate), ran) = (held(TASKS), Log::new());
    (0..TASKS).for_each(|n| pool.execute(Ranked::new(0, ran.task(n))).unwrap());
    gate.open();
    pool.wait_idle().unwrap();
    assert!(ran.entries().into_iter().eq(0..TASKS), "G10: equal keys are out of order");
}
