//! The shipped back end as it is on another platform, where every `cfg!` is false.

use std::collections::VecDeque;
use std::sync::Barrier;
use std::thread;
use std::time::Duration;

use crate::support::{until, watchdog};

macro_rules! cfg {
    ($($condition:tt)*) => {
        false
    };
}

#[allow(dead_code, unused_imports, clippy::duplicate_mod, reason = "only one answer differs")]
#[path = "../../src/kernel/sync/mod.rs"]
mod facade;

// A second copy, so that its marks are its own.
#[allow(dead_code, unused_imports, clippy::duplicate_mod, reason = "only one answer differs")]
#[path = "../../src/kernel/mod.rs"]
mod kernel;

use facade::{Mark, current_thread};

/// G8, G13: QNX and Android destroy every thread-local.
#[test]
fn an_unknown_platform_is_not_taken_to_be_orderly() {
    assert!(!facade::orderly_locals(), "G8: the pool trusts any platform's thread-locals");
}

/// G8: no checker sees the lock around the marks, so real threads contend for it here.
#[test]
fn a_threads_mark_does_not_depend_on_other_threads() {
    const THREADS: usize = 4;
    let (_watchdog, together) = (watchdog(), Barrier::new(THREADS));
    let is_always = |marked| (0..1_000).all(|_| Mark::is_on_caller() == marked);
    let look = || {
        together.wait();
        for _ in 0..20 {
            let mark = Mark::caller();
            assert!(is_always(true), "G8: a thread misses its own mark");
            Mark::erase(current_thread());
            drop(mark);
            assert!(is_always(false), "G8: a thread that has no mark finds one");
        }
    };
    thread::scope(|scope| (0..THREADS).for_each(|_| _ = scope.spawn(look)));
}

/// G8: its destructors may still be running, but the set must not grow for ever. No other test
/// leaves a mark unerased.
#[test]
fn a_detached_thread_stays_marked_until_many_more_have_ended() {
    let _watchdog = watchdog();
    let end_others = |threads: usize, end: fn(Mark)| {
        (0..threads).for_each(|_| thread::spawn(move || end(Mark::caller())).join().unwrap());
    };
    // These may yet be joined, so they do not count.
    let mark_another = |_| thread::spawn(|| (current_thread(), Mark::caller())).join().unwrap();
    let joinable = Vec::from_iter((0..1_100).map(mark_another));
    drop(Mark::caller());
    end_others(10, |_mark| Mark::erase(current_thread()));
    end_others(1_023, drop);
    assert!(Mark::is_on_caller(), "G8: a detached thread loses its mark");
    end_others(1, drop);
    assert!(!Mark::is_on_caller(), "marks pile up");
    joinable.into_iter().for_each(|(id, _mark)| Mark::erase(id));
}

/// Tasks that do nothing.
struct Idle;

impl kernel::Types for Idle {
    type Task = ();
    type Queue = VecDeque<()>;
}

impl kernel::Hooks for Idle {
    fn run(&self, (): ()) -> kernel::Outcome {
        kernel::Outcome::Returned
    }
}

/// G8: a thread that any call has joined is not one of those many.
#[test]
fn a_joined_thread_costs_no_other_its_mark() {
    use kernel::{Limits, Pool, WhenFull, sync::Mark};
    let watchdog = watchdog();
    let limits = Limits { max: 1, ..Limits::default() };
    let new_pool = || Pool::new(Idle, VecDeque::new(), Vec::new(), limits, Duration::ZERO).unwrap();
    let end_a_thread = |pool: &Pool<Idle>| {
        assert!(pool.0.submit((), WhenFull::Wait, None).is_ok());
        until(|| pool.0.stats().workers == 0);
    };
    let lasting = new_pool();
    drop(Mark::caller());
    for round in 0..1_200 {
        watchdog.feed(format!("The round is {round}."));
        // A later spawn joins one, once they pile up, and a drop the other.
        end_a_thread(&lasting);
        end_a_thread(&new_pool());
    }
    assert!(Mark::is_on_caller(), "G8: a detached thread loses its mark");
}
