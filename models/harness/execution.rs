//! One execution of a check's body: its threads, its objects and what has happened so far.
//!
//! The checkers cannot see the lock around it, so that adds no interleavings and orders nothing.
//! No step is taken and none of the checked code runs under that lock.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::actor::{Actor, Role};
use crate::check::Run;
use crate::engine::loom::plans;
use crate::failure::halt;
use crate::object::Label;
use crate::trace::Step;
use crate::{Budget, Checker, Probe};

pub(crate) struct Execution {
    pub run: Arc<Run>,
    /// Tells its objects from those of any other execution.
    pub serial: u64,
    /// In the order of their spawning, from main. A thread is known by its place here.
    pub actors: Vec<Actor>,
    pub objects: Vec<Label>,
    pub trace: Vec<(usize, Step)>,
    /// The faults that may still strike.
    pub budget: Budget,
    pub dice: fastrand::Rng,
    /// A sampled fault's chance in 30.
    pub chance: u32,
    pub polls: bool,
    /// How many calls of `set_up` are under way.
    pub set_ups: usize,
    pub steps: usize,
    /// Stands for the count of workers that nobody has joined.
    pub joins: Option<Probe>,
    pub failed: bool,
    shared: Vec<Arc<dyn Any + Send + Sync>>,
}

/// A sampled fault's chance in 30, one for each execution: none, so that no timeout hides a missing
/// notify; low, so that some of the budget is left for the end; and high.
const CHANCES: [u32; 3] = [0, 1, 6];

pub(crate) type Shared = Arc<Mutex<Execution>>;

thread_local! {
    static CURRENT: RefCell<Option<Shared>> = const { RefCell::new(None) };
    /// Which thread of it is running. `None` while the checker's own code is.
    static ME: Cell<Option<usize>> = const { Cell::new(None) };
}

/// Begins an execution, whose main thread is the caller.
pub(crate) fn begin(run: &Arc<Run>) {
    static SERIAL: AtomicU64 = AtomicU64::new(0);
    let nth = run.begun.fetch_add(1, Relaxed);
    let mut dice = fastrand::Rng::with_seed(fastrand::Rng::with_seed(run.check.seed).u64(..) ^ nth);
    let execution = Execution {
        run: run.clone(),
        serial: SERIAL.fetch_add(1, Relaxed),
        actors: vec![Actor::default()],
        objects: Vec::new(),
        trace: Vec::with_capacity(256),
        budget: run.check.budget,
        chance: CHANCES[dice.usize(..CHANCES.len())],
        polls: run.check.polling
            || (run.check.checker == Checker::Shuttle && dice.bool() && run.check.may_poll),
        dice,
        set_ups: 0,
        steps: 0,
        joins: None,
        failed: false,
        shared: Vec::new(),
    };
    let execution = Arc::new(Mutex::new(execution));
    *lock(&run.latest) = Arc::downgrade(&execution);
    enter(execution, 0);
}

/// Counts the execution. Its last thread calls this.
pub(crate) fn finish() {
    with(|execution| {
        let workers = execution.actors.iter().filter(|actor| actor.role == Role::Worker).count();
        let mut explored = lock(&execution.run.explored);
        explored.executions += u64::from(plans::is_fulfilled());
        explored.workers = explored.workers.max(workers);
        explored.callers = explored.callers.max(execution.actors.len() - workers);
    });
}

/// Makes the calling OS thread one of an execution's.
pub(crate) fn enter(execution: Shared, thread: usize) {
    drop(CURRENT.replace(Some(execution)));
    set_me(Some(thread));
}

pub(crate) fn current() -> Option<Shared> {
    ME.get().and(CURRENT.try_with(|current| current.borrow().clone()).ok()?)
}

pub(crate) fn is_under_way() -> bool {
    ME.get().is_some()
}

pub(crate) fn me() -> usize {
    ME.get().expect("this call is for the inside of a check")
}

pub(crate) fn set_me(thread: Option<usize>) {
    ME.set(thread);
}

/// Reads or changes the execution. Once that has failed, this never returns.
pub(crate) fn with<R>(f: impl FnOnce(&mut Execution) -> R) -> R {
    try_with(f).expect("this call is for the inside of a check")
}

pub(crate) fn try_with<R>(f: impl FnOnce(&mut Execution) -> R) -> Option<R> {
    ME.get()?;
    let access = |current: &RefCell<Option<Shared>>| {
        let current = current.borrow();
        let mut execution = lock(current.as_ref()?);
        if execution.failed {
            drop(execution);
            halt();
        }
        Some(f(&mut execution))
    };
    CURRENT.try_with(access).ok()?
}

/// A checker's threads share one count of panics, so std poisons locks that no panic came near.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// This execution's one value of a type, for what a test would otherwise keep in a static.
pub fn shared<T: Default + Send + Sync + 'static>() -> Arc<T> {
    let find = |execution: &mut Execution| {
        execution.shared.iter().find(|value| value.is::<T>())?.clone().downcast().ok()
    };
    with(find).unwrap_or_else(|| {
        let new = Arc::new(T::default());
        with(|execution| execution.shared.push(new));
        shared()
    })
}

impl Execution {
    /// The running thread.
    pub fn me(&mut self) -> &mut Actor {
        &mut self.actors[me()]
    }

    pub fn record(&mut self, step: Step) {
        self.trace.push((me(), step));
    }
}
