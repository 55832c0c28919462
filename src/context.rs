//! Running users' code: which pool it belongs to, and where its panics go (G12).

use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;
use std::panic::{catch_unwind, AssertUnwindSafe};
use std::sync::Arc;

use crate::ctl::{AtomicCtl, Ctl, Word};
use crate::error::Payload;
use crate::sync::{thread_local, unique_id};
use crate::task::Task;

// None has a destructor. So they can be read from the destructors of users' thread-locals (G13), and
// a thread's first use of one does not allocate (G15).
thread_local! {
    /// The id of the pool that started this thread, or 0.
    static OWNER: Cell<usize> = const { Cell::new(0) };
    /// The pool whose task or hook this thread is running.
    static CURRENT: ManuallyDrop<RefCell<Option<Arc<Context>>>> = const { ManuallyDrop::new(RefCell::new(None)) };
    /// Panics on this thread since its current task began, including those that a handle caught.
    static PANICS: Cell<u64> = const { Cell::new(0) };
}

pub(crate) type PanicHook = Box<dyn Fn(Payload) + Send + Sync>;

/// The part of a pool that does not depend on its task type.
pub(crate) struct Context {
    pub(crate) id: usize,
    pub(crate) ctl: AtomicCtl,
    on_panic: Option<PanicHook>,
}

impl Context {
    pub(crate) fn new(on_panic: Option<PanicHook>) -> Arc<Self> {
        Arc::new(Self { id: unique_id(), ctl: AtomicCtl::new(Ctl::default()), on_panic })
    }

    fn current() -> Option<Arc<Self>> {
        CURRENT.with(|current| current.borrow().clone())
    }

    /// For this pool's tasks. One with no `on_panic` is spared counting a reference for each.
    pub(crate) fn home(self: &Arc<Self>) -> Home {
        Home::Pool(self.on_panic.is_some().then(|| self.clone()))
    }

    /// Makes the calling thread one of this pool's own, for the rest of its life.
    pub(crate) fn adopt_thread(&self) {
        OWNER.with(|owner| owner.set(self.id));
    }

    /// Runs `f`, which does not unwind, as this pool's. The thread may be in the middle of a task.
    pub(crate) fn enter<R>(self: &Arc<Self>, f: impl FnOnce() -> R) -> R {
        let outer = CURRENT.with(|current| current.replace(Some(self.clone())));
        let outer_panics = PANICS.with(Cell::take);
        let result = f();
        CURRENT.with(|current| current.replace(outer));
        PANICS.with(|count| count.set(outer_panics));
        result
    }

    /// Runs a task, inside [`enter`](Self::enter), and returns the number of panics that it had.
    #[inline(always)]
    pub(crate) fn run(&self, task: impl Task) -> u64 {
        if let Err(payload) = catch(|| task.run()) {
            count_panic();
            report(Some(self), payload);
        }
        PANICS.with(Cell::take)
    }
}

/// Where the panics of a task with a handle go, on whichever thread they happen.
pub(crate) enum Home {
    Pool(Option<Arc<Context>>),
    /// It was made for no pool, so it uses the one that the thread is serving.
    Current,
}

impl Home {
    pub(crate) fn pool(&self) -> Option<Arc<Context>> {
        match self {
            Self::Pool(pool) => pool.clone(),
            Self::Current => Context::current(),
        }
    }

    pub(crate) fn contain(&self, f: impl FnOnce()) {
        if let Err(payload) = catch(f) {
            report(self.pool().as_deref(), payload);
        }
    }
}

/// Whether the pool with this id started the calling thread.
#[inline]
pub(crate) fn is_own_thread(pool: usize) -> bool {
    OWNER.with(Cell::get) == pool
}

pub(crate) fn count_panic() {
    PANICS.with(|count| count.set(count.get().saturating_add(1)));
}

/// Unwind safety is moot: what `f` captured is consumed, and the pool's state is not in its reach.
pub(crate) fn catch<R>(f: impl FnOnce() -> R) -> Result<R, Payload> {
    catch_unwind(AssertUnwindSafe(f))
}

/// Gives a panic to the pool's `on_panic`, if there is one, and contains whatever follows.
pub(crate) fn report(context: Option<&Context>, payload: Payload) {
    let hook = context.and_then(|context| context.on_panic.as_ref());
    let reported = catch(|| match hook {
        Some(hook) => hook(payload),
        None => drop(payload),
    });
    // A payload's destructor can panic with another such payload, for ever. Leak the third.
    if let Err(third) = reported.or_else(|second| catch(|| drop(second))) {
        std::mem::forget(third);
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
    Context::current().is_some_and(|context| context.ctl.load().stop_requested())
}
