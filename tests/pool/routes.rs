//! By whichever route a wrapper comes to be run, its job's handle resolves, whatever it does with
//! the job and whoever else wants that.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, mpsc};

use selvedge::{Job, Pool, Task};

use crate::cases::{check_each, product};
use crate::custom::Errand;
use crate::fixtures::*;
use crate::handles::is_cancelled;

#[derive(Clone, Copy, Debug)]
enum Route {
    Queued,
    Carried,
    CallerRun,
    Inline,
    HandedBack,
    /// A start hook submits it, and then fails.
    Stranded,
    /// An earlier task drops the pool, and its worker goes on with the queue.
    Orphaned,
}

impl Route {
    const ALL: [Self; 7] = [
        Self::Queued,
        Self::Carried,
        Self::CallerRun,
        Self::Inline,
        Self::HandedBack,
        Self::Stranded,
        Self::Orphaned,
    ];

    /// Has a new pool run the errands in order, and returns once it has.
    fn run(self, errands: Vec<Errand>) {
        let submit = |pool: &Pool<Errand>, errands: Vec<Errand>| {
            errands.into_iter().for_each(|errand| pool.execute(errand).unwrap());
        };
        let builder = match self {
            Self::Queued | Self::HandedBack | Self::Orphaned => fixed(1, 4),
            Self::Carried | Self::Stranded => fixed(1, 4).prestart(false),
            Self::CallerRun => fixed(1, 0),
            Self::Inline => fixed(0, 0).inline(),
        };
        let (later, for_the_hook) = (Later::default(), Arc::new(Mutex::new(None)));
        let (own, left) = (later.clone(), for_the_hook.clone());
        let builder = builder.on_worker_start(move |_| {
            let Some(errands) = left.lock().unwrap().take() else { return };
            submit(&own.pool(), errands);
            fail("start");
        });
        let stopped = Log::new();
        let pool = start_with(builder.on_worker_stop(stopped.hook()), VecDeque::new());
        later.set(&pool);
        match self {
            Self::Carried | Self::Inline => submit(&pool, errands),
            Self::Queued => {
                let _gate = hold(&pool, 1);
                submit(&pool, errands);
            }
            Self::CallerRun => {
                let _gate = hold(&pool, 1);
                errands.into_iter().for_each(|errand| pool.execute_or_run(errand).unwrap());
            }
            Self::HandedBack => {
                let _gate = hold(&pool, 1);
                submit(&pool, errands);
                pool.shutdown_now().into_iter().for_each(|task| _ = unwinds(|| task.run()));
            }
            Self::Stranded => {
                *for_the_hook.lock().unwrap() = Some(errands);
                assert!(pool.execute(Job::from(|| ())).is_err());
            }
            Self::Orphaned => {
                let (gate, last) = (hold(&pool, 1), pool.clone());
                pool.execute(Job::from(|| drop(last))).unwrap();
                submit(&pool, errands);
                drop(pool);
                gate.open();
                stopped.wait_for(1);
                return;
            }
        }
        terminate(&pool);
    }
}

/// What a wrapper does with its job.
#[derive(Clone, Copy, Debug)]
enum Use {
    Runs,
    Drops,
    PanicsFirst,
    /// In these, the job outlives the pool.
    KeepsToRun,
    KeepsToDrop,
    KeepsToCancel,
}

/// G14: a wrapper need not run its job, as one that has missed its deadline would not.
#[test]
fn a_wrapper_may_do_anything_with_its_job() {
    use Use::*;
    let uses = [Runs, Drops, PanicsFirst, KeepsToRun, KeepsToDrop, KeepsToCancel];
    check_each(product(Route::ALL, uses), |(route, usage)| {
        let ((job, handle), (keep, kept)) = (Job::with_handle(|| ()), mpsc::channel());
        let errand = move |job: Job| match usage {
            Runs => job.run(),
            Drops => drop(job),
            PanicsFirst => fail("wrapper"),
            KeepsToRun | KeepsToDrop | KeepsToCancel => keep.send(job).unwrap(),
        };
        route.run(vec![Errand(job, Box::new(errand))]);
        if let Ok(job) = kept.try_recv() {
            assert!(!handle.is_finished(), "G14: a handle resolves before its job's fate");
            match usage {
                KeepsToDrop => drop(job),
                KeepsToCancel => {
                    assert!(handle.cancel());
                    job.run();
                }
                _ => job.run(),
            }
        }
        assert!(handle.is_finished(), "G14: a handle outlives its job unresolved");
        assert_eq!(is_cancelled(handle), !matches!(usage, Runs | KeepsToRun));
    });
}

/// G13, G14: on the pool's only thread, a task can join or cancel one that waits behind it.
#[test]
fn a_task_can_withdraw_the_next() {
    let routes = [Route::Queued, Route::Stranded, Route::Orphaned];
    check_each(product(routes, [false, true]), |(route, joins)| {
        let ran = Log::new();
        let (second, handle) = Job::with_handle(ran.task("second"));
        let done = ran.task("first");
        let first = Job::from(move || {
            assert!(if joins { handle.join().is_ok() } else { handle.cancel() });
            done();
        });
        route.run(vec![first.into(), second.into()]);
        assert_eq!(ran.entries(), if joins { &["second", "first"][..] } else { &["first"] });
    });
}
