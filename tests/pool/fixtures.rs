//! Gates, logs and small pools.

use std::any::Any;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::fs;
use std::io::ErrorKind;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, OnceLock, Weak, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use proptest::test_runner::{Config, RngSeed};
use selvedge::{Builder, Job, Pool, Queue, Reason, Rejected, State, Task};

pub use crate::support::{Endless, OnDrop, error_owning, fail, on_drop, until, watchdog};

/// Long enough for a thread to go to sleep. No test fails because something took longer.
pub const MOMENT: Duration = Duration::from_millis(10);

/// A limit that only a lost wake-up would reach, and the watchdog comes first.
pub const HOUR: Duration = Duration::from_secs(3600);

/// The longest limits. The last is 0 if its milliseconds or a finer unit are cut to 64 bits.
pub const AGES: [Duration; 3] = [
    Duration::MAX,
    Duration::MAX.saturating_sub(Duration::from_nanos(1)),
    Duration::from_secs(1 << 62),
];

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub fn fixed(workers: usize, capacity: usize) -> Builder {
    elastic(workers, workers).queue_capacity(capacity)
}

pub fn elastic(core: usize, max: usize) -> Builder {
    Pool::builder().core_workers(core).max_workers(max)
}

pub fn start_with<T: Task, Q: Queue<T>>(builder: Builder, queue: Q) -> Arc<Pool<T, Q>> {
    Arc::new(builder.build_with_queue(queue).unwrap())
}

pub fn start(builder: Builder) -> Arc<Pool> {
    Arc::new(builder.build().unwrap())
}

pub fn terminate<T: Task, Q: Queue<T>>(pool: &Pool<T, Q>) {
    pool.shutdown();
    pool.wait_terminated().unwrap();
}

/// Workers, active tasks and queued tasks.
pub fn gauges<T: Task, Q: Queue<T>>(pool: &Pool<T, Q>) -> (usize, usize, usize) {
    let stats = pool.stats();
    (stats.workers, stats.active, stats.queued)
}

/// Completed, panicked, cancelled and rejected tasks.
pub fn totals<T: Task, Q: Queue<T>>(pool: &Pool<T, Q>) -> [u64; 4] {
    let stats = pool.stats();
    [stats.completed, stats.panicked, stats.cancelled, stats.rejected]
}

pub fn refusal<V, T>(result: Result<V, Rejected<T>>) -> Option<Reason> {
    result.err().map(|rejected| rejected.reason())
}

pub fn unwinds(call: impl FnOnce()) -> bool {
    catch_unwind(AssertUnwindSafe(call)).map_err(forget_if_endless).is_err()
}

/// Dropping such a payload would unwind again.
fn forget_if_endless(payload: Box<dyn Any + Send>) {
    _ = payload.downcast::<Endless>().map(std::mem::forget);
}

pub fn thread_name() -> String {
    thread::current().name().unwrap().to_owned()
}

/// A function that calls `f` the first time.
pub fn once(f: impl FnOnce() + Send + 'static) -> impl Fn() + Send + Sync + 'static {
    let f = Mutex::new(Some(f));
    move || {
        let f = f.lock().unwrap().take();
        f.into_iter().for_each(|f| f());
    }
}

/// Holds threads until it is opened. A drop opens it too, so a failed test frees its pool.
pub struct Gate {
    _key: mpsc::Sender<()>,
    door: Arc<Mutex<mpsc::Receiver<()>>>,
    arrivals: Log<()>,
}

impl Gate {
    pub fn new() -> Self {
        let (_key, door) = mpsc::channel();
        Self { _key, door: Arc::new(Mutex::new(door)), arrivals: Log::new() }
    }

    /// A function that returns once the gate is open.
    pub fn pass(&self) -> impl Fn() + Clone + Send + Sync + 'static {
        let (door, arrivals) = (self.door.clone(), self.arrivals.clone());
        move || {
            arrivals.push(());
            _ = door.lock().unwrap().recv();
        }
    }

    pub fn wait_for(&self, arrivals: usize) {
        self.arrivals.wait_for(arrivals);
    }

    pub fn open(self) {}
}

/// Keeps this many workers busy.
pub fn hold<T: Task + From<Job>, Q: Queue<T>>(pool: &Pool<T, Q>, workers: usize) -> Gate {
    hold_with(pool, T::from, workers)
}

/// [`hold`], for tasks that `wrap` makes.
pub fn hold_with<T: Task, Q: Queue<T>>(
    pool: &Pool<T, Q>,
    wrap: fn(Job) -> T,
    workers: usize,
) -> Gate {
    let gate = Gate::new();
    (0..workers).for_each(|_| pool.execute(wrap(gate.pass().into())).unwrap());
    gate.wait_for(workers);
    gate
}

/// Checks that a bounded pool goes idle, and unless it is shut down, that it still has the use of
/// every worker and of exactly its capacity.
pub fn assert_unharmed<T: Task + From<Job>, Q: Queue<T>>(pool: &Pool<T, Q>) {
    assert_unharmed_with(pool, T::from);
}

/// [`assert_unharmed`], for tasks that `wrap` makes.
pub fn assert_unharmed_with<T: Task, Q: Queue<T>>(pool: &Pool<T, Q>, wrap: fn(Job) -> T) {
    pool.wait_idle().unwrap();
    let stats = pool.stats();
    assert_eq!((stats.active, stats.queued), (0, 0), "G12: an idle pool still counts a task");
    if pool.state() != State::Running || stats.max_workers == 0 {
        return;
    }
    let (gate, ran) = (hold_with(pool, wrap, stats.max_workers), Log::new());
    let accepted =
        (0..).take_while(|_| pool.try_execute(wrap(ran.task(()).into())).is_ok()).count();
    assert_eq!(Some(accepted), stats.capacity, "G12: the queue's capacity has changed");
    gate.open();
    pool.wait_idle().unwrap();
    assert_eq!(ran.entries().len(), accepted, "G1: an accepted task has not run");
}

/// Makes a call on a new thread. Returns after `pause`, and once that thread sleeps or has ended.
pub fn set_going<R: Send + 'static>(
    pause: Duration,
    call: impl FnOnce() -> R + Send + 'static,
) -> JoinHandle<R> {
    let (sender, statuses) = mpsc::channel();
    let caller = thread::spawn(move || {
        // Only Linux tells whether a thread sleeps.
        sender.send(fs::canonicalize("/proc/thread-self/status").unwrap_or_default()).unwrap();
        call()
    });
    let status = statuses.recv().unwrap();
    thread::sleep(pause);
    until(|| !fs::read_to_string(&status).is_ok_and(|status| status.contains("State:\tR")));
    caller
}

/// Makes a call on a new thread, and checks that it does not return.
pub fn blocked<S: Send + Sync + 'static, R: Send + 'static>(
    subject: &Arc<S>,
    call: impl FnOnce(&S) -> R + Send + 'static,
) -> JoinHandle<R> {
    let subject = subject.clone();
    let caller = set_going(MOMENT, move || call(&subject));
    assert!(!caller.is_finished(), "the call did not block");
    caller
}

/// Makes a call from inside a task.
pub fn on_worker<Q: Queue<Job>, R: Send + 'static>(
    pool: &Arc<Pool<Job, Q>>,
    call: impl FnOnce(&Arc<Pool<Job, Q>>) -> R + Send + 'static,
) -> R {
    let shared = pool.clone();
    pool.submit(move || call(&shared)).unwrap().join().unwrap()
}

/// Lets a hook reach the pool that it is a setting of, once that has been built.
pub struct Later<T: Task = Job, Q: Queue<T> = VecDeque<T>>(Arc<OnceLock<Weak<Pool<T, Q>>>>);

impl<T: Task, Q: Queue<T>> Later<T, Q> {
    pub fn set(&self, pool: &Arc<Pool<T, Q>>) {
        self.0.set(Arc::downgrade(pool)).unwrap();
    }

    pub fn pool(&self) -> Arc<Pool<T, Q>> {
        self.0.get().unwrap().upgrade().unwrap()
    }
}

impl Later {
    pub fn start(&self, builder: Builder) -> Arc<Pool> {
        let pool = start(builder);
        self.set(&pool);
        pool
    }
}

impl<T: Task, Q: Queue<T>> Default for Later<T, Q> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<T: Task, Q: Queue<T>> Clone for Later<T, Q> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

/// What happened on other threads, in order.
#[derive(Clone)]
pub struct Log<T>(Arc<Mutex<Vec<T>>>);

impl<T: Clone + Send + 'static> Log<T> {
    pub fn new() -> Self {
        Self(Arc::default())
    }

    pub fn push(&self, entry: T) {
        self.0.lock().unwrap().push(entry);
    }

    /// A hook that logs its argument.
    pub fn hook(&self) -> impl Fn(T) + Send + Sync + 'static {
        let log = self.clone();
        move |entry| log.push(entry)
    }

    /// A task that logs `entry`.
    pub fn task(&self, entry: T) -> impl FnOnce() + Send + 'static {
        let log = self.clone();
        move || log.push(entry)
    }

    pub fn entries(&self) -> Vec<T> {
        self.0.lock().unwrap().clone()
    }

    pub fn sorted(&self) -> Vec<T>
    where
        T: Ord,
    {
        let mut entries = self.entries();
        entries.sort();
        entries
    }

    pub fn wait_for(&self, entries: usize) -> Vec<T> {
        until(|| self.0.lock().unwrap().len() >= entries);
        self.entries()
    }
}

/// Logs the message of each panic that reaches `on_panic`.
pub fn reporting(builder: Builder) -> (Builder, Log<&'static str>) {
    let log = Log::new();
    let hook = log.hook();
    (builder.on_panic(move |payload| hook(payload.downcast_ref().map_or("other", |s| *s))), log)
}

/// Runs `f` in the destructor of one of the calling thread's thread-locals.
pub fn at_thread_exit(f: impl FnOnce() + Send + 'static) {
    thread_local!(static GUARDS: RefCell<Vec<OnDrop>> = const { RefCell::new(Vec::new()) });
    GUARDS.with_borrow_mut(|guards| guards.push(on_drop(f)));
}

pub const NO_THREADS: ErrorKind = ErrorKind::OutOfMemory;

/// A `spawn_with` may report its failure as it likes.
pub const SPAWN_ERRORS: [ErrorKind; 5] = [
    NO_THREADS,
    ErrorKind::WouldBlock,
    ErrorKind::Interrupted,
    ErrorKind::PermissionDenied,
    ErrorKind::Other,
];

/// Returns a pool that cannot spawn, and that has just refused a submit. The `spawn_with` for that
/// submit has called `queue_tasks`, so those were stranded.
pub fn strand<T: Task + From<Job>, Q: Queue<T>>(
    queue: Q,
    queue_tasks: impl FnOnce(&Arc<Pool<T, Q>>) + Send + 'static,
) -> Arc<Pool<T, Q>> {
    let (later, queue_tasks) = (Later::default(), Mutex::new(Some(queue_tasks)));
    let own = later.clone();
    let builder = elastic(0, 1).spawn_with(move |_, _, _| {
        let queue_tasks = queue_tasks.lock().unwrap().take().ok_or(NO_THREADS)?;
        queue_tasks(&own.pool());
        Err(NO_THREADS.into())
    });
    let pool = start_with(builder, queue);
    later.set(&pool);
    assert_eq!(refusal(pool.try_execute(Job::from(|| ()))), Some(Reason::SpawnFailed(NO_THREADS)));
    pool
}

/// How many more spawns succeed. The rest fail with [`NO_THREADS`].
#[derive(Clone)]
pub struct Spawns {
    left: Arc<AtomicUsize>,
    /// The index of each spawn that was tried.
    pub attempts: Log<usize>,
}

impl Spawns {
    pub fn limit(builder: Builder, left: usize) -> (Builder, Self) {
        let spawns = Self { left: Arc::new(left.into()), attempts: Log::new() };
        let Self { left, attempts } = spawns.clone();
        let builder = builder.spawn_with(move |index, thread, body| {
            attempts.push(index);
            left.try_update(SeqCst, SeqCst, |left| left.checked_sub(1)).or(Err(NO_THREADS))?;
            thread.spawn(body)
        });
        (builder, spawns)
    }

    pub fn allow(&self, left: usize) {
        self.left.store(left, SeqCst);
    }
}
