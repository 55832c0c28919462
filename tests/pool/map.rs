//! `map`: its order, its window and its ways to end.

use std::cell::Cell;
use std::sync::{Arc, mpsc};

use selvedge::{Job, JoinError, Latch, Pool, Reason, Task};

use crate::cases::check_each;
use crate::fixtures::*;

/// G1: results come in input order, though the first item ends last.
#[test]
fn results_keep_the_input_order() {
    let _watchdog = watchdog();
    let (pool, others) = (start(fixed(2, 8)), Arc::new(Latch::new(4)));
    let results = pool.map(0..5, move |n| {
        match n {
            0 => others.wait(),
            _ => others.count_down(),
        }
        n * 10
    });
    assert_eq!(Vec::from_iter(results.map(Result::unwrap)), [0, 10, 20, 30, 40]);
    assert_eq!(pool.map(0..0, |n| n).count(), 0);
}

/// G1, G13: an input longer than the pool holds, from outside and from the only worker.
#[test]
fn a_long_input_passes_through_a_small_pool() {
    let _watchdog = watchdog();
    let double = |pool: &Arc<Pool>| Vec::from_iter(pool.map(0..20, |n| n * 2).map(Result::unwrap));
    let expected = Vec::from_iter((0..40).step_by(2));
    for pool in [fixed(1, 0), fixed(1, 3), fixed(0, 0).inline()].map(start) {
        assert_eq!(double(&pool), expected);
        assert_eq!(on_worker(&pool, double), expected);
    }
}

/// G5: nothing is taken until asked for. Then four items for each worker are, or the window.
#[test]
fn it_takes_no_more_than_its_window() {
    let _watchdog = watchdog();
    for (workers, window, expected) in
        [(1, None, 4), (3, None, 12), (2, Some(0), 1), (2, Some(1), 1), (2, Some(100), 100)]
    {
        let (pool, gate, taken) = (start(fixed(workers, 1024)), Gate::new(), Log::new());
        let (pass, log) = (gate.pass(), taken.clone());
        let consumer = blocked(&pool, move |pool| {
            let items = (0..).inspect(|&n| log.push(n));
            let results = pool.map(items, move |n| (pass(), n).1);
            let results = if let Some(items) = window { results.window(items) } else { results };
            assert_eq!(log.entries(), []);
            for (n, result) in results.take(300).enumerate() {
                assert_eq!(result.unwrap(), n);
                assert!(log.entries().len() <= n + expected);
            }
        });
        assert_eq!(taken.wait_for(expected).len(), expected);
        gate.open();
        consumer.join().unwrap();
    }
}

/// A slow input does not hold back a result that is ready, however wide the window.
#[test]
fn a_finished_result_comes_before_more_input() {
    let _watchdog = watchdog();
    let (pool, taken) = (start(fixed(2, 1024)), Cell::new(0));
    // Each item arrives only when those before it are done.
    let items = (0..20).inspect(|_| {
        pool.wait_idle().unwrap();
        taken.set(taken.get() + 1);
    });
    for (n, result) in pool.map(items, |n| n).window(1000).enumerate() {
        assert_eq!(result.unwrap(), n);
        assert!(taken.get() <= n + 2, "{} items were taken for result {n}", taken.get());
    }
    assert_eq!(taken.get(), 20);
}

/// Nor one that is a panic, or is of an item that the pool handed back.
#[test]
fn any_finished_result_comes_before_more_input() {
    let fates = [("runs", false), ("runs", true), ("is dropped", false)];
    check_each(fates, |(fate, panics)| {
        let (pool, taken) = (start(fixed(1, 1)), Cell::new(0));
        let _gate = hold(&pool, 1);
        // Each item arrives only when the one before it has been displaced, and has met its fate.
        let items = (0..20).inspect(|_| {
            let (filler, filling) = Job::with_handle(|| ());
            let displaced = pool.force_execute(filler).unwrap();
            displaced.into_iter().filter(|_| fate == "runs").for_each(Task::run);
            assert!(filling.cancel());
            taken.set(taken.get() + 1);
            assert!(taken.get() < 10, "G10: a map takes input while a result is ready");
        });
        let results = pool.map(items, move |_| _ = panics.then(|| fail("item"))).window(1000);
        for (n, result) in results.take(5).enumerate() {
            assert_eq!((result.is_ok(), taken.get()), (fate == "runs" && !panics, n + 2));
        }
    });
}

/// G2: each request is sent only when the last has had its reply.
#[test]
fn a_window_of_one_serves_requests_and_replies() {
    let _watchdog = watchdog();
    let (pool, (client, requests)) = (start(fixed(2, 8)), mpsc::channel());
    client.send(1).unwrap();
    let replies = pool.map(requests, |n| n * 2).window(1).map(Result::unwrap);
    let last = replies.inspect(|&reply| client.send(reply).unwrap()).nth(9);
    assert_eq!(last, Some(1024));
}

/// G5, G13: the only worker runs every item itself, and leaves nothing in the queue.
#[test]
fn it_is_bounded_inside_a_task() {
    let _watchdog = watchdog();
    let sum = on_worker(&start(fixed(1, 1024)), |pool| {
        let results = pool.map(1..=100, |n| n).map(Result::unwrap);
        let sum: u32 = results.inspect(|_| assert!(pool.stats().queued < 4)).sum();
        assert_eq!(gauges(pool), (1, 1, 0));
        sum
    });
    assert_eq!(sum, 5050);
}

/// The bounds hold at every step, wherever the pool starts to refuse.
#[test]
fn size_hint_brackets_the_results_to_come() {
    let _watchdog = watchdog();
    for refused in 0..=6 {
        let pool = start(fixed(2, 8));
        let items = (0..6).inspect(|&n| _ = (n == refused).then(|| pool.shutdown()));
        let mut results = pool.map(items, |n| n).window(3);
        let all = (refused + 1).min(6);
        for left in (0..=all).rev() {
            let (least, most) = results.size_hint();
            assert!(least <= left && left <= most.unwrap(), "{left} left: {least}, {most:?}");
            assert!(least >= left.min(1) && most <= Some(6 - (all - left)));
            assert_eq!(results.next().is_some(), left > 0);
        }
        assert_eq!(results.size_hint(), (0, Some(0)));
    }
    assert_eq!(start(fixed(1, 1)).map(0u64.., |n| n).size_hint().1, None);
}

/// G12, G14: a panic is one item's result, and the later items follow.
#[test]
fn a_panic_spoils_only_its_item() {
    let _watchdog = watchdog();
    let pool = start(fixed(2, 8));
    let results = Vec::from_iter(pool.map(0..3, |n| {
        if n == 1 {
            fail("one");
        }
        n
    }));
    assert!(matches!(results[..], [Ok(0), Err(JoinError::Panicked(_)), Ok(2)]));
}

/// G1, G7: the results under way, then one error, and no item of an endless input is lost.
#[test]
fn a_refusal_ends_it_and_the_rest_comes_back() {
    let _watchdog = watchdog();
    let pool = start(fixed(1, 8));
    let items = (0..).inspect(|&n| _ = (n == 2).then(|| pool.shutdown()));
    let mut map = pool.map(items, |n| n);
    let results = Vec::from_iter(map.by_ref());
    assert!(matches!(results[..], [Ok(0), Ok(1), Err(JoinError::Refused(Reason::ShutDown))]));
    assert!(map.next().is_none());
    assert_eq!(Vec::from_iter(map.into_rest().take(3)), [2, 3, 4]);
    assert_eq!(totals(&pool)[3], 1);
}

/// G1, G3: the error gives the pool's own reason, and the rest can be mapped again.
#[test]
fn the_rest_can_be_tried_again() {
    let _watchdog = watchdog();
    let (builder, spawns) = Spawns::limit(elastic(0, 1), 0);
    let pool = start(builder);
    let mut map = pool.map(1..=3, |n| n);
    let results = Vec::from_iter(map.by_ref());
    assert!(matches!(results[..], [Err(JoinError::Refused(Reason::SpawnFailed(NO_THREADS)))]));
    spawns.allow(1);
    assert_eq!(Vec::from_iter(pool.map(map.into_rest(), |n| n).map(Result::unwrap)), [1, 2, 3]);
}

/// G1: with no refusal, the rest is the input that has not been taken.
#[test]
fn it_can_stop_early_and_keep_the_rest() {
    let _watchdog = watchdog();
    let pool = start(fixed(1, 8));
    let mut map = pool.map(0..5, |n| n).window(1);
    assert_eq!(map.nth(1).unwrap().unwrap(), 1);
    assert_eq!(Vec::from_iter(map.into_rest()), [2, 3, 4]);
}

/// G14: dropping the iterator cancels what has not started, and does not wait for what has.
#[test]
fn dropping_it_cancels_the_rest() {
    let _watchdog = watchdog();
    let (pool, gate, ran) = (start(fixed(1, 8)), Gate::new(), Log::new());
    // The worker starts only once the window is nearly full.
    let mut held = Some(hold(&pool, 1));
    let items = (0..6).inspect(|&n| drop(held.take_if(|_| n == 3)));
    let (pass, log) = (gate.pass(), ran.clone());
    let mut results = pool.map(items, move |n| {
        log.push(n);
        (n > 0).then(&pass);
    });
    results.next().unwrap().unwrap();
    gate.wait_for(1);
    drop(results);
    let left = (gauges(&pool), pool.stats().cancelled);
    assert_eq!(left, ((1, 1, 0), 2), "G14: a dropped map leaves its items in the queue");
    gate.open();
    pool.wait_idle().unwrap();
    assert_eq!(ran.entries(), [0, 1]);
}

/// The input ends at its first `None`, whatever it would give afterwards.
#[test]
fn an_input_that_resumes_is_not_asked_again() {
    let _watchdog = watchdog();
    let (pool, mut numbers) = (start(fixed(1, 8)), 0..);
    let items = std::iter::from_fn(|| numbers.next().filter(|&n| n != 3));
    let mut map = pool.map(items, |n| n).window(2);
    assert_eq!(Vec::from_iter(map.by_ref().take(9).map(Result::unwrap)), [0, 1, 2]);
    assert!(map.next().is_none() && map.into_rest().next().is_none());
}

/// The items in flight and those of the input are together more than a `usize` can count.
#[test]
fn size_hint_does_not_overflow() {
    struct Vague;
    impl Iterator for Vague {
        type Item = ();
        fn next(&mut self) -> Option<()> {
            Some(())
        }
        fn size_hint(&self) -> (usize, Option<usize>) {
            (0, Some(usize::MAX))
        }
    }
    let _watchdog = watchdog();
    let hint = on_worker(&start(fixed(1, 8)), |pool| {
        let mut map = pool.map(Vague, |()| ());
        map.next();
        map.size_hint()
    });
    assert_eq!(hint, (3, None));
}

/// G14: `into_rest` cancels as a drop does, and what it returns is the input that was never taken.
#[test]
fn into_rest_cancels_the_items_in_flight() {
    let _watchdog = watchdog();
    on_worker(&start(fixed(1, 8)), |pool| {
        let mut map = pool.map(0..6, |n| n);
        map.next();
        let rest = map.into_rest();
        assert_eq!((gauges(pool), pool.stats().cancelled), ((1, 1, 0), 3));
        assert!(rest.eq(4..6));
    });
}

/// G1, G14: an item that is handed back gives its value if it is run, and the later ones follow.
#[test]
fn it_waits_for_an_item_that_was_handed_back() {
    let _watchdog = watchdog();
    let pool = start(fixed(1, 8));
    let _gate = hold(&pool, 1);
    let consumer = blocked(&pool, |pool| Vec::from_iter(pool.map(0..3, |n| n).map(Result::ok)));
    until(|| pool.stats().queued == 3);
    let mut jobs = pool.shutdown_now();
    jobs.remove(1);
    jobs.into_iter().rev().for_each(Task::run);
    assert_eq!(consumer.join().unwrap(), [Some(0), None, Some(2)]);
}
