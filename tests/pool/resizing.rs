//! `resize`, where it meets blocked callers and sleeping workers.

use std::thread;
use std::time::Duration;

use selvedge::{BuildError, Growth, Reason, ResizeError};

use crate::fixtures::*;

/// G2, G4: new workers take the backlog, and no more start than it needs.
#[test]
fn growing_serves_the_backlog() {
    let _watchdog = watchdog();
    for (growth, workers) in [(Growth::WorkersFirst, 4), (Growth::QueueFirst, 2)] {
        let pool = start(fixed(1, 3).growth(growth));
        let gate = hold(&pool, 1);
        (0..3).for_each(|_| pool.execute(gate.pass()).unwrap());
        pool.resize(2, 9).unwrap();
        gate.wait_for(workers);
        assert_eq!(gauges(&pool), (workers, workers, 4 - workers));
    }
}

/// G2: every blocked submitter goes on, while the first worker is still held.
#[test]
fn growing_frees_blocked_submitters() {
    let _watchdog = watchdog();
    let pool = start(fixed(1, 0));
    let gate = hold(&pool, 1);
    let submitters =
        [gate.pass(), gate.pass()].map(|task| blocked(&pool, |pool| pool.execute(task)));
    pool.resize(1, 3).unwrap();
    submitters.into_iter().for_each(|submitter| submitter.join().unwrap().unwrap());
    assert_eq!(gauges(&pool), (3, 3, 0));
}

/// G5: a surplus worker ends its task, and takes no other.
#[test]
fn surplus_workers_leave_after_their_task() {
    let _watchdog = watchdog();
    let pool = start(fixed(3, 1));
    let (stays, surplus) = (hold(&pool, 1), hold(&pool, 2));
    let queued = pool.submit(|| 42).unwrap();
    pool.resize(1, 1).unwrap();
    assert_eq!(gauges(&pool), (3, 3, 1));
    surplus.open();
    until(|| pool.stats().completed >= 2);
    assert_eq!(gauges(&pool), (1, 1, 1));
    stays.open();
    assert_eq!(queued.join().unwrap(), 42);
}

/// G2, G5: sleeping workers notice a lower max at once, and a lower core by their keep-alive.
#[test]
fn shrinking_reaches_sleeping_workers() {
    let _watchdog = watchdog();
    for (max, keep_alive) in [(1, Duration::MAX), (4, MOMENT)] {
        let pool = start(fixed(4, 0).keep_alive(keep_alive));
        thread::sleep(MOMENT);
        pool.resize(1, max).unwrap();
        until(|| pool.stats().workers <= 1);
        assert_eq!(on_worker(&pool, |pool| gauges(pool)), (1, 1, 0));
    }
}

/// G5, G7: it fails for bounds that `build` refuses and after shutdown, and changes nothing.
#[test]
fn a_failed_resize_changes_nothing() {
    let _watchdog = watchdog();
    let pool = start(fixed(1, 0));
    let _gate = hold(&pool, 1);
    let cause = |pool: &selvedge::Pool, core, max| match pool.resize(core, max) {
        Err(ResizeError::Bounds(cause)) => cause,
        other => panic!("{other:?}"),
    };
    assert!(matches!(cause(&pool, 0, 0), BuildError::NoWorkers));
    assert!(matches!(cause(&pool, 3, 2), BuildError::CoreAboveMax { core: 3, max: 2 }));
    assert!(matches!(cause(&pool, 2, 1 << 29), BuildError::MaxTooLarge(_)));
    let unbounded = start(elastic(1, 1).growth(Growth::QueueFirst).unbounded_queue());
    assert!(matches!(cause(&unbounded, 1, 2), BuildError::UnreachableMax));
    assert_eq!(refusal(pool.try_execute(|| ())), Some(Reason::Full));

    pool.shutdown();
    assert!(matches!(pool.resize(2, 2), Err(ResizeError::ShutDown)));
}
