//! A call whose spawn fails joins threads, but never one that is running a stranded or joined task (G9).

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use selvedge::Pool;

use crate::cases::{check_each, product};
use crate::fixtures::*;
use crate::forms::Form;

/// What happens to the pool during the submit.
const EVENTS: [fn(&Pool); 4] =
    [|_| (), |pool| pool.resize(0, 2).unwrap(), Pool::shutdown, |pool| drop(pool.shutdown_now())];

/// G7, G9: one failed thread has ended, and another is running a task. The event is in `spawn_with`.
#[test]
fn a_task_is_stranded_before_the_submit() {
    check_each(product(Form::ALL, 0..EVENTS.len()), |(form, event)| {
        let (later, spawns) = (<Later>::default(), Log::new());
        let (ending, ended, running) = (Gate::new(), Log::new(), Gate::new());
        let (own, tries, pass) = (later.clone(), spawns.clone(), running.pass());
        let builder = elastic(0, 1).on_worker_start(move |_| {
            (tries.entries().len() == 2).then(|| own.pool().execute(pass.clone()).unwrap());
            fail("start");
        });
        let (own, pass, log) = (later.clone(), ending.pass(), ended.clone());
        let pool = later.start(builder.spawn_with(move |_, thread, body| {
            spawns.push(());
            if spawns.entries().len() > 2 {
                EVENTS[event](&own.pool());
                return Err(NO_THREADS.into());
            }
            let (pass, end) = (pass.clone(), log.task(()));
            thread.spawn(move || _ = (at_thread_exit(end), body(), pass()))
        }));
        (0..2).for_each(|_| assert!(pool.execute(|| ()).is_err()));
        running.wait_for(1);
        ending.open();
        ended.wait_for(1);
        assert!(
            form.offer(&pool).is_some(),
            "G3: a pool that cannot start a worker accepts a task"
        );
        running.open();
        terminate(&pool);
    });
}

/// G7, G9: the submit is between two joins, in the report of the first one's panic.
#[test]
fn a_task_is_stranded_while_the_submit_joins() {
    check_each(product(Form::ALL, 0..EVENTS.len()), |(form, event)| {
        let (later, spawns) = (<Later>::default(), AtomicUsize::new(0));
        let (ending, reporting, running) = (Gate::new(), Gate::new(), Gate::new());
        let (own, end, report, run) =
            (later.clone(), ending.pass(), reporting.pass(), running.pass());
        let builder = elastic(0, 1).on_panic(move |_| report());
        let pool = later.start(builder.spawn_with(move |_, thread, body| {
            let (pool, end, run) = (own.pool(), end.clone(), run.clone());
            match spawns.fetch_add(1, SeqCst) {
                0 => thread.spawn(move || _ = (drop(body), end(), fail("joined"))),
                2 => thread.spawn(move || _ = (pool.execute(run), drop(body))),
                _ => Err(NO_THREADS.into()),
            }
        }));
        assert!(pool.execute(|| ()).is_err());
        let submitter = blocked(&pool, move |pool| form.offer(pool).is_some());
        ending.open();
        reporting.wait_for(1);
        let shared = pool.clone();
        let strander = std::thread::spawn(move || shared.execute(|| ()).is_err());
        running.wait_for(1);
        EVENTS[event](&pool);
        reporting.open();
        assert!(submitter.join().unwrap(), "G3: a pool that cannot start a worker accepts a task");
        running.open();
        assert!(strander.join().unwrap());
        terminate(&pool);
    });
}

/// G7, G9: no start has failed, and a former worker is running a task that its stop hook has joined.
#[test]
fn a_stop_hook_has_joined_a_task() {
    check_each(product(Form::ALL, 0..EVENTS.len()), |(form, event)| {
        let (later, spawns) = (<Later>::default(), AtomicUsize::new(0));
        let (stopping, running) = (Gate::new(), Gate::new());
        let (own, stop, run) = (later.clone(), stopping.pass(), running.pass());
        let join = once(move || _ = (stop(), own.pool().submit(run).unwrap().join()));
        let builder = elastic(0, 1).keep_alive(Duration::ZERO).on_worker_stop(move |_| join());
        let own = later.clone();
        let pool = later.start(builder.spawn_with(move |_, thread, body| {
            if spawns.fetch_add(1, SeqCst) < 2 {
                return thread.spawn(body);
            }
            EVENTS[event](&own.pool());
            Err(NO_THREADS.into())
        }));
        pool.execute(|| ()).unwrap();
        stopping.wait_for(1);
        let second_worker = hold(&pool, 1);
        stopping.open();
        running.wait_for(1);
        second_worker.open();
        until(|| pool.stats().workers == 0);
        assert!(
            form.offer(&pool).is_some(),
            "G3: a pool that cannot start a worker accepts a task"
        );
        running.open();
        terminate(&pool);
    });
}

/// G9: a resize has no task to be refused, so even with no worker it waits for no thread that is leaving.
#[test]
fn a_resize_waits_for_no_stop_hook() {
    let _watchdog = watchdog();
    let (later, stopping, setting_up) = (<Later>::default(), Gate::new(), Gate::new());
    let (own, stop, set_up) = (later.clone(), stopping.pass(), setting_up.pass());
    let builder = elastic(0, 1).keep_alive(Duration::ZERO).on_worker_stop(move |_| stop());
    let builder = builder.on_worker_start(move |index| {
        if index > 0 {
            own.pool().execute(|| ()).unwrap();
            set_up();
        }
    });
    let (builder, spawns) = Spawns::limit(builder, 2);
    let pool = later.start(builder);
    pool.execute(|| ()).unwrap();
    stopping.wait_for(1);
    let submitter = blocked(&pool, |pool| pool.execute(|| ()));
    setting_up.wait_for(1);
    pool.resize(0, 2).unwrap();
    assert_eq!(spawns.attempts.entries(), [0, 1, 2]);
    drop((stopping, setting_up));
    assert!(submitter.join().unwrap().is_ok());
    terminate(&pool);
}
