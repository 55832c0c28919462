//! G15 on a thread that C started. std allocates for such a thread when first asked who it is, and
//! does so with `malloc`, behind Rust's allocator.

#![cfg(all(target_os = "linux", target_env = "gnu", not(feature = "parking_lot")))]

mod support;

use std::cell::Cell;
use std::ffi::{c_int, c_ulong, c_void};
use std::pin::Pin;
use std::ptr;
use std::sync::Mutex;
use std::task::{Context, Waker};
use std::time::Duration;

use selvedge::{Builder, Job, Latch, Pool, State, Task, stop_requested};

unsafe extern "C" {
    fn __libc_malloc(size: usize) -> *mut c_void;
    fn pthread_create(
        thread: *mut c_ulong,
        attributes: *const c_void,
        start: extern "C" fn(*mut c_void) -> *mut c_void,
        argument: *mut c_void,
    ) -> c_int;
    fn pthread_join(thread: c_ulong, result: *mut *mut c_void) -> c_int;
}

thread_local!(static MALLOCS: Cell<usize> = const { Cell::new(0) });

/// Takes the place of glibc's.
#[unsafe(no_mangle)]
unsafe extern "C" fn malloc(size: usize) -> *mut c_void {
    MALLOCS.set(MALLOCS.get() + 1);
    // SAFETY: this is glibc's own `malloc`, which accepts any size.
    unsafe { __libc_malloc(size) }
}

/// How often `f` allocates, on a new thread that std knows nothing of.
fn allocations(f: &(dyn Fn() + Sync)) -> usize {
    extern "C" fn start(f: *mut c_void) -> *mut c_void {
        // SAFETY: it points to the argument of `allocations`, which joins this thread.
        unsafe { (*f.cast::<&(dyn Fn() + Sync)>())() };
        ptr::without_provenance_mut(MALLOCS.get())
    }
    let (mut thread, mut count, f) = (0, ptr::null_mut(), (&raw const f).cast_mut().cast());
    // SAFETY: each pointer is to a local that outlives the thread.
    unsafe {
        assert_eq!(pthread_create(&mut thread, ptr::null(), start, f), 0);
        assert_eq!(pthread_join(thread, &mut count), 0);
    }
    count.addr()
}

struct Nothing;

impl Task for Nothing {
    fn run(self) {}
}

fn builders() -> [Builder; 2] {
    let wrapped = Pool::builder().spawn_with(|_, thread, body| thread.spawn(body));
    [Pool::builder(), wrapped].map(|builder| builder.workers(2).queue_capacity(0))
}

#[test]
fn no_call_allocates() {
    let _watchdog = support::watchdog();
    assert!(allocations(&|| _ = std::thread::current()) > 0, "the count sees nothing");
    for builder in builders() {
        let pool = builder.build_for::<Nothing>().unwrap();
        let calls = || {
            _ = (pool.execute(Nothing), pool.try_execute(Nothing), pool.force_execute(Nothing));
            _ = (pool.execute_timeout(Nothing, Duration::ZERO), pool.execute_or_run(Nothing));
            _ = (pool.stats(), pool.resize(2, 2), pool.wait_idle());
        };
        let whole_life = || {
            calls();
            pool.shutdown();
            // The threads have left, and nobody has joined them.
            while pool.state() != State::Terminated {
                std::thread::yield_now();
            }
            calls();
            pool.wait_terminated().unwrap();
            calls();
        };
        assert_eq!(allocations(&whole_life), 0, "G15: a call from a C thread allocates");
    }
}

/// The job is made beforehand. The C thread decides its fate, and asks its handle in every way.
#[test]
fn no_call_on_a_handle_or_a_latch_allocates() {
    let _watchdog = support::watchdog();
    let fates: [fn(&Pool, Job); 4] = [
        |pool, job| pool.execute(job).unwrap(),
        |pool, job| pool.execute_or_run(job).unwrap(),
        |_, job| job.run(),
        |_, job| drop(job),
    ];
    let briefly = Duration::from_micros(100);
    for pool in builders().map(|builder| builder.build().unwrap()) {
        for (fate, cancels) in fates.into_iter().flat_map(|fate| [(fate, false), (fate, true)]) {
            let made = Mutex::new(Some(Job::with_handle(stop_requested)));
            let calls = || {
                let (job, mut handle) = made.lock().unwrap().take().unwrap();
                _ = (handle.is_finished(), handle.wait_timeout(briefly));
                _ = Pin::new(&mut handle).poll(&mut Context::from_waker(Waker::noop()));
                assert!(!cancels || handle.cancel());
                fate(&pool, job);
                _ = handle.join();
                let latch = Latch::new(1);
                _ = (latch.wait_timeout(briefly), latch.count_down(), latch.wait(), latch.count());
            };
            assert_eq!(allocations(&calls), 0, "G15: a call from a C thread allocates");
        }
    }
}
