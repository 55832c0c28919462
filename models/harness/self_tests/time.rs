//! When waits end, and how the clocks move.

use std::sync::Arc;
use std::time::Duration;

use harness::{Checker, Condvar, Mutex, Timeouts, now, pass_time, set_up, spawn, until_quiet};
use harness::{DUE, LONG, MEDIUM, SHORT};

use crate::expect::{Test, check, fails, passes, waits};

pub const TESTS: &[Test] = &[
    ("a-timeout-does-fire", a_timeout_does_fire),
    ("the-shortest-fires-first", the_shortest_fires_first),
    ("idle-periods", idle_periods),
    ("a-set-up-holds-timeouts-back", a_set_up_holds_timeouts_back),
    ("any-waiter", any_waiter),
];

/// A wait that nobody notifies.
fn wait(limit: Option<Duration>) {
    drop(Condvar::default().wait(Mutex::new(()).lock(), limit));
}

fn a_timeout_does_fire(checker: Checker, seed: u64) -> u64 {
    let staged = check(checker, seed).timeouts(Timeouts::Staged);
    let runs_out = |limit| {
        move || {
            wait(Some(limit));
            assert_eq!(now(), limit);
        }
    };
    passes(staged, runs_out(SHORT))
        + passes(staged, runs_out(MEDIUM))
        + passes(staged, move || {
            spawn(runs_out(MEDIUM));
            runs_out(MEDIUM)();
        })
        + fails(staged, "deadlock", runs_out(LONG))
        + fails(staged, "deadlock", || wait(None))
        + passes(check(checker, seed), runs_out(LONG))
}

/// Nor may a thread that polls keep a longer limit from running out.
fn the_shortest_fires_first(checker: Checker, seed: u64) -> u64 {
    passes(check(checker, seed), || {
        let done = Arc::new(Mutex::new(false));
        let theirs = done.clone();
        spawn(move || {
            wait(Some(Duration::from_secs(5)));
            *theirs.lock() = true;
        });
        while !*done.lock() {
            wait(Some(Duration::from_secs(2)));
        }
        assert_eq!(now(), Duration::from_secs(6));
    })
}

fn idle_periods(checker: Checker, seed: u64) -> u64 {
    passes(check(checker, seed), || {
        let idler = spawn(|| {
            (0..2).for_each(|_| wait(Some(LONG)));
            (now(), harness::time_waited())
        });
        assert_eq!([LONG / 2, LONG / 2, 2 * LONG].map(pass_time), [0, 1, 1]);
        assert_eq!(idler.join().unwrap(), (2 * LONG, 2 * LONG));
    })
}

fn a_set_up_holds_timeouts_back(checker: Checker, seed: u64) -> u64 {
    passes(check(checker, seed).timeouts(Timeouts::Staged).faults(waits(1)), || {
        let woke = Arc::new(Mutex::new(false));
        let theirs = woke.clone();
        let sleeper = set_up(|| {
            let sleeper = spawn(move || {
                wait(Some(DUE));
                *theirs.lock() = true;
            });
            until_quiet();
            assert!(!*woke.lock());
            sleeper
        });
        sleeper.join().unwrap();
    })
}

/// The oldest waiter always takes the notification, unless a fault passes it over.
fn any_waiter(checker: Checker, seed: u64) -> u64 {
    fn program() {
        let ours = Arc::new((Mutex::new(Vec::new()), Condvar::default()));
        for waiter in ["older", "newer"] {
            let theirs = ours.clone();
            spawn(move || theirs.1.wait(theirs.0.lock(), None).push(waiter));
            until_quiet();
        }
        let none_woke_by_itself = ours.0.lock().is_empty();
        ours.1.notify_one();
        until_quiet();
        assert!(!none_woke_by_itself || *ours.0.lock() == ["older"], "out of turn");
        ours.1.notify_all();
    }
    passes(check(checker, seed), program)
        + fails(check(checker, seed).faults(waits(1)), "out of turn", program)
}
