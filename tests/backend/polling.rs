//! The moment that a thread waits before it sleeps.

use std::cell::Cell;
use std::ffi::c_int;
use std::thread;
use std::time::Duration;

use crate::backend::{poll, polls, spin};
use crate::support::watchdog;

/// So many looks, or yields, are no longer a moment.
const TOO_MANY: usize = 10_000;

thread_local! {
    /// While this is set, the thread's yields are counted instead of made.
    static YIELDS: Cell<Option<usize>> = const { Cell::new(None) };
}

/// Takes the place of glibc's.
#[unsafe(no_mangle)]
extern "C" fn sched_yield() -> c_int {
    unsafe extern "C" {
        fn __sched_yield() -> c_int;
    }
    let Some(yields) = YIELDS.get() else {
        // SAFETY: this is glibc's own `sched_yield`, which has no preconditions.
        return unsafe { __sched_yield() };
    };
    YIELDS.set(Some(yields + 1));
    0
}

/// The most looks and the most yields in any of many waits in a row for what never comes.
fn longest(wait: fn(&dyn Fn() -> bool)) -> (usize, usize) {
    (0..1000).fold((0, 0), |(most_looks, most_yields), _| {
        let looks = Cell::new(0);
        YIELDS.set(Some(0));
        wait(&|| (looks.set(looks.get() + 1), false).1);
        (most_looks.max(looks.get()), most_yields.max(YIELDS.take().unwrap()))
    })
}

/// G15: an idle pool uses no CPU. A worker spins with the main lock held, and so must keep its core.
#[test]
fn polling_ends_and_spinning_never_yields() {
    let _watchdog = watchdog();
    assert_eq!(longest(|_| thread::yield_now()), (0, 1), "yields are not counted");
    let (spun, polled) = (longest(|_| spin()), longest(|ready| poll(ready)));
    assert_eq!(spun.1, 0, "`spin` yields");
    assert!(polled.0.max(polled.1) < TOO_MANY, "G15: {polled:?} is no moment");
    if cfg!(not(any(selvedge_backend, feature = "parking_lot"))) {
        assert_eq!((polls(), polled), (false, (0, 0)), "std's locks poll");
    }
}

/// Polls for what `is_ready` at some look, by that look's number.
fn poll_for(is_ready: impl Fn(usize) -> bool) {
    let looks = Cell::new(0);
    YIELDS.set(Some(0));
    poll(|| {
        let look = looks.replace(looks.get() + 1);
        assert!(look < TOO_MANY, "G15: a poll goes on for more than a moment");
        is_ready(look)
    });
    YIELDS.set(None);
}

/// G15: a back end may learn from its polls, but no run of successes makes the next one long.
#[test]
fn polling_ends_after_any_past() {
    let _watchdog = watchdog();
    for first_ready in 0..50 {
        let successes = if first_ready < 3 { 2 * TOO_MANY } else { 100 };
        (0..successes).for_each(|_| poll_for(|look| look >= first_ready));
        poll_for(|_| false);
    }
}

/// G12, G15: the thread may lose its core at any look, and find what it waits for soon after.
#[test]
fn polling_survives_a_delay_at_any_look() {
    let _watchdog = watchdog();
    for slow in 0..50 {
        for first_ready in [slow, slow + 1, slow + 2, usize::MAX] {
            poll_for(|look| {
                (look == slow).then(|| thread::sleep(Duration::from_micros(500)));
                look >= first_ready
            });
        }
    }
}
