//! The defaults follow the number of CPUs, on machines unlike the one that runs the tests.

use std::cell::Cell;
use std::ffi::{c_char, c_int, c_long, c_void};
use std::{mem, ptr, slice};

use selvedge::Pool;

use crate::building;
use crate::cases::check_each;
use crate::fixtures::watchdog;

thread_local! {
    /// How many CPUs this thread is told that it may use, in place of the truth.
    static CPUS: Cell<Option<usize>> = const { Cell::new(None) };
}

/// std counts the CPUs with this function of glibc's.
#[unsafe(no_mangle)]
unsafe extern "C" fn sched_getaffinity(thread: c_int, bytes: usize, mask: *mut u8) -> c_int {
    type Original = unsafe extern "C" fn(c_int, usize, *mut u8) -> c_int;
    const RTLD_NEXT: *mut c_void = ptr::without_provenance_mut(usize::MAX);
    unsafe extern "C" {
        fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
    }
    let Some(cpus) = CPUS.get() else {
        // SAFETY: this is glibc's own function, with its type and the caller's arguments.
        return unsafe {
            let original = dlsym(RTLD_NEXT, c"sched_getaffinity".as_ptr());
            mem::transmute::<*mut c_void, Original>(original)(thread, bytes, mask)
        };
    };
    // SAFETY: the caller lends so many bytes, which std has zeroed.
    let mask = unsafe { slice::from_raw_parts_mut(mask, bytes) };
    (0..cpus).for_each(|cpu| mask[cpu / 8] |= 1 << (cpu % 8));
    0
}

/// std falls back on this one if it has counted none.
#[unsafe(no_mangle)]
extern "C" fn sysconf(name: c_int) -> c_long {
    const CPUS_ONLINE: c_int = 84;
    unsafe extern "C" {
        fn __sysconf(name: c_int) -> c_long;
    }
    if name == CPUS_ONLINE && CPUS.get() == Some(0) {
        return 0;
    }
    // SAFETY: this is glibc's own `sysconf`, which accepts any name.
    unsafe { __sysconf(name) }
}

/// G12: a sandbox may not say how many there are.
#[test]
fn with_no_count_of_cpus_there_is_one_worker() {
    let _watchdog = watchdog();
    CPUS.set(Some(0));
    assert!(std::thread::available_parallelism().is_err(), "std counts the CPUs in some other way");
    let stats = Pool::builder().build().unwrap().stats();
    assert_eq!((stats.workers, stats.max_workers), (1, 1));
}

/// G5: at each build, with no floor, cap or rounding. A container's quota may lower these numbers.
#[test]
fn the_defaults_follow_the_cpus() {
    check_each([1, 3, 67], |cpus| {
        CPUS.set(Some(cpus));
        assert!(building::cpus() <= cpus, "std counts the CPUs in some other way");
        building::the_defaults();
        building::an_unset_bound_fits_the_other();
        building::an_unset_bound_is_never_unreachable();
    });
}
