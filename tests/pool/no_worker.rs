//! In a pool with no worker, only a thread that is starting one may queue a task (G3).

use std::io::ErrorKind;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use selvedge::{Builder, Pool, Reason};

use crate::cases::{check_each, product};
use crate::fixtures::*;

/// The code that submits. The first four are on the pool's first thread.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Submitter {
    StopHook,
    Destructor,
    WrapperAfterItsBody,
    StrandedTask,
    AnotherPoolsTask,
    AnotherPoolsStartHook,
}

#[derive(Clone, Copy, Debug)]
enum Form {
    Execute,
    Try,
    Timed(Duration),
    OrRun,
    Force,
}

fn submit(pool: &Pool, form: Form) -> Option<Reason> {
    match form {
        Form::Execute => refusal(pool.execute(|| ())),
        Form::Try => refusal(pool.try_execute(|| ())),
        Form::Timed(limit) => refusal(pool.execute_timeout(|| (), limit)),
        Form::OrRun => refusal(pool.execute_or_run(|| ())),
        Form::Force => refusal(pool.force_execute(|| ())),
    }
}

/// Has the pool's first thread make `call` once it is no worker. Each later start waits for
/// `failing`, and fails.
fn settings(
    builder: Builder,
    submitter: Submitter,
    (later, failing): (Later, &Gate),
    call: impl Fn() + Clone + Send + Sync + 'static,
) -> Builder {
    let (is_first, pass, early) = (AtomicBool::new(true), failing.pass(), call.clone());
    let builder = builder.on_worker_start(move |_| match submitter {
        _ if !is_first.swap(false, SeqCst) => _ = (pass(), fail("start")),
        Submitter::Destructor => at_thread_exit(early.clone()),
        Submitter::StrandedTask => _ = (later.pool().execute(early.clone()), fail("start")),
        _ => {}
    });
    let is_first = Arc::new(AtomicBool::new(true));
    let once = move || _ = is_first.swap(false, SeqCst).then(&call);
    match submitter {
        Submitter::StopHook => builder.on_worker_stop(move |_| once()),
        Submitter::WrapperAfterItsBody => builder.spawn_with(move |_, thread, body| {
            let once = once.clone();
            thread.spawn(move || _ = (body(), once()))
        }),
        _ => builder,
    }
}

/// With a max of 1 the submit waits for a rival's start. With 2 it can begin one of its own.
fn check(((submitter, form), max): ((Submitter, Form), usize)) {
    let (later, answers) = (<Later>::default(), Log::new());
    let (ready, failing) = (Gate::new(), Gate::new());
    let (own, pass, log) = (later.clone(), ready.pass(), answers.clone());
    let call = move || {
        pass();
        let answer = submit(&own.pool(), form);
        log.push(answer);
    };
    let builder = elastic(0, 1).keep_alive(Duration::ZERO);
    let pool = &later.start(settings(builder, submitter, (later.clone(), &failing), call.clone()));
    _ = pool.execute(|| ());
    thread::scope(|scope| {
        scope.spawn(move || match submitter {
            Submitter::AnotherPoolsTask => start(fixed(1, 0)).execute(call).unwrap(),
            Submitter::AnotherPoolsStartHook => {
                start(fixed(1, 0).on_worker_start(move |_| call()));
            }
            _ => {}
        });
        ready.wait_for(1);
        until(|| pool.stats().workers == 0);
        pool.resize(0, max).unwrap();
        scope.spawn(|| pool.execute(|| ()));
        failing.wait_for(1);
        ready.open();
        thread::sleep(MOMENT / 2);
        failing.open();
    });
    let expected = Some(Reason::SpawnFailed(ErrorKind::Other));
    assert_eq!(answers.wait_for(1), [expected], "G3: a task is accepted with no worker to run it");
    terminate(pool);
}

/// G3: any other gets its task back if the starts fail, even one of the pool's own threads.
#[test]
fn no_other_submit_relies_on_a_start() {
    use {Form::*, Submitter::*};
    let own = [StopHook, Destructor, WrapperAfterItsBody, StrandedTask];
    let submitters = own.into_iter().chain([AnotherPoolsTask, AnotherPoolsStartHook]);
    let forms = [Execute, Try, Timed(Duration::ZERO), Timed(HOUR), OrRun, Force];
    check_each(product(product(submitters, forms), [1, 2]), check);
}
