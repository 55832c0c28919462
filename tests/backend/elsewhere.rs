//! The shipped back end as it is on another platform, where every `cfg!` is false.

use std::sync::Barrier;
use std::thread;

use crate::support::watchdog;

macro_rules! cfg {
    ($($condition:tt)*) => {
        false
    };
}

#[allow(dead_code, unused_imports, clippy::duplicate_mod, reason = "only one answer differs")]
#[path = "../../src/kernel/sync/mod.rs"]
mod facade;

/// G8, G13: QNX and Android destroy every thread-local.
#[test]
fn an_unknown_platform_is_not_taken_to_be_orderly() {
    assert!(!facade::orderly_locals(), "G8: the pool trusts any platform's thread-locals");
}

/// G8: no checker sees the lock around the marks, so real threads contend for it here.
#[test]
fn a_threads_mark_does_not_depend_on_other_threads() {
    use facade::Mark;
    const THREADS: usize = 4;
    let (_watchdog, together) = (watchdog(), Barrier::new(THREADS));
    let is_always = |marked| (0..1_000).all(|_| Mark::is_on_caller() == marked);
    let look = || {
        together.wait();
        for _ in 0..20 {
            let mark = Mark::caller();
            assert!(is_always(true), "G8: a thread misses its own mark");
            drop(mark);
            assert!(is_always(false), "G8: a thread that has no mark finds one");
        }
    };
    thread::scope(|scope| (0..THREADS).for_each(|_| _ = scope.spawn(look)));
}
