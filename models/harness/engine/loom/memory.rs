//! Loom's model of memory, in which a load can be stale.
//!
//! With one atomic, a stale load gives nothing that an earlier load would not, so this is left out
//! until an execution uses a second. Then each atomic has one of loom's behind it, and loom is told
//! of the ordering that each unlocking and each thread's end gives.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::atomic::Ordering::{self, AcqRel, Relaxed, SeqCst};

use loom::sync::atomic::AtomicUsize;
use loom::sync::mpsc::{Receiver, channel};

use crate::execution;
use crate::object::Object;

struct Word {
    /// Every value that it has had.
    values: Vec<u64>,
    /// Loom's atomic, which holds a place in `values`.
    version: Rc<AtomicUsize>,
    /// The threads that are ordered after the latest value, and the locks whose holders are.
    threads: Vec<usize>,
    locks: Vec<Object>,
}

/// Something that orders one thread's past before another's future.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Handover {
    Lock(usize),
    EndOf(usize),
}

thread_local! {
    static WORDS: RefCell<BTreeMap<usize, Word>> = RefCell::default();
    /// A message orders memory, and on a channel of its own it races with nothing.
    static MESSAGES: RefCell<BTreeMap<Handover, Receiver<()>>> = RefCell::default();
}

/// Ends an execution. Loom takes an unread message for a leak.
pub(super) fn clear() {
    WORDS.take();
    MESSAGES.take();
}

pub(super) fn add(atomic: Object, value: u64) {
    let (version, threads) = (Rc::new(AtomicUsize::new(0)), (0..loom::MAX_THREADS).collect());
    let word = Word { values: vec![value], version, threads, locks: Vec::new() };
    WORDS.with_borrow_mut(|words| words.insert(atomic.index, word));
}

fn with<R>(atomic: Object, f: impl FnOnce(&mut Word) -> R) -> R {
    WORDS.with_borrow_mut(|words| f(words.get_mut(&atomic.index).expect("it has been added")))
}

/// Whether a load could only see the latest value, and would order nothing more by seeing it.
pub(super) fn is_current(me: usize, atomic: Object) -> bool {
    let holds = |lock: &Object| execution::with(|execution| execution.me().locks.contains(lock));
    WORDS.with_borrow(|words| {
        let Word { threads, locks, .. } = &words[&atomic.index];
        threads.contains(&me) || locks.iter().any(holds)
    })
}

/// Loom tries each value that the load could see.
pub(super) fn load(me: usize, atomic: Object, order: Ordering) -> u64 {
    let seen = with(atomic, |word| word.version.clone()).load(order);
    saw(me, atomic, seen, order)
}

/// Sees the latest value, as a CAS that fails does.
pub(super) fn load_latest(me: usize, atomic: Object, order: Ordering) -> u64 {
    let version = with(atomic, |word| word.version.clone());
    let (Ok(seen) | Err(seen)) = version.compare_exchange(usize::MAX, 0, order, order);
    saw(me, atomic, seen, order)
}

fn saw(me: usize, atomic: Object, version: usize, order: Ordering) -> u64 {
    with(atomic, |word| {
        if order != Relaxed && version + 1 == word.values.len() {
            word.threads.push(me);
        }
        word.values[version]
    })
}

pub(super) fn store(me: usize, atomic: Object, value: u64, order: Ordering) {
    let locks = execution::with(|execution| execution.me().locks.clone());
    with(atomic, |word| {
        // Loom leaves racing stores unordered. A swap keeps all the values in one order.
        word.version.swap(word.values.len(), order);
        word.values.push(value);
        // A weaker write may pass on an ordering that its own thread has not acquired.
        (word.threads, word.locks) = match order {
            AcqRel | SeqCst => (vec![me], locks),
            _ => Default::default(),
        };
    });
}

pub(super) fn release(handover: Handover) {
    let (sender, receiver) = channel();
    sender.send(()).expect("the receiver is here");
    MESSAGES.with_borrow_mut(|messages| messages.insert(handover, receiver));
}

pub(super) fn acquire(handover: Handover) {
    if let Some(receiver) = MESSAGES.with_borrow_mut(|messages| messages.remove(&handover)) {
        receiver.recv().expect("the message has been sent");
    }
}
