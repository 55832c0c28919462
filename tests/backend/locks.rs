//! The mutex, the condvar, the atomic and the clock.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::thread;
use std::time::Duration;

use crate::backend::{AtomicU32, Condvar, Instant, Mutex, lock_nested};
use crate::support::{until, watchdog};
use crate::waking::{CROWD, Notify, RACES};

#[test]
fn a_mutex_excludes() {
    let _watchdog = watchdog();
    let count = Mutex::new(0);
    let add = || {
        for turn in 0..50 {
            let mut count = if turn % 2 == 0 { count.lock() } else { lock_nested(&count) };
            let before = *count;
            thread::sleep(Duration::from_micros(1));
            *count = before + 1;
        }
    };
    thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(add)));
    assert_eq!(*count.lock(), 200, "two threads held the mutex at once");
}

/// Destructors lock while their thread unwinds, so neither may poison the mutex.
#[test]
fn a_mutex_outlives_a_panic() {
    struct AddsWhenDropped<'a>(&'a Mutex<u32>);

    impl Drop for AddsWhenDropped<'_> {
        fn drop(&mut self) {
            *self.0.lock() += 1;
        }
    }

    let _watchdog = watchdog();
    let count = Mutex::new(0);
    let panics = || {
        let _adder = AddsWhenDropped(&count);
        let _guard = count.lock();
        crate::support::fail("with the mutex held");
    };
    assert!(thread::scope(|scope| scope.spawn(panics).join()).is_err());
    assert_eq!(*count.lock(), 1);

    let condvar = Condvar::default();
    thread::scope(|scope| {
        let mut guard = condvar.wait(count.lock(), Some(Duration::ZERO));
        scope.spawn(|| {
            let mut guard = count.lock();
            *guard += 1;
            condvar.notify_one();
        });
        while *guard < 2 {
            guard = condvar.wait(guard, None);
        }
    });
}

#[test]
fn a_mutex_and_a_condvar_survive_a_move() {
    let _watchdog = watchdog();
    let use_both = |(mutex, condvar): &(Mutex<u32>, Condvar)| {
        *condvar.wait(mutex.lock(), Some(Duration::from_millis(1))) += 1;
        condvar.notify_all();
    };
    let pair = (Mutex::new(0), Condvar::default());
    use_both(&pair);
    let moved = Box::new(pair);
    use_both(&moved);
    assert_eq!(*moved.0.lock(), 2);
}

/// A wait may return for no reason, but one that always did would burn a core (G15).
#[test]
fn a_timed_wait_sleeps_and_then_ends() {
    let _watchdog = watchdog();
    let (mutex, condvar) = (Mutex::new(()), Condvar::default());
    let mut guard = mutex.lock();
    for span in [900, 20_000].map(Duration::from_micros) {
        let (start, mut waits) = (Instant::now(), 0);
        while let Some(left) = span.checked_sub(start.elapsed()) {
            guard = condvar.wait(guard, Some(left));
            waits += 1;
        }
        assert!(waits < 100, "G15: it took {waits} waits to pass {span:?}");
    }
    drop(condvar.wait(guard, Some(Duration::ZERO)));
}

#[test]
fn a_wait_takes_any_limit() {
    let _watchdog = watchdog();
    for limit in [Duration::MAX, Duration::from_secs(i64::MAX as u64), Duration::from_secs(1 << 32)]
    {
        let (is_set, condvar) = (Mutex::new(false), Condvar::default());
        thread::scope(|scope| {
            let mut guard = is_set.lock();
            scope.spawn(|| {
                // Lets a condvar that polls go on to its timed sleep.
                thread::sleep(Duration::from_millis(2));
                let mut guard = is_set.lock();
                *guard = true;
                condvar.notify_one();
            });
            while !*guard {
                guard = condvar.wait(guard, Some(limit));
            }
        });
    }
}

/// G9: a limit is neither dropped nor lengthened for being long.
#[test]
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
fn a_long_wait_sets_a_timer() {
    let watchdog = watchdog();
    let (is_over, condvar) = (&Mutex::new(false), &Condvar::default());
    thread::scope(|scope| {
        crate::timer::wait_for_timers(crate::timer::Timing::NotLate, |limit| {
            watchdog.feed(format!("G9: a wait for {limit:?} has no timer, or a late one."));
            let (sender, sleeper) = std::sync::mpsc::channel();
            scope.spawn(move || {
                sender.send(std::fs::canonicalize("/proc/thread-self").unwrap()).unwrap();
                let mut guard = is_over.lock();
                while !*guard {
                    guard = condvar.wait(guard, Some(limit));
                }
            });
            sleeper.recv().unwrap()
        });
        let mut guard = is_over.lock();
        *guard = true;
        condvar.notify_all();
    });
}

#[test]
fn no_notification_is_lost() {
    let watchdog = watchdog();
    for (name, race) in RACES.into_iter().chain([CROWD]) {
        for notify in [Notify::One, Notify::All] {
            watchdog.feed(format!("G2: the condvar lost a notification ({notify:?}): {name}."));
            (0..20).for_each(|_| race(notify));
        }
    }
}

#[test]
fn a_compare_exchange_fails_only_if_the_value_differs() {
    let _watchdog = watchdog();
    let word = AtomicU32::new(0);
    let add = || {
        for _ in 0..10_000 {
            let mut seen = word.load(Acquire);
            while let Err(found) = word.compare_exchange(seen, seen + 1, AcqRel, Acquire) {
                assert_ne!(found, seen, "a compare_exchange failed for no reason");
                seen = found;
            }
        }
    };
    thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(add)));
    assert_eq!(word.load(Acquire), 40_000, "an update was lost");
    word.store(u32::MAX, Release);
    assert_eq!(word.load(Acquire), u32::MAX);
}

#[test]
fn the_clock_moves_and_never_runs_ahead() {
    let _watchdog = watchdog();
    let real = std::time::Instant::now();
    let (start, mut last) = (Instant::now(), Duration::ZERO);
    until(|| {
        let elapsed = start.elapsed();
        assert!(elapsed >= last, "the clock went back");
        assert!(elapsed <= real.elapsed(), "G9: the clock runs ahead, so timeouts fire early");
        last = elapsed;
        elapsed >= Duration::from_millis(10)
    });
}
