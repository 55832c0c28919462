//! Memory follows the live tasks, by the allocator's account.

mod support;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::collections::{BinaryHeap, VecDeque};
use std::io::ErrorKind;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::Duration;

use selvedge::{Builder, Job, Pool, Queue, Ranked, Task};

use support::{fail, until, watchdog};

const TASKS: usize = 50_000;
/// More than a pool may keep, and far less than a slot for each of [`TASKS`].
const SLACK: usize = 600 << 10;

static LIVE: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call is passed on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK.fetch_max(LIVE.fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        LIVE.fetch_sub(layout.size(), Relaxed);
        unsafe { System.dealloc(pointer, layout) };
    }
}

/// Runs one measurement at a time, and returns how far above its start the memory ever rose.
fn peak_of(measured: impl FnOnce(usize)) -> usize {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let _watchdog = watchdog();
    let start = LIVE.load(Relaxed);
    PEAK.store(start, Relaxed);
    measured(start);
    PEAK.load(Relaxed) - start
}

fn one_worker() -> Builder {
    Pool::builder().workers(1)
}

/// A job that holds its worker until the sender is dropped.
fn holder() -> (mpsc::Sender<()>, Job) {
    let (sender, receiver) = mpsc::channel();
    (sender, Job::from(move || _ = receiver.recv()))
}

/// G5: a task that submits and joins subtasks one at a time, behind one that stays queued.
#[test]
fn joined_subtasks_leave_nothing() {
    let peak = peak_of(|_| {
        let pool = Arc::new(one_worker().build().unwrap());
        let shared = pool.clone();
        let parent = move || {
            shared.execute(|| ()).unwrap();
            (0..TASKS).for_each(|_| shared.submit(|| ()).unwrap().join().unwrap());
        };
        pool.submit(parent).unwrap().join().unwrap();
        pool.wait_idle().unwrap();
    });
    assert!(peak < SLACK, "{peak} bytes");
}

/// G5: a recursion holds the tasks on its stack, not all that it has made.
#[test]
fn a_recursion_holds_only_its_depth() {
    fn fibonacci(pool: &Arc<Pool>, n: u32) -> u32 {
        if n < 2 {
            return n;
        }
        let shared = pool.clone();
        let first = pool.submit(move || fibonacci(&shared, n - 1)).unwrap();
        fibonacci(pool, n - 2) + first.join().unwrap()
    }
    for workers in [1, 2] {
        let peak = peak_of(|_| {
            let pool = Arc::new(Pool::new(workers).unwrap());
            assert_eq!(fibonacci(&pool, 22), 17_711);
            pool.wait_idle().unwrap();
        });
        assert!(peak < SLACK, "{peak} bytes");
    }
}

/// G5: a hundred tasks are live at any time, and a random one is cancelled for each that comes.
#[test]
fn cancelled_tasks_leave_nothing() {
    fn churn<T: Task, Q: Queue<T>>(pool: Pool<T, Q>, wrap: fn(Job) -> T) {
        let (_held, job) = holder();
        pool.execute(wrap(job)).unwrap();
        let (mut rng, mut live) = (fastrand::Rng::with_seed(1), Vec::new());
        for _ in 0..TASKS {
            let (job, handle) = Job::with_handle(|| ());
            pool.try_execute(wrap(job)).unwrap();
            live.push(handle);
            if live.len() > 100 {
                assert!(live.swap_remove(rng.usize(..100)).cancel());
            }
        }
    }
    let peak = peak_of(|_| {
        churn(one_worker().build().unwrap(), |job| job);
        churn(one_worker().build_ranked().unwrap(), |job| Ranked::new(0, job));
    });
    assert!(peak < SLACK, "{peak} bytes");
}

/// G5: large items stream through `map`, a few at a time.
#[test]
fn a_map_holds_a_few_items() {
    const ITEM: usize = 1 << 20;
    let peak = peak_of(|_| {
        let pool = Pool::new(2).unwrap();
        assert_eq!(pool.map((0..200).map(|_| vec![0u8; ITEM]), |item| item).count(), 200);
    });
    assert!(peak < 10 * ITEM, "{peak} bytes");
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Plain([u64; 8]);

/// Every [`Plain`] task waits for this.
static HOLD: Mutex<()> = Mutex::new(());

impl Task for Plain {
    fn run(self) {
        drop(HOLD.lock());
    }
}

/// G5: a pool that goes idle gives a spike's memory back, each time.
#[test]
fn a_spike_is_given_back() {
    fn spikes<T: Task, Q: Queue<T>>(build: impl FnOnce(Builder) -> Pool<T, Q>, task: fn() -> T) {
        let peak = peak_of(|start| {
            let pool = build(one_worker().unbounded_queue());
            for _ in 0..3 {
                let held = HOLD.lock();
                (0..TASKS).for_each(|_| pool.execute(task()).unwrap());
                drop(held);
                pool.wait_idle().unwrap();
                until(|| LIVE.load(Relaxed) < start + SLACK);
            }
        });
        assert!(peak > 2 * SLACK, "the spike was only {peak} bytes");
    }
    let plain = || Plain([0; 8]);
    spikes(|builder| builder.build_with_queue(VecDeque::new()).unwrap(), plain);
    spikes(|builder| builder.build_with_queue(BinaryHeap::new()).unwrap(), plain);
    spikes(|builder| builder.build_ranked().unwrap(), || Ranked::new(0, || Plain([0; 8]).run()));
}

/// G5: so does a bounded queue that its own tasks overflowed, though they were all cancelled.
#[test]
fn an_overflow_is_given_back() {
    let peak = peak_of(|start| {
        let pool = Arc::new(one_worker().build().unwrap());
        let shared = pool.clone();
        let parent = move || {
            let handles = Vec::from_iter((0..TASKS).map(|_| shared.submit(|| ()).unwrap()));
            handles.iter().all(|handle| handle.cancel())
        };
        assert!(pool.submit(parent).unwrap().join().unwrap());
        until(|| LIVE.load(Relaxed) < start + SLACK);
    });
    assert!(peak > 2 * SLACK, "the overflow was only {peak} bytes");
}

fn short_lived(max: usize) -> Builder {
    Pool::builder().core_workers(0).max_workers(max).keep_alive(Duration::ZERO)
}

/// G8: workers that retire join those before them, with no later spawn to do it. A thread keeps its
/// name until it is joined, and these names are large.
#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "elsewhere a retiring worker joins none")]
fn retired_threads_are_given_back() {
    const WORKERS: usize = 32;
    thread_local!(static END: Cell<Option<mpsc::Sender<()>>> = const { Cell::new(None) });
    peak_of(|start| {
        let pool = short_lived(WORKERS).name("n".repeat(SLACK)).build().unwrap();
        let holders = [(); WORKERS].map(|()| {
            let ((held, job), (end, ended)) = (holder(), mpsc::channel());
            pool.execute(|| (END.set(Some(end)), job.run()).1).unwrap();
            (held, ended)
        });
        assert!(LIVE.load(Relaxed) > start + WORKERS * SLACK, "a thread does not keep its name");
        for (held, ended) in holders {
            drop(held);
            ended.recv().unwrap_err();
        }
        let names = (LIVE.load(Relaxed) - start) / SLACK;
        assert!(names < WORKERS / 2, "G8: retired threads pile up");
    });
}

/// Panics when it is dropped, with a payload that has to be dropped too.
struct Bomb;

impl Drop for Bomb {
    fn drop(&mut self) {
        fail("payload");
    }
}

/// G5, G8, G12: a pool that goes round any of these for ever stays the same size, and so does a
/// process that keeps making such pools.
#[test]
fn no_cycle_leaks() {
    const CYCLES: usize = 200;
    type Cycle = (&'static str, fn() -> Builder, fn(&Pool));
    let submit = |pool: &Pool| {
        _ = pool.execute(|| ());
        until(|| pool.stats().workers == 0);
    };
    let cycles: [Cycle; 8] = [
        ("retirement", || short_lived(1), submit),
        (
            "failed spawn",
            || short_lived(1).spawn_with(|_, _, _| Err(ErrorKind::Other.into())),
            submit,
        ),
        ("failed hook", || short_lived(1).on_worker_start(|_| fail("set-up")), submit),
        (
            "dropped body",
            || short_lived(1).spawn_with(|_, thread, body| thread.spawn(|| drop(body))),
            submit,
        ),
        (
            "wrapper's panic",
            || {
                short_lived(1)
                    .spawn_with(|_, thread, body| thread.spawn(|| (body(), fail("wrapper")).0))
            },
            submit,
        ),
        ("payload's panic", one_worker, |pool| {
            pool.execute(|| std::panic::resume_unwind(Box::new(Bomb))).unwrap();
            pool.wait_idle().unwrap();
        }),
        (
            "timeouts",
            || one_worker().queue_capacity(0),
            |pool| {
                let ((held, job), briefly) = (holder(), Duration::from_micros(1));
                pool.execute(job).unwrap();
                assert!(pool.execute_timeout(|| (), briefly).is_err());
                assert!(pool.wait_idle_timeout(briefly).is_err());
                drop(held);
            },
        ),
        ("resize", one_worker, |pool| {
            pool.resize(2, 2).unwrap();
            pool.execute(|| ()).unwrap();
            pool.resize(1, 1).unwrap();
            until(|| pool.stats().workers == 1);
        }),
    ];
    // Threads that are still ending hold a little, but a leak shows in every try.
    let leaks = |cycle: &dyn Fn()| {
        [1, 2, 4].into_iter().all(|times| {
            let before = LIVE.load(Relaxed);
            (0..times * CYCLES).for_each(|_| cycle());
            LIVE.load(Relaxed) >= before + times * CYCLES * size_of::<usize>()
        })
    };
    for (name, builder, cycle) in cycles {
        peak_of(|_| {
            let pool = builder().build().unwrap();
            assert!(!leaks(&|| cycle(&pool)), "G5: each {name} leaks");
            assert!(!leaks(&|| cycle(&builder().build().unwrap())), "G8: a pool leaks its {name}");
        });
    }
}
