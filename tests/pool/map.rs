//! `map`: its order, its laziness and its bound.

use std::cell::Cell;
use std::sync::Arc;

use selvedge::{JoinError, Latch, Pool};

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

/// G5: nothing is taken until asked for, and then only a window of an endless input.
#[test]
fn it_is_lazy_and_bounded() {
    let _watchdog = watchdog();
    // The window, and how many results it gives before it is filled again.
    for (max, capacity, window, run) in
        [(0, 0, 1, 1), (2, 3, 5, 1), (2, 10, 12, 4), (2, 2000, 1026, 770), (2000, 3, 1027, 1)]
    {
        let pool = start(fixed(max, capacity).inline());
        let taken = Cell::new(0);
        let mut results = pool.map((0..).inspect(|_| taken.set(taken.get() + 1)), |n| n);
        assert_eq!(taken.get(), 0);
        for n in 0..3 * run {
            assert_eq!(results.next().unwrap().unwrap(), n);
            assert_eq!(taken.get(), window + n / run * run);
        }
    }
}

/// G5: the only worker runs every item itself, and their empty shells do not pile up.
#[test]
fn it_is_bounded_inside_a_task() {
    let _watchdog = watchdog();
    let pool = start(fixed(1, 4));
    let (sum, queued) = on_worker(&pool, |pool| {
        (pool.map(1..=100, |n| n).map(Result::unwrap).sum::<u32>(), pool.stats().queued)
    });
    assert_eq!((sum, queued), (5050, 4));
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

/// G1, G7: a refused item still has a result.
#[test]
fn refused_items_are_cancelled() {
    let _watchdog = watchdog();
    let pool = start(fixed(1, 8));
    let items = (0..3).inspect(|&n| _ = (n == 1).then(|| pool.shutdown()));
    let results = Vec::from_iter(pool.map(items, |n| n));
    assert!(matches!(results[..], [Ok(0), Err(JoinError::Cancelled), Err(JoinError::Cancelled)]));
}

/// G14: dropping the iterator cancels what has not started, and does not wait for what has.
#[test]
fn dropping_it_cancels_the_rest() {
    let _watchdog = watchdog();
    let (pool, gate, ran) = (start(fixed(1, 8)), Gate::new(), Log::new());
    let (pass, log) = (gate.pass(), ran.clone());
    let mut results = pool.map(0..6, move |n| {
        log.push(n);
        (n > 0).then(&pass);
    });
    results.next().unwrap().unwrap();
    gate.wait_for(1);
    drop(results);
    gate.open();
    pool.wait_idle().unwrap();
    assert_eq!(ran.entries(), [0, 1]);
}
