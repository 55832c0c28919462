//! Loom's model of memory, in which a load can be stale.
//!
//! With one atomic, a stale load gives nothing that an earlier load would not, so this is left out
//! until an execution uses a second. Then each atomic has one of loom's behind it, and so has each
//! lock and each thread's end, to carry the ordering that it gives.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::atomic::Ordering::{self, Acquire, Release};

use loom::sync::atomic::AtomicU64;

use crate::object::Object;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Place {
    Object(usize),
    EndOf(usize),
}

impl From<Object> for Place {
    fn from(object: Object) -> Self {
        Self::Object(object.index)
    }
}

thread_local! {
    static WORDS: RefCell<BTreeMap<Place, Rc<AtomicU64>>> = RefCell::default();
}

pub(super) fn clear() {
    WORDS.take();
}

/// Whoever uses a place must be ordered after the thread that adds it.
pub(super) fn add(place: Place, value: u64) {
    WORDS.with_borrow_mut(|words| words.insert(place, Rc::new(AtomicU64::new(value))));
}

fn word(place: Place) -> Rc<AtomicU64> {
    WORDS.with_borrow(|words| words[&place].clone())
}

/// Loom tries each value that the load could see.
pub(super) fn load(atomic: Object, order: Ordering) -> u64 {
    word(atomic.into()).load(order)
}

/// Sees the latest value, as a CAS that fails does.
pub(super) fn load_latest(place: Place, order: Ordering) -> u64 {
    let (Ok(value) | Err(value)) = word(place).compare_exchange(u64::MAX, u64::MAX, order, order);
    value
}

/// Loom leaves racing stores unordered. A swap keeps every value in one order.
pub(super) fn store(place: Place, value: u64, order: Ordering) {
    word(place).swap(value, order);
}

pub(super) fn acquire(place: Place) {
    load_latest(place, Acquire);
}

pub(super) fn release(place: Place) {
    store(place, 0, Release);
}
