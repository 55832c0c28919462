//! Spawns that fail, at `build` and at a submit.

use std::io;

use selvedge::{BuildError, Builder, Reason, State, Task};

use crate::cases::{check_each, product};
use crate::fixtures::*;
use crate::forms::Form;

/// G3, G8: whichever spawn fails, `build` stops there and leaves no thread.
#[test]
fn a_failed_spawn_fails_the_build() {
    let _watchdog = watchdog();
    for allowed in 0..3 {
        let exited = Log::new();
        let log = exited.clone();
        let builder = fixed(3, 1).on_worker_start(move |index| at_thread_exit(log.task(index)));
        let (builder, spawns) = Spawns::limit(builder, allowed);
        let error = builder.build().unwrap_err();
        assert!(matches!(error, BuildError::SpawnFailed(cause) if cause.kind() == NO_THREADS));
        assert_eq!(spawns.attempts.entries(), Vec::from_iter(0..=allowed));
        assert_eq!(exited.sorted(), Vec::from_iter(0..allowed));
    }
}

/// G1, G3: with no worker the task comes back after one attempt, which leaves nothing behind.
#[test]
fn with_no_worker_the_task_comes_back() {
    let _watchdog = watchdog();
    let (builder, spawns) = Spawns::limit(elastic(0, 1), 0);
    let (pool, ran) = (start(builder), Log::new());
    let rejected = pool.execute(ran.task("returned")).unwrap_err();
    assert_eq!(rejected.reason(), Reason::SpawnFailed(NO_THREADS));
    assert_eq!((gauges(&pool), pool.stats().peak_workers), ((0, 0, 0), 0));
    rejected.into_task().run();
    assert_eq!(ran.entries(), ["returned"]);

    spawns.allow(1);
    assert_eq!(on_worker(&pool, |_| thread_name()), "selvedge-0");
    assert_eq!(spawns.attempts.entries(), [0, 0]);
    terminate(&pool);
}

/// G2, G3: with a worker the task queues, or waits for room without spawning again.
#[test]
fn with_a_worker_the_task_queues_or_waits() {
    let _watchdog = watchdog();
    let (builder, spawns) = Spawns::limit(elastic(1, 3).queue_capacity(1), 1);
    let (pool, ran) = (start(builder), Log::new());
    let gate = hold(&pool, 1);
    pool.execute(ran.task(1)).unwrap();
    assert_eq!(refusal(pool.try_execute(|| ())), Some(Reason::Full));
    let task = ran.task(2);
    let submitter = blocked(&pool, |pool| pool.execute(task));
    spawns.attempts.wait_for(4);
    gate.open();
    submitter.join().unwrap().unwrap();
    terminate(&pool);
    assert_eq!(ran.entries(), [1, 2]);
    assert_eq!(spawns.attempts.entries(), [0, 1, 1, 1]);
}

/// G3, G9: nor is a spawn repeated that carries no task, as after a set-up has overfilled the queue.
#[test]
fn with_an_overfull_queue_the_pool_is_full() {
    const SUBMITS: usize = 3;
    let _watchdog = watchdog();
    let start_hook = |index| _ = (index > 0).then(|| fail("set-up"));
    let builder = elastic(1, 2).queue_capacity(0).on_worker_start(start_hook);
    let (builder, spawns) = Spawns::limit(builder, 2);
    let pool = start(builder);
    let _gate = hold(&pool, 1);
    pool.execute(|| ()).unwrap();
    until(|| gauges(&pool) == (1, 1, 1));
    let refusals = [(); SUBMITS].map(|()| refusal(pool.try_execute(|| ())));
    assert_eq!(refusals, [Some(Reason::Full); SUBMITS]);
    // The submit that joins the failed thread does try again (G8).
    let failures = spawns.attempts.entries().len() - 2;
    assert!((SUBMITS..=SUBMITS + 1).contains(&failures), "{failures} spawns have failed");
}

/// G9, G13: nor does the first start hook repeat a spawn, however far it has overfilled the queue.
#[test]
fn a_start_hook_tries_one_spawn_for_each_submit() {
    check_each(product(0..3, Form::ALL), |(earlier, form)| {
        let (later, refusals) = (<Later>::default(), Log::new());
        let (own, log) = (later.clone(), refusals.clone());
        let builder = elastic(0, 2).queue_capacity(0).on_worker_start(move |_| {
            (0..earlier).for_each(|_| own.pool().execute(|| ()).unwrap());
            log.push(form.offer(&own.pool()));
        });
        let (builder, spawns) = Spawns::limit(builder, 1);
        later.start(builder).execute(|| ()).unwrap();
        let overflows = matches!(form, Form::Execute | Form::Submit);
        assert_eq!(refusals.wait_for(1)[0].is_none(), overflows, "G13: whether it is accepted");
        assert_eq!(spawns.attempts.entries().len(), earlier + 2, "G3: a failed spawn is repeated");
    });
}

/// G3, G12: a panic in the spawner is a failed spawn.
#[test]
fn a_panicking_spawner_has_failed() {
    let _watchdog = watchdog();
    let panicking = |core| {
        reporting(elastic(core, 1).spawn_with(|_, thread, body| {
            fail("no thread");
            thread.spawn(body)
        }))
    };
    assert!(panicking(1).0.build().unwrap_err().to_string().ends_with("panicked: no thread"));

    let (builder, panics) = panicking(0);
    let pool = start(builder);
    assert!(matches!(refusal(pool.execute(|| ())), Some(Reason::SpawnFailed(_))));
    assert_eq!(panics.entries(), ["no thread"]);
    terminate(&pool);
}

/// G2, G3, G6: a thread being spawned is not yet a worker, so nothing is queued behind it.
#[test]
fn a_submit_waits_for_the_outcome_of_anothers_spawn() {
    let _watchdog = watchdog();
    for shut_down in [false, true] {
        let gate = Gate::new();
        let pass = gate.pass();
        let pool = start(elastic(0, 1).spawn_with(move |_, _, _| {
            pass();
            Err(NO_THREADS.into())
        }));
        let first = blocked(&pool, |pool| refusal(pool.try_execute(|| ())));
        gate.wait_for(1);
        let second = blocked(&pool, |pool| refusal(pool.try_execute(|| ())));
        assert_eq!(gauges(&pool), (0, 0, 0));
        if shut_down {
            pool.shutdown();
            until(|| second.is_finished());
            assert_eq!(pool.state(), State::Shutdown);
        }
        gate.open();
        let reason = if shut_down { Reason::ShutDown } else { Reason::SpawnFailed(NO_THREADS) };
        assert_eq!([first.join().unwrap(), second.join().unwrap()], [Some(reason); 2]);
        assert_eq!(pool.state() == State::Terminated, shut_down);
    }
}

/// G3, G9: an error from the OS has a number as well as a kind. None is retried or changed,
/// in any form of submit.
#[test]
fn any_error_number_is_a_failed_spawn() {
    check_each(1..=133, |number| {
        let (error, attempts) = (move || io::Error::from_raw_os_error(number), Log::new());
        let failing = |builder: Builder, spares_the_first: bool| {
            let attempts = attempts.clone();
            builder.spawn_with(move |index, thread, body| {
                if spares_the_first && index == 0 {
                    return thread.spawn(body);
                }
                attempts.push(());
                Err(error())
            })
        };
        let built = failing(fixed(1, 0), false).build();
        assert!(
            matches!(built, Err(BuildError::SpawnFailed(it)) if it.raw_os_error() == Some(number))
        );

        let empty = start(failing(elastic(0, 1), false));
        let refusals = [
            refusal(empty.execute(|| ())),
            refusal(empty.try_execute(|| ())),
            refusal(empty.execute_timeout(|| (), HOUR)),
            refusal(empty.execute_or_run(|| ())),
            refusal(empty.force_execute(|| ())),
            refusal(empty.submit(|| ())),
            refusal(empty.try_submit(|| ())),
            refusal(empty.submit_timeout(|| (), HOUR)),
        ];
        let expected = [Some(Reason::SpawnFailed(error().kind())); _];
        assert_eq!(refusals, expected, "G3: a pool with no worker does not refuse a task");

        let busy = start(failing(elastic(1, 2).queue_capacity(0), true));
        let _gate = hold(&busy, 1);
        assert_eq!(refusal(busy.try_execute(|| ())), Some(Reason::Full));
        assert_eq!(attempts.entries().len(), refusals.len() + 2, "G3: a failed spawn is repeated");
    });
}

/// G1, G3: with no `spawn_with`, the OS itself refuses a stack larger than the address space.
#[test]
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
fn the_os_can_refuse_a_thread() {
    const STACK: usize = 1 << 60;
    let _watchdog = watchdog();
    let kind = std::thread::Builder::new().stack_size(STACK).spawn(|| ()).unwrap_err().kind();
    let built = fixed(1, 0).stack_size(STACK).build();
    assert!(matches!(built, Err(BuildError::SpawnFailed(cause)) if cause.kind() == kind));
    let pool = start(elastic(0, 1).stack_size(STACK));
    assert_eq!(refusal(pool.execute(|| ())), Some(Reason::SpawnFailed(kind)));
    terminate(&pool);
}
