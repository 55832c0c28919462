//! Settings: their defaults, and those that `build` refuses.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;

use selvedge::{BuildError, Builder, Growth, Job, Pool, Reason, State};

use crate::cases::{check_each, product};
use crate::custom::Wrapper;
use crate::fixtures::*;

const LARGEST_MAX: usize = (1 << 29) - 1;

pub fn cpus() -> usize {
    thread::available_parallelism().unwrap().get()
}

fn error(builder: Builder) -> BuildError {
    builder.build().unwrap_err()
}

/// The workers after `build`, the workers once the pool is full, and the tasks then queued.
fn measure(builder: Builder) -> (usize, usize, usize) {
    let pool = start(builder);
    let (core, gate) = (pool.stats().workers, Gate::new());
    let first_refusal = (0..1 << 16).find_map(|_| refusal(pool.try_execute(gate.pass())));
    assert_eq!(first_refusal, Some(Reason::Full));
    (core, pool.stats().workers, pool.stats().queued)
}

/// G5: a worker for each CPU, and 1,024 places.
#[test]
pub fn the_defaults() {
    let _watchdog = watchdog();
    assert_eq!(measure(Pool::builder()), (cpus(), cpus(), 1024), "G5: the default size");
    assert_eq!(Growth::default(), Growth::WorkersFirst);

    let pool = Pool::new(3).unwrap();
    assert_eq!(pool.state(), State::Running);
    assert_eq!((gauges(&pool), pool.stats().peak_workers, totals(&pool)), ((3, 0, 0), 3, [0; 4]));
}

/// G5: a bound left unset moves to fit the other, whatever the order of calls.
#[test]
pub fn an_unset_bound_fits_the_other() {
    let _watchdog = watchdog();
    let (builder, many) = (|| Pool::builder().queue_capacity(0), cpus() + 1);
    assert_eq!(measure(builder().core_workers(many)), (many, many, 0));
    assert_eq!(measure(builder().core_workers(0)), (0, cpus(), 0));
    assert_eq!(measure(builder().max_workers(many)), (cpus(), many, 0));
    assert_eq!(measure(builder().max_workers(1)), (1, 1, 0));
    assert_eq!(measure(builder().max_workers(3).core_workers(1)), (1, 3, 0));
    assert_eq!(measure(builder().core_workers(1).max_workers(3)), (1, 3, 0));
    assert_eq!(measure(builder().workers(2).max_workers(3)), (2, 3, 0));
    assert_eq!(measure(builder().max_workers(3).workers(2)), (2, 3, 0));
    assert_eq!(measure(builder().core_workers(1).workers(2)), (1, 2, 0));
    assert_eq!(measure(builder().growth(Growth::QueueFirst).max_workers(many)), (cpus(), many, 0));
    assert_eq!(start(builder().unbounded_queue().max_workers(many)).stats().workers, cpus());
}

/// G5: whether such a pool builds does not depend on the number of CPUs.
#[test]
pub fn an_unset_bound_is_never_unreachable() {
    let _watchdog = watchdog();
    let builder = || Pool::builder().growth(Growth::QueueFirst).unbounded_queue();
    for n in [1, cpus() + 1] {
        assert_eq!(start(builder().core_workers(n)).stats().workers, n);
        assert_eq!(start(builder().max_workers(n)).stats().workers, n);
    }
    assert_eq!(on_worker(&start(builder().core_workers(0)), |pool| gauges(pool)), (1, 1, 0));
}

/// G5: of the two queue settings, the later wins.
#[test]
fn the_later_queue_setting_wins() {
    let _watchdog = watchdog();
    assert_eq!(measure(elastic(1, 1).unbounded_queue().queue_capacity(2)), (1, 1, 2));

    let pool = start(fixed(1, 2).unbounded_queue());
    let _gate = hold(&pool, 1);
    (0..2000).for_each(|_| pool.try_execute(|| ()).unwrap());
    assert_eq!(gauges(&pool), (1, 1, 2000));
}

/// G5, G6: bounds that no pool could keep.
#[test]
fn bad_bounds_are_named() {
    let _watchdog = watchdog();
    assert!(matches!(Pool::new(0), Err(BuildError::NoWorkers)));
    assert!(matches!(error(Pool::builder().max_workers(0)), BuildError::NoWorkers));
    assert!(matches!(error(elastic(3, 2)), BuildError::CoreAboveMax { core: 3, max: 2 }));
    for max in [LARGEST_MAX + 1, usize::MAX] {
        assert!(matches!(error(elastic(0, max)), BuildError::MaxTooLarge(n) if n == max));
        assert!(matches!(error(Pool::builder().core_workers(max)), BuildError::MaxTooLarge(_)));
    }
    assert_eq!(on_worker(&start(elastic(0, LARGEST_MAX)), |pool| gauges(pool)), (1, 1, 0));
}

/// G5: `QueueFirst` never fills an unbounded queue, so it stops at core, or at one worker.
#[test]
fn an_unreachable_max_is_refused() {
    let _watchdog = watchdog();
    let builder = |core, max| elastic(core, max).growth(Growth::QueueFirst).unbounded_queue();
    assert!(matches!(error(builder(0, 2)), BuildError::UnreachableMax));
    assert!(matches!(error(builder(2, 3)), BuildError::UnreachableMax));
    assert!(builder(0, 1).build().is_ok());
    assert!(builder(2, 2).build().is_ok());
}

/// G12: what would make std panic or abort is an error.
#[test]
fn a_huge_queue_and_a_nul_are_refused() {
    let _watchdog = watchdog();
    for capacity in [usize::MAX / 2, usize::MAX] {
        assert!(matches!(error(fixed(1, capacity)), BuildError::QueueTooLarge(_)));
    }
    assert!(matches!(error(fixed(1, 1).name("a\0b").prestart(false)), BuildError::NulInName));
}

/// G12, G13: a start hook has panicked, and then a spawn fails. The error's destructor holds no lock,
/// so it can wait for a second start to fail, and its own panic is contained.
#[test]
fn a_build_that_fails_twice_does_not_unwind() {
    let watchdog = watchdog();
    watchdog.feed("G13: a start cannot fail while an error is being dropped.".to_owned());
    let (spawns, started, stopped) = (AtomicUsize::new(0), AtomicUsize::new(0), Log::new());
    let dropping = Log::new();
    let (stop, awaited) = (stopped.hook(), dropping.clone());
    // If the first thread ended, the spawn would count as one to retry, and drop its error itself.
    let builder = fixed(3, 0).on_worker_stop(move |index| _ = (stop(index), awaited.wait_for(1)));
    let awaited = dropping.clone();
    let builder = builder.on_worker_start(move |_| {
        awaited.wait_for(started.fetch_add(1, SeqCst));
        fail("hook");
    });
    let (builder, panics) = reporting(builder.spawn_with(move |_, thread, body| {
        if spawns.fetch_add(1, SeqCst) != 2 {
            return thread.spawn(body);
        }
        stopped.wait_for(1);
        let (announce, stopped) = (dropping.task(()), stopped.clone());
        Err(error_owning(on_drop(move || {
            announce();
            stopped.wait_for(2);
            fail("error");
        })))
    }));
    assert!(matches!(error(builder), BuildError::StartHookPanicked(_)));
    assert_eq!(panics.entries(), ["hook", "hook", "error"]);
}

/// G4: `build` waits for every start hook, and then each core worker counts as idle.
#[test]
fn prestart_waits_for_the_start_hooks() {
    let _watchdog = watchdog();
    let gate = Gate::new();
    let building = blocked(&gate.pass().into(), |pass| {
        let pass = pass.clone();
        start(fixed(3, 0).on_worker_start(move |_| pass()))
    });
    gate.wait_for(3);
    gate.open();
    let (pool, gate) = (building.join().unwrap(), Gate::new());
    (0..3).for_each(|_| pool.try_execute(gate.pass()).unwrap());
    assert_eq!(gauges(&pool), (3, 3, 0));
}

/// G5: below core a submit starts a worker, even while another is idle.
#[test]
fn a_lazy_pool_starts_a_worker_for_each_submit() {
    let _watchdog = watchdog();
    let pool = start(fixed(2, 8).prestart(false));
    for workers in [0, 1, 2, 2] {
        assert_eq!(gauges(&pool), (workers, 0, 0));
        pool.execute(|| ()).unwrap();
        pool.wait_idle().unwrap();
    }
}

/// What has happened to a job before it comes to a build in the user's queue.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Past {
    Nothing,
    Cancelled,
    HandedBack,
    HandedBackAndCancelled,
}

/// G1, G12: each task's destructor panics, and that costs no other task its run.
#[test]
fn a_queue_may_hold_jobs_with_any_past() {
    use Past::*;
    let pasts = [Nothing, Cancelled, HandedBack, HandedBackAndCancelled];
    check_each(product(pasts, [false, true]), |(past, prestart)| {
        let ran = Log::new();
        let (mut job, handle) = Job::with_handle(ran.task("first"));
        if matches!(past, HandedBack | HandedBackAndCancelled) {
            let former = start(fixed(1, 1));
            let _gate = hold(&former, 1);
            former.execute(job).unwrap();
            job = former.shutdown_now().remove(0);
        }
        let is_cancelled = matches!(past, Cancelled | HandedBackAndCancelled) && handle.cancel();
        let jobs = [job, Job::from(ran.task("second"))];
        let queue = VecDeque::from(jobs.map(|job| Wrapper(job, Some(on_drop(|| fail("drop"))))));
        let (builder, panics) = reporting(fixed(1, 0).prestart(prestart));
        terminate(&start_with(builder, queue));
        assert_eq!(ran.entries(), ["first", "second"][usize::from(is_cancelled)..]);
        assert_eq!(panics.entries(), ["drop"; 2]);
    });
}
