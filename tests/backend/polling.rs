//! The moment that a thread waits before it sleeps.

use std::cell::Cell;
use std::ffi::c_int;

use crate::backend::{poll, polls, spin};
use crate::support::watchdog;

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
    assert_eq!(longest(|_| std::thread::yield_now()), (0, 1), "yields are not counted");
    let (spun, polled) = (longest(|_| spin()), longest(|ready| poll(ready)));
    assert_eq!(spun.1, 0, "`spin` yields");
    assert!(polled.0.max(polled.1) < 10_000, "G15: {polled:?} is no moment");
    if cfg!(not(any(selvedge_backend, feature = "parking_lot"))) {
        assert_eq!((polls(), polled), (false, (0, 0)), "std's locks poll");
    }
}
