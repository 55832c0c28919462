//! Counts that no model reaches, where a narrowed integer or a threshold would show.

use std::cell::Cell;
use std::collections::{BinaryHeap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use selvedge::{Builder, Growth, Handle, Job, Latch, Pool, Queue, Reason, Task, WaitError};

use crate::cases::{check_each, product};
use crate::custom::{Bytes, HOLD, Stack};
use crate::fixtures::*;

const OVER_8_BITS: usize = 300;
const OVER_16_BITS: usize = 66_000;

/// G12, G14: every total of `Stats`.
#[test]
fn the_totals_go_on_counting() {
    let _watchdog = watchdog();
    let (pool, tasks) = (start(fixed(1, 1024)), 0..OVER_16_BITS);
    tasks.clone().for_each(|_| pool.execute(|| fail("counted")).unwrap());
    pool.wait_idle().unwrap();
    let _gate = hold(&pool, 1);
    assert!(tasks.clone().all(|_| pool.submit(|| ()).unwrap().cancel()));
    pool.shutdown();
    assert!(tasks.clone().all(|_| pool.execute(|| ()).is_err()));
    assert_eq!(totals(&pool), [OVER_16_BITS as u64; 4]);
}

/// G1, G5, G10, G14: a long queue holds exactly its capacity, and keeps its order through cancels.
#[test]
fn a_long_queue_is_exact() {
    fn check(queue: impl Queue<Job>, hand_back: bool, newest_first: bool) {
        const CAPACITY: usize = 2 * OVER_16_BITS + 2;
        let (pool, ran) = (start_with(fixed(1, CAPACITY), queue), Log::new());
        let gate = hold(&pool, 1);
        let handles = Vec::from_iter((0..).map_while(|n| pool.try_submit(ran.task(n)).ok()));
        assert_eq!((handles.len(), pool.stats().queued), (CAPACITY, CAPACITY));
        assert!(handles.iter().skip(1).step_by(2).all(Handle::cancel));
        assert_eq!(pool.stats().queued, CAPACITY / 2);
        if hand_back {
            pool.shutdown_now().into_iter().for_each(Task::run);
            assert_eq!(ran.entries().len(), CAPACITY / 2);
        }
        gate.open();
        terminate(&pool);
        let mut ran = ran.entries();
        newest_first.then(|| ran.reverse());
        assert!(ran.into_iter().eq((0..CAPACITY).step_by(2)), "G10: lost, or out of order");
    }
    check_each([false, true], |hand_back| {
        check(VecDeque::new(), hand_back, false);
        check(Stack::default(), hand_back, true);
    });
}

/// The call that has to get past what cancelled tasks have left in the queue.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Passer {
    Worker,
    ForceExecute,
    ShutdownNow,
}

/// G12, G14: that takes no stack, however many are in a row.
#[test]
fn a_long_run_of_cancelled_tasks_is_passed() {
    const RUN: usize = 10_000;
    const STACK: usize = 128 * 1024;
    check_each([Passer::Worker, Passer::ForceExecute, Passer::ShutdownNow], |passer| {
        let pool = start(fixed(1, 2 * RUN).stack_size(STACK));
        let gate = hold(&pool, 1);
        // They are half of the queue, which is too few for a sweep.
        let handles = Vec::from_iter((0..2 * RUN).map(|_| pool.submit(|| ()).unwrap()));
        assert!(handles[..RUN].iter().all(Handle::cancel));
        (0..RUN).for_each(|_| pool.execute(|| ()).unwrap());
        let own = pool.clone();
        let call = move || match passer {
            Passer::Worker => 0,
            Passer::ForceExecute => own.force_execute(|| ()).unwrap().iter().count(),
            Passer::ShutdownNow => own.shutdown_now().len(),
        };
        let caller = std::thread::Builder::new().stack_size(STACK).spawn(call).unwrap();
        let handed_back = caller.join().unwrap();
        gate.open();
        terminate(&pool);
        let accepted = 2 * RUN + 1 + usize::from(passer == Passer::ForceExecute);
        assert_eq!(pool.stats().completed, (accepted - handed_back) as u64);
    });
}

/// G1, G5, G12: a task may have no size, and then a buffer has no limit and its slots no distance.
#[test]
fn the_smallest_tasks_fill_a_queue_exactly() {
    fn check<const N: usize>(queue: impl Queue<Bytes<N>>) {
        let pool = start_with(fixed(1, OVER_8_BITS), queue);
        for hands_back in [false, true] {
            let held = HOLD.lock();
            let accepted = (0..).take_while(|_| pool.try_execute(Bytes([0; N])).is_ok()).count();
            assert_eq!(accepted, 1 + OVER_8_BITS, "G5: the queue's capacity");
            assert!(!hands_back || pool.shutdown_now().len() == OVER_8_BITS);
            drop(held);
            pool.wait_idle().unwrap();
        }
        assert_eq!(totals(&pool), [OVER_8_BITS as u64 + 2, 0, 0, 2]);
    }
    let _watchdog = watchdog();
    check::<0>(VecDeque::new());
    check::<1>(VecDeque::new());
    check::<0>(BinaryHeap::new());
}

/// G1, G13: the two ways past the capacity have no limit of their own.
#[test]
fn a_queue_can_overflow_by_any_amount() {
    let _watchdog = watchdog();
    let jobs = || (0..OVER_16_BITS).map(|_| Job::from(|| ()));
    let pool = start_with(fixed(1, 1), VecDeque::from_iter(jobs()));
    on_worker(&pool, move |pool| jobs().for_each(|job| pool.execute(job).unwrap()));
    pool.wait_idle().unwrap();
    assert_eq!(pool.stats().completed, 2 * OVER_16_BITS as u64 + 1);
    assert_unharmed(&pool);
}

/// G5, G12: limits whose low bits are all 0, at build and in a resize. Sums and products of the
/// largest overflow, and only a queue that reserves nothing lets such a pool be built.
#[test]
fn a_large_limit_is_not_taken_for_a_small_one() {
    let powers = [8, 16, 28, 32, 48, usize::BITS - 1].map(|bits| 1_usize.checked_shl(bits));
    check_each(powers.into_iter().flatten().chain([usize::MAX - 1]), |capacity| {
        let workers = capacity.min(1 << 28);
        let built = elastic(0, workers).queue_capacity(capacity);
        let resized = start_with(elastic(0, 1).queue_capacity(capacity), Stack::default());
        resized.resize(workers, workers).unwrap();
        for pool in [start_with(built, Stack::default()), resized] {
            let _gate = hold(&pool, 3);
            assert_eq!(
                (pool.stats().max_workers, pool.stats().capacity),
                (workers, Some(capacity))
            );
            pool.resize(3, 3).unwrap();
            (0..3).for_each(|_| pool.try_execute(|| ()).unwrap());
        }
        let latch = Latch::new(capacity + 1);
        latch.count_down();
        assert_eq!(latch.count(), capacity);
        assert_eq!(latch.wait_timeout(Duration::ZERO), Err(WaitError::TimedOut));
    });
}

/// How a pool comes by its workers.
#[derive(Clone, Copy, Debug)]
enum Start {
    Prestart,
    Submits,
    Resize,
}

/// How it loses them.
#[derive(Clone, Copy, Debug)]
enum End {
    KeepAlive,
    Resize,
    Shutdown,
}

/// G2, G4, G5, G8: each has its own index, all wake for work, and all leave.
#[test]
fn hundreds_of_workers_come_and_go() {
    const WORKERS: usize = OVER_8_BITS;
    let starts = [Start::Prestart, Start::Submits, Start::Resize];
    check_each(product(starts, [End::KeepAlive, End::Resize, End::Shutdown]), |(how, end)| {
        let (started, ended) = (Log::new(), Log::new());
        let log = ended.clone();
        let builder = match how {
            Start::Prestart => fixed(WORKERS, WORKERS),
            Start::Submits => fixed(WORKERS, WORKERS).prestart(false),
            Start::Resize => fixed(1, WORKERS),
        };
        let keep_alive = if let End::KeepAlive = end { Duration::ZERO } else { HOUR };
        let builder = builder.keep_alive(keep_alive).on_worker_start(started.hook());
        let pool = start(builder.on_worker_stop(move |index| at_thread_exit(log.task(index))));
        for _ in 0..2 {
            let gate = Gate::new();
            (0..WORKERS).for_each(|_| pool.try_execute(gate.pass()).unwrap());
            matches!(how, Start::Resize).then(|| pool.resize(WORKERS, WORKERS).unwrap());
            gate.wait_for(WORKERS);
            assert_eq!(
                (gauges(&pool), pool.stats().peak_workers),
                ((WORKERS, WORKERS, 0), WORKERS)
            );
            gate.open();
            pool.wait_idle().unwrap();
        }
        match end {
            End::KeepAlive => pool.resize(1, WORKERS).unwrap(),
            End::Resize => pool.resize(1, 1).unwrap(),
            End::Shutdown => pool.shutdown(),
        }
        ended.wait_for(WORKERS - 1);
        terminate(&pool);
        assert!([started, ended].iter().all(|log| log.sorted().into_iter().eq(0..WORKERS)));
    });
}

/// G2, G16: a worker's sleeps, a pool's idle moments, and rounds of blocked submitters.
#[test]
fn it_sleeps_and_wakes_any_number_of_times() {
    let (idling, blocking) = (start(fixed(2, 0)), start(fixed(1, 0)));
    // Each step waits for another thread, which is slow on a busy machine.
    check_each((0..OVER_16_BITS).step_by(100), |_| {
        for _ in 0..100 {
            idling.try_execute(|| ()).unwrap();
            idling.wait_idle().unwrap();
        }
        (0..100).for_each(|_| blocking.execute(|| ()).unwrap());
    });
}

/// G3, G8: neither starts nor failed ones use anything up.
#[test]
fn workers_start_and_fail_any_number_of_times() {
    let _watchdog = watchdog();
    let (builder, spawns) = Spawns::limit(elastic(0, 1).keep_alive(Duration::ZERO), 0);
    let (pool, ended) = (start(builder), Log::new());
    for _ in 0..OVER_16_BITS {
        assert_eq!(refusal(pool.execute(|| ())), Some(Reason::SpawnFailed(NO_THREADS)));
    }
    spawns.allow(usize::MAX);
    for nth in 1..=OVER_8_BITS {
        let end = ended.task(());
        pool.execute(|| at_thread_exit(end)).unwrap();
        ended.wait_for(nth);
    }
    assert!(spawns.attempts.entries().iter().all(|&index| index == 0));
}

/// G13: a worker never takes a later pool for its own.
#[test]
fn every_pool_is_told_from_the_others() {
    let _watchdog = watchdog();
    on_worker(&start(fixed(1, 0)), |_| {
        (0..OVER_16_BITS).for_each(|_| fixed(0, 0).inline().build().unwrap().wait_idle().unwrap());
    });
}

/// G13: joins nest on one worker, and tasks in one caller.
#[test]
fn tasks_nest_deeply() {
    fn nest(pool: &Arc<Pool>, depth: usize) -> usize {
        depth.checked_sub(1).map_or(0, |depth| 1 + on_worker(pool, move |pool| nest(pool, depth)))
    }
    let _watchdog = watchdog();
    on_worker(&start(fixed(1, 0).stack_size(64 << 20)), |own| {
        for pool in [own, &start(fixed(0, 0).inline())] {
            assert_eq!(nest(pool, OVER_8_BITS), OVER_8_BITS);
        }
    });
}

/// How many items a map takes while its first is held up, on a pool that starts one worker.
fn window(builder: Builder, resize: Option<usize>, window: Option<usize>) -> usize {
    let pool = start(builder.growth(Growth::QueueFirst).queue_capacity(2 * OVER_16_BITS));
    resize.inspect(|&max| pool.resize(1, max).unwrap());
    // The only worker makes the call, so no item runs until the map joins one.
    on_worker(&pool, move |pool| {
        let taken = Cell::new(0);
        let items = (0..).inspect(|_| taken.set(taken.get() + 1));
        let results = pool.map(items, |n: usize| n);
        let mut results = if let Some(items) = window { results.window(items) } else { results };
        assert_eq!(results.next().unwrap().unwrap(), 0);
        taken.get()
    })
}

/// G5: four items for each of the max workers now in force, up to 4,096, unless it is set.
#[test]
fn a_maps_window_has_any_size() {
    let _watchdog = watchdog();
    for (max, items) in [(64, 256), (1023, 4092), (1024, 4096), (1025, 4096), (1 << 16, 4096)] {
        assert_eq!(window(elastic(1, max), None, None), items);
        assert_eq!(window(elastic(1, 2), Some(max), None), items);
    }
    assert_eq!(window(elastic(1, 2), None, Some(OVER_16_BITS)), OVER_16_BITS);
}

/// A caller that handles no task needs no stack for one, even in an unoptimised build.
#[test]
fn a_huge_task_takes_no_stack_from_other_calls() {
    struct Huge([u8; 1 << 16]);

    impl Task for Huge {
        fn run(self) {
            std::hint::black_box(&self.0);
        }
    }

    let _watchdog = watchdog();
    // An unoptimised worker keeps dozens of copies of its task.
    let pool = fixed(1, 1).stack_size(256 * size_of::<Huge>()).build_for::<Huge>().unwrap();
    let calls = || (pool.resize(1, 1).unwrap(), pool.stats().max_workers).1;
    let thread = std::thread::Builder::new().stack_size(size_of::<Huge>());
    let max = std::thread::scope(|scope| thread.spawn_scoped(scope, calls).unwrap().join());
    assert_eq!(max.unwrap(), 1);
}
