//! Where loom need not switch threads.
//!
//! Loom does not know that a lock orders the steps under it, and tries to reorder them, in vain and
//! at great cost. A switch under the lock matters only if it lets in a bare step, one made on the
//! same object without the lock. So there is no switch
//!
//! - before the first step under a lock: switching before the lock gives the same;
//! - under a lock once the execution has made as many bare steps as any execution makes.
//!
//! Loom still sees a race with such a step, and switches at the nearest earlier place instead.
//! `self_tests` compares the outcomes with those of a brute-force enumeration.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use crate::site::Cover;

/// Bare steps: in this execution, the most in any so far, and the most that this search allows for.
static BARE: AtomicUsize = AtomicUsize::new(0);
static MOST: AtomicUsize = AtomicUsize::new(0);
static ASSUMED: AtomicUsize = AtomicUsize::new(0);
static UNEXPLORED: AtomicBool = AtomicBool::new(false);

/// Repeats a search until it finds no more bare steps than it allowed for.
pub fn search(mut search: impl FnMut()) {
    loop {
        let assumed = MOST.load(Relaxed);
        ASSUMED.store(assumed, Relaxed);
        search();
        if MOST.load(Relaxed) == assumed {
            break;
        }
    }
}

/// Forgets the last scenario's bare steps.
pub fn reset() {
    MOST.store(0, Relaxed);
}

/// Runs one execution.
pub fn count(execution: impl FnOnce()) {
    BARE.store(0, Relaxed);
    execution();
}

pub fn step<R>(cover: Cover, access: impl FnOnce() -> R) -> R {
    match cover {
        Cover::Bare => {
            let result = access();
            if !UNEXPLORED.load(Relaxed) {
                MOST.fetch_max(BARE.fetch_add(1, Relaxed) + 1, Relaxed);
            }
            result
        }
        Cover::Later if BARE.load(Relaxed) < ASSUMED.load(Relaxed) => access(),
        Cover::First | Cover::Later => unexplored(access),
    }
}

/// Runs `f` in one interleaving only.
pub fn unexplored<R>(f: impl FnOnce() -> R) -> R {
    if UNEXPLORED.swap(true, Relaxed) {
        return f();
    }
    loom::stop_exploring();
    let result = f();
    loom::explore();
    UNEXPLORED.store(false, Relaxed);
    result
}
