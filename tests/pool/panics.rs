//! Panics that take more than one place or one step. `callouts` has each place by itself.

use std::panic::resume_unwind;
use std::sync::Arc;

use selvedge::{BuildError, Builder, Job, JoinError, Pool};

use crate::custom::Wrapper;
use crate::fixtures::*;
use crate::handles::is_cancelled;

/// Runs `scenario` on a pool of one worker, checks that the worker survives, and returns the
/// `panicked` count and what `on_panic` received.
fn survive(scenario: impl FnOnce(&Arc<Pool>)) -> (u64, Vec<&'static str>) {
    let (builder, panics) = reporting(fixed(1, 1));
    (survive_in(builder, scenario), panics.entries())
}

fn survive_in(builder: Builder, scenario: impl FnOnce(&Arc<Pool>)) -> u64 {
    let _watchdog = watchdog();
    let pool = start(builder);
    let worker = on_worker(&pool, |_| std::thread::current().id());
    scenario(&pool);
    pool.wait_idle().unwrap();
    assert_eq!(gauges(&pool), (1, 0, 0));
    assert_eq!(on_worker(&pool, |_| std::thread::current().id()), worker);
    terminate(&pool);
    pool.stats().panicked
}

fn bomb(message: &'static str) -> OnDrop {
    on_drop(move || fail(message))
}

/// G12, G14: a panic that a handle receives is counted, and not reported.
#[test]
fn in_a_joined_task() {
    let scenario = |pool: &Arc<Pool>| {
        let joined = pool.submit(|| fail("task")).unwrap().join();
        assert!(matches!(joined, Err(JoinError::Panicked(panic)) if panic.to_string() == "task"));
    };
    assert_eq!(survive(scenario), (1, vec![]));
}

/// G12: a panic is reported whether its handle is dropped before it or after.
#[test]
fn in_a_detached_task() {
    let scenario = |pool: &Arc<Pool>| {
        let gate = hold(pool, 1);
        drop(pool.submit(|| fail("before")).unwrap());
        gate.open();
        let handle = pool.submit(|| fail("after")).unwrap();
        pool.wait_idle().unwrap();
        drop(handle);
    };
    assert_eq!(survive(scenario), (2, vec!["before", "after"]));
}

/// G12, G13: subtasks that a worker runs inside its task are each counted once.
#[test]
fn in_nested_tasks() {
    let scenario = |pool: &Arc<Pool>| {
        on_worker(pool, |pool| {
            assert!(pool.submit(|| fail("joined")).unwrap().join().is_err());
            pool.execute_or_run(|| fail("caller")).unwrap();
            pool.execute_or_run(|| ()).unwrap();
        });
    };
    assert_eq!(survive(scenario), (2, vec!["caller"]));
}

/// G12, G14: the destructor of what is left in the queue when a wrapped job is cancelled.
#[test]
fn in_a_cancelled_wrappers_destructor() {
    let _watchdog = watchdog();
    let (builder, panics) = reporting(fixed(1, 1));
    let pool = builder.build_for::<Wrapper>().unwrap();
    let _gate = hold(&pool, 1);
    let (job, handle) = Job::with_handle(|| ());
    pool.execute(Wrapper(job, Some(bomb("wrapper")))).unwrap();
    assert!(!unwinds(|| _ = handle.cancel()), "G12: a destructor's panic leaves cancel");
    assert!(is_cancelled(handle));
    assert_eq!(panics.entries(), ["wrapper"]);
}

/// G12: a job that was made for no pool reports to the one that runs it, and no other job does.
#[test]
fn in_a_job_from_elsewhere() {
    let scenario = |pool: &Arc<Pool>| {
        pool.execute(Job::with_handle(|| fail("made for no pool")).0).unwrap();
        let other = start(fixed(1, 1));
        let _gate = hold(&other, 1);
        let handle = other.submit(bomb("the other pool's").captured()).unwrap();
        assert!(on_worker(pool, move |_| handle.cancel()));
    };
    assert_eq!(survive(scenario), (1, vec!["made for no pool"]));
}

/// G12: a payload's destructor, with and without a handle and `on_panic`.
#[test]
fn in_a_payloads_destructor() {
    let scenario = |pool: &Arc<Pool>| {
        pool.execute(|| resume_unwind(Box::new(bomb("payload")))).unwrap();
        pool.execute(|| resume_unwind(Box::new(Endless))).unwrap();
        let handle = pool.submit::<_, ()>(|| resume_unwind(Box::new(Endless))).unwrap();
        pool.wait_idle().unwrap();
        drop(handle);
    };
    assert_eq!(survive(scenario), (3, vec!["other"; 3]));
    assert_eq!(survive_in(fixed(1, 1), scenario), 3);
}

/// G12: `on_panic` itself, whose own payload is dropped rather than leaked.
#[test]
fn in_on_panic() {
    let dropped = Log::new();
    let log = dropped.clone();
    let builder = fixed(1, 1).on_panic(move |_| resume_unwind(Box::new(on_drop(log.task(())))));
    assert_eq!(survive_in(builder, |pool| pool.execute(|| fail("task")).unwrap()), 1);
    assert_eq!(dropped.entries().len(), 1);
}

/// G8, G12: a start hook at `build`, which fails and leaves no thread.
#[test]
fn in_a_prestarted_workers_start_hook() {
    let _watchdog = watchdog();
    let (started, exited) = (Log::new(), Log::new());
    let log = exited.clone();
    let builder = fixed(3, 1)
        .on_worker_start(move |index| {
            // A start that failed sooner would free its index for the third thread.
            started.push(());
            started.wait_for(3);
            (index == 1).then(|| fail("second"));
        })
        .on_worker_stop(move |index| at_thread_exit(log.task(index)));
    let error = builder.build().unwrap_err();
    assert!(matches!(error, BuildError::StartHookPanicked(message) if message == "second"));
    assert_eq!(exited.sorted(), [0, 1, 2]);
}

/// G12: `on_panic` runs where the panic is caught, or where a handle that holds it is dropped.
#[test]
fn the_thread_that_is_left_with_a_panic_reports_it() {
    let _watchdog = watchdog();
    let threads = Log::new();
    let log = threads.clone();
    let pool = start(fixed(1, 2).on_panic(move |_| log.push(thread_name())));
    pool.execute(|| fail("caught")).unwrap();
    let handle = pool.submit(|| fail("held")).unwrap();
    pool.wait_idle().unwrap();
    drop(handle);
    assert_eq!(threads.entries(), ["selvedge-0".to_owned(), thread_name()]);
}
