//! A cancelled task leaves the pool at once, and the others do not notice.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use selvedge::{Job, Queue, Reason, Task};

use crate::cases::{check_each, product};
use crate::custom::{Stack, Watched};
use crate::fixtures::*;
use crate::handles::is_cancelled;

const TASKS: usize = 1024;

/// Every task's number, in orders that favour no way of clearing a queue.
fn orders() -> [Vec<usize>; 4] {
    let mut shuffled = Vec::from_iter(0..TASKS);
    fastrand::Rng::with_seed(1).shuffle(&mut shuffled);
    let odd_first = (1..TASKS).step_by(2).chain((0..TASKS).step_by(2));
    [(0..TASKS).collect(), (0..TASKS).rev().collect(), odd_first.collect(), shuffled]
}

/// G2, G5, G14: each cancel makes room for exactly one task, whether or not a submitter is waiting.
#[test]
fn its_place_is_free_at_once() {
    fn check(queue: impl Queue<Job>) {
        let pool = start_with(fixed(1, TASKS), queue);
        let gate = hold(&pool, 1);
        let handles = Vec::from_iter((0..TASKS).map(|_| pool.submit(|| ()).unwrap()));
        let submitter = blocked(&pool, |pool| refusal(pool.execute(|| ())));
        assert!(handles[0].cancel());
        assert_eq!(submitter.join().unwrap(), None);
        for handle in &handles[1..] {
            assert_eq!(refusal(pool.try_submit(|| ())), Some(Reason::Full));
            assert!(handle.cancel());
            assert_eq!(refusal(pool.try_submit(|| ())), None);
        }
        gate.open();
        pool.wait_idle().unwrap();
        let tasks = TASKS as u64;
        assert_eq!(totals(&pool), [tasks + 1, 0, tasks, tasks - 1]);
    }
    let _watchdog = watchdog();
    check(VecDeque::new());
    check(Stack::default());
}

/// G10: in any order of cancelling, the tasks that stay run in the queue's order.
#[test]
fn the_others_keep_their_order() {
    fn survivors(queue: impl Queue<Job>, cancelled: &[usize]) -> Vec<usize> {
        let (pool, ran) = (start_with(fixed(1, TASKS), queue), Log::new());
        let gate = hold(&pool, 1);
        let handles = Vec::from_iter((0..TASKS).map(|n| pool.submit(ran.task(n)).unwrap()));
        assert!(cancelled.iter().all(|&n| handles[n].cancel()));
        assert_eq!(gauges(&pool), (1, 1, TASKS - cancelled.len()));
        gate.open();
        pool.wait_idle().unwrap();
        ran.entries()
    }
    let _watchdog = watchdog();
    for order in orders() {
        for cancelled in [&order[..TASKS / 3], &order[..TASKS - 10]] {
            let mut expected = order[cancelled.len()..].to_vec();
            expected.sort_unstable();
            assert_eq!(survivors(VecDeque::new(), cancelled), expected);
            expected.reverse();
            assert_eq!(survivors(Stack::default(), cancelled), expected);
        }
    }
}

/// G5: a queue holds at most twice its live tasks, for a few calls a task, in whatever order they are
/// cancelled, and also while the rest are run.
#[test]
fn a_queue_follows_its_live_tasks_at_constant_cost() {
    fn check<Q: Queue<Job> + Default>(cancelled: &[usize]) {
        let [calls, held] = [(); 2].map(|()| Arc::new(AtomicUsize::new(0)));
        let (counted, seen) = (calls.clone(), held.clone());
        let queue = Watched::<Q>::by(move |_, len| {
            counted.fetch_add(1, SeqCst);
            seen.store(len, SeqCst);
        });
        let pool = start_with(fixed(1, TASKS), queue);
        let (gate, sizes) = (hold(&pool, 1), Log::new());
        let log = sizes.clone();
        let measure = move || log.push(held.load(SeqCst));
        let handles = Vec::from_iter((0..TASKS).map(|_| pool.submit(measure.clone()).unwrap()));
        for &n in cancelled {
            assert!(handles[n].cancel());
            measure();
        }
        gate.open();
        for (live, held) in (0..TASKS).rev().zip(sizes.wait_for(TASKS)) {
            assert!(held <= 2 * live + 1, "{held} held, {live} live");
        }
        assert!(calls.load(SeqCst) <= 20 * TASKS, "{calls:?} calls");
    }
    let _watchdog = watchdog();
    for (order, cancels) in product(orders(), [TASKS, TASKS / 2]) {
        check::<VecDeque<Job>>(&order[..cancels]);
        check::<Stack>(&order[..cancels]);
    }
}

/// G1, G7: only live tasks are displaced or handed back.
#[test]
fn it_never_comes_back() {
    let _watchdog = watchdog();
    let (pool, ran) = (start(fixed(1, 4)), Log::new());
    let _gate = hold(&pool, 1);
    let handles = [0, 1, 2, 3].map(|n| pool.submit(ran.task(n)).unwrap());
    assert!(handles[0].cancel());
    assert!(pool.force_execute(ran.task(4)).unwrap().is_none());
    pool.force_execute(ran.task(5)).unwrap().unwrap().run();
    assert!(handles[3].cancel());
    assert_eq!(pool.shutdown_now().into_iter().map(Task::run).count(), 3);
    assert_eq!(ran.entries(), [1, 2, 4, 5]);
}

/// G1, G14: a job that has moved frees its place in the pool that has it now, and in no other.
#[test]
fn a_handle_follows_its_job_to_another_pool() {
    let _watchdog = watchdog();
    let pools = [(); 2].map(|()| start(fixed(1, 2)));
    let _gates = pools.each_ref().map(|pool| hold(pool, 1));
    let [kept_out, moved] = [(); 2].map(|()| pools[0].submit(|| ()).unwrap());
    let [_kept_out, job] = [(); 2].map(|()| pools[0].force_execute(|| ()).unwrap().unwrap());
    pools[1].execute(job).unwrap();
    assert!(kept_out.cancel() && moved.cancel());
    assert!(is_cancelled(kept_out) && is_cancelled(moved));
    assert_eq!(
        pools.each_ref().map(|pool| pool.stats().queued),
        [2, 0],
        "G14: a cancelled task keeps its place"
    );
    assert_eq!(pools.each_ref().map(|pool| pool.stats().cancelled), [0, 1]);
}

/// G14: a job that the pool cannot take out early still counts as cancelled when its turn comes.
#[test]
fn it_is_never_counted_as_completed() {
    let _watchdog = watchdog();
    let starting = Gate::new();
    let pass = starting.pass();
    let builder = elastic(1, 2).on_worker_start(move |index| _ = (index == 1).then(&pass));
    let (pool, starting) = (start(builder), starting);
    let gate = hold(&pool, 1);
    let carried = pool.submit(|| ()).unwrap();
    assert!(carried.cancel());

    let (job, early) = Job::with_handle(|| ());
    assert!(early.cancel());
    pool.execute(job).unwrap();

    starting.open();
    gate.open();
    pool.wait_idle().unwrap();
    assert_eq!(totals(&pool), [1, 0, 2, 0]);
}

/// G14: the place is free before the captures go, so that their destructors can use it.
#[test]
fn a_cancelled_tasks_destructor_finds_its_place_free() {
    let _watchdog = watchdog();
    let (pool, answers) = (start(fixed(1, 1)), Log::new());
    let _gate = hold(&pool, 1);
    let (shared, log) = (pool.clone(), answers.clone());
    let guard = on_drop(move || log.push(refusal(shared.try_execute(|| ()))));
    assert!(pool.submit(guard.captured()).unwrap().cancel());
    assert_eq!(answers.entries(), [None]);
}

/// G12, G14: a task made of several jobs has panicked if any did, and is never cancelled by one.
#[test]
fn a_batch_of_jobs_counts_as_one_task() {
    struct Batch([Job; 2]);
    impl Task for Batch {
        fn run(self) {
            self.0.into_iter().for_each(Job::run);
        }
    }
    #[derive(Clone, Copy, Debug, PartialEq)]
    enum Part {
        Plain,
        Returns,
        Panics,
        Cancelled,
    }
    let job = |part| {
        let (job, handle) = Job::with_handle(move || (part == Part::Panics).then(|| fail("part")));
        assert!(part != Part::Cancelled || handle.cancel());
        match part {
            Part::Plain => Job::from(|| ()),
            _ => job,
        }
    };
    let parts = [Part::Plain, Part::Returns, Part::Panics, Part::Cancelled];
    check_each(product(parts, parts), |parts| {
        let (pool, parts) = (fixed(1, 2).build_for::<Batch>().unwrap(), <[Part; 2]>::from(parts));
        pool.execute(Batch(parts.map(job))).unwrap();
        pool.wait_idle().unwrap();
        assert_eq!(totals(&pool), [1, parts.contains(&Part::Panics).into(), 0, 0]);
    });
}
