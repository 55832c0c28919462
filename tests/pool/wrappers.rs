//! What a `spawn_with` wrapper is to its own pool, before and after it calls the body.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use selvedge::{Pool, Reason, WaitError};

use crate::cases::{check_each, product};
use crate::fixtures::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Moment {
    /// The pool has no worker, so nobody else could make room.
    FirstSetUp,
    /// The pool has a busy worker, and this thread is not yet its own.
    LaterSetUp,
    /// The pool has a busy worker, and this thread has been its own.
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
    let pool = later.start(builder.spawn_with(move |index, thread, body| {
        let call = call.clone();
        thread.spawn(move || match moment {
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
        let (queued, wait) = (pool.stats().queued, pool.wait_idle_timeout(Duration::ZERO));
        report(Found { refusals, queued, wait });
    });
    let waits_for_room = matches!(form, Form::Execute | Form::Submit);
    let blocks = waits_for_room && moment == Moment::LaterSetUp;
    let mut busy = Some(busy);
    if blocks {
        until(|| pool.stats().queued > 0 || !findings.entries().is_empty());
        thread::sleep(3 * MOMENT);
        assert_eq!(findings.entries(), [], "G5: a wrapper queues beyond the capacity");
        busy = None;
    }
    let found = findings.wait_for(1)[0];
    drop(busy);
    terminate(&pool);

    let (second, tasks) = match form {
        Form::Try => (Some(Reason::Full), &[0][..]),
        Form::Timed => (Some(Reason::TimedOut), &[0][..]),
        Form::Force => (None, &[1][..]),
        _ => (None, &[0, 1][..]),
    };
    let queued = if blocks { found.queued.min(1) } else { 1 + usize::from(waits_for_room) };
    let wait = match moment {
        Moment::TearDown => Err(WaitError::WouldDeadlock),
        _ => Err(WaitError::TimedOut),
    };
    assert_eq!(found, Found { refusals: [None, second], queued, wait });
    assert_eq!(ran.sorted(), tasks, "G1: the tasks that ran");
}

/// G5, G9, G13: a wrapper overflows the queue only where waiting could be waiting for itself.
#[test]
fn each_submit_keeps_to_the_capacity_unless_it_must_not() {
    let moments = [Moment::FirstSetUp, Moment::LaterSetUp, Moment::TearDown];
    let forms = [Form::Execute, Form::Submit, Form::Try, Form::Timed, Form::OrRun, Form::Force];
    check_each(product(moments, forms), check);
}
