//! Every call that takes a time limit, on the real clock.

use std::sync::Arc;
use std::time::{Duration, Instant};

use selvedge::{Builder, Handle, Latch, Pool, Reason, WaitError};

use crate::fixtures::*;

/// A full pool, the handle of its queued task, and a closed latch.
struct Stuck {
    pool: Arc<Pool>,
    handle: Handle<()>,
    latch: Latch,
}

fn stuck() -> (Arc<Stuck>, Gate) {
    stuck_with(fixed(1, 1))
}

fn stuck_with(builder: Builder) -> (Arc<Stuck>, Gate) {
    let pool = start(builder);
    let gate = hold(&pool, 1);
    let handle = pool.submit(|| ()).unwrap();
    (Arc::new(Stuck { pool, handle, latch: Latch::new(1) }), gate)
}

/// Each says whether it timed out.
const TIMED_CALLS: [fn(&Stuck, Duration) -> bool; 6] = [
    |stuck, limit| refusal(stuck.pool.execute_timeout(|| (), limit)) == Some(Reason::TimedOut),
    |stuck, limit| refusal(stuck.pool.submit_timeout(|| (), limit)) == Some(Reason::TimedOut),
    |stuck, limit| stuck.pool.wait_idle_timeout(limit) == Err(WaitError::TimedOut),
    |stuck, limit| stuck.pool.wait_terminated_timeout(limit) == Err(WaitError::TimedOut),
    |stuck, limit| stuck.handle.wait_timeout(limit) == Err(WaitError::TimedOut),
    |stuck, limit| stuck.latch.wait_timeout(limit) == Err(WaitError::TimedOut),
];

/// G9: each call times out, and not early.
#[test]
fn no_timeout_fires_early() {
    let _watchdog = watchdog();
    let (stuck, _gate) = stuck();
    for (n, times_out) in TIMED_CALLS.into_iter().enumerate() {
        for limit in [0, 1, 5, 20, 45, 300, 1_500, 10_000].map(Duration::from_micros) {
            let start = Instant::now();
            assert!(times_out(&stuck, limit), "call {n}");
            assert!(start.elapsed() >= limit, "call {n}");
        }
    }
}

/// G9: no other call restarts its clock. Each resize sets new bounds, and its failed spawn wakes every
/// caller.
#[test]
fn a_timeout_fires_amid_other_calls() {
    // Long enough that the other calls do not pause for all of it.
    const LIMIT: Duration = Duration::from_millis(250);
    let watchdog = watchdog();
    watchdog.feed("G9: other calls keep a timeout from firing.".to_owned());
    let (stuck, _gate) = stuck_with(Spawns::limit(fixed(1, 1), 1).0);
    let callers = TIMED_CALLS.map(|times_out| {
        let stuck = stuck.clone();
        std::thread::spawn(move || times_out(&stuck, LIMIT))
    });
    let mut max = 1;
    until(|| {
        max += 1;
        stuck.pool.resize(1, max).unwrap();
        assert!(TIMED_CALLS.iter().all(|times_out| times_out(&stuck, Duration::ZERO)));
        std::thread::sleep(MOMENT / 10);
        callers.iter().all(|caller| caller.is_finished())
    });
    assert_eq!(callers.map(|caller| caller.join().unwrap()), [true; 6]);
}

/// G2, G9: limits beyond the clock's range neither fire nor overflow, and the calls are woken.
#[test]
fn the_longest_limits_mean_for_ever() {
    let _watchdog = watchdog();
    for limit in AGES.into_iter().chain([HOUR]) {
        let (stuck, gate) = stuck();
        let callers = TIMED_CALLS.map(|call| blocked(&stuck, move |stuck| call(stuck, limit)));
        gate.open();
        stuck.latch.count_down();
        until(|| stuck.pool.stats().completed == 4);
        stuck.pool.shutdown();
        assert_eq!(callers.map(|caller| caller.join().unwrap()), [false; 6]);
    }
}

/// G9: a limit of zero is enough when there is nothing to wait for.
#[test]
fn a_zero_limit_succeeds_if_it_can() {
    let _watchdog = watchdog();
    let pool = start(fixed(1, 0));
    assert_eq!(pool.wait_idle_timeout(Duration::ZERO), Ok(()));
    assert_eq!(refusal(pool.execute_timeout(|| (), Duration::ZERO)), None);
    terminate(&pool);
    assert_eq!(pool.wait_terminated_timeout(Duration::ZERO), Ok(()));
}

/// G9: a limit that is too long to wait for here would still fire, and not early.
#[test]
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
fn a_long_limit_sets_a_timer() {
    crate::cases::check_each(0..TIMED_CALLS.len(), |call| {
        let ((stuck, gate), mut callers) = (stuck(), Vec::new());
        crate::timer::wait_for_timers(crate::timer::Timing::OnTime, |limit| {
            let (stuck, threads) = (stuck.clone(), Log::new());
            let announce = threads.hook();
            callers.push(std::thread::spawn(move || {
                announce(crate::sleeping::this_thread());
                TIMED_CALLS[call](&stuck, limit);
            }));
            threads.wait_for(1).remove(0)
        });
        gate.open();
        stuck.latch.count_down();
        stuck.pool.shutdown();
        callers.into_iter().for_each(|caller| caller.join().unwrap());
    });
}
