//! Using a pool from its own tasks, hooks and destructors.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use selvedge::{Job, Pool, Queue, Ranked, Reason, Task, WaitError};

use crate::allocations::recycle_memory;
use crate::cases::check_each;
use crate::fixtures::*;

const DEADLOCKS: [Result<(), WaitError>; 4] = [Err(WaitError::WouldDeadlock); 4];

fn waits(pool: &Pool) -> [Result<(), WaitError>; 4] {
    [
        pool.wait_idle(),
        pool.wait_idle_timeout(HOUR),
        pool.wait_terminated(),
        pool.wait_terminated_timeout(HOUR),
    ]
}

/// G13: in a task, in each hook and in a thread-local's destructor.
#[test]
fn waiting_on_its_own_threads_would_deadlock() {
    let _watchdog = watchdog();
    let (shared, results) = (Later::default(), Log::new());
    let (slot, log) = (shared.clone(), results.clone());
    let wait = move || log.push(waits(&slot.pool()));
    let [first, on_start, on_stop, task, last] = [(); 5].map(|()| wait.clone());
    let builder = elastic(0, 1).on_worker_start(move |_| on_start());
    // One destructor is registered before any of the pool's thread-locals, and one after.
    let pool = shared.start(builder.on_worker_stop(move |_| on_stop()).spawn_with(
        move |_, thread, body| {
            let first = first.clone();
            thread.spawn(|| {
                at_thread_exit(first);
                body();
            })
        },
    ));
    pool.execute(task).unwrap();
    thread_local!(static LAST: OnceLock<OnDrop> = const { OnceLock::new() });
    pool.execute(|| LAST.with(|slot| _ = slot.set(on_drop(last)))).unwrap();
    terminate(&pool);
    assert_eq!(results.entries(), [DEADLOCKS; 5]);
}

/// G13: another pool's worker is an ordinary caller.
#[test]
fn another_pools_worker_may_wait() {
    let _watchdog = watchdog();
    let inner = start(fixed(1, 1));
    inner.shutdown();
    assert_eq!(on_worker(&start(fixed(1, 1)), move |_| waits(&inner)), [Ok(()); 4]);
}

/// G13: while it starts another pool's thread, and while it runs another pool's task.
#[test]
fn a_worker_stays_its_pools_own_inside_another() {
    let _watchdog = watchdog();
    let results = Log::new();
    let log = results.clone();
    on_worker(&start(fixed(1, 1)), |own| {
        let own = own.clone();
        let wait = move || log.push(own.wait_idle_timeout(Duration::ZERO));
        start(Pool::builder().inline()).execute(wait.clone()).unwrap();
        start(fixed(1, 1).spawn_with(move |_, thread, body| {
            wait();
            thread.spawn(body)
        }));
    });
    assert_eq!(results.entries(), DEADLOCKS[..2], "G13: a worker may wait for its own pool");
}

/// G5, G13: `execute` and `submit` queue beyond the capacity, and the other forms stay strict.
#[test]
fn only_the_blocking_forms_overflow() {
    let _watchdog = watchdog();
    let pool = start(fixed(1, 0));
    let (refusals, gauges) = on_worker(&pool, |pool| {
        let refusals = [
            refusal(pool.execute(|| ())),
            refusal(pool.submit(|| ())),
            refusal(pool.try_execute(|| ())),
            refusal(pool.try_submit(|| ())),
            refusal(pool.execute_timeout(|| (), Duration::ZERO)),
            refusal(pool.submit_timeout(|| (), Duration::ZERO)),
        ];
        (refusals, gauges(pool))
    });
    let (full, late) = (Some(Reason::Full), Some(Reason::TimedOut));
    assert_eq!((refusals, gauges), ([None, None, full, full, late, late], (1, 1, 2)));
    pool.wait_idle().unwrap();
    assert_eq!(pool.stats().completed, 3);
}

/// G5, G13: a timed form keeps to the capacity whatever its limit, and so waits for the shutdown.
#[test]
fn no_limit_makes_a_timed_form_overflow() {
    fn check<T: Task, Q: Queue<T>>(
        pool: Pool<T, Q>,
        wrap: fn(Job) -> T,
        form: impl FnOnce(&Pool<T, Q>) -> Option<Reason> + Send + 'static,
    ) {
        let pool = Arc::new(pool);
        let own = pool.clone();
        let (job, answer) = Job::with_handle(move || form(&own));
        pool.execute(wrap(job)).unwrap();
        _ = answer.wait_timeout(MOMENT);
        pool.shutdown();
        assert_eq!(answer.join().unwrap(), Some(Reason::ShutDown), "G13: a timed form overflows");
    }
    check_each(AGES.into_iter().chain([HOUR]), |limit| {
        let (plain, ranked) =
            (|| fixed(1, 0).build().unwrap(), fixed(1, 0).build_ranked().unwrap());
        check(plain(), Job::from, move |pool| refusal(pool.execute_timeout(|| (), limit)));
        check(plain(), Job::from, move |pool| refusal(pool.submit_timeout(|| (), limit)));
        let wrap = |job| Ranked::new(0, job);
        check(ranked, wrap, move |pool| refusal(pool.submit_ranked_timeout(0, || (), limit)));
    });
}

/// G1, G13: with the default queue, tasks that submit tasks visit each node of a tree once.
#[test]
fn recursion_walks_a_large_tree() {
    const NODES: usize = 100_000;

    fn visit(tree: Arc<(Pool, Vec<AtomicU8>)>, node: usize) {
        tree.1[node].fetch_add(1, Relaxed);
        for child in (4 * node + 1..NODES).take(4) {
            let shared = tree.clone();
            tree.0.execute(move || visit(shared, child)).unwrap();
        }
    }
    let _watchdog = watchdog();
    for workers in [1, 4] {
        let visits = Vec::from_iter((0..NODES).map(|_| AtomicU8::new(0)));
        let tree = Arc::new((Pool::new(workers).unwrap(), visits));
        let root = tree.clone();
        tree.0.execute(|| visit(root, 0)).unwrap();
        tree.0.wait_idle().unwrap();
        assert!(tree.1.iter().all(|visits| visits.load(Relaxed) == 1));
        assert_eq!(tree.0.stats().completed, NODES as u64);
    }
}

/// G13: a retired worker's thread-local destructor submits and joins, while the pool is full.
#[test]
fn a_thread_local_destructor_can_submit() {
    let _watchdog = watchdog();
    let pool = start(elastic(0, 1).queue_capacity(0).keep_alive(Duration::ZERO));
    let (exit, answers) = (Gate::new(), Log::new());
    let (pass, log) = (exit.pass(), answers.clone());
    on_worker(&pool, |pool| {
        let pool = pool.clone();
        at_thread_exit(move || {
            pass();
            log.push(on_worker(&pool, |_| 42));
        });
    });
    exit.wait_for(1);
    let _gate = hold(&pool, 1);
    exit.open();
    assert_eq!(answers.wait_for(1), [42]);
}

/// G13: a task that runs in its caller holds no lock, so it can wait for a queued one.
#[test]
fn a_caller_run_task_can_wait_for_a_queued_one() {
    let _watchdog = watchdog();
    let (pool, answers) = (start(fixed(1, 1)), Log::new());
    let gate = hold(&pool, 1);
    let (queued, log) = (pool.submit(|| 42).unwrap(), answers.clone());
    let task = move || {
        gate.open();
        log.push(queued.join().unwrap());
    };
    pool.execute_or_run(task).unwrap();
    assert_eq!(answers.entries(), [42]);
}

/// G11, G13: a captured guard can use the pool, and is gone before its task counts as done.
#[test]
fn a_captured_guard_can_use_the_pool() {
    let _watchdog = watchdog();
    let (pool, seen) = (start(fixed(1, 1)), Log::new());
    let guarded = || {
        let (pool, log) = (pool.clone(), seen.clone());
        let guard = on_drop(move || log.push(pool.stats().completed));
        move || _ = &guard
    };
    pool.execute(guarded()).unwrap();
    pool.submit(guarded()).unwrap().join().unwrap();
    assert_eq!(seen.entries(), [0, 1]);

    let _gate = hold(&pool, 1);
    assert!(pool.submit(guarded()).unwrap().cancel());
    pool.execute(guarded()).unwrap();
    drop(pool.try_execute(guarded()));
    drop(pool.force_execute(guarded()));
    drop(pool.shutdown_now());
    assert_eq!(seen.entries(), [0, 1, 2, 2, 2, 2]);
}

/// G1, G13: dropped on its own worker, a pool only shuts down, and still runs what is queued.
#[test]
fn a_task_can_drop_the_pool() {
    let _watchdog = watchdog();
    let log = Log::new();
    let stopped = log.hook();
    let pool = start(fixed(1, 2).on_worker_stop(move |_| stopped("stopped")));
    let gate = hold(&pool, 1);
    let last = pool.clone();
    pool.execute(|| drop(last)).unwrap();
    pool.execute(log.task("queued")).unwrap();
    drop(pool);
    gate.open();
    assert_eq!(log.wait_for(2), ["queued", "stopped"]);
}

/// G9, G13: a thread that has outlived its pool is a stranger to the next, even at the same address.
#[test]
fn no_pool_inherits_the_threads_of_another() {
    let _watchdog = watchdog();
    let (pool, answers) = (start(fixed(1, 1)), Log::new());
    let (gate, last, log) = (hold(&pool, 1), pool.clone(), answers.hook());
    let task = move || {
        recycle_memory();
        drop(last);
        at_thread_exit(move || log(start(elastic(0, 1).queue_capacity(1)).wait_idle()));
    };
    pool.execute(task).unwrap();
    drop(pool);
    gate.open();
    assert_eq!(answers.wait_for(1), [Ok(())], "G13: a pool takes a stranger for its own");
}
