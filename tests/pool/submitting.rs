//! Submitting and waiting with more than one caller. `reference` covers each single decision.

use std::sync::{Arc, Barrier};
use std::time::Duration;

use selvedge::{Growth, Job, Pool, Reason};

use crate::cases::check_each;
use crate::fixtures::*;

/// G2, G4: an idle worker is promised to one task only, so tasks can wait for each other.
#[test]
fn a_second_task_starts_a_second_worker() {
    let _watchdog = watchdog();
    let (pool, meeting) = (start(elastic(0, 2)), Arc::new(Barrier::new(2)));
    pool.execute(|| ()).unwrap();
    pool.wait_idle().unwrap();
    for meeting in [meeting.clone(), meeting] {
        pool.execute(move || _ = meeting.wait()).unwrap();
    }
    pool.wait_idle().unwrap();
    assert_eq!(gauges(&pool), (2, 0, 0));
}

/// G5, G9: N idle workers and capacity k accept exactly N + k tasks, before any worker has woken.
#[test]
fn idle_workers_add_to_the_capacity() {
    let _watchdog = watchdog();
    for (workers, capacity) in [(1, 0), (3, 0), (3, 2)] {
        let (pool, gate) = (start(fixed(workers, capacity)), Gate::new());
        (0..workers + capacity).for_each(|_| pool.try_execute(gate.pass()).unwrap());
        assert_eq!(refusal(pool.try_execute(|| ())), Some(Reason::Full));
        assert_eq!(gauges(&pool), (workers, workers, capacity));
        gate.wait_for(workers);
    }
}

/// G4, G5: the two growth orders, as the workers and queued tasks after each submit.
#[test]
fn the_growth_order_decides_between_worker_and_queue() {
    let _watchdog = watchdog();
    for (growth, expected) in [
        (Growth::WorkersFirst, [(1, 0), (2, 0), (3, 0), (3, 1), (3, 2)]),
        (Growth::QueueFirst, [(1, 0), (1, 1), (1, 2), (2, 2), (3, 2)]),
    ] {
        let (pool, gate) = (start(elastic(1, 3).queue_capacity(2).growth(growth)), Gate::new());
        for (workers, queued) in expected {
            pool.try_execute(gate.pass()).unwrap();
            assert_eq!(gauges(&pool), (workers, workers, queued));
        }
    }
}

/// G1, G2: blocked submitters all go on as room appears, in the queue or at an idle worker.
#[test]
fn room_wakes_blocked_submitters() {
    let _watchdog = watchdog();
    for capacity in [0, 2] {
        let (pool, ran) = (start(fixed(1, capacity)), Log::new());
        let gate = hold(&pool, 1);
        (0..capacity).for_each(|_| pool.execute(|| ()).unwrap());
        let tasks = [0, 1, 2].map(|n| ran.task(n));
        let submitters = tasks.map(|task| blocked(&pool, |pool| pool.execute(task)));
        assert_eq!(gauges(&pool), (1, 1, capacity));
        gate.open();
        submitters.into_iter().for_each(|submitter| submitter.join().unwrap().unwrap());
        pool.wait_idle().unwrap();
        assert_eq!((ran.sorted(), pool.stats().rejected), (vec![0, 1, 2], 0));
    }
}

/// G2, G11: every waiter wakes, and not before the queued tasks have ended too.
#[test]
fn wait_idle_wakes_every_waiter() {
    let _watchdog = watchdog();
    let (pool, second) = (start(fixed(1, 1)), Gate::new());
    let first = hold(&pool, 1);
    pool.execute(second.pass()).unwrap();
    let wait = |pool: &Pool| pool.wait_idle().map(|()| pool.stats().completed);
    let waiters = [(); 3].map(|()| blocked(&pool, wait));
    first.open();
    second.wait_for(1);
    std::thread::sleep(MOMENT);
    second.open();
    assert_eq!(waiters.map(|waiter| waiter.join().unwrap()), [Ok(2); 3]);
}

/// G1: a task that runs in its caller is completed, but never active, and no wait covers it.
#[test]
fn a_caller_run_task_is_never_active() {
    let _watchdog = watchdog();
    let (pool, in_caller) = (start(fixed(1, 0)), Gate::new());
    let gate = hold(&pool, 1);
    let task = in_caller.pass();
    let caller = blocked(&pool, |pool| pool.execute_or_run(task));
    in_caller.wait_for(1);
    assert_eq!(gauges(&pool), (1, 1, 0));
    gate.open();
    pool.wait_idle().unwrap();
    terminate(&pool);
    assert_eq!(pool.stats().completed, 1);
    in_caller.open();
    caller.join().unwrap().unwrap();
    assert_eq!(pool.stats().completed, 2);
}

/// G1, G12: each count has a different value, so none can stand in for another.
#[test]
fn stats_count_each_thing_once() {
    let _watchdog = watchdog();
    let pool = start(elastic(0, 3).queue_capacity(4).keep_alive(Duration::ZERO));
    hold(&pool, 3).open();
    (0..5).for_each(|_| pool.execute(|| fail("counted")).unwrap());
    pool.wait_idle().unwrap();
    until(|| pool.stats().workers == 0);
    pool.resize(1, 1).unwrap();
    let _gate = hold(&pool, 1);
    (0..2).for_each(|_| assert!(pool.submit(|| ()).unwrap().cancel()));
    (0..10).for_each(|_| drop(pool.try_execute(|| ())));
    assert_eq!((gauges(&pool), pool.stats().peak_workers), ((1, 1, 4), 3));
    assert_eq!(totals(&pool), [8, 5, 2, 6]);
}

/// G5: they are the limits in force, not those of the build.
#[test]
fn stats_give_the_limits() {
    let _watchdog = watchdog();
    let limits = |pool: &Pool| {
        let stats = pool.stats();
        (stats.core_workers, stats.max_workers, stats.capacity)
    };
    let pool = start(elastic(1, 2).queue_capacity(3));
    assert_eq!(limits(&pool), (1, 2, Some(3)));
    pool.resize(4, 5).unwrap();
    assert_eq!(limits(&pool), (4, 5, Some(3)));
    assert_eq!(limits(&start(elastic(0, 1).unbounded_queue())), (0, 1, None));
}

/// It panics on its way to being a task.
struct Unconvertible;

impl From<Unconvertible> for Job {
    fn from(_: Unconvertible) -> Self {
        std::panic::resume_unwind(Box::new("conversion"))
    }
}

/// G1: there is no task to accept or to hand back, so no submit may return.
#[test]
fn a_conversions_panic_reaches_the_caller() {
    let submits: [fn(&Pool); 5] = [
        |pool| _ = pool.execute(Unconvertible),
        |pool| _ = pool.try_execute(Unconvertible),
        |pool| _ = pool.execute_timeout(Unconvertible, HOUR),
        |pool| _ = pool.execute_or_run(Unconvertible),
        |pool| _ = pool.force_execute(Unconvertible),
    ];
    check_each(0..submits.len(), |nth| {
        let pool = start(fixed(1, 1));
        assert!(unwinds(|| submits[nth](&pool)), "G1: a submit with no task returns");
        assert_eq!(totals(&pool), [0; 4]);
        assert_unharmed(&pool);
    });
}
