//! Each way of running a task gives it the same pool.

use std::sync::{Arc, Mutex};

use selvedge::{Builder, Handle, Job, JoinError, Pool, Task, stop_requested};

use super::{Frame, Thread};
use crate::cases::{check_each, product};
use crate::fixtures::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Way {
    Worker,
    FirstTaskOfAWorker,
    /// The frame is on the pool's own worker, between its task and the join.
    Join,
    CallerRuns,
    Inline,
    /// `spawn_with` submits it, and then fails.
    Stranded,
    /// It is handed back, and so is no longer the pool's task.
    ByHand,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Ending {
    Returns,
    PanicsInItsHandle,
    PanicsDetached,
}

/// What the job has been through, in another pool.
#[derive(Clone, Copy, Debug)]
enum Past {
    Nothing,
    Refused,
    HandedBack,
}

impl Past {
    fn live_through(self, job: Job) -> Job {
        match self {
            Self::Nothing => job,
            Self::Refused => {
                let former = start(elastic(0, 1));
                former.shutdown();
                former.execute(job).unwrap_err().into_task()
            }
            Self::HandedBack => {
                let former = start(fixed(1, 1));
                let _gate = hold(&former, 1);
                former.execute(job).unwrap();
                former.shutdown_now().remove(0)
            }
        }
    }
}

/// Has a new pool run `job`, by a call from `frame`. Only [`Way::Join`] runs `join`.
fn run(builder: Builder, way: Way, frame: Frame, later: &Later, job: Job, join: Job) -> Arc<Pool> {
    let job = Arc::new(Mutex::new(Some(job)));
    let take = move || job.lock().unwrap().take();
    let (own, stranded) = (later.clone(), take.clone());
    let pool = later.start(match way {
        Way::Inline => builder.inline(),
        Way::FirstTaskOfAWorker => builder.prestart(false),
        Way::Stranded => builder.prestart(false).spawn_with(move |_, _, _| {
            stranded().into_iter().for_each(|job| own.pool().execute(job).unwrap());
            Err(NO_THREADS.into())
        }),
        _ => builder,
    });
    let shared = pool.clone();
    let call = move || {
        let (pool, stopped) = (shared, stop_requested());
        match way {
            Way::Worker | Way::FirstTaskOfAWorker | Way::Inline => {
                pool.execute(take().unwrap()).unwrap();
            }
            Way::Join => {
                pool.execute(take().unwrap()).unwrap();
                join.run();
            }
            Way::CallerRuns => {
                let _gate = hold(&pool, 1);
                pool.execute(|| ()).unwrap();
                pool.execute_or_run(take().unwrap()).unwrap();
            }
            Way::Stranded => _ = pool.execute(|| ()).unwrap_err(),
            Way::ByHand => {
                let _gate = hold(&pool, 1);
                pool.execute(take().unwrap()).unwrap();
                pool.force_execute(|| ()).unwrap().unwrap().run();
            }
        }
        if way != Way::Join {
            assert_eq!(stop_requested(), stopped, "G7: a caller sees the stop of a pool it called");
        }
    };
    match way {
        Way::Join => on_worker(&pool, move |_| frame.run(call)),
        _ => frame.run(call),
    }
    pool
}

fn check(way: Way, ending: Ending, frame: Frame, past: Past) {
    let (later, stops, joined) = (<Later>::default(), Log::new(), Log::new());
    let (own, log) = (later.clone(), stops.clone());
    let (job, handle) = Job::with_handle(move || {
        log.push(stop_requested());
        own.pool().shutdown_now();
        log.push(stop_requested());
        if way != Way::ByHand {
            // No pool has had this job, so its panic goes to the pool of the task that drops it.
            drop(Job::with_handle(on_drop(|| fail("captures")).captured()));
        }
        (ending != Ending::Returns).then(|| fail("task"));
    });
    let handle = Arc::new(Mutex::new((ending != Ending::PanicsDetached).then_some(handle)));
    let log = joined.clone();
    let join = move || {
        let outcome = handle.lock().unwrap().take().map(Handle::join);
        outcome.inspect(|it| log.push(matches!(it, Err(JoinError::Panicked(_)))));
    };
    let (builder, panics) = reporting(fixed(1, 1));
    let pool = run(builder, way, frame, &later, past.live_through(job), join.clone().into());
    pool.wait_terminated().unwrap();
    join();

    let expected = match way {
        Way::ByHand => [matches!(frame, Frame::StoppedPoolsTask); 2],
        _ => [false, true],
    };
    assert_eq!(stops.entries(), expected, "G7: a task does not see its own pool's stop");
    let (is_the_pools, panicked) = (way != Way::ByHand, ending != Ending::Returns);
    let is_detached = ending == Ending::PanicsDetached;
    let reports = [is_the_pools.then_some("captures"), is_detached.then_some("task")];
    assert_eq!(panics.entries(), Vec::from_iter(reports.into_iter().flatten()), "G12: the reports");
    assert_eq!(joined.entries(), Vec::from_iter((!is_detached).then_some(panicked)));
    assert_eq!(pool.stats().panicked, u64::from(is_the_pools && panicked), "G12: the count");
}

/// G7, G12, G14: its pool decides what `stop_requested` says, hears of its panics and counts it.
#[test]
fn a_task_knows_its_pool() {
    use Way::*;
    let ways = [Worker, FirstTaskOfAWorker, Join, CallerRuns, Inline, Stranded, ByHand];
    let endings = [Ending::Returns, Ending::PanicsInItsHandle, Ending::PanicsDetached];
    let runs = product(ways, endings).into_iter();
    let runs = runs.filter(|&run| run != (Join, Ending::PanicsDetached));
    check_each(
        product(runs.clone(), [Past::Refused, Past::HandedBack]),
        |((way, ending), past)| {
            check(way, ending, Frame::Plain, past);
        },
    );
    check_each(
        product(runs, product(Thread::ALL, Frame::ALL)),
        |((way, ending), (thread, frame))| {
            thread.run(move || check(way, ending, frame, Past::Nothing));
        },
    );
}

/// G12: the panic belongs to the job's handle, and the closure around the job has returned.
#[test]
fn a_closure_is_not_counted_for_a_job_that_it_runs() {
    let _watchdog = watchdog();
    let (first, second) = (start(fixed(1, 1)), start(fixed(1, 1)));
    let _gate = hold(&first, 1);
    let handle = first.submit(|| fail("job")).unwrap();
    let jobs = first.shutdown_now();
    second.execute(|| jobs.into_iter().for_each(Task::run)).unwrap();
    second.wait_idle().unwrap();
    assert!(matches!(handle.join(), Err(JoinError::Panicked(_))));
    assert_eq!(totals(&second), [1, 0, 0, 0], "G12: a closure is counted for a job's panic");
}
