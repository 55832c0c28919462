//! Both shutdowns, termination and drop.

use std::sync::Arc;
use std::time::Duration;

use selvedge::{Pool, Reason, State, Task, WaitError, stop_requested};

use crate::fixtures::*;

/// A shutdown call, and the state that it leads to.
type Shutdown = (fn(&Pool), State);

const SHUTDOWNS: [Shutdown; 2] =
    [(|pool| pool.shutdown(), State::Shutdown), (|pool| drop(pool.shutdown_now()), State::Stop)];

/// G1, G6, G7: the calls can be repeated and mixed, and the state only moves forward.
#[test]
fn shutdown_then_shutdown_now() {
    let _watchdog = watchdog();
    let (pool, ran) = (start(fixed(1, 3)), Log::new());
    let gate = hold(&pool, 1);
    (0..3).for_each(|n| pool.execute(ran.task(n)).unwrap());
    pool.shutdown();
    pool.shutdown();
    assert_eq!((pool.state(), gauges(&pool)), (State::Shutdown, (1, 1, 3)));
    pool.shutdown_now().into_iter().for_each(Task::run);
    assert_eq!(ran.entries(), [0, 1, 2]);
    pool.shutdown();
    assert_eq!((pool.state(), gauges(&pool)), (State::Stop, (1, 1, 0)));
    gate.open();
    until(|| pool.state() == State::Terminated);
    assert!(pool.shutdown_now().is_empty());
    assert_eq!((pool.state(), gauges(&pool)), (State::Terminated, (0, 0, 0)));
}

/// G1: a task on its way to an idle worker is active, so neither call hands it back.
#[test]
fn a_promised_task_is_not_handed_back() {
    let _watchdog = watchdog();
    for _ in 0..10 {
        let (pool, gate, returned) = (start(fixed(2, 2)), Gate::new(), Log::new());
        (0..2).for_each(|_| pool.execute(gate.pass()).unwrap());
        (0..2).for_each(|n| pool.execute(returned.task(n)).unwrap());
        let displaced = pool.force_execute(returned.task(2)).unwrap();
        displaced.into_iter().chain(pool.shutdown_now()).for_each(Task::run);
        assert_eq!(returned.entries(), [0, 1, 2]);
        gate.wait_for(2);
    }
}

/// G1, G7: they return with their tasks while the worker is still held.
#[test]
fn shutdown_frees_blocked_submitters() {
    let _watchdog = watchdog();
    for (shut_down, state) in SHUTDOWNS {
        let pool = start(fixed(1, 0));
        let _gate = hold(&pool, 1);
        let submitters = [1, 2].map(|n| blocked(&pool, move |pool| pool.submit(move || n)));
        shut_down(&pool);
        let refusals = submitters.map(|submitter| submitter.join().unwrap().unwrap_err());
        let returned = refusals.map(|rejected| (rejected.reason(), rejected.into_task()()));
        assert_eq!(returned, [(Reason::ShutDown, 1), (Reason::ShutDown, 2)]);
        assert_eq!((pool.state(), pool.stats().rejected), (state, 2));
    }
}

/// G2, G8: waiting shuts nothing down, and every waiter wakes, in a lazy pool too.
#[test]
fn an_unused_pool_terminates() {
    let _watchdog = watchdog();
    for ((shut_down, _), prestart) in SHUTDOWNS.into_iter().flat_map(|s| [(s, true), (s, false)]) {
        let pool = start(fixed(3, 1).prestart(prestart));
        let waiters = [(); 2].map(|()| blocked(&pool, Pool::wait_terminated));
        assert_eq!(pool.state(), State::Running);
        shut_down(&pool);
        assert_eq!(waiters.map(|waiter| waiter.join().unwrap()), [Ok(()); 2]);
        assert_eq!((pool.state(), gauges(&pool)), (State::Terminated, (0, 0, 0)));
    }
}

/// G8: the timeout covers stop hooks, and the pool is not terminated until they have returned.
#[test]
fn termination_waits_for_stop_hooks() {
    let _watchdog = watchdog();
    let gate = Gate::new();
    let pass = gate.pass();
    let (pool, gate) = (start(fixed(2, 1).on_worker_stop(move |i| _ = (i == 0).then(&pass))), gate);
    pool.shutdown();
    gate.wait_for(1);
    assert_eq!(pool.wait_terminated_timeout(MOMENT), Err(WaitError::TimedOut));
    assert_eq!(pool.state(), State::Shutdown);
    gate.open();
    assert_eq!(pool.wait_terminated_timeout(HOUR), Ok(()));
}

/// G8: every caller waits for the thread-locals of every thread, even one that retired long ago.
#[test]
fn termination_waits_for_thread_local_destructors() {
    let _watchdog = watchdog();
    for later_workers in [0, 2] {
        let (pool, gate) = (start(elastic(0, 2).keep_alive(Duration::ZERO)), Gate::new());
        let pass = gate.pass();
        on_worker(&pool, |_| at_thread_exit(pass));
        gate.wait_for(1);
        hold(&pool, later_workers).open();
        pool.shutdown();
        until(|| pool.state() == State::Terminated);
        let untimed = blocked(&pool, Pool::wait_terminated);
        let timed = blocked(&pool, |pool| pool.wait_terminated_timeout(Duration::ZERO));
        gate.open();
        assert_eq!([untimed.join().unwrap(), timed.join().unwrap()], [Ok(()); 2]);
    }
}

/// G1, G8: drop waits for a stuck task, runs the queue and joins the threads.
#[test]
fn drop_drains_and_joins() {
    let _watchdog = watchdog();
    let (pool, log) = (start(fixed(1, 2)), Log::new());
    let gate = hold(&pool, 1);
    let exit = log.task("exited");
    pool.execute(|| at_thread_exit(exit)).unwrap();
    pool.execute(log.task("queued")).unwrap();
    let dropping = blocked(&Arc::new(()), |()| drop(pool));
    gate.open();
    dropping.join().unwrap();
    assert_eq!(log.entries(), ["queued", "exited"]);
}

/// G7: only `shutdown_now` requests a stop, and only of its own pool's tasks.
#[test]
fn stop_requested_follows_shutdown_now() {
    let _watchdog = watchdog();
    let (pool, bystander) = (start(fixed(1, 1)), start(fixed(1, 1)));
    let seen = on_worker(&pool, |pool| {
        let running = stop_requested();
        pool.shutdown();
        let shut_down = stop_requested();
        pool.shutdown_now();
        [running, shut_down, stop_requested()]
    });
    assert_eq!(seen, [false, false, true]);
    assert!(!stop_requested() && !on_worker(&bystander, |_| stop_requested()));
}

/// G7: a task that runs in its caller answers to its own pool, and the caller then to its own.
#[test]
fn stop_requested_follows_the_innermost_task() {
    let _watchdog = watchdog();
    let seen = on_worker(&start(fixed(1, 1)), |outer| {
        outer.shutdown_now();
        let inline = start(Pool::builder().inline());
        let inner = on_worker(&inline, |inline| {
            let before = stop_requested();
            inline.shutdown_now();
            (before, stop_requested())
        });
        (inner, stop_requested())
    });
    assert_eq!(seen, ((false, true), true));
}
