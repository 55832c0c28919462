//! A handle's ways to resolve, as a blocking call and as a future.

use std::cell::Cell;
use std::future::Future;
use std::mem::ManuallyDrop;
use std::pin::Pin;
use std::ptr;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, RawWaker, RawWakerVTable, Wake, Waker};
use std::time::Duration;

use selvedge::{Handle, Job, JoinError, Pool, Task, WaitError};

use crate::allocations::allocations;
use crate::cases::{check_each, product};
use crate::fixtures::*;

struct OnWake<F>(F);

impl<F: Fn()> Wake for OnWake<F> {
    fn wake(self: Arc<Self>) {
        self.0();
    }
}

pub fn waker(on_wake: impl Fn() + Send + Sync + 'static) -> Waker {
    Waker::from(Arc::new(OnWake(on_wake)))
}

/// Polls once, with a waker that calls `on_wake`.
pub fn poll<R>(
    handle: &mut Handle<R>,
    on_wake: impl Fn() + Send + Sync + 'static,
) -> Poll<Result<R, JoinError>> {
    Pin::new(handle).poll(&mut Context::from_waker(&waker(on_wake)))
}

/// Polls once, with a waker whose `clone` is `on_clone`.
pub fn poll_cloning<R>(
    handle: &mut Handle<R>,
    on_clone: &dyn Fn() -> Waker,
) -> Poll<Result<R, JoinError>> {
    static CALLING: RawWakerVTable = RawWakerVTable::new(clone, drop, drop, drop);
    unsafe fn clone(on_clone: *const ()) -> RawWaker {
        let waker = ManuallyDrop::new(unsafe { (*on_clone.cast::<&dyn Fn() -> Waker>())() });
        RawWaker::new(waker.data(), waker.vtable())
    }
    // SAFETY: only this waker has the pointer. It ends before `on_clone`, and stays on this thread.
    let waker =
        unsafe { Waker::from_raw(RawWaker::new(ptr::from_ref(&on_clone).cast(), &CALLING)) };
    Pin::new(handle).poll(&mut Context::from_waker(&waker))
}

pub fn is_cancelled<R>(handle: Handle<R>) -> bool {
    handle.is_finished() && matches!(handle.join(), Err(JoinError::Cancelled))
}

/// G2, G14: every waiter wakes, and a timeout leaves the handle good.
#[test]
fn waiters_block_until_the_task_ends() {
    let _watchdog = watchdog();
    let pool = start(fixed(1, 1));
    let gate = hold(&pool, 1);
    let handle = Arc::new(pool.submit(|| 42).unwrap());
    assert_eq!(handle.wait_timeout(Duration::ZERO), Err(WaitError::TimedOut));
    assert!(!handle.is_finished());
    let waiters = [(); 2].map(|()| blocked(&handle, |handle| handle.wait_timeout(HOUR)));
    gate.open();
    assert_eq!(waiters.map(|waiter| waiter.join().unwrap()), [Ok(()); 2]);
    assert_eq!(handle.wait_timeout(Duration::ZERO), Ok(()));
    assert_eq!(Arc::into_inner(handle).unwrap().join().unwrap(), 42);
}

/// G13: only the pool's own threads run a task by joining it.
#[test]
fn other_joins_leave_the_task_to_the_pool() {
    let _watchdog = watchdog();
    let (pool, other) = (start(fixed(1, 2).name("own")), start(fixed(2, 0)));
    let gate = hold(&pool, 1);
    let submitted = pool.submit(thread_name).unwrap();
    let (job, loose) = Job::with_handle(thread_name);
    let joiners = [submitted, loose].map(|handle| other.submit(|| handle.join()).unwrap());
    assert_eq!(joiners[1].wait_timeout(MOMENT), Err(WaitError::TimedOut));
    pool.execute(job).unwrap();
    gate.open();
    assert_eq!(joiners.map(|joiner| joiner.join().unwrap().unwrap()), ["own-0"; 2]);
}

/// G14: the captures go at once, and so does its place in the queue.
#[test]
fn cancel_drops_the_captures() {
    let _watchdog = watchdog();
    let (pool, log) = (start(fixed(1, 1)), Log::new());
    let gate = hold(&pool, 1);
    let (guard, ran) = (on_drop(log.task("dropped")), log.task("ran"));
    let handle = pool.submit(move || (ran(), guard)).unwrap();
    assert!(handle.cancel());
    assert_eq!(log.entries(), ["dropped"]);
    assert!(!handle.cancel());
    assert!(is_cancelled(handle));
    assert_eq!(gauges(&pool), (1, 1, 0));
    gate.open();
    pool.wait_idle().unwrap();
    assert_eq!((log.entries(), totals(&pool)), (vec!["dropped"], [1, 0, 1, 0]));
}

/// G14: a task that has started cannot be cancelled.
#[test]
fn cancel_is_too_late_once_the_task_runs() {
    let _watchdog = watchdog();
    let (pool, gate) = (start(fixed(1, 1)), Gate::new());
    let handle = pool.submit(gate.pass()).unwrap();
    gate.wait_for(1);
    assert!(!handle.cancel() && !handle.is_finished());
    gate.open();
    pool.wait_idle().unwrap();
    assert!(!handle.cancel());
    assert!(handle.join().is_ok());
}

/// G1: dropping a handle detaches the task.
#[test]
fn a_detached_task_still_runs() {
    let _watchdog = watchdog();
    let (pool, ran) = (start(fixed(1, 1)), Log::new());
    let gate = hold(&pool, 1);
    drop(pool.submit(ran.task("detached")).unwrap());
    gate.open();
    pool.wait_idle().unwrap();
    assert_eq!(ran.entries(), ["detached"]);
}

/// G14: a handle that has resolved keeps its outcome, and none of the user's hooks.
#[test]
fn a_finished_handle_lets_go_of_on_panic() {
    let _watchdog = watchdog();
    let captured = Arc::new(());
    let share = captured.clone();
    let pool = start(fixed(1, 1).on_panic(move |_| _ = &share));
    let handle = pool.submit(|| 42).unwrap();
    drop(pool);
    assert_eq!(Arc::strong_count(&captured), 1, "G14: a finished handle keeps on_panic alive");
    assert_eq!(handle.join().unwrap(), 42);
}

/// G14: no handle is orphaned when its task is displaced or handed back.
#[test]
fn a_returned_job_resolves_when_run_or_dropped() {
    let _watchdog = watchdog();
    let pool = start(fixed(1, 3));
    let _gate = hold(&pool, 1);
    let [displaced, run, dropped] = [1, 2, 3].map(|n| pool.submit(move || n).unwrap());
    drop(pool.force_execute(|| ()).unwrap());
    assert!(is_cancelled(displaced));

    let mut jobs = pool.shutdown_now();
    assert!(!run.is_finished() && !dropped.is_finished());
    jobs.remove(0).run();
    drop(jobs);
    assert_eq!(run.join().unwrap(), 2);
    assert!(is_cancelled(dropped));
}

/// G2, G14: the latest waker is woken once, and the outcome is given once.
#[test]
fn a_future_wakes_its_latest_waker() {
    let _watchdog = watchdog();
    let (job, mut handle) = Job::with_handle(|| 42);
    let woken = Log::new();
    for waker in ["stale", "latest"] {
        let log = woken.clone();
        assert!(poll(&mut handle, move || log.push(waker)).is_pending());
    }
    job.run();
    assert_eq!(woken.entries(), ["latest"]);
    assert!(matches!(poll(&mut handle, || ()), Poll::Ready(Ok(42))));
    assert!(matches!(poll(&mut handle, || ()), Poll::Ready(Err(JoinError::Cancelled))));
}

/// G14: an executor sees each of the three outcomes.
#[test]
fn a_future_has_the_output_of_join() {
    let _watchdog = watchdog();
    let pool = start(fixed(1, 3));
    let gate = hold(&pool, 1);
    let tasks: [fn(); 3] = [|| (), || fail("oops"), || ()];
    let handles = tasks.map(|task| pool.try_submit(task).unwrap());
    let [value, panic, cancelled] = handles.map(|handle| {
        let handle = Mutex::new(handle);
        blocked(&Arc::new(handle), |handle| pollster::block_on(&mut *handle.lock().unwrap()))
    });
    let jobs = pool.shutdown_now();
    jobs.into_iter().take(2).for_each(Task::run);
    gate.open();
    assert!(matches!(value.join().unwrap(), Ok(())));
    assert!(matches!(panic.join().unwrap(), Err(JoinError::Panicked(_))));
    assert!(matches!(cancelled.join().unwrap(), Err(JoinError::Cancelled)));
}

/// G15: a job with a handle has made its one allocation, whether it is then queued, run, refused or
/// displaced. parking_lot allocates when a thread first parks, so the best of three tries counts.
#[test]
fn no_submit_allocates_for_a_job_with_a_handle() {
    #[derive(Clone, Copy, Debug, PartialEq)]
    enum PoolIs {
        Busy,
        Full,
        ShutDown,
    }
    let calls: [fn(&Pool, Job); 6] = [
        |pool, job| _ = (pool.stats().queued == 0).then(|| pool.execute(job)),
        |pool, job| _ = pool.try_execute(job),
        |pool, job| _ = pool.execute_timeout(job, Duration::ZERO),
        |pool, job| _ = pool.execute_or_run(job),
        |pool, job| _ = pool.force_execute(job),
        |pool, job| _ = (pool.force_execute(job), pool.force_execute(|| ())),
    ];
    let states = [PoolIs::Busy, PoolIs::Full, PoolIs::ShutDown];
    check_each(product(0..calls.len(), states), |(call, state)| {
        let tries = (0..3).map(|_| {
            let pool = start(fixed(1, 1).on_panic(drop));
            let (_gate, (job, _handle)) = (hold(&pool, 1), Job::with_handle(|| [0u8; 1000]));
            (state == PoolIs::Full).then(|| pool.execute(|| ()).unwrap());
            (state == PoolIs::ShutDown).then(|| pool.shutdown());
            allocations(|| calls[call](&pool, job))
        });
        assert_eq!(tries.min(), Some(0), "G15: a job with a handle allocates");
    });
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Finishes {
    BeforeThePoll,
    WhileItClonesTheWaker,
}

/// G12, G14: a poll that finds the task finished has no use for a clone of the waker.
#[test]
fn a_spare_wakers_panic_loses_no_result() {
    check_each([Finishes::BeforeThePoll, Finishes::WhileItClonesTheWaker], |finishes| {
        let (clones, reports) = (Log::new(), Log::new());
        let report = reports.hook();
        let pool = start(fixed(1, 1).on_panic(move |_| report(())));
        let gate = Cell::new(Some(hold(&pool, 1)));
        let mut handle = pool.submit(|| 42).unwrap();
        let finish = || _ = (gate.take().map(Gate::open), pool.wait_idle().unwrap());
        (finishes == Finishes::BeforeThePoll).then(finish);
        let brittle = || {
            finish();
            clones.push(());
            let guard = Mutex::new(on_drop(|| fail("waker")));
            waker(move || _ = &guard)
        };
        let mut polled = Poll::Pending;
        assert!(!unwinds(|| polled = poll_cloning(&mut handle, &brittle)), "G12: a poll unwinds");
        assert!(matches!(polled, Poll::Ready(Ok(42))), "G14: a poll gives {polled:?}");
        assert_eq!(reports.entries(), clones.entries(), "G12: a waker's panic is not reported");
    });
}
