//! What a running task knows: its pool, where its panics go (G12), and how it has ended.

use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;
use std::ptr;
use std::sync::{Arc, Weak};

use super::error::{JoinError, Panic};
use super::store::work_of;
use crate::jobs::{job::Task, promise::Work};
use crate::kernel::sync::thread_local;
use crate::kernel::{Outcome, Payload, catch, report};

/// A pool, whatever its types of task and queue.
pub trait AnyPool: Send + Sync {
    fn stop_requested(&self) -> bool;
    fn on_panic(&self) -> OnPanic;
    /// Frees the place of a job whose work has been cancelled.
    fn cancel(&self, work: &dyn Work);
    /// Runs `work` if the caller is one of the pool's own threads, and no worker can take it.
    fn help(self: Arc<Self>, work: &dyn Work);
}

/// How a job's handle finds its pool. It may outlive the pool.
// Workers read it, while submitters change its `Arc`'s count. This keeps those on different lines.
#[repr(align(128))]
pub struct Home {
    pub pool: Weak<dyn AnyPool>,
    pub on_panic: OnPanic,
}

impl Home {
    /// Call it with no lock held: the result may become the last owner of users' closures (G13).
    pub fn pool(&self) -> Option<Arc<dyn AnyPool>> {
        #[cfg(selvedge_observed)]
        crate::observe_upgrade();
        self.pool.upgrade()
    }
}

// None has a destructor, so a thread's first use of one does not allocate (G15).
thread_local! {
    /// The pool whose task or hook this thread is running.
    static CURRENT: ManuallyDrop<RefCell<Option<Arc<dyn AnyPool>>>> = const { ManuallyDrop::new(RefCell::new(None)) };
    /// How the current task has ended, as far as its job can tell. A handle catches its panic.
    static OUTCOME: Cell<Outcome> = const { Cell::new(Outcome::Returned) };
    /// The address of the work that this thread will run after its start hook, or the queue's cleanup.
    static HELD: Cell<Option<usize>> = const { Cell::new(None) };
}

fn current() -> Option<Arc<dyn AnyPool>> {
    CURRENT.with(|current| current.borrow().clone())
}

/// Runs `f`, which does not unwind, as `pool`'s. The thread may be in the middle of another task.
pub fn enter<R>(pool: Arc<dyn AnyPool>, f: impl FnOnce() -> R) -> R {
    let outer = CURRENT.with(|current| current.replace(Some(pool)));
    let outcome = OUTCOME.with(Cell::get);
    let result = f();
    OUTCOME.with(|cell| cell.set(outcome));
    CURRENT.with(|current| current.replace(outer));
    result
}

/// Tells one job's work from another's.
pub fn address(work: &dyn Work) -> usize {
    ptr::from_ref(work).addr()
}

/// Runs `f`, which does not unwind, while the work at that address waits for this thread (G13).
pub fn holding<R>(address: Option<usize>, f: impl FnOnce() -> R) -> R {
    let outer = HELD.with(|held| held.replace(address.or(held.get())));
    let result = f();
    HELD.with(|held| held.set(outer));
    result
}

pub fn is_held(work: &dyn Work) -> bool {
    HELD.with(Cell::get) == Some(address(work))
}

/// Runs a job, and records how it ended. A panic in an earlier job of the same task stands.
#[inline(always)]
pub fn record_outcome(job: impl FnOnce() -> Outcome) {
    let earlier = OUTCOME.with(Cell::get);
    let outcome = job();
    OUTCOME.with(|cell| cell.set(if earlier == Outcome::Panicked { earlier } else { outcome }));
}

/// Runs a task. It counts as cancelled only if it stands for a job that was.
#[inline(always)]
pub fn outcome_of(task: impl Task) -> Outcome {
    let is_job = work_of(&task).is_some();
    OUTCOME.with(|cell| cell.set(Outcome::Returned));
    task.run();
    match OUTCOME.with(Cell::get) {
        Outcome::Cancelled if !is_job => Outcome::Returned,
        outcome => outcome,
    }
}

/// A pool's `on_panic`, if it has one.
#[derive(Clone, Default)]
pub struct OnPanic(pub Option<Arc<dyn Fn(Payload) + Send + Sync>>);

impl OnPanic {
    /// That of a job's home or, if it has none, of the pool which this thread is serving.
    pub fn of(home: Option<&Home>) -> Self {
        let own = home.map(|home| home.on_panic.clone());
        own.or_else(|| Some(current()?.on_panic())).unwrap_or_default()
    }

    pub fn report(&self, payload: Payload) {
        report(|| self.0.as_ref().map_or((), |hook| hook(payload)));
    }

    pub fn contain(&self, f: impl FnOnce()) {
        catch(f).unwrap_or_else(|payload| self.report(payload));
    }

    pub fn unclaimed(&self, payload: Payload) -> Box<Unclaimed> {
        Box::new(Unclaimed { payload: Some(payload), on_panic: self.clone() })
    }
}

/// A panic that is reported when this is dropped, unless a handle has claimed it.
pub struct Unclaimed {
    payload: Option<Payload>,
    on_panic: OnPanic,
}

impl Unclaimed {
    pub fn claim(mut self) -> JoinError {
        self.payload.take().map(Panic::new).map_or(JoinError::Cancelled, JoinError::Panicked)
    }
}

impl Drop for Unclaimed {
    fn drop(&mut self) {
        if let Some(payload) = self.payload.take() {
            self.on_panic.report(payload);
        }
    }
}

/// Whether the calling task's pool has had [`shutdown_now`](crate::Pool::shutdown_now).
///
/// A long task polls this to end early; it stands in for Java's interrupt. Outside a task it is
/// false. Neither blocks nor allocates.
///
/// ```
/// let pool = selvedge::Pool::new(1)?;
/// pool.execute(|| {
///     while !selvedge::stop_requested() {
///         std::thread::yield_now(); // one step of a long job
///     }
/// })?;
/// pool.shutdown_now();
/// pool.wait_terminated()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn stop_requested() -> bool {
    current().is_some_and(|pool| pool.stop_requested())
}
