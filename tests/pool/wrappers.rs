//! What a `spawn_with` wrapper is to its own pool, before and after it calls the body.

use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use selvedge::{Pool, Reason, State, WaitError};

use crate::cases::{check_each, product};
use crate::fixtures::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Moment {
    /// The pool has no worker, so nobody else could make room.
    FirstSetUp,
    /// The pool has a busy worker, and this thread has yet to be one.
    LaterSetUp,
    /// The pool has a busy worker, and this thread has been one.
    TearDown,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Form {
    Execute,
    Submit,
    Try,
    Timed,
    OrRun,
    Force,
}

impl Form {
    fn submit(self, pool: &Pool, task: impl FnOnce() + Send + 'static) -> Option<Reason> {
        match self {
            Self::Execute => refusal(pool.execute(task)),
            Self::Submit => refusal(pool.submit(task)),
            Self::Try => refusal(pool.try_execute(task)),
            Self::Timed => refusal(pool.execute_timeout(task, MOMENT / 10)),
            Self::OrRun => refusal(pool.execute_or_run(task)),
            Self::Force => refusal(pool.force_execute(task)),
        }
    }
}

/// What a wrapper finds after two submits to a queue with one place.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Found {
    refusals: [Option<Reason>; 2],
    queued: usize,
    wait: Result<(), WaitError>,
}

/// A pool that can start no more threads, with a wrapper that makes `call` at `moment`.
fn wrapped(moment: Moment, call: impl Fn(&Pool) + Send + Sync + 'static) -> (Arc<Pool>, Gate) {
    let (later, ready) = (<Later>::default(), Gate::new());
    let (own, pass) = (later.clone(), ready.pass());
    let call = Arc::new(move || _ = (pass(), call(&own.pool())));
    let others = usize::from(moment != Moment::FirstSetUp);
    let builder = elastic(others, others + 1).queue_capacity(1);
    let pool = later.start(builder.spawn_with(move |index, _, body| {
        let call = call.clone();
        // A spawn need not use the pool's settings, so the thread has no name.
        thread::Builder::new().spawn(move || match moment {
            _ if index < others => body(),
            Moment::TearDown => _ = (body(), call()),
            _ => _ = (call(), body()),
        })
    }));
    let busy = hold(&pool, others);
    if moment == Moment::FirstSetUp {
        // The submit returns only once the wrapper has called the body.
        ready.open();
        pool.execute(|| ()).unwrap();
    } else {
        pool.execute(|| ()).unwrap();
        (moment == Moment::TearDown).then(|| pool.resize(1, 1).unwrap());
        ready.wait_for(1);
    }
    (pool, busy)
}

fn check((moment, form): (Moment, Form)) {
    let (findings, ran) = (Log::new(), Log::new());
    let (report, log) = (findings.hook(), ran.clone());
    let (pool, busy) = wrapped(moment, move |pool| {
        let refusals = [0, 1].map(|n| form.submit(pool, log.task(n)));
        let (queued, wait) = (pool.stats().queued, pool.wait_idle());
        report(Found { refusals, queued, wait });
    });
    let found = findings.wait_for(1)[0];
    drop(busy);
    terminate(&pool);

    let (second, tasks) = match form {
        Form::Try => (Some(Reason::Full), &[0][..]),
        Form::Timed => (Some(Reason::TimedOut), &[0][..]),
        Form::Force => (None, &[1][..]),
        _ => (None, &[0, 1][..]),
    };
    let queued = if matches!(form, Form::Execute | Form::Submit) { 2 } else { 1 };
    let wait = Err(WaitError::WouldDeadlock);
    assert_eq!(found, Found { refusals: [None, second], queued, wait });
    assert_eq!(ran.sorted(), tasks, "G1: the tasks that ran");
}

/// Every moment at which a wrapper can call its pool.
const MOMENTS: [Moment; 3] = [Moment::FirstSetUp, Moment::LaterSetUp, Moment::TearDown];

/// G5, G9, G13: a wrapper is one of the pool's own threads.
#[test]
fn each_submit_keeps_to_the_capacity_unless_it_must_not() {
    let forms = [Form::Execute, Form::Submit, Form::Try, Form::Timed, Form::OrRun, Form::Force];
    check_each(product(MOMENTS, forms), check);
}

/// G13: no worker is free, so the wrapper runs the task itself.
#[test]
fn a_join_runs_its_task() {
    check_each(MOMENTS, |moment| {
        let answers = Log::new();
        let report = answers.hook();
        let (pool, busy) = wrapped(moment, move |pool| {
            report(pool.submit(|| 6 * 7).unwrap().join().unwrap());
        });
        assert_eq!(answers.wait_for(1), [42]);
        drop(busy);
        terminate(&pool);
    });
}

/// G8, G13: a thread that has dropped its body is still the pool's own, and does not join itself.
#[test]
fn a_wrapper_that_fails_may_drop_the_pool() {
    let _watchdog = watchdog();
    let (owner, given, findings) = (Arc::new(Mutex::new(None::<Pool>)), Gate::new(), Log::new());
    let (shared, pass, log) = (owner.clone(), given.pass(), findings.clone());
    let builder = elastic(0, 1).spawn_with(move |_, thread, body| {
        let (shared, pass, log) = (shared.clone(), pass.clone(), log.clone());
        thread.spawn(move || {
            drop(body);
            pass();
            let pool = shared.lock().unwrap().take().unwrap();
            pool.shutdown();
            let (state, wait) = (pool.state(), pool.wait_terminated());
            drop(pool);
            log.push((state, wait));
        })
    });
    let pool = builder.build().unwrap();
    assert!(pool.execute(|| ()).is_err());
    *owner.lock().unwrap() = Some(pool);
    given.open();
    assert_eq!(findings.wait_for(1), [(State::Terminated, Err(WaitError::WouldDeadlock))]);
}

/// What a wrapper's thread has done before its destructors run.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Life {
    Worked,
    FailedItsStartHook,
    DroppedItsBody,
}

/// G13: it is the pool's own to the last, though it counts as ended, and whoever is joining it.
#[test]
fn its_destructors_are_on_the_pools_own_thread() {
    let joiners: [Option<fn(&Pool)>; 4] = [
        None,
        Some(terminate),
        Some(|pool| pool.resize(0, 1).unwrap()),
        Some(|pool| _ = pool.execute(|| ())),
    ];
    let lives = [Life::Worked, Life::FailedItsStartHook, Life::DroppedItsBody];
    check_each(product(lives, joiners), |(life, joiner)| {
        let (later, ending, answers) = (<Later>::default(), Gate::new(), Log::new());
        let (own, pass, log) = (later.clone(), ending.pass(), answers.hook());
        let call = move || _ = (pass(), log(own.pool().wait_idle_timeout(Duration::ZERO)));
        let (call, early) = (Mutex::new(Some(call)), later.clone());
        let builder = elastic(0, 1).keep_alive(Duration::ZERO).on_worker_start(move |_| {
            (life == Life::FailedItsStartHook).then(|| fail("set-up"));
        });
        let pool = later.start(builder.spawn_with(move |_, thread, body| {
            let call = call.lock().unwrap().take().ok_or(NO_THREADS)?;
            let pool = early.pool();
            thread.spawn(move || {
                // Until the spawn has returned, it looks like any other thread.
                until(move || pool.stats().workers == 1);
                at_thread_exit(call);
                (life != Life::DroppedItsBody).then(body);
            })
        }));
        // It may be the first to join that thread.
        let shared = pool.clone();
        let submitter = thread::spawn(move || _ = shared.execute(|| ()));
        ending.wait_for(1);
        let joiner = joiner.map(|join| blocked(&pool, join));
        ending.open();
        assert_eq!(answers.wait_for(1), [Err(WaitError::WouldDeadlock)], "G13: whose thread it is");
        joiner.into_iter().chain([submitter]).for_each(|thread| thread.join().unwrap());
    });
}
