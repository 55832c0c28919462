//! Setting the time of day changes no timeout (G9).

use std::cell::Cell;
use std::ffi::{c_char, c_int, c_void};
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};
use std::{mem, ptr};

use crate::backend::{Condvar, Instant, Mutex};
use crate::support::watchdog;

const DAY: i64 = 24 * 3600;

thread_local! {
    /// The seconds that are added to the time of day, for this thread alone.
    static ERROR: Cell<i64> = const { Cell::new(0) };
}

/// Takes the place of glibc's. A reading is seconds and then nanoseconds.
#[unsafe(no_mangle)]
unsafe extern "C" fn clock_gettime(clock: c_int, reading: *mut [i64; 2]) -> c_int {
    type Original = unsafe extern "C" fn(c_int, *mut [i64; 2]) -> c_int;
    const REALTIME: c_int = 0;
    const RTLD_NEXT: *mut c_void = ptr::without_provenance_mut(usize::MAX);
    unsafe extern "C" {
        fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
    }
    // SAFETY: this is glibc's own function, with its type.
    static ORIGINAL: LazyLock<Original> = LazyLock::new(|| unsafe {
        mem::transmute::<*mut c_void, Original>(dlsym(RTLD_NEXT, c"clock_gettime".as_ptr()))
    });
    // SAFETY: these are the caller's arguments, and a call that succeeds has filled the reading.
    unsafe {
        let status = ORIGINAL(clock, reading);
        if status == 0 && clock == REALTIME {
            (*reading)[0] += ERROR.get();
        }
        status
    }
}

#[test]
fn the_clock_ignores_the_time_of_day() {
    let _watchdog = watchdog();
    let (wall, real, start) = (SystemTime::now(), std::time::Instant::now(), Instant::now());
    ERROR.set(DAY);
    assert!(wall.elapsed().unwrap() > Duration::from_hours(12), "the time of day has not been set");
    let elapsed = start.elapsed();
    assert!(elapsed <= real.elapsed(), "G9: setting the time of day makes timeouts fire early");
    ERROR.set(-DAY);
    assert!(start.elapsed() >= elapsed, "G9: setting the time of day turns the clock back");
}

/// The kernel has the true time, so to it this thread's time of day is tomorrow's.
#[test]
fn a_timed_wait_ignores_the_time_of_day() {
    let watchdog = watchdog();
    watchdog.feed("G9: setting the time of day keeps a timeout from firing.".to_owned());
    ERROR.set(DAY);
    let (mutex, condvar) = (Mutex::new(()), Condvar::default());
    drop(condvar.wait(mutex.lock(), Some(Duration::from_millis(1))));
}
