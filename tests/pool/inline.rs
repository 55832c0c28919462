//! Pools with no threads.

use selvedge::{BuildError, Pool, Reason, State};

use crate::fixtures::*;

/// G1, G12: tasks and hooks run in the caller, and nothing is spawned, even after a resize.
#[test]
fn everything_runs_in_the_caller() {
    let _watchdog = watchdog();
    let log = Log::new();
    let entry = |event| {
        let log = log.clone();
        move |index| log.push((event, index, thread_name()))
    };
    let builder =
        fixed(0, 0).inline().on_worker_start(entry("start")).on_worker_stop(entry("stop"));
    let (builder, panics) = reporting(builder);
    let (builder, spawns) = Spawns::limit(builder, 0);
    let pool = start(builder);
    pool.resize(2, 4).unwrap();
    let task = entry("task");
    pool.try_execute(move || task(7)).unwrap();
    pool.execute(|| fail("contained")).unwrap();
    assert_eq!((gauges(&pool), totals(&pool)), ((0, 0, 0), [2, 1, 0, 0]));
    terminate(&pool);
    assert_eq!(log.entries().len(), 2, "the stop hook waits for the drop");
    drop(pool);

    let expected = [("start", 0), ("task", 7), ("stop", 0)];
    assert_eq!(log.entries(), expected.map(|(event, index)| (event, index, thread_name())));
    assert_eq!((panics.entries(), spawns.attempts.entries()), (vec!["contained"], vec![]));
}

/// G7, G13: an inline task may use its pool, and shut it down.
#[test]
fn an_inline_task_can_reenter() {
    let _watchdog = watchdog();
    let pool = start(Pool::builder().inline());
    assert_eq!(on_worker(&pool, |pool| on_worker(pool, |pool| pool.wait_idle())), Ok(()));
    on_worker(&pool, |pool| pool.shutdown());
    assert_eq!(pool.state(), State::Terminated);
    assert_eq!(refusal(pool.execute(|| ())), Some(Reason::ShutDown));
}

/// G12: as in any other pool, it fails the build, is reported, and is followed by the stop hook.
#[test]
fn a_panicking_start_hook_fails_an_inline_build() {
    let _watchdog = watchdog();
    let (builder, log) = reporting(Pool::builder().inline().on_worker_start(|_| fail("oops")));
    let stopped = log.hook();
    let built = builder.on_worker_stop(move |_| stopped("stopped")).build();
    assert_eq!(log.entries(), ["oops", "stopped"]);
    assert!(matches!(built, Err(BuildError::StartHookPanicked(message)) if message == "oops"));
}

/// G12: the stop hook runs in `drop`, which does not unwind.
#[test]
fn a_panicking_stop_hook_is_contained() {
    let _watchdog = watchdog();
    let (builder, panics) = reporting(Pool::builder().inline().on_worker_stop(|_| fail("stop")));
    let pool = start(builder);
    assert!(!unwinds(|| drop(pool)), "G12: a stop hook's panic leaves drop");
    assert_eq!(panics.entries(), ["stop"]);
}
