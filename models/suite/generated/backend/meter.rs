//! An allocator that tells the pool's allocations from those of the harness and of the program.
//!
//! A checker's threads share one OS thread, and switch only inside the harness. The meter is
//! [paused](pause) for every call of that, so each thread finds no payer, and puts its own back.

use std::alloc::{GlobalAlloc, Layout};
use std::cell::{Cell, RefCell};

use mimalloc::MiMalloc;

/// On whose behalf the pool's code is running, by its place in the history.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Payer {
    Call(usize),
    Worker(usize),
}

thread_local! {
    static PAYER: Cell<Option<Payer>> = const { Cell::new(None) };
    /// Each allocation that nobody has asked about yet, with its size.
    static BILLS: RefCell<Vec<(Payer, usize)>> = const { RefCell::new(Vec::new()) };
}

/// Puts the earlier payer back when it is dropped.
pub struct Outer(pub(crate) Option<Payer>);

impl Drop for Outer {
    #[inline]
    fn drop(&mut self) {
        PAYER.with(|payer| payer.set(self.0));
    }
}

#[inline]
pub(crate) fn replace(payer: Option<Payer>) -> Outer {
    Outer(PAYER.with(|current| current.replace(payer)))
}

/// Begins code that is not the pool's.
#[inline]
pub fn pause() -> Outer {
    replace(None)
}

/// Calls the pool's code. G15 is for a pool with no features, so one that polls is not metered.
pub fn charge<R>(payer: Payer, f: impl FnOnce() -> R) -> R {
    let _outer = replace((!harness::polls()).then_some(payer));
    f()
}

/// The allocations since the last call, with their sizes.
#[inline]
pub fn take_bills() -> Vec<(Payer, usize)> {
    BILLS.take()
}

struct Meter;

// SAFETY: every request goes unchanged to `MiMalloc`.
#[expect(unsafe_code, reason = "an allocator cannot be written without it")]
unsafe impl GlobalAlloc for Meter {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        bill(layout.size());
        unsafe { MiMalloc.alloc(layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        bill(size);
        unsafe { MiMalloc.realloc(pointer, layout, size) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { MiMalloc.dealloc(pointer, layout) };
    }
}

#[inline]
fn bill(size: usize) {
    if let Some(payer) = PAYER.with(Cell::get) {
        let _paused = pause();
        BILLS.with_borrow_mut(|bills| bills.push((payer, size)));
    }
}

#[global_allocator]
static METER: Meter = Meter;
