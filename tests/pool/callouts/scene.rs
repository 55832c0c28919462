//! A pool, and one piece of users' code that it is to call.

use std::panic::resume_unwind;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use selvedge::{Builder, Handle, Job, Pool, Queue, RankedPool, Task, WaitError};

use super::shapes::{Key, Shape, unguarded};
use super::sites::Thread;
use crate::fixtures::*;

/// What the code does, the first time that it is called.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Act {
    Calls(Call),
    Panics,
    /// The payload's destructor panics.
    PanicsTwice,
    /// So does that of every payload that follows.
    PanicsWithoutEnd,
    /// `on_panic` makes the call.
    PanicsThenCalls(Call),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Call {
    Submit,
    Cancel,
    /// Joins only where that runs the task, on one of the pool's own threads.
    Join,
    Resize,
    Shutdown,
    ShutdownNow,
    /// Builds another pool, and waits for its termination.
    EndAnotherPool,
}

impl Call {
    pub const ALL: [Self; 7] = [
        Self::Submit,
        Self::Cancel,
        Self::Join,
        Self::Resize,
        Self::Shutdown,
        Self::ShutdownNow,
        Self::EndAnotherPool,
    ];
}

impl Act {
    pub fn panics(self) -> bool {
        !matches!(self, Self::Calls(_))
    }
}

/// Whether the pool has that hook.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OnPanic {
    Set,
    Unset,
}

/// The payload of the code's panic.
struct Payload(#[expect(dead_code, reason = "it is there to be dropped")] Option<OnDrop>);

pub struct Scene {
    act: Act,
    on_panic: OnPanic,
    thread: Thread,
    pool: Mutex<Option<Arc<dyn AnyPool>>>,
    /// The handle that the site is about, whose locks must be free too.
    handle: Mutex<Option<Arc<Handle<()>>>>,
    /// A thread that waits on that handle.
    sleeper: Mutex<Option<JoinHandle<()>>>,
    begun: AtomicBool,
    ended: Log<()>,
    reports: Log<()>,
    own_thread: Log<bool>,
    /// What the code saw go wrong. The pool would contain a failed assertion.
    faults: Log<&'static str>,
    /// The task that the code submitted.
    submitted: Mutex<Option<Handle<()>>>,
}

pub struct Seen {
    pub reports: usize,
    pub panicked: u64,
    /// For each call, whether the pool took the thread for its own.
    pub own_thread: Vec<bool>,
}

impl Scene {
    pub fn new(act: Act, on_panic: OnPanic, thread: Thread) -> Self {
        Self {
            act,
            on_panic,
            thread,
            pool: Mutex::default(),
            handle: Mutex::default(),
            sleeper: Mutex::default(),
            begun: AtomicBool::new(false),
            ended: Log::new(),
            reports: Log::new(),
            own_thread: Log::new(),
            faults: Log::new(),
            submitted: Mutex::default(),
        }
    }

    pub fn start(self: &Arc<Self>, builder: Builder) -> Arc<Pool> {
        self.start_with(builder, Default::default())
    }

    pub fn start_with<T: Task + From<Job>, Q: Queue<T>>(
        self: &Arc<Self>,
        builder: Builder,
        queue: Q,
    ) -> Arc<Pool<T, Q>> {
        self.adopt(start_with(self.reporting(builder), queue), T::from)
    }

    pub fn start_ranked<S: Shape>(self: &Arc<Self>, builder: Builder) -> Arc<RankedPool<Key<S>>> {
        self.adopt(Arc::new(self.reporting(builder).build_ranked().unwrap()), unguarded)
    }

    fn reporting(self: &Arc<Self>, builder: Builder) -> Builder {
        if self.on_panic == OnPanic::Unset {
            return builder;
        }
        let scene = self.clone();
        builder.on_panic(move |payload| _ = payload.is::<Payload>().then(|| scene.report()))
    }

    fn adopt<T: Task, Q: Queue<T>>(
        &self,
        pool: Arc<Pool<T, Q>>,
        wrap: fn(Job) -> T,
    ) -> Arc<Pool<T, Q>> {
        *self.pool.lock().unwrap() = Some(Arc::new(Subject { pool: pool.clone(), wrap }));
        pool
    }

    pub fn watch(&self, handle: Handle<()>) -> Arc<Handle<()>> {
        let handle = Arc::new(handle);
        let shared = handle.clone();
        let sleeper = set_going(Duration::ZERO, move || shared.wait_timeout(HOUR).unwrap());
        *self.sleeper.lock().unwrap() = Some(sleeper);
        self.handle.lock().unwrap().insert(handle).clone()
    }

    /// G2: once the handle has resolved, its waiter's wake-up depends on none of the user's code.
    fn join_the_sleeper(&self) {
        let sleeper = self.sleeper.lock().unwrap().take();
        sleeper.into_iter().for_each(|sleeper| sleeper.join().unwrap());
    }

    pub fn code(self: &Arc<Self>) -> impl Fn() + Clone + Send + Sync + 'static {
        let scene = self.clone();
        move || _ = (!scene.begun.swap(true, SeqCst)).then(|| scene.perform())
    }

    /// A value whose destructor is the code.
    pub fn guard(self: &Arc<Self>) -> OnDrop {
        on_drop(self.code())
    }

    fn perform(&self) {
        let payload = match self.act {
            Act::Calls(call) => return self.call(call),
            Act::PanicsTwice => Payload(Some(on_drop(|| fail("again")))),
            Act::PanicsWithoutEnd => Payload(Some(on_drop(|| drop(Endless)))),
            _ => Payload(None),
        };
        if !matches!(self.act, Act::PanicsThenCalls(_)) {
            self.ended.push(());
        }
        resume_unwind(Box::new(payload));
    }

    fn report(&self) {
        self.reports.push(());
        if let Act::PanicsThenCalls(call) = self.act {
            self.call(call);
        }
    }

    fn call(&self, call: Call) {
        let pool = self.pool.lock().unwrap().clone().unwrap();
        let handle = self.handle.lock().unwrap().clone();
        if handle.is_some_and(|handle| (handle.is_finished(), handle.cancel()).0) {
            self.join_the_sleeper();
        }
        let own = pool.is_own_thread();
        self.own_thread.push(own);
        if !own {
            pool.wait_idle_unless_held();
        }
        match call {
            Call::Join if own && self.thread != Thread::Spawner => {
                pool.submit().into_iter().for_each(|handle| handle.join().unwrap());
            }
            Call::Submit | Call::Join => *self.submitted.lock().unwrap() = pool.submit(),
            Call::Cancel => _ = pool.submit().map(|handle| handle.cancel()),
            Call::Resize => pool.resize_to_same(),
            Call::Shutdown => pool.shutdown(),
            Call::ShutdownNow => pool.shutdown_now(),
            Call::EndAnotherPool => {
                if !another_pools_thread_is_joined() {
                    self.faults.push("G8: a wait for termination leaves a thread unjoined");
                }
            }
        }
        if matches!(call, Call::Shutdown | Call::ShutdownNow) && pool.submit().is_some() {
            self.faults.push("G7: a task is accepted after a shutdown");
        }
        self.ended.push(());
    }

    /// Waits for the code, checks that the pool is none the worse, and ends the pool.
    pub fn finish(&self) -> Seen {
        self.ended.wait_for(1);
        assert_eq!(self.faults.entries(), [""; 0]);
        let submitted = self.submitted.lock().unwrap().take();
        submitted.into_iter().for_each(|handle| handle.join().unwrap());
        let panicked = self.pool.lock().unwrap().take().unwrap().end_unharmed();
        self.join_the_sleeper();
        self.handle.lock().unwrap().take();
        Seen {
            reports: self.reports.entries().len(),
            panicked,
            own_thread: self.own_thread.entries(),
        }
    }
}

/// Runs a pool to its end. Only joining its thread reports the wrapper's panic.
fn another_pools_thread_is_joined() -> bool {
    let (builder, panics) = reporting(fixed(1, 0));
    let pool =
        start(builder.spawn_with(|_, thread, body| thread.spawn(|| (body(), fail("joined")).1)));
    terminate(&pool);
    panics.entries() == ["joined"]
}

/// A pool, whatever its types of task and queue.
trait AnyPool: Send + Sync {
    fn is_own_thread(&self) -> bool;
    /// G2: an outsider's code runs at no point where the pool is waiting for that very thread.
    fn wait_idle_unless_held(&self);
    fn submit(&self) -> Option<Handle<()>>;
    fn resize_to_same(&self);
    fn shutdown(&self);
    fn shutdown_now(&self);
    /// Returns how many tasks have panicked.
    fn end_unharmed(&self) -> u64;
}

/// A pool, and how to make one of its tasks.
struct Subject<T: Task, Q: Queue<T>> {
    pool: Arc<Pool<T, Q>>,
    wrap: fn(Job) -> T,
}

impl<T: Task, Q: Queue<T>> AnyPool for Subject<T, Q> {
    fn is_own_thread(&self) -> bool {
        self.pool.wait_idle_timeout(Duration::ZERO) == Err(WaitError::WouldDeadlock)
    }

    fn wait_idle_unless_held(&self) {
        if self.pool.stats().active == 0 {
            self.pool.wait_idle().unwrap();
        }
    }

    fn submit(&self) -> Option<Handle<()>> {
        let (job, handle) = Job::with_handle(|| ());
        self.pool.try_execute((self.wrap)(job)).ok().map(|()| handle)
    }

    fn resize_to_same(&self) {
        let stats = self.pool.stats();
        _ = self.pool.resize(stats.core_workers, stats.max_workers);
    }

    fn shutdown(&self) {
        self.pool.shutdown();
    }

    fn shutdown_now(&self) {
        self.pool.shutdown_now();
    }

    fn end_unharmed(&self) -> u64 {
        assert_unharmed_with(&self.pool, self.wrap);
        terminate(&self.pool);
        self.pool.stats().panicked
    }
}
