//! `join` on one of the pool's own threads, which runs the task only if no worker can (G13).

use std::sync::{Arc, Mutex};

use super::prelude::*;
use crate::{Handle, Job, Task};

pub fn scenarios() -> Vec<Scenario> {
    let endings = [None, Some(SetUpFailure::HookPanics)];
    let others = [Other::Idle, Other::ToBeStarted];
    let rivals = [Workers(0), Workers(1)];
    vec![
        Scenario::each("only-worker", "G13 G14", SMALL, only_worker),
        Scenario::each("free-worker", "G13 G2", others, |other| free_worker(other, 0)),
        Scenario::each("free-worker-and-backlog", "G13 G2", others, |other| free_worker(other, 1))
            .waits(0),
        Scenario::new("against-pop", "G14 G13 G1", against_pop),
        Scenario::new("against-failed-start", "G13 G3", against_failed_start).waits(0),
        Scenario::each("after-a-start", "G13 G2", product(&endings, &rivals), after_a_start)
            .waits(0)
            .checkers_only(),
        Scenario::new("against-hand-back", "G14 G13 G1", against_hand_back),
        Scenario::new("waiting-at-a-hand-back", "G14 G13", waiting_at_a_hand_back).large(),
        Scenario::new("displaced", "G13 G14", displaced),
        Scenario::new("in-a-shells-destructor", "G13 G14", in_a_shells_destructor).waits(0),
        Scenario::each("by-its-carrier", "G13 G14", endings, by_its_carrier).waits(0),
        Scenario::new("two-starts", "G2 G13", two_starts).large(),
        Scenario::new("against-resize", "G13 G2", against_resize).waits(0),
        Scenario::new("frees-its-place", "G14 G9", frees_its_place),
        Scenario::new("in-a-stop-hook", "G11 G13", in_a_stop_hook).waits(0),
    ]
}

/// Submits a task that submits a subtask and joins it.
fn fork_and_join(rig: &Rig) {
    let inner = rig.clone();
    rig.execute(move || inner.submit(Form::Submit, || ()).map_or((), Accepted::join));
}

fn only_worker(Capacity(capacity): Capacity) {
    let rig = Rig::idle(fixed(1, capacity));
    fork_and_join(&rig);
    rig.wait_idle(Forever).unwrap();
    rig.settle();
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Other {
    Idle,
    ToBeStarted,
}

/// The parent may be using its thread's state, so the subtask is left to the other worker, however
/// many tasks are behind it.
fn free_worker(other: Other, behind: usize) {
    let rig = Rig::idle(pool(if other == Other::Idle { 2 } else { 1 }, 2, 0));
    let inner = rig.clone();
    rig.execute(move || {
        let thread = || harness::current().id();
        let handle = inner.pool.submit(task(thread).1).unwrap();
        (0..behind).for_each(|_| _ = inner.submit(Form::Execute, || ()));
        let ran_on = handle.join().unwrap();
        assert_ne!(ran_on, thread(), "G13: join runs a task that a free worker could take");
    });
    rig.settle();
}

/// The other worker comes free as the parent joins, and exactly one of them runs the subtask.
fn against_pop() {
    let (rig, gate) = Rig::busy(fixed(2, 1), 1, 0);
    fork_and_join(&rig);
    gate.open();
    rig.settle();
}

/// The thread that the parent is counting on never becomes a worker.
fn against_failed_start() {
    let rig = Rig::idle(pool(1, 2, 0));
    fail_set_ups(Some(SetUpFailure::HookPanics), 1);
    fork_and_join(&rig);
    rig.settle();
}

/// A third thread carries the subtask, and so many workers go idle during its set-up. What the join
/// saw before it slept decides nothing.
fn after_a_start((ending, Workers(idle)): (Option<SetUpFailure>, Workers)) {
    let (setting_up, joined) = (Gate::new(), Gate::new());
    let settings = pool(2, 3, 0).on_worker_start(move |index| {
        (index == 2).then(|| setting_up.wait());
        start_hook(index);
    });
    let (rig, gate) = Rig::busy(settings, 1, 0);
    fail_set_ups(ending, 2);
    let inner = rig.clone();
    set_up(|| {
        rig.execute(move || {
            let thread = || harness::current().id();
            let ran_on = inner.pool.submit(task(thread).1).unwrap().join().unwrap();
            let must_run_it = ending.is_some() && idle == 0;
            assert_eq!(ran_on == thread(), must_run_it, "G13: whether the join runs its task");
            joined.open();
        });
        harness::until_quiet();
        (idle > 0).then(|| gate.open());
        harness::until_quiet();
    });
    setting_up.open();
    joined.wait();
    rig.let_go(gate);
}

/// Whoever has the job keeps it until the pool has terminated, which waits for the parent.
fn against_hand_back() {
    let rig = Rig::idle(fixed(1, 1));
    fork_and_join(&rig);
    hand_back(rig);
}

/// The same for a join that has waited for a start. That fails, and queues the job.
fn waiting_at_a_hand_back() {
    let rig = Rig::idle(pool(1, 2, 0));
    fail_set_ups(Some(SetUpFailure::HookPanics), 1);
    fork_and_join(&rig);
    until(|world| world.failed_starts > 0);
    hand_back(rig);
}

fn hand_back(rig: Rig) {
    update(|world| world.shutting_down = true);
    let handed_back = rig.pool.shutdown_now();
    rig.wait_terminated(Forever).unwrap();
    drop(handed_back);
    rig.release();
}

/// No worker will come for a subtask that the parent has displaced, and still holds.
fn displaced() {
    let pool = Arc::new(set_up(|| fixed(1, 1).build().unwrap()));
    let inner = pool.clone();
    let parent = move || {
        let subtask = inner.submit(task(|| 7).1).unwrap();
        let _held = inner.force_execute(task(|| ()).1).unwrap().unwrap();
        subtask.join().ok()
    };
    let value = pool.submit(task(parent).1).unwrap().join().ok();
    assert_eq!(value, Some(Some(7)), "G14: a displaced subtask's value is lost");
}

/// A job, and a handle that is joined when it is dropped.
struct Dependant(Option<Job>, Option<Handle<()>>);

impl Task for Dependant {
    fn run(mut self) {
        self.0.take().into_iter().for_each(Job::run);
    }

    fn job(&self) -> Option<&Job> {
        self.0.as_ref()
    }
}

impl Drop for Dependant {
    fn drop(&mut self) {
        self.1.take().into_iter().for_each(|handle| handle.join().unwrap());
    }
}

/// The worker may pass a shell and take the next task, which the shell's destructor then joins.
fn in_a_shells_destructor() {
    let (pool, gate, first) = set_up(|| {
        let (pool, gate) = (fixed(1, 3).build_for::<Dependant>().unwrap(), Gate::new());
        let [(job, first), (next, awaited)] = [(); 2].map(|()| Job::with_handle(task(|| ()).1));
        let holder = Job::from(task(move || gate.wait()).1);
        for (job, handle) in [(holder, None), (job, Some(awaited)), (next, None)] {
            pool.execute(Dependant(Some(job), handle)).unwrap();
        }
        until(|world| world.ledger.count(Fate::Running) == 1);
        (pool, gate, first)
    });
    gate.open();
    let cancelled = u64::from(disposing(Fate::Cancelled, || first.cancel()));
    pool.wait_idle().unwrap();
    let stats = pool.stats();
    let counts = [stats.completed, stats.cancelled];
    assert_eq!(counts, [3 - cancelled, cancelled], "G14: how the tasks are counted");
}

/// A start hook joins the very task that its thread carries, and may then fail.
fn by_its_carrier(failure: Option<SetUpFailure>) {
    let (to_join, accepted) = (Arc::new(Mutex::new(None::<Accepted>)), Gate::new());
    let theirs = to_join.clone();
    let settings = pool(1, 2, 0).on_worker_start(move |index| {
        if index > 0 {
            accepted.wait();
            let carried = theirs.lock().unwrap().take();
            carried.into_iter().for_each(Accepted::join);
        }
        start_hook(index);
    });
    let (rig, gate) = Rig::busy(settings, 1, 0);
    fail_set_ups(failure, 1);
    let carried = set_up(|| rig.submit(Form::Submit, || ()).ok());
    *to_join.lock().unwrap() = carried;
    accepted.open();
    gate.open();
    assert_eq!(rig.pool.stats().queued, 0, "G14: a task that join has run takes a place");
    rig.wait_idle(Forever).unwrap();
    rig.settle();
}

/// Two parents each wait for a new worker, and the starts end in either order.
fn two_starts() {
    let (rig, both_busy) = (Rig::idle(pool(2, 4, 0)), Gate::new());
    for inner in [rig.clone(), rig.clone()] {
        rig.execute(move || {
            both_busy.wait();
            inner.submit(Form::Submit, || ()).unwrap().join();
        });
    }
    both_busy.open();
    rig.wait_idle(Forever).unwrap();
    rig.settle();
}

/// The worker that the parent is counting on becomes surplus.
fn against_resize() {
    let rig = Rig::idle(fixed(2, 0));
    fork_and_join(&rig);
    rig.resize(1, 1);
    rig.settle();
}

fn frees_its_place() {
    let rig = Rig::idle(fixed(1, 1));
    let inner = rig.clone();
    rig.execute(move || {
        for _ in 0..3 {
            let accepted = inner.submit(Form::TrySubmit, || ());
            accepted.expect("G14: a task that join has run keeps its place").join();
        }
    });
    rig.settle();
}

/// A surplus worker's stop hook takes a queued task, and `wait_idle` must cover that too.
fn in_a_stop_hook() {
    let (to_join, queued) = (Arc::new(Mutex::new(None::<Accepted>)), Gate::new());
    let theirs = to_join.clone();
    let settings = fixed(2, 1).on_worker_stop(move |_| {
        queued.wait();
        let accepted = theirs.lock().unwrap().take();
        accepted.into_iter().for_each(Accepted::join);
    });
    let (rig, gate) = Rig::busy(settings, 1, 0);
    set_up(|| {
        rig.resize(1, 1);
        until(|world| world.pool.leaving == 1);
        let accepted = rig.submit(Form::Submit, || ()).ok();
        *to_join.lock().unwrap() = accepted;
    });
    queued.open();
    gate.open();
    rig.wait_idle(Forever).unwrap();
    rig.settle();
}
