//! An allocator that tells the pool's allocations from those of the harness and of the program.
//!
//! A checker's threads share one OS thread, and switch only inside the harness. All calls of that
//! are [`uncounted`], so each thread finds the flag clear, and puts its own value back.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

/// How a failure begins.
pub const FAILURE: &str = "G15: the pool allocates after build";

thread_local! {
    static IS_BUILT: Cell<bool> = const { Cell::new(false) };
    static IS_COUNTED: Cell<bool> = const { Cell::new(false) };
    /// An allocator must not panic, so the size waits here until the flag next changes.
    static ALLOCATED: Cell<Option<usize>> = const { Cell::new(None) };
}

/// Calls `build`, during which any thread may allocate.
pub fn building<R>(build: impl FnOnce() -> R) -> R {
    IS_BUILT.set(false);
    let pool = build();
    IS_BUILT.set(true);
    pool
}

/// Calls the pool's code, and fails the check if that allocates.
pub fn counted<R>(f: impl FnOnce() -> R) -> R {
    with_flag(true, f)
}

/// Calls code that may allocate.
pub fn uncounted<R>(f: impl FnOnce() -> R) -> R {
    with_flag(false, f)
}

fn with_flag<R>(is_counted: bool, f: impl FnOnce() -> R) -> R {
    let outer = replace_flag(is_counted);
    let result = f();
    replace_flag(outer);
    result
}

pub(crate) fn replace_flag(is_counted: bool) -> bool {
    if let Some(bytes) = ALLOCATED.take() {
        IS_COUNTED.set(false);
        panic!("{FAILURE}: {bytes} bytes, after the last step of the trace");
    }
    IS_COUNTED.replace(is_counted)
}

struct Meter;

// SAFETY: every request goes unchanged to `System`. The provided `realloc` and `alloc_zeroed` call
// `alloc`, so they are seen too.
#[expect(unsafe_code, reason = "an allocator cannot be written without it")]
unsafe impl GlobalAlloc for Meter {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if IS_COUNTED.get() && IS_BUILT.get() {
            ALLOCATED.set(Some(layout.size()));
        }
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) };
    }
}

#[global_allocator]
static METER: Meter = Meter;
