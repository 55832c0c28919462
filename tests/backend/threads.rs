//! Threads and their thread-locals.

use std::cell::{Cell, RefCell};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use crate::backend::{
    Condvar, Instant, Mutex, ThreadBuilder, ThreadId, cpus, current_thread, lock_nested,
    orderly_locals, poll, spin, thread_local, unique_id,
};
use crate::support::{fail, watchdog};

/// Runs a closure when its thread's locals are destroyed.
struct AtExit(RefCell<Option<Box<dyn FnOnce()>>>);

impl AtExit {
    const fn new() -> Self {
        Self(RefCell::new(None))
    }

    fn set(&self, f: impl FnOnce() + 'static) {
        self.0.replace(Some(Box::new(f)));
    }
}

impl Drop for AtExit {
    fn drop(&mut self) {
        if let Some(f) = self.0.take() {
            f();
        }
    }
}

thread_local! {
    static FIRST: AtExit = const { AtExit::new() };
    static SECOND: AtExit = const { AtExit::new() };
    static NUMBER: Cell<u32> = const { Cell::new(0) };
}

fn on_a_thread(body: impl FnOnce() + Send + 'static) {
    ThreadBuilder::new().spawn(body).unwrap().join().unwrap();
}

#[test]
fn there_is_a_cpu() {
    assert!(cpus() >= 1);
}

#[test]
fn a_thread_gets_the_stack_that_it_asks_for() {
    let _watchdog = watchdog();
    let builder = ThreadBuilder::new().name("deep".to_owned()).stack_size(32 << 20);
    let thread = builder.spawn(|| deep(1024));
    assert_eq!(thread.unwrap().join().unwrap(), 1024);
}

/// Takes at least 4 KiB of stack for each level.
fn deep(levels: usize) -> usize {
    let mut frame = [0_u8; 4096];
    std::hint::black_box(&mut frame);
    let below = if levels > 1 { deep(levels - 1) } else { 0 };
    std::hint::black_box(&mut frame);
    below + 1
}

#[test]
fn join_returns_a_panic_as_an_error() {
    let _watchdog = watchdog();
    assert!(ThreadBuilder::new().spawn(|| fail("in a thread")).unwrap().join().is_err());
}

/// That is how the pool keeps a thread from joining itself.
#[test]
fn a_thread_has_its_handle_s_id_even_in_destructors() {
    let _watchdog = watchdog();
    let (sender, ids) = mpsc::channel::<ThreadId>();
    let thread = ThreadBuilder::new().spawn(move || {
        sender.send(current_thread()).unwrap();
        FIRST.with(|local| local.set(move || sender.send(current_thread()).unwrap()));
    });
    let thread = thread.unwrap();
    let id = thread.thread().id();
    thread.join().unwrap();
    assert!(id != current_thread(), "two threads have one id");
    assert!(ids.try_iter().eq([id, id]), "G13: a thread's id is not that of its handle");
}

#[test]
fn each_thread_has_its_own_locals() {
    let _watchdog = watchdog();
    NUMBER.with(|number| number.set(1));
    on_a_thread(|| {
        assert_eq!(NUMBER.with(|number| number.replace(2)), 0);
        assert_eq!(NUMBER.try_with(Cell::get).ok(), Some(2));
    });
    assert_eq!(NUMBER.with(Cell::get), 1);
}

#[test]
fn destructors_may_lock_and_end_before_join_returns() {
    let _watchdog = watchdog();
    let is_destroyed = Arc::new(Mutex::new(false));
    let flag = is_destroyed.clone();
    let slow_destructor = move || {
        std::thread::sleep(Duration::from_millis(10));
        *flag.lock() = true;
    };
    on_a_thread(|| FIRST.with(|local| local.set(slow_destructor)));
    assert!(*is_destroyed.lock(), "G8: join returned before a thread-local's destructor ended");
}

/// G12, G13: a destructor can call the pool after any locals of the back end's own are gone.
#[test]
fn everything_works_in_a_threads_last_destructor() {
    fn use_everything() {
        let (outer, inner, start) = (Mutex::new(()), Mutex::new(()), Instant::now());
        let condvar = Condvar::default();
        let _guards = (condvar.wait(outer.lock(), Some(start.elapsed())), lock_nested(&inner));
        condvar.notify_one();
        condvar.notify_all();
        spin();
        poll(|| false);
        _ = (current_thread(), cpus(), unique_id());
    }
    let _watchdog = watchdog();
    let (sender, finished) = mpsc::channel();
    on_a_thread(move || {
        FIRST.with(|local| local.set(move || _ = (use_everything(), sender.send(()))));
        use_everything();
    });
    assert_eq!(finished.try_recv(), Ok(()));
}

/// A back end that says `false` promises only that reading a local then does not panic.
#[test]
fn locals_are_orderly_if_the_back_end_says_so() {
    let _watchdog = watchdog();
    let (sender, seen) = mpsc::channel();
    on_a_thread(move || {
        let report = |name| {
            let sender = sender.clone();
            move || sender.send((name, NUMBER.try_with(Cell::get).ok())).unwrap()
        };
        FIRST.with(|local| local.set(report("first")));
        NUMBER.with(|number| number.set(7));
        SECOND.with(|local| local.set(report("second")));
    });
    let seen: Vec<_> = seen.try_iter().collect();
    assert_eq!(seen.len(), 2, "G8: a destructor did not run");
    if orderly_locals() {
        assert_eq!(seen, [("second", Some(7)), ("first", Some(7))], "G13: locals are not orderly");
    }
}

/// G13: pools are told apart by these, and 0 stands for none. No checker sees the counter.
#[test]
fn ids_differ_even_if_threads_race_for_them() {
    let _watchdog = watchdog();
    let take = || Vec::from_iter((0..100_000).map(|_| unique_id()));
    let threads = [(); 4].map(|()| std::thread::spawn(take));
    let mut ids = threads.map(|thread| thread.join().unwrap()).concat();
    ids.sort();
    assert!(ids[0] > 0 && ids.is_sorted_by(|a, b| a < b), "G13: two pools have one id");
}
