//! A pool made from the kernel alone.

#[path = "../../support/mod.rs"]
mod support;

use std::collections::VecDeque;
use std::sync::{Arc, mpsc};
use std::thread::{Builder, JoinHandle};
use std::time::Duration;
use std::{fmt, io};

use kernel::{BadLimits, Hooks, Limits, Outcome, Payload, Pool, Reason, Types, WhenFull};

/// Sends on the square of each number.
struct Squares(mpsc::Sender<u32>);

impl Types for Squares {
    type Task = u32;
    type Queue = VecDeque<u32>;
}

impl Hooks for Squares {
    fn run(&self, number: u32) -> Outcome {
        self.0.send(number * number).unwrap();
        Outcome::Returned
    }
}

#[test]
fn each_accepted_task_runs_once() {
    let _watchdog = support::watchdog();
    let (sender, squares) = mpsc::channel();
    let limits = Limits { core: 1, max: 3, capacity: 4, ..Limits::default() };
    let pool =
        Pool::new(Squares(sender), VecDeque::new(), Vec::new(), limits, Duration::ZERO).unwrap();
    let submit = |number| pool.0.submit(number, WhenFull::Wait, None, &mut None);
    for number in 0..100 {
        assert_eq!(submit(number), Ok(()));
    }
    pool.0.shut_down(false);
    assert_eq!(submit(100), Err((Reason::ShutDown, 100)));
    drop(pool);

    let mut squares: Vec<u32> = squares.try_iter().collect();
    squares.sort_unstable();
    assert!(squares.into_iter().eq((0..100).map(|number| number * number)));
}

type Chore = Box<dyn FnOnce() + Send>;

/// Runs closures. Every hook panics, apart from the first thread's start hook, and so does each
/// thread as it ends. No other layer stands between the kernel and those panics.
struct Clumsy(mpsc::Sender<&'static str>);

impl Types for Clumsy {
    type Task = Chore;
    type Queue = VecDeque<Chore>;
}

impl Hooks for Clumsy {
    fn run(&self, chore: Chore) -> Outcome {
        chore();
        Outcome::Returned
    }

    fn spawn(&self, _index: usize, body: Chore) -> io::Result<JoinHandle<()>> {
        Builder::new().spawn(|| (body(), support::fail("wrapper")).0)
    }

    fn wraps_body(&self) -> bool {
        true
    }

    fn on_start(&self, index: usize) {
        (index > 0).then(|| support::fail("start"));
    }

    fn on_stop(&self, _index: usize) {
        support::fail("stop");
    }

    fn on_panic(&self, payload: Payload) {
        self.0.send(*payload.downcast().unwrap()).unwrap();
        std::panic::resume_unwind(Box::new(support::Endless));
    }
}

fn clumsy(limits: Limits) -> (Result<Pool<Clumsy>, BadLimits>, mpsc::Receiver<&'static str>) {
    let (sender, panics) = mpsc::channel();
    (Pool::new(Clumsy(sender), VecDeque::new(), Vec::new(), limits, Duration::ZERO), panics)
}

#[test]
fn bad_limits_are_refused() {
    let (pool, _) = clumsy(Limits { core: 2, max: 1, ..Limits::default() });
    assert_eq!(pool.err(), Some(BadLimits::CoreAboveMax));
}

/// G3, G10, G12: the second start fails, and its task joins the queue.
#[test]
fn the_plain_queue_keeps_its_order_and_panics_are_contained() {
    let _watchdog = support::watchdog();
    let (pool, panics) = clumsy(Limits { core: 1, max: 2, capacity: 4, ..Limits::default() });
    let (pool, (sender, ran), (key, gate)) =
        (pool.unwrap(), mpsc::channel(), mpsc::channel::<()>());
    let force = |chore| {
        let mut displaced = None;
        assert!(pool.0.submit(chore, WhenFull::Displace, None, &mut displaced).is_ok());
        displaced.into_iter().for_each(|chore: Chore| chore());
    };
    let logs = |number| -> Chore {
        let sender = sender.clone();
        Box::new(move || sender.send(number).unwrap())
    };
    force(Box::new(move || _ = (gate.recv(), support::fail("task"))));
    force(logs(0));
    support::until(|| pool.0.stats().workers == 1);
    pool.0.resize(1, 1).unwrap();
    (1..6).map(logs).for_each(force);
    assert!(ran.try_iter().eq(0..2), "G10: the oldest tasks are not the ones displaced");
    drop(key);
    pool.0.wait_idle(Duration::MAX).unwrap();
    assert!(ran.try_iter().eq(2..6), "G10: out of order");
    drop(pool);
    let mut panics = Vec::from_iter(panics.try_iter());
    panics.sort_unstable();
    assert_eq!(panics, ["start", "stop", "stop", "task", "wrapper", "wrapper"]);
}

/// Runs closures, and has every default.
struct Plain;

impl Types for Plain {
    type Task = Chore;
    type Queue = VecDeque<Chore>;
}

impl Hooks for Plain {
    fn run(&self, chore: Chore) -> Outcome {
        chore();
        Outcome::Returned
    }
}

/// A pool whose worker is held until the sender is dropped, and whose one place is taken.
fn full() -> (Pool<Plain>, mpsc::Sender<()>) {
    let limits = Limits { core: 1, max: 1, capacity: 1, ..Limits::default() };
    let pool = Pool::new(Plain, VecDeque::new(), Vec::new(), limits, Duration::ZERO).unwrap();
    let (key, gate) = mpsc::channel();
    for chore in [Box::new(move || _ = gate.recv()) as Chore, Box::new(|| ())] {
        assert!(pool.0.submit(chore, WhenFull::Refuse, None, &mut None).is_ok());
    }
    (pool, key)
}

/// G9: the API pairs a timeout only with `Wait`, and no other way heeds one.
#[test]
fn a_timeout_limits_only_a_wait() {
    let _watchdog = support::watchdog();
    for timeout in [Duration::ZERO, Duration::from_millis(1), Duration::MAX] {
        let (pool, _key) = full();
        let submit = |when_full| {
            let submitted = pool.0.submit(Box::new(|| ()), when_full, Some(timeout), &mut None);
            submitted.err().map(|(reason, _)| reason)
        };
        let others = [WhenFull::Refuse, WhenFull::Displace, WhenFull::Overflow];
        assert_eq!(others.map(submit), [Some(Reason::Full), None, None], "G9: the answers");
        assert!(timeout == Duration::MAX || submit(WhenFull::Wait) == Some(Reason::TimedOut));
    }
}

/// Its destructor calls a function.
struct OnDrop<F: Fn()>(F);

impl<F: Fn()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0();
    }
}

/// G13: the API always passes an empty slot, and another caller may not.
#[test]
fn a_task_left_in_the_slot_is_dropped_with_no_lock_held() {
    let _watchdog = support::watchdog();
    let ((pool, _key), (sender, dropped)) = (full(), mpsc::channel());
    let kernel = Arc::clone(&pool.0);
    let guard = OnDrop(move || sender.send(kernel.stats().queued).unwrap());
    let mut slot = Some(Box::new(move || drop(guard)) as Chore);
    assert!(pool.0.submit(Box::new(|| ()), WhenFull::Displace, None, &mut slot).is_ok());
    assert_eq!(dropped.try_recv(), Ok(1));
}

/// Every spawn fails, with an error whose destructor panics.
struct Barren {
    wraps_body: bool,
    reports: mpsc::Sender<()>,
}

impl Types for Barren {
    type Task = u32;
    type Queue = VecDeque<u32>;
}

impl Hooks for Barren {
    fn run(&self, _: u32) -> Outcome {
        Outcome::Returned
    }

    fn spawn(&self, _index: usize, _body: Chore) -> io::Result<JoinHandle<()>> {
        Err(io::Error::other(OnDrop(|| support::fail("error"))))
    }

    fn wraps_body(&self) -> bool {
        self.wraps_body
    }

    fn on_panic(&self, _payload: Payload) {
        self.reports.send(()).unwrap();
    }
}

impl<F: Fn()> fmt::Debug for OnDrop<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("no thread")
    }
}

impl<F: Fn()> fmt::Display for OnDrop<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

impl<F: Fn()> std::error::Error for OnDrop<F> {}

/// G3, G12: in the API only a spawn with a wrapper can be the user's, and here any can.
#[test]
fn a_spawns_error_is_contained() {
    let _watchdog = support::watchdog();
    for wraps_body in [false, true] {
        let ((reports, reported), limits) =
            (mpsc::channel(), Limits { max: 1, ..Limits::default() });
        let hooks = Barren { wraps_body, reports };
        let pool = Pool::new(hooks, VecDeque::new(), Vec::new(), limits, Duration::ZERO).unwrap();
        let submitted = kernel::catch(|| pool.0.submit(7, WhenFull::Wait, None, &mut None));
        let refusal = Err((Reason::SpawnFailed(io::ErrorKind::Other), 7));
        assert_eq!(submitted.ok(), Some(refusal), "G12: a submit unwinds");
        assert_eq!(reported.try_iter().count(), 1);
    }
}

/// G5: the tasks that have a free worker on its way are passed over.
#[test]
fn the_plain_queue_displaces_from_any_place() {
    let mut queue = VecDeque::from([0, 1, 2, 3]);
    assert_eq!(kernel::Storage::remove(&mut queue, 1), Some(1));
    assert_eq!(queue, [0, 2, 3]);
}

/// G8, G15: with the defaults, retiring workers join each other, and the reserved buffers are both
/// used and kept.
#[test]
fn the_defaults_have_no_wrapper_and_an_inbox_that_never_shrinks() {
    assert!(!Squares(mpsc::channel().0).wraps_body());
    let mut queue = VecDeque::from([0, 1]);
    assert_eq!(kernel::Storage::shrink(&mut queue), None);
    assert_eq!(kernel::Storage::as_fifo(&mut queue), Some(&mut VecDeque::from([0, 1])));
    for slots in [1, 64, 100_000] {
        let mut queue = VecDeque::from_iter(0..slots);
        let reserved = queue.capacity();
        while kernel::Storage::pop(&mut queue).is_some() {
            let kept = (kernel::Storage::shrink(&mut queue), queue.capacity());
            assert_eq!(kept, (None, reserved), "G15: the queue gives up its buffer");
        }
    }
}
