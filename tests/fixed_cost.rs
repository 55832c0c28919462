//! What a pool allocates, measured by a counting allocator, and what else it holds.

mod support;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::hint::black_box;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use selvedge::{Builder, Job, Pool, Task};

use support::{fail, watchdog};

/// The bytes requested by the threads of one test. Those of the harness are not its business.
struct Meter(AtomicUsize);

thread_local!(static ATTACHED: Cell<Option<&'static Meter>> = const { Cell::new(None) });

impl Meter {
    const fn new() -> Self {
        Self(AtomicUsize::new(0))
    }

    fn attach(&'static self) {
        ATTACHED.set(Some(self));
    }

    /// Counts the calling thread and the pool's workers.
    fn builder(&'static self) -> Builder {
        self.attach();
        Pool::builder().on_worker_start(|_| self.attach())
    }

    fn count(bytes: usize) {
        if let Some(meter) = ATTACHED.get() {
            meter.0.fetch_add(bytes, SeqCst);
        }
    }

    /// The bytes since the last reading.
    fn take(&self) -> usize {
        self.0.swap(0, SeqCst)
    }
}

struct Counting;

// SAFETY: every request goes unchanged to `System`. The provided `realloc` and `alloc_zeroed` call
// `alloc`, so they are counted too.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        Meter::count(layout.size());
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) };
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// glibc calls this, behind Rust's allocator, to register a thread-local's destructor.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[unsafe(no_mangle)]
extern "C" fn calloc(count: usize, size: usize) -> *mut std::ffi::c_void {
    unsafe extern "C" {
        fn __libc_calloc(count: usize, size: usize) -> *mut std::ffi::c_void;
    }
    Meter::count(count.saturating_mul(size));
    // SAFETY: this is glibc's own `calloc`, which accepts any arguments.
    unsafe { __libc_calloc(count, size) }
}

/// G15: the meter sees a worker's allocations, so its zeros mean something.
#[test]
fn the_meter_counts_workers() {
    static METER: Meter = Meter::new();
    let _watchdog = watchdog();
    let pool = METER.builder().workers(1).build().unwrap();
    METER.take();
    pool.execute(|| drop(black_box(vec![0u8; 1 << 20]))).unwrap();
    pool.wait_idle().unwrap();
    assert!(METER.take() >= 1 << 20);
}

/// G15: a larger max costs nothing until it is used, and each queue slot costs one task in the
/// queue and one in the inbox.
#[test]
fn memory_follows_capacity_and_not_max() {
    static METER: Meter = Meter::new();
    let _watchdog = watchdog();
    let bytes = |max, capacity| {
        let builder = METER.builder().core_workers(0).max_workers(max).queue_capacity(capacity);
        METER.take();
        let _pool = builder.build().unwrap();
        METER.take()
    };
    assert_eq!(bytes((1 << 29) - 1, 100), bytes(1, 100), "G15: an unused max costs memory");
    assert_eq!(bytes(1, 1100) - bytes(1, 100), 2 * 1000 * size_of::<Job>(), "G15: a slot's cost");
}

/// G15: with `smallbox` five words fit in the job. Any other closure takes a box of its own size,
/// and running it takes nothing.
#[test]
fn a_job_allocates_only_for_a_large_closure() {
    fn check<const WORDS: usize>() {
        static METER: Meter = Meter::new();
        METER.attach();
        let words = [7usize; WORDS];
        black_box(Job::from(move || _ = black_box(words))).run();
        let expected = match WORDS {
            _ if cfg!(not(feature = "smallbox")) => WORDS,
            ..=5 => 0,
            // The closure is in an `Option`.
            _ => WORDS + 1,
        };
        assert_eq!(METER.take(), expected * size_of::<usize>(), "G15: a job of {WORDS} words");
    }
    check::<0>();
    check::<1>();
    check::<5>();
    check::<6>();
    check::<100>();
}

/// G5: a map takes no input while a result is ready, whether or not the locks poll. So where each
/// item ends at once, it holds only one.
#[test]
fn a_map_holds_no_item_behind_a_ready_result() {
    let _watchdog = watchdog();
    let (pool, taken) = (Pool::builder().inline().build().unwrap(), Cell::new(0));
    let items = (0..6).inspect(|n| taken.set(n + 1));
    let results = pool.map(items, |n| (n % 2 == 1).then(|| fail("item"))).window(100);
    let taken_at_each = Vec::from_iter(results.map(|_| taken.get()));
    assert_eq!(taken_at_each, [1, 2, 3, 4, 5, 6], "G5: a map takes input past a ready result");
}

/// parking_lot allocates when a thread first parks.
#[cfg(not(feature = "parking_lot"))]
mod with_std_locks {
    use std::collections::{TryReserveError, VecDeque};
    use std::sync::{Arc, Barrier, OnceLock, Weak};
    use std::thread;
    use std::time::Duration;

    use selvedge::{Growth, Latch, Queue, Reason, Rejected, State, WaitError};

    use super::*;
    use crate::support::until;

    const WORKERS: usize = 5;
    const MOMENT: Duration = Duration::from_millis(2);

    enum Step {
        Pass,
        Wait(Arc<Latch>),
    }

    impl Task for Step {
        fn run(self) {
            if let Self::Wait(gate) = self {
                gate.wait();
            }
        }
    }

    fn refusal<V>(result: Result<V, Rejected<Step>>) -> Option<Reason> {
        result.err().map(|rejected| rejected.reason())
    }

    /// Fills the pool, meets each kind of refusal and wait, and then lets it drain.
    fn fill_and_drain(pool: &Pool<Step>, capacity: usize, gate: &Arc<Latch>, blocked: &Latch) {
        for _ in 0..WORKERS + capacity {
            pool.try_execute(Step::Wait(gate.clone())).unwrap();
        }
        assert_eq!(refusal(pool.try_execute(Step::Pass)), Some(Reason::Full));
        assert_eq!(refusal(pool.execute_timeout(Step::Pass, MOMENT)), Some(Reason::TimedOut));
        assert_eq!(refusal(pool.force_execute(Step::Pass)).is_some(), capacity == 0);
        assert_eq!(pool.wait_idle_timeout(MOMENT), Err(WaitError::TimedOut));
        assert_eq!(pool.wait_terminated_timeout(MOMENT), Err(WaitError::TimedOut));
        blocked.count_down();
        (0..1000).for_each(|_| pool.execute(Step::Pass).unwrap());
        pool.wait_idle().unwrap();
        thread::sleep(MOMENT);
    }

    /// G15: from the moment that `build` returns until the pool is dropped, with no warm-up.
    #[test]
    fn a_fixed_pool_allocates_and_spawns_nothing() {
        static METER: Meter = Meter::new();
        static SPAWNS: AtomicUsize = AtomicUsize::new(0);
        let _watchdog = watchdog();
        // The last reserves far more than a pool keeps after a spike.
        for capacity in [0, 1, 100, 100_000] {
            let rounds = [(); 3].map(|()| (Arc::new(Latch::new(1)), Arc::new(Latch::new(1))));
            let builder = METER.builder().workers(WORKERS).queue_capacity(capacity);
            let builder = builder.keep_alive(Duration::ZERO).spawn_with(|_, thread, body| {
                SPAWNS.fetch_add(1, SeqCst);
                thread.spawn(body)
            });
            let opener = rounds.clone();
            thread::spawn(move || {
                for (gate, blocked) in opener {
                    blocked.wait();
                    thread::sleep(MOMENT);
                    gate.count_down();
                }
            });
            let pool = builder.build_for::<Step>().unwrap();
            assert!(METER.take() > 0);

            for (gate, blocked) in &rounds {
                fill_and_drain(&pool, capacity, gate, blocked);
            }
            assert_eq!(pool.stats().workers, WORKERS);
            pool.shutdown();
            assert_eq!(refusal(pool.execute(Step::Pass)), Some(Reason::ShutDown));
            until(|| pool.state() == State::Terminated);
            drop(pool);
            assert_eq!(
                (METER.take(), SPAWNS.swap(0, SeqCst)),
                (0, WORKERS),
                "G15: the pool allocates or spawns after build"
            );
        }
    }

    /// G15: nor does running a task in the caller, even for the first time on that thread.
    #[test]
    fn a_caller_run_task_allocates_nothing() {
        static METER: Meter = Meter::new();
        let _watchdog = watchdog();
        let pool = METER.builder().workers(1).queue_capacity(0).build_for::<Step>().unwrap();
        let gate = Arc::new(Latch::new(1));
        pool.execute(Step::Wait(gate.clone())).unwrap();
        METER.take();
        pool.execute_or_run(Step::Pass).unwrap();
        let (bytes, completed) = (METER.take(), pool.stats().completed);
        gate.count_down();
        assert_eq!((bytes, completed), (0, 1), "G15: a task run by its caller allocates");
    }

    /// G15: nor does `stop_requested`, on a thread that has never run a task.
    #[test]
    fn stop_requested_allocates_nothing() {
        static METER: Meter = Meter::new();
        METER.attach();
        assert_eq!((selvedge::stop_requested(), METER.take()), (false, 0), "G15: it allocates");
    }

    /// G15: once the queue has shrunk after an overflow, both buffers still have their slots.
    #[test]
    fn an_overflow_leaves_the_reservation() {
        static METER: Meter = Meter::new();
        const CAPACITY: usize = 50;
        let _watchdog = watchdog();
        let builder = METER.builder().workers(1).queue_capacity(CAPACITY);
        let (pool, empty) = (Arc::new(builder.build_for().unwrap()), Chore(Arc::new(|| ())));
        let (own, subtask) = (pool.clone(), empty.clone());
        let overflow = move || (0..100_000).for_each(|_| own.execute(subtask.clone()).unwrap());
        let meeting = Arc::new(Barrier::new(2));
        let theirs = meeting.clone();
        let hold = Chore(Arc::new(move || _ = (theirs.wait(), theirs.wait())));
        Pool::<Chore>::execute(&pool, Chore(Arc::new(overflow))).unwrap();
        pool.wait_idle().unwrap();
        METER.take();
        // The buffers change places each time.
        for _ in 0..3 {
            pool.execute(hold.clone()).unwrap();
            meeting.wait();
            (0..CAPACITY).for_each(|_| pool.execute(empty.clone()).unwrap());
            meeting.wait();
            pool.wait_idle().unwrap();
        }
        assert_eq!(METER.take(), 0, "G15: a pool allocates after it has shrunk");
    }

    /// A task that can be copied without allocating.
    #[derive(Clone)]
    struct Chore(Arc<dyn Fn() + Send + Sync>);

    impl Task for Chore {
        fn run(self) {
            self.0();
        }
    }

    /// A queue of a user's own, which has no inbox.
    #[derive(Default)]
    struct Stack(Vec<Chore>);

    impl Queue<Chore> for Stack {
        fn push(&mut self, chore: Chore) {
            self.0.push(chore);
        }

        fn pop(&mut self) -> Option<Chore> {
            self.0.pop()
        }

        fn len(&self) -> usize {
            self.0.len()
        }

        fn reserve(&mut self, slots: usize) -> Result<(), TryReserveError> {
            self.0.try_reserve_exact(slots)
        }
    }

    /// Every call that does not wait for long. `stats` moves the inbox's tasks behind the queue's.
    fn call_briefly<Q: Queue<Chore>>(pool: &Pool<Chore, Q>, chore: &Chore, workers: usize) {
        (0..3).for_each(|_| _ = (pool.try_execute(chore.clone()), pool.stats()));
        _ = pool.execute_timeout(chore.clone(), Duration::from_nanos(1));
        _ = pool.execute_or_run(chore.clone());
        _ = pool.resize(workers, workers);
        _ = pool.wait_idle_timeout(Duration::ZERO);
        _ = pool.wait_terminated_timeout(Duration::ZERO);
    }

    /// G15: nor does any call, from a task, a stop hook or outside, with any queue and many workers.
    #[test]
    fn no_thread_of_a_fixed_pool_allocates() {
        fn check<Q: Queue<Chore> + Default>(workers: usize, growth: Growth) {
            static METER: Meter = Meter::new();
            let (shared, empty) = (Arc::new(OnceLock::<Weak<_>>::new()), Chore(Arc::new(|| ())));
            let slot = shared.clone();
            let calls =
                move || call_briefly::<Q>(&slot.get().unwrap().upgrade().unwrap(), &empty, workers);
            let (in_task, in_hook) = (calls.clone(), calls.clone());
            let meeting = Arc::new(Barrier::new(workers + 1));
            let theirs = meeting.clone();
            let task = Chore(Arc::new(move || _ = (theirs.wait(), in_task(), theirs.wait())));
            let builder = METER.builder().workers(workers).queue_capacity(4).growth(growth);
            let builder = builder.on_worker_stop(move |_| in_hook());
            let pool = Arc::new(builder.build_with_queue(Q::default()).unwrap());
            shared.set(Arc::downgrade(&pool)).unwrap();
            METER.take();
            for _ in 0..3 {
                (0..workers).for_each(|_| pool.execute(task.clone()).unwrap());
                _ = (meeting.wait(), calls(), meeting.wait(), pool.wait_idle());
                _ = (calls(), pool.wait_idle());
            }
            assert!(pool.shutdown_now().is_empty());
            _ = (calls(), pool.wait_terminated(), calls());
            assert_eq!(METER.take(), 0, "G15: {workers} workers under {growth:?} allocate");
        }

        let _watchdog = watchdog();
        // std has thresholds of its own: a stable sort allocates only beyond 512 words.
        for (workers, growth) in [(1, Growth::QueueFirst), (520, Growth::WorkersFirst)] {
            check::<VecDeque<Chore>>(workers, growth);
            check::<Stack>(workers, growth);
        }
    }

    /// G15: the formula in the docs. The queue and the inbox each have a slot for every task that
    /// may wait and for every worker, and a worker has one more, for its first task. Freed bytes
    /// count too, so this bounds the peak.
    #[test]
    fn a_fixed_pool_keeps_to_the_memory_formula() {
        struct Bytes<const N: usize>([u8; N]);

        impl<const N: usize> Task for Bytes<N> {
            fn run(self) {}
        }

        fn check<const N: usize>(workers: usize, capacity: usize) {
            static METER: Meter = Meter::new();
            METER.attach();
            METER.take();
            let builder = Pool::builder().workers(workers).queue_capacity(capacity);
            // A worker allocates before its start hook, so that would be too late to attach.
            let builder = builder.spawn_with(|_, thread, body| {
                thread.spawn(|| {
                    METER.attach();
                    body();
                })
            });
            let _pool = builder.build_for::<Bytes<N>>().unwrap();
            let (bytes, tasks) = (METER.take(), (2 * capacity + 3 * workers) * N);
            let formula = tasks..=tasks + (workers + 2) * 1024;
            assert!(
                formula.contains(&bytes),
                "G15: {workers} workers, {capacity} × {N}: {bytes} bytes"
            );
        }

        let _watchdog = watchdog();
        for (workers, capacity) in [(1, 0), (1, 1000), (5, 3), (33, 100)] {
            check::<8>(workers, capacity);
            // Larger than the formula's slack at 5 workers, so that one slot more or less shows.
            check::<8192>(workers, capacity);
        }
    }
}
