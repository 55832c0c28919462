//! A thread whose start hook or wrapper fails is a failed spawn, and runs no task.

use std::cell::Cell;
use std::io::ErrorKind;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Barrier, OnceLock, Weak, mpsc};
use std::time::Duration;

use selvedge::{Builder, Growth, Pool, Reason, State, Task};

use crate::fixtures::*;

const NO_WORKER: Option<Reason> = Some(Reason::SpawnFailed(ErrorKind::Other));

thread_local!(static IS_SET_UP: Cell<bool> = const { Cell::new(false) });

#[derive(Clone, Copy, PartialEq)]
enum Failure {
    HookPanics,
    WrapperPanics,
    WrapperReturns,
}

const FAILURES: [Failure; 3] =
    [Failure::HookPanics, Failure::WrapperPanics, Failure::WrapperReturns];

impl Failure {
    /// Each new thread calls `set_up` with its index, and fails in this way if that says false.
    fn unless(
        self,
        builder: Builder,
        set_up: impl Fn(usize) -> bool + Clone + Send + Sync + 'static,
    ) -> Builder {
        let succeeds = move |index| {
            IS_SET_UP.set(set_up(index));
            if !IS_SET_UP.get() && self != Self::WrapperReturns {
                fail("set-up");
            }
            IS_SET_UP.get()
        };
        if self == Self::HookPanics {
            return builder.on_worker_start(move |index| _ = succeeds(index));
        }
        builder.spawn_with(move |index, thread, body| {
            let succeeds = succeeds.clone();
            thread.spawn(move || _ = succeeds(index).then(body))
        })
    }

    /// A pool whose first thread is a worker. The others wait at the gate, and then fail.
    fn after_the_first(self, builder: Builder) -> (Arc<Pool>, Gate) {
        let gate = Gate::new();
        let pass = gate.pass();
        (start(self.unless(builder, move |index| index == 0 || (pass(), false).1)), gate)
    }
}

/// G1, G3: the workers that were set up serve every request.
#[test]
fn its_tasks_go_to_the_other_workers() {
    let _watchdog = watchdog();
    for failure in FAILURES {
        let pool = start(failure.unless(elastic(2, 3), |index| index < 2));
        let gate = hold(&pool, 2);
        let requests = Vec::from_iter((0..200).map(|_| pool.submit(|| IS_SET_UP.get()).unwrap()));
        gate.open();
        assert!(requests.into_iter().all(|request| request.join().unwrap()));
        pool.wait_idle().unwrap();
        assert_eq!((gauges(&pool), totals(&pool)), ((2, 0, 0), [202, 0, 0, 0]));
    }
}

/// G1, G3, G12: with no worker, every form of submit has its task back, and a later one tries again.
#[test]
fn a_lazy_pool_hands_the_task_back() {
    let _watchdog = watchdog();
    for failure in FAILURES {
        let mended = Arc::new(AtomicBool::new(false));
        let switch = mended.clone();
        let (builder, panics) = reporting(fixed(2, 8).prestart(false));
        let (pool, ran) =
            (start(failure.unless(builder, move |_| switch.load(SeqCst))), Log::new());
        for result in [
            pool.execute(ran.task(0)),
            pool.try_execute(ran.task(1)),
            pool.execute_timeout(ran.task(2), Duration::ZERO),
            pool.execute_or_run(ran.task(3)),
            pool.force_execute(ran.task(4)).map(drop),
        ] {
            let rejected = result.unwrap_err();
            assert_eq!(Some(rejected.reason()), NO_WORKER);
            rejected.into_task().run();
        }
        assert_eq!(pool.submit(|| 42).unwrap_err().into_task()(), 42);
        assert_eq!((ran.entries(), gauges(&pool)), (vec![0, 1, 2, 3, 4], (0, 0, 0)));

        mended.store(true, SeqCst);
        assert!(on_worker(&pool, |_| IS_SET_UP.get()));
        terminate(&pool);
        let reported = if failure == Failure::WrapperReturns { 0 } else { 6 };
        assert_eq!((panics.entries(), totals(&pool)), (vec!["set-up"; reported], [1, 0, 0, 6]));
    }
}

/// G3, G8: whichever thread fails, `build` fails and leaves none.
#[test]
fn it_fails_the_build() {
    let _watchdog = watchdog();
    for (failure, bad) in FAILURES.into_iter().flat_map(|it| [(it, 0), (it, 2)]) {
        let exited = Log::new();
        let log = exited.clone();
        let builder = failure.unless(fixed(3, 1), move |index| {
            at_thread_exit(log.task(index));
            index != bad
        });
        assert!(builder.build().is_err());
        assert_eq!(exited.entries().len(), 3);
    }
}

/// G3, G9: a `try_` call waits for a set-up if the pool has no worker, and learns its outcome.
#[test]
fn with_no_worker_a_submit_waits_for_the_outcome() {
    let _watchdog = watchdog();
    for (failure, succeeds) in FAILURES.into_iter().flat_map(|it| [(it, true), (it, false)]) {
        let gate = Gate::new();
        let pass = gate.pass();
        let (pool, gate) =
            (start(failure.unless(elastic(0, 1), move |_| (pass(), succeeds).1)), gate);
        let callers = [
            blocked(&pool, |pool| refusal(pool.try_execute(|| ()))),
            blocked(&pool, |pool| refusal(pool.execute_timeout(|| (), Duration::ZERO))),
            blocked(&pool, |pool| refusal(pool.execute(|| ()))),
        ];
        gate.open();
        let expected = if succeeds { None } else { NO_WORKER };
        assert_eq!(callers.map(|caller| caller.join().unwrap()), [expected; 3]);
    }
}

/// G1, G3, G7, G9: with a worker it does not wait. That worker stays for the task, though it is due
/// to retire or the pool is shut down.
#[test]
fn with_a_worker_the_task_is_accepted_at_once_and_runs() {
    let _watchdog = watchdog();
    let endings: [fn(&Pool); 3] =
        [|_| (), Pool::shutdown, |pool| assert!(pool.shutdown_now().is_empty())];
    for (failure, end) in FAILURES.into_iter().flat_map(|it| endings.map(|end| (it, end))) {
        let builder = elastic(0, 2).queue_capacity(0).keep_alive(Duration::ZERO);
        let (pool, setting_up) = failure.after_the_first(builder);
        let gate = hold(&pool, 1);
        let handle = pool.try_submit(|| IS_SET_UP.get()).unwrap();
        end(&pool);
        gate.open();
        assert!(pool.wait_idle_timeout(MOMENT).is_err());
        setting_up.open();
        assert!(handle.join().unwrap());
        terminate(&pool);
    }
}

/// G3, G13: a parent that waits for a task which the thread was carrying runs it instead.
#[test]
fn a_joiner_takes_the_task_over() {
    let _watchdog = watchdog();
    for failure in FAILURES {
        let (pool, setting_up) = failure.after_the_first(elastic(1, 2));
        let nested = |pool: &Arc<Pool>| on_worker(pool, |_| thread_name());
        let caller = blocked(&Arc::new(pool), move |pool| on_worker(pool, nested));
        setting_up.open();
        assert_eq!(caller.join().unwrap(), "selvedge-0");
    }
}

/// G5, G14: a task that was cancelled while the thread carried it takes no place in the queue.
#[test]
fn a_cancelled_task_is_not_queued() {
    let _watchdog = watchdog();
    for failure in FAILURES {
        let (pool, setting_up) = failure.after_the_first(elastic(1, 2));
        let _gate = hold(&pool, 1);
        assert!(pool.submit(|| ()).unwrap().cancel());
        setting_up.open();
        until(|| pool.stats().workers == 1);
        assert_eq!((gauges(&pool), totals(&pool)), ((1, 1, 0), [0, 0, 1, 0]));
    }
}

/// G5: each failure can queue a task beyond the capacity, but they do not add up without limit,
/// even with a resize between them.
#[test]
fn the_queue_stays_bounded() {
    const CAPACITY: usize = 2;
    const MAX: usize = 4;
    let _watchdog = watchdog();
    for failure in FAILURES {
        for growth in [Growth::WorkersFirst, Growth::QueueFirst] {
            let builder = elastic(1, MAX).queue_capacity(CAPACITY).growth(growth);
            let (pool, setting_up) = failure.after_the_first(builder);
            setting_up.open();
            let gate = hold(&pool, 1);
            for tries in 0..50 {
                if tries >= 25 {
                    pool.resize(1, MAX).unwrap();
                    until(|| pool.stats().workers == 1);
                }
                assert!(matches!(refusal(pool.try_execute(|| ())), None | Some(Reason::Full)));
                until(|| pool.stats().workers == 1);
            }
            let queued = pool.stats().queued;
            assert!((CAPACITY..=CAPACITY + MAX).contains(&queued), "{queued} are queued");
            let submitter = blocked(&pool, |pool| refusal(pool.execute(|| ())));
            gate.open();
            assert_eq!(submitter.join().unwrap(), None);
            pool.wait_idle().unwrap();
            assert_eq!(pool.stats().completed, queued as u64 + 2);
        }
    }
}

/// G1, G3: workers that a resize starts for the backlog may fail too.
#[test]
fn a_resize_loses_no_task() {
    let _watchdog = watchdog();
    for failure in FAILURES {
        let (pool, setting_up) = failure.after_the_first(fixed(1, 3));
        let gate = hold(&pool, 1);
        let handles = [(); 3].map(|()| pool.submit(|| IS_SET_UP.get()).unwrap());
        pool.resize(4, 4).unwrap();
        setting_up.open();
        until(|| pool.stats().workers == 1);
        assert_eq!(gauges(&pool), (1, 1, 3));
        gate.open();
        assert_eq!(handles.map(|handle| handle.join().unwrap()), [true; 3]);
    }
}

/// G8: the stop hook can undo what a start hook did before it panicked.
#[test]
fn the_stop_hook_follows_a_failed_start_hook() {
    let _watchdog = watchdog();
    let stopped = Log::new();
    let builder = elastic(0, 1).on_worker_stop(stopped.hook());
    let pool = start(Failure::HookPanics.unless(builder, |_| false));
    assert_eq!((refusal(pool.execute(|| ())), stopped.entries()), (NO_WORKER, vec![0]));
    pool.shutdown();
    assert_eq!(pool.state(), State::Terminated);
}

/// G2: `build` starts every thread before it waits for any.
#[test]
fn set_ups_can_wait_for_each_other_during_build() {
    let _watchdog = watchdog();
    for failure in FAILURES {
        let meeting = Arc::new(Barrier::new(3));
        let pool = start(failure.unless(fixed(3, 0), move |_| (meeting.wait(), true).1));
        assert_eq!(gauges(&pool), (3, 0, 0));
    }
}

/// G1, G3, G13: a set-up can use a pool that has no worker yet, and no task that the pool accepts
/// from it is lost if it then fails.
#[test]
fn a_set_up_can_use_its_pool() {
    let _watchdog = watchdog();
    for (failure, succeeds) in FAILURES.into_iter().flat_map(|it| [(it, true), (it, false)]) {
        let (later, ran) = (Later::default(), Log::new());
        let (own, log) = (later.clone(), ran.clone());
        let builder = failure.unless(elastic(0, 1).queue_capacity(0), move |_| {
            own.pool().execute(log.task("queued")).unwrap();
            // A wrapper's thread is not yet one of the pool's own, which can run what they join.
            if failure == Failure::HookPanics {
                on_worker(&own.pool(), |_| ());
            }
            succeeds
        });
        let pool = later.start(builder);
        assert_eq!(refusal(pool.execute(|| ())), if succeeds { None } else { NO_WORKER });
        pool.wait_idle().unwrap();
        assert_eq!(ran.entries(), ["queued"]);
        terminate(&pool);
    }
}

/// G1, G3, G13: so can the function that spawns the thread.
#[test]
fn a_spawner_can_use_its_pool() {
    let _watchdog = watchdog();
    for succeeds in [true, false] {
        let (later, ran) = (Later::default(), Log::new());
        let (own, log) = (later.clone(), ran.clone());
        let pool = later.start(elastic(0, 1).spawn_with(move |_, thread, body| {
            own.pool().execute(log.task("queued")).unwrap();
            succeeds.then_some(thread).ok_or(NO_THREADS)?.spawn(body)
        }));
        assert_eq!(pool.execute(|| ()).is_ok(), succeeds);
        pool.wait_idle().unwrap();
        assert_eq!(ran.entries(), ["queued"]);
    }
}

/// G9: a wrapper that has dropped the body may go on for long, and no later spawn waits for it.
#[test]
fn a_spawn_does_not_wait_for_a_failed_wrapper() {
    let _watchdog = watchdog();
    let (gate, first) = (Gate::new(), AtomicBool::new(true));
    let pass = gate.pass();
    let pool = start(elastic(0, 1).spawn_with(move |_, thread, body| {
        let (fails, pass) = (first.swap(false, SeqCst), pass.clone());
        thread.spawn(move || {
            if fails {
                drop(body);
                pass();
            } else {
                body();
            }
        })
    }));
    assert_eq!(refusal(pool.try_execute(|| ())), Some(Reason::SpawnFailed(ErrorKind::Other)));
    gate.wait_for(1);
    assert_eq!(refusal(pool.try_execute(|| ())), None);
    gate.open();
}

/// G2: before there is a worker, a start hook that waits for room gets the place that a cancel frees.
#[test]
fn a_cancel_lets_a_blocked_start_hook_in() {
    let _watchdog = watchdog();
    let (shared, answers) = (Arc::new(OnceLock::<Weak<Pool>>::new()), Log::new());
    let (sender, handles) = mpsc::channel();
    let (slot, log) = (shared.clone(), answers.clone());
    let pool = start(elastic(0, 1).queue_capacity(1).on_worker_start(move |_| {
        let pool = slot.get().unwrap().upgrade().unwrap();
        sender.send(pool.submit(|| ()).unwrap()).unwrap();
        log.push(refusal(pool.execute_timeout(|| (), HOUR)));
    }));
    shared.set(Arc::downgrade(&pool)).unwrap();
    let submitter = blocked(&pool, |pool| pool.execute(|| ()));
    assert!(handles.recv().unwrap().cancel());
    submitter.join().unwrap().unwrap();
    assert_eq!(answers.entries(), [None]);
}

/// G2: a resize lets a blocked submitter try another start, though failed ones overfill the queue.
#[test]
fn a_resize_wakes_a_submitter_behind_an_overfull_queue() {
    let _watchdog = watchdog();
    let (failing, failures) = (Arc::new(AtomicBool::new(true)), Log::new());
    let (fails, log) = (failing.clone(), failures.clone());
    let builder = elastic(1, 2).queue_capacity(0).growth(Growth::QueueFirst);
    let pool = start(builder.on_worker_start(move |index| {
        (index > 0 && fails.load(SeqCst)).then(|| (log.push(()), fail("set-up")));
    }));
    let _gate = hold(&pool, 1);
    pool.execute(|| ()).unwrap();
    until(|| gauges(&pool) == (1, 1, 1));
    let submitter = blocked(&pool, |pool| refusal(pool.execute(|| ())));
    failures.wait_for(2);
    until(|| gauges(&pool) == (1, 1, 1));
    failing.store(false, SeqCst);
    pool.resize(1, 8).unwrap();
    assert_eq!(submitter.join().unwrap(), None);
}
