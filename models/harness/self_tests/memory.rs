//! Stale reads: loom must find them with no help, and only where the orderings allow them.
//! Shuttle has none, but misreads hints.

use std::sync::Arc;
use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};

use harness::{AtomicBool, Checker, Mutex, spawn};

use crate::expect::{Test, check, fails, passes};

pub const TESTS: &[Test] = &[
    ("store-buffer", store_buffer),
    ("readers-disagree", readers_disagree),
    ("a-stale-read-under-a-lock", a_stale_read_under_a_lock),
    ("message-passing", message_passing),
    ("locks-and-joins-order-memory", locks_and_joins_order_memory),
];

pub const HINTS: &[Test] = &[("a-hint-can-be-wrong", a_hint_can_be_wrong)];

fn a_hint_can_be_wrong(checker: Checker, seed: u64) -> u64 {
    let trusts = |value| move || assert_eq!(AtomicBool::new(value).load(Relaxed), value, "misread");
    let with_hints_in = |file| check(checker, seed).hints_in(file);
    fails(with_hints_in("memory.rs"), "misread", trusts(false))
        + fails(with_hints_in("memory.rs"), "misread", trusts(true))
        + passes(with_hints_in("another.rs"), trusts(true))
}

fn store_buffer(checker: Checker, seed: u64) -> u64 {
    fn program(store: Ordering, load: Ordering) {
        let ours = Arc::new([AtomicBool::new(false), AtomicBool::new(false)]);
        let raise = move |flags: &[AtomicBool; 2], mine: usize| {
            flags[mine].store(true, store);
            flags[1 - mine].load(load)
        };
        let theirs = ours.clone();
        let other = spawn(move || raise(&theirs, 1));
        assert!(raise(&ours, 0) | other.join().unwrap(), "neither sees the other");
    }
    fails(check(checker, seed), "neither sees", || program(Release, Acquire))
        + passes(check(checker, seed), || program(SeqCst, SeqCst))
}

/// Two threads each write a flag, and two others see those writes in opposite orders.
fn readers_disagree(checker: Checker, seed: u64) -> u64 {
    fails(check(checker, seed), "disagree", || {
        let flags = Arc::new([AtomicBool::new(false), AtomicBool::new(false)]);
        let readers = [0, 1].map(|first| {
            let flags = flags.clone();
            spawn(move || flags[first].load(Acquire) && !flags[1 - first].load(Acquire))
        });
        let theirs = flags.clone();
        spawn(move || theirs[0].swap(true, AcqRel));
        flags[1].swap(true, AcqRel);
        assert_ne!(readers.map(|reader| reader.join().unwrap()), [true; 2], "they disagree");
    })
}

/// The writer holds one lock and the reader another.
fn a_stale_read_under_a_lock(checker: Checker, seed: u64) -> u64 {
    fails(check(checker, seed), "neither sees", || {
        let ours = Arc::new([(); 2].map(|()| (Mutex::new(()), AtomicBool::new(false))));
        let raise = |sides: &[(Mutex<()>, AtomicBool); 2], mine: usize| {
            let _guard = sides[mine].0.lock();
            sides[mine].1.swap(true, AcqRel);
            sides[1 - mine].1.load(Acquire)
        };
        let theirs = ours.clone();
        let other = spawn(move || raise(&theirs, 1));
        assert!(raise(&ours, 0) | other.join().unwrap(), "neither sees the other");
    })
}

fn message_passing(checker: Checker, seed: u64) -> u64 {
    fn program(store: Ordering, load: Ordering) {
        let ours = Arc::new((AtomicBool::new(false), AtomicBool::new(false)));
        let theirs = ours.clone();
        spawn(move || {
            theirs.0.store(true, Relaxed);
            theirs.1.store(true, store);
        });
        assert!(!ours.1.load(load) || ours.0.load(Relaxed), "the flag overtakes the data");
    }
    fails(check(checker, seed), "overtakes", || program(Relaxed, Acquire))
        + fails(check(checker, seed), "overtakes", || program(Release, Relaxed))
        + passes(check(checker, seed), || program(Release, Acquire))
}

fn locks_and_joins_order_memory(checker: Checker, seed: u64) -> u64 {
    let explored = check(checker, seed).run(|| {
        let ours = Arc::new((AtomicBool::new(false), Mutex::new(false), AtomicBool::new(false)));
        let theirs = ours.clone();
        let other = spawn(move || {
            theirs.0.store(true, Relaxed);
            *theirs.1.lock() = true;
            theirs.2.store(true, Relaxed);
        });
        let published = *ours.1.lock();
        assert!(!published || ours.0.load(Relaxed), "a lock orders nothing");
        other.join().unwrap();
        assert!(ours.2.load(Relaxed), "a join orders nothing");
    });
    let explored = explored.unwrap();
    assert!(explored.stale_reads);
    explored.executions
}
