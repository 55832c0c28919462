//! Every way to fail must come back to the caller, and say what happened.

use std::panic::catch_unwind;
use std::sync::Arc;
use std::sync::atomic::Ordering::Acquire;

use harness::trace::{self, Event};
use harness::{AtomicBool, Cause, Checker, Mutex, Parker, spawn};

use crate::expect::{Test, check, fails, failure, passes};

/// These hold on real threads too.
pub const PANICS: &[Test] = &[
    ("a-caught-panic-fails", a_caught_panic_fails),
    ("a-second-panic-is-survived", a_second_panic_is_survived),
    ("checks-run-in-parallel", checks_run_in_parallel),
    ("a-replaced-hook-is-noticed", a_replaced_hook_is_noticed),
];

pub const REPORTS: &[Test] = &[
    ("a-deadlock-says-who-waits", a_deadlock_says_who_waits),
    ("a-parked-thread-says-where", a_parked_thread_says_where),
    ("a-spin-is-stopped", a_spin_is_stopped),
    ("an-outside-lock-is-refused", an_outside_lock_is_refused),
    ("a-trace-shows-a-lock-retaken", a_trace_shows_a_lock_retaken),
    ("a-long-trace-is-cut", a_long_trace_is_cut),
];

pub const LOOM: &[Test] = &[
    ("a-search-cut-short-fails", a_search_cut_short_fails),
    ("each-execution-counts-once", each_execution_counts_once),
];

/// Nobody joins the thread, either.
fn a_caught_panic_fails(checker: Checker, seed: u64) -> u64 {
    fails(check(checker, seed), "caught", || drop(spawn(|| catch_unwind(|| panic!("caught")))))
}

/// A panic in a destructor during unwinding would abort the process.
fn a_second_panic_is_survived(checker: Checker, seed: u64) -> u64 {
    struct Bomb;
    impl Drop for Bomb {
        fn drop(&mut self) {
            panic!("second");
        }
    }
    let first = fails(check(checker, seed), "first", || {
        let _bomb = Bomb;
        panic!("first");
    });
    first + passes(check(checker, seed), || ())
}

fn checks_run_in_parallel(checker: Checker, seed: u64) -> u64 {
    let count = |expected| {
        move || {
            let total = harness::shared::<Mutex<u32>>();
            spawn(|| *harness::shared::<Mutex<u32>>().lock() += 1).join().unwrap();
            assert_eq!(*total.lock(), expected, "miscounted");
        }
    };
    let check = check(checker, seed).samples(100);
    std::thread::scope(|scope| {
        let fail = move |_| fails(check, "miscounted", count(2));
        let failing = scope.spawn(move || (0..20).map(fail).sum::<u64>());
        let passing: u64 = (0..20).map(|_| passes(check, count(1))).sum();
        passing + failing.join().unwrap()
    })
}

fn a_replaced_hook_is_noticed(checker: Checker, seed: u64) -> u64 {
    let executions = passes(check(checker, seed), || ());
    std::panic::set_hook(Box::new(|_| ()));
    let outcome = check(checker, seed).run(|| ());
    drop(std::panic::take_hook());
    assert!(outcome.unwrap_err().message.contains("hook has been replaced"));
    executions
}

fn a_deadlock_says_who_waits(checker: Checker, seed: u64) -> u64 {
    let report = "
  main waits for Mutex<bool>, which caller holds
  caller waits for Mutex<u8>, which main holds";
    fails(check(checker, seed), report, || {
        let ours = Arc::new((Mutex::new(0u8), Mutex::new(false)));
        let theirs = ours.clone();
        spawn(move || drop((theirs.1.lock(), theirs.0.lock())));
        drop((ours.0.lock(), ours.1.lock()));
    })
}

fn a_parked_thread_says_where(checker: Checker, seed: u64) -> u64 {
    let report = format!("main waits for a gate at failures.rs:{}", line!() + 1);
    fails(check(checker, seed), &report, || Parker::new().park("a gate"))
}

fn a_spin_is_stopped(checker: Checker, seed: u64) -> u64 {
    fails(check(checker, seed), "has not ended", || {
        let never = AtomicBool::new(false);
        while !never.load(Acquire) {}
    })
}

/// It would carry its value from one execution into the next.
fn an_outside_lock_is_refused(checker: Checker, seed: u64) -> u64 {
    let outside = Mutex::new(());
    fails(check(checker, seed), "make it in the check", move || drop(outside.lock()))
}

struct Count(u32);

impl Event for Count {
    fn lines(&self) -> Vec<String> {
        vec!["counts".into()]
    }

    fn columns(&self) -> Vec<(&'static str, String)> {
        vec![("total", format!("={}", self.0))]
    }
}

/// The trace's words in order, without the places in this file.
fn words(trace: &str) -> String {
    let words = trace.split_whitespace().filter(|&word| word != "at" && !word.contains(".rs:"));
    words.collect::<Vec<_>>().join(" ")
}

fn a_trace_shows_a_lock_retaken(checker: Checker, seed: u64) -> u64 {
    let failure = failure(check(checker, seed), "changed", || {
        let ours = Arc::new(Mutex::new(0u32));
        let (theirs, before) = (ours.clone(), ours.lock());
        spawn(move || {
            let mut total = theirs.lock();
            *total += 1;
            trace::record(Count(*total));
        });
        drop(before);
        assert_eq!(*ours.lock(), 0, "changed");
    });
    let words = words(&failure.trace);
    let story = "unlocks Mutex<u32> locks Mutex<u32> counts =1 ends locks Mutex<u32>";
    assert!(words.starts_with("MAIN CALLER TOTAL") && words.ends_with(story), "{failure}");
    failure.execution
}

/// What is cut still counts toward the state, and a note cannot break the table.
fn a_long_trace_is_cut(checker: Checker, seed: u64) -> u64 {
    let failure = failure(check(checker, seed), "at last", || {
        spawn(|| (0..100).for_each(|total| trace::record(Count(total)))).join().unwrap();
        (0..100).for_each(|_| trace::note("line\nbreak"));
        panic!("at last");
    });
    let words = words(&failure.trace);
    assert!(failure.trace.lines().count() < 40 && words.starts_with("MAIN TOTAL ("), "{failure}");
    assert!(words.contains(r"more) line\nbreak =99"), "{failure}");
    failure.execution
}

fn take_turns(threads: usize) {
    let lock = Arc::new(Mutex::new(()));
    for theirs in vec![lock; threads] {
        spawn(move || drop(theirs.lock()));
    }
}

fn a_search_cut_short_fails(checker: Checker, seed: u64) -> u64 {
    let long = failure(check(checker, seed).max_executions(5), "5 executions", || take_turns(3));
    let wide = failure(check(checker, seed), "5 threads", || take_turns(5));
    assert_eq!([long.cause, wide.cause], [Cause::TooLarge; 2]);
    wide.execution
}

/// Three threads take a lock in six orders, however often the search began again.
fn each_execution_counts_once(checker: Checker, seed: u64) -> u64 {
    let executions = passes(check(checker, seed), || take_turns(3));
    assert_eq!(executions, 6);
    executions
}
