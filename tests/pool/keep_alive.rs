//! Which idle workers retire, and when.

use std::thread;
use std::time::{Duration, Instant};

use crate::cases::check_each;
use crate::fixtures::*;

/// G3, G5, G9: the pool falls back to core, no sooner than the keep-alive, and can grow again.
#[test]
fn idle_workers_retire_down_to_core() {
    let _watchdog = watchdog();
    for core in [0, 1, 2] {
        let retired = Log::new();
        let log = retired.clone();
        let builder = elastic(core, 4).keep_alive(MOMENT);
        let pool = start(builder.on_worker_stop(move |_| log.push(Instant::now())));
        let gate = hold(&pool, 4);
        let last_busy = Instant::now();
        gate.open();
        assert!(retired.wait_for(4 - core).iter().all(|&time| time >= last_busy + MOMENT));
        thread::sleep(2 * MOMENT);
        assert_eq!((gauges(&pool), pool.stats().peak_workers), ((core, 0, 0), 4));

        let _gate = hold(&pool, 4);
        assert_eq!(gauges(&pool), (4, 4, 0));
    }
}

/// G5, G9: neither the default nor the longest keep-alives end early, or overflow the clock.
#[test]
fn a_long_keep_alive_keeps_the_workers() {
    let _watchdog = watchdog();
    let builders = AGES.map(|idle| elastic(0, 2).keep_alive(idle));
    for pool in builders.into_iter().chain([elastic(0, 2)]).map(start) {
        hold(&pool, 2).open();
        pool.wait_idle().unwrap();
        thread::sleep(MOMENT);
        assert_eq!(gauges(&pool), (2, 0, 0));
    }
}

/// G5: the most recently idle worker is used first, so a trickle lets the others retire.
#[test]
fn a_trickle_does_not_keep_every_worker_alive() {
    let _watchdog = watchdog();
    // Taking turns, each worker would get a task about every 4 ms, and never retire.
    let pool = start(elastic(1, 4).keep_alive(Duration::from_millis(200)));
    hold(&pool, 4).open();
    pool.wait_idle().unwrap();
    while pool.stats().workers > 1 {
        pool.execute(|| ()).unwrap();
        pool.wait_idle().unwrap();
        thread::sleep(Duration::from_millis(1));
    }
    assert_eq!((gauges(&pool), pool.stats().peak_workers), ((1, 0, 0), 4));
}

/// G5: a wake-up that brings no task does not restart a worker's clock, whichever bounds change.
#[test]
fn being_woken_for_nothing_does_not_keep_a_worker_alive() {
    let other_bounds = [(0, 2), (0, 3), (1, 2), (1, 3)];
    check_each(other_bounds, |other| {
        let pool = start(elastic(0, 2).keep_alive(10 * MOMENT));
        hold(&pool, 2).open();
        pool.wait_idle().unwrap();
        let mut bounds = [(0, 2), other];
        until(|| {
            bounds.reverse();
            let (core, max) = bounds[0];
            pool.resize(core, max).unwrap();
            pool.stats().workers < 2
        });
        assert_eq!(pool.stats().completed, 2);
    });
}

/// G5: a keep-alive that is too long to wait for here would still end, and not early.
#[test]
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
fn a_long_keep_alive_sets_a_timer() {
    let (_watchdog, mut pools) = (watchdog(), Vec::new());
    crate::timer::wait_for_timers(crate::timer::Timing::OnTime, |idle| {
        let pool = pools.push_mut(start(elastic(0, 1).keep_alive(idle)));
        on_worker(pool, |_| crate::sleeping::this_thread())
    });
}
