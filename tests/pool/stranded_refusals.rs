//! A submit whose spawn fails joins threads, but never one that is running a stranded task (G9).

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use selvedge::Pool;

use crate::cases::{check_each, product};
use crate::fixtures::*;

/// Each says whether it was refused.
const SUBMITS: [fn(&Pool) -> bool; 3] = [
    |pool| pool.execute(|| ()).is_err(),
    |pool| pool.try_execute(|| ()).is_err(),
    |pool| pool.execute_timeout(|| (), Duration::ZERO).is_err(),
];

/// What happens to the pool during the submit.
const EVENTS: [fn(&Pool); 4] =
    [|_| (), |pool| pool.resize(0, 2).unwrap(), Pool::shutdown, |pool| drop(pool.shutdown_now())];

/// G7, G9: one failed thread has ended, and another is running a task. The event is in `spawn_with`.
#[test]
fn a_task_is_stranded_before_the_submit() {
    check_each(product(0..SUBMITS.len(), 0..EVENTS.len()), |(submit, event)| {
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
        assert!(SUBMITS[submit](&pool), "G3: a pool that cannot start a worker accepts a task");
        running.open();
        terminate(&pool);
    });
}

/// G7, G9: the submit is between two joins, in the report of the first one's panic.
#[test]
fn a_task_is_stranded_while_the_submit_joins() {
    check_each(product(0..SUBMITS.len(), 0..EVENTS.len()), |(submit, event)| {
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
        let submitter = blocked(&pool, SUBMITS[submit]);
        ending.open();
        reporting.wait_for(1);
        let shared = pool.clone();
        let strander = std::thread::spawn(move || SUBMITS[0](&shared));
        running.wait_for(1);
        EVENTS[event](&pool);
        reporting.open();
        assert!(submitter.join().unwrap(), "G3: a pool that cannot start a worker accepts a task");
        running.open();
        assert!(strander.join().unwrap());
        terminate(&pool);
    });
}
