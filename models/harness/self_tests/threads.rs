//! How threads are seen, and how they end.

use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use harness::{Builder, Checker, Locals, Mutex, Probe, spawn};

use crate::expect::{Test, check, fails, passes, waits};

pub const TESTS: &[Test] = &[
    ("a-task-is-seen-running", a_task_is_seen_running),
    ("a-probe-is-seen-at-any-time", a_probe_is_seen_at_any_time),
    ("an-unjoined-worker-is-seen", an_unjoined_worker_is_seen),
    ("orderly-locals", orderly_locals),
    ("disorderly-locals", disorderly_locals),
    ("locking-while-unwinding", locking_while_unwinding),
];

/// The flag is std's, so the checker sees only the lock.
fn a_task_is_seen_running(checker: Checker, seed: u64) -> u64 {
    fn program(task: fn()) {
        let ours = Arc::new((Mutex::new(()), AtomicBool::new(false)));
        let theirs = ours.clone();
        spawn(move || {
            drop(theirs.0.lock());
            theirs.1.store(true, Relaxed);
            task();
            theirs.1.store(false, Relaxed);
            drop(theirs.0.lock());
        });
        drop(ours.0.lock());
        assert!(!ours.1.load(Relaxed), "seen running");
    }
    passes(check(checker, seed), || program(|| ()))
        + fails(check(checker, seed), "seen running", || program(harness::pause))
}

fn a_probe_is_seen_at_any_time(checker: Checker, seed: u64) -> u64 {
    fails(check(checker, seed), "seen running", || {
        let (probe, running) = (Probe::new(), Arc::new(AtomicBool::new(false)));
        let theirs = running.clone();
        spawn(move || {
            for value in [true, false] {
                probe.write();
                theirs.store(value, Relaxed);
            }
        });
        probe.read();
        assert!(!running.load(Relaxed), "seen running");
    })
}

/// One thread has taken the handle and not yet joined it, and the other finds no handle to join.
fn an_unjoined_worker_is_seen(checker: Checker, seed: u64) -> u64 {
    fails(check(checker, seed), "unjoined", || {
        let ours = Arc::new(Mutex::new(Builder::new().spawn(|| ()).ok()));
        let join = |slot: &Mutex<Option<harness::JoinHandle<()>>>| {
            let worker = slot.lock().take();
            worker.into_iter().for_each(|worker| worker.join().unwrap());
        };
        harness::until_quiet();
        let theirs = ours.clone();
        spawn(move || join(&theirs));
        join(&ours);
        assert_eq!(harness::unjoined(), 0, "unjoined");
    })
}

/// Each destructor's name, and the marker that it saw.
type Log = Arc<Mutex<Vec<(&'static str, bool)>>>;

struct Logged(&'static str, Log);

impl Drop for Logged {
    fn drop(&mut self) {
        self.1.lock().push((self.0, MARKER.with(Cell::get)));
    }
}

harness::thread_local! {
    static MARKER: Cell<bool> = const { Cell::new(false) };
    static OLDER: RefCell<Option<Logged>> = const { RefCell::new(None) };
    static NEWER: RefCell<Option<Logged>> = const { RefCell::new(None) };
}

/// What a thread's destructors have logged by the time that it is joined.
fn destructors() -> Vec<(&'static str, bool)> {
    let log = Log::default();
    let theirs = log.clone();
    let thread = spawn(move || {
        MARKER.with(|marker| marker.set(true));
        OLDER.with(|local| local.replace(Some(Logged("older", theirs.clone()))));
        NEWER.with(|local| local.replace(Some(Logged("newer", theirs))));
    });
    assert!(!MARKER.with(Cell::get), "two threads share a local");
    thread.join().unwrap();

    log.lock().clone()
}

fn orderly_locals(checker: Checker, seed: u64) -> u64 {
    passes(check(checker, seed).faults(waits(1)), || {
        assert!(harness::orderly_locals());
        assert_eq!(destructors(), [("newer", true), ("older", true)]);
    })
}

fn disorderly_locals(checker: Checker, seed: u64) -> u64 {
    fn program() {
        assert!(!harness::orderly_locals());
        assert_eq!(destructors(), [("older", false), ("newer", false)], "another order");
    }
    let disorderly = check(checker, seed).locals(Locals::Disorderly);
    let newest_first = passes(disorderly.locals(Locals::DisorderlyNewestFirst), || {
        assert!(!harness::orderly_locals());
        assert_eq!(destructors().iter().map(|run| run.0).collect::<Vec<_>>(), ["newer", "older"]);
    });
    let shuffled = match checker {
        Checker::Shuttle => fails(disorderly.locals(Locals::Shuffled), "another order", program),
        _ => passes(disorderly.locals(Locals::Shuffled), program),
    };
    newest_first
        + shuffled
        + passes(disorderly, program)
        + fails(disorderly.faults(waits(1)), "another order", program)
}

fn locking_while_unwinding(checker: Checker, seed: u64) -> u64 {
    passes(check(checker, seed), || {
        let log = Log::default();
        let unwind = |name, log: Log| {
            let _logged = Logged(name, log);
            resume_unwind(Box::new("on purpose"));
        };
        let (theirs, held) = (log.clone(), log.lock());
        let other = spawn(move || unwind("other", theirs));
        harness::pause();
        drop(held);
        assert!(catch_unwind(AssertUnwindSafe(|| unwind("main", log.clone()))).is_err());
        assert!(other.join().is_err());
        assert_eq!(log.lock().len(), 2);
    })
}
