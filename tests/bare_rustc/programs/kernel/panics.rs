//! Hooks that panic, with no other layer between them and the kernel.

use std::collections::VecDeque;
use std::io;
use std::mem::ManuallyDrop;
use std::sync::mpsc;
use std::thread::{Builder, JoinHandle};
use std::time::Duration;

use kernel::{Hooks, Limits, Location, Outcome, Payload, Reason, Types, WhenFull};

use super::{Chore, Plain, pool, support};

/// Every hook panics, apart from the first thread's start hook.
struct Clumsy {
    spawn: fn(Chore) -> io::Result<JoinHandle<()>>,
    wraps_body: bool,
    reports: mpsc::Sender<&'static str>,
}

impl Types for Clumsy {
    type Task = Chore;
    type Queue = VecDeque<Chore>;
}

impl Hooks for Clumsy {
    fn run(&self, chore: Chore) -> Outcome {
        Plain.run(chore)
    }

    fn spawn(&self, _index: usize, body: Chore) -> io::Result<JoinHandle<()>> {
        (self.spawn)(body)
    }

    fn wraps_body(&self) -> bool {
        self.wraps_body
    }

    fn on_start(&self, index: usize) {
        (index > 0).then(|| support::fail("start"));
    }

    fn on_stop(&self, _index: usize) {
        support::fail("stop");
    }

    fn on_panic(&self, payload: Payload) {
        self.reports.send(*payload.downcast().unwrap()).unwrap();
        std::panic::resume_unwind(Box::new(support::Endless));
    }
}

/// G3, G10, G12: the second start fails, and its task joins the queue.
#[test]
fn they_are_contained_and_the_queue_keeps_its_order() {
    let _watchdog = support::watchdog();
    let ((reports, reported), (sender, ran)) = (mpsc::channel(), mpsc::channel());
    let spawn = |body: Chore| Builder::new().spawn(|| (body(), support::fail("wrapper")).0);
    let limits = Limits { core: 1, max: 2, capacity: 4, ..Limits::default() };
    let pool = pool(Clumsy { spawn, wraps_body: true, reports }, limits).unwrap();
    let force = |chore| {
        let Ok(displaced) = pool.0.submit(chore, WhenFull::Displace, None) else {
            panic!("a task is refused")
        };
        displaced.into_iter().for_each(|chore: Chore| chore());
    };
    let logs = |number| -> Chore {
        let sender = sender.clone();
        Box::new(move || sender.send(number).unwrap())
    };
    let (key, gate) = mpsc::channel::<()>();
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
    let mut panics = Vec::from_iter(reported.try_iter());
    panics.sort_unstable();
    assert_eq!(panics, ["start", "stop", "stop", "task", "wrapper", "wrapper"]);
}

/// G3, G12: in the API only a spawn with a wrapper can be the user's, and here any can.
#[test]
fn a_spawns_error_is_contained() {
    let _watchdog = support::watchdog();
    let spawn = |_| Err(support::error_owning(support::on_drop(|| support::fail("error"))));
    for wraps_body in [false, true] {
        let (reports, reported) = mpsc::channel();
        let limits = Limits { max: 1, ..Limits::default() };
        let pool = pool(Clumsy { spawn, wraps_body, reports }, limits).unwrap();
        let submitted = kernel::catch(|| pool.0.submit(Box::new(|| ()), WhenFull::Wait, None));
        let reason = submitted.ok().and_then(Result::err).map(|(reason, _)| reason);
        let expected = Reason::SpawnFailed(io::ErrorKind::Other);
        assert_eq!(reason, Some(expected), "G12: a submit unwinds");
        assert!(reported.try_iter().eq(["error"]));
    }
}

/// G8, G12: in the API, a task that its caller runs has caught its own panic. Here none has.
#[test]
fn a_task_that_its_caller_runs_is_contained() {
    let _watchdog = support::watchdog();
    let (spawn, (reports, reported)) = (|body| Builder::new().spawn(body), mpsc::channel());
    let limits = Limits { core: 1, max: 1, capacity: 1, ..Limits::default() };
    // A pool that has lost count of a task would never end.
    let pool =
        ManuallyDrop::new(pool(Clumsy { spawn, wraps_body: false, reports }, limits).unwrap());
    let (key, gate) = mpsc::channel::<()>();
    for chore in [Box::new(move || _ = gate.recv()) as Chore, Box::new(|| support::fail("queued"))]
    {
        assert!(pool.0.submit(chore, WhenFull::Refuse, None).is_ok());
    }
    let mut withdrawn = None;
    pool.0.withdraw(true, |_| Location::Queued, |queue| withdrawn = queue.pop_back());
    let result = kernel::catch(|| {
        pool.0.run_withdrawn(|| Plain.run(withdrawn.unwrap()));
        pool.0.run_in_caller(Box::new(|| support::fail("in place"))).is_ok()
    });
    assert_eq!(result.ok(), Some(true), "G12: a task's panic reaches its caller");
    assert!(reported.try_iter().eq(["queued", "in place"]));
    drop(key);
    pool.0.wait_idle(Duration::MAX).unwrap();
    assert_eq!(pool.0.stats().panicked, 2);
    drop(ManuallyDrop::into_inner(pool));
}
