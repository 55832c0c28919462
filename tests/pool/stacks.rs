//! Threads that have ended are joined before their stacks are missed, whichever call spawns next.

use std::cell::Cell;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use selvedge::Builder;

use crate::cases::{check_each, product};
use crate::contexts::Thread;
use crate::fixtures::*;
use crate::forms::Form;

/// Room for so many stacks. A thread keeps its own until it is joined, which reports its panic.
pub fn with_stacks(builder: Builder, stacks: usize) -> (Builder, Log<()>) {
    with_stacks_or(builder, stacks, None, |_| NO_THREADS.into())
}

/// The same, with the error of a spawn that finds no room. That is given the log of ended threads.
/// The `unlucky` spawn fails even with room.
fn with_stacks_or(
    builder: Builder,
    stacks: usize,
    unlucky: Option<usize>,
    error: impl Fn(Log<()>) -> io::Error + Send + Sync + 'static,
) -> (Builder, Log<()>) {
    let (free, ended) = (Arc::new(AtomicUsize::new(stacks)), Log::new());
    let (freed, log) = (free.clone(), ended.clone());
    let builder = builder.on_panic(move |payload| {
        freed.fetch_add(usize::from(payload.downcast_ref() == Some(&"joined")), SeqCst);
    });
    let spawns = AtomicUsize::new(0);
    let builder = builder.spawn_with(move |_, thread, body| {
        let is_lucky = Some(spawns.fetch_add(1, SeqCst)) != unlucky;
        free.try_update(SeqCst, SeqCst, |free| free.checked_sub(1).filter(|_| is_lucky))
            .map_err(|_| error(log.clone()))?;
        let last = log.task(());
        thread.spawn(|| (at_thread_exit(last), body(), fail("joined")).1)
    });
    (builder, ended)
}

/// G8: a thread that has ended causes no refusal, also when the next start carries no task, and in a
/// pool where the keep-alive ends no thread.
#[test]
fn a_failed_starts_stack_causes_no_refusal() {
    check_each(product([HOUR].into_iter().chain(AGES), Form::ALL), |(keep_alive, form)| {
        let starts = AtomicUsize::new(0);
        let builder = elastic(1, 2).queue_capacity(0).on_worker_start(move |_| {
            (starts.fetch_add(1, SeqCst) == 1).then(|| fail("set-up"));
        });
        let (builder, ended) = with_stacks(builder.keep_alive(keep_alive), 2);
        let pool = start(builder);
        let _gate = hold(&pool, 1);
        pool.execute(|| ()).unwrap();
        ended.wait_for(1);
        let refusals = [(); 3].map(|()| form.offer(&pool));
        assert_eq!(gauges(&pool).0, 2, "G8: no second worker, and the submits gave {refusals:?}");
    });
}

/// G8: however often a rival takes the stack that a submit has freed, and ends before its next try. Its
/// first try may have failed for another reason.
#[test]
fn a_rivals_ended_thread_causes_no_refusal() {
    let turns = product([0, 1, 2], Form::ALL).into_iter().chain([(100, Form::TryExecute)]);
    let cases = product(product([0, 1], [false, true]), turns);
    check_each(cases, |((busy, is_unlucky), (rivals, form))| {
        let later = <Later>::default();
        let own = later.clone();
        // The submit drops the error between its join and its next try.
        let error = move |ended: Log<()>| {
            let (pool, earlier) = (own.pool(), ended.entries().len());
            error_owning(on_drop(move || {
                if earlier <= rivals {
                    pool.try_execute(|| ()).unwrap();
                    ended.wait_for(earlier + 1);
                }
            }))
        };
        let builder = elastic(busy, busy + 1).queue_capacity(0).keep_alive(Duration::ZERO);
        let (builder, ended) = with_stacks_or(builder, busy + 1, is_unlucky.then_some(busy), error);
        let pool = later.start(builder);
        let _gate = hold(&pool, busy);
        if !is_unlucky {
            pool.execute(|| ()).unwrap();
            ended.wait_for(1);
        }
        assert_eq!(form.offer(&pool), None, "G8: an ended thread causes a refusal");
        assert!(ended.entries().len() > rivals, "a rival has had no turn");
    });
}

/// G8, G9: two starts have failed. One thread is running a stranded task, and the other has ended,
/// whichever is the older.
#[test]
fn a_thread_that_ends_beside_a_stranded_task_causes_no_refusal() {
    // The start hook is the first to use it, so the thread has not ended until it is gone.
    thread_local!(static LOCAL: Cell<Option<OnDrop>> = const { Cell::new(None) });
    check_each(product([0, 1], Form::ALL), |(runner, form)| {
        let (later, starts) = (<Later>::default(), AtomicUsize::new(0));
        let (running, ending) = (Gate::new(), Gate::new());
        let (own, run, end) = (later.clone(), running.pass(), ending.pass());
        let builder = elastic(0, 1).on_worker_start(move |_| {
            match starts.fetch_add(1, SeqCst) {
                2.. => return,
                nth if nth == runner => own.pool().execute(run.clone()).unwrap(),
                _ => LOCAL.set(Some(on_drop(end.clone()))),
            }
            fail("set-up");
        });
        let (builder, ended) = with_stacks(builder, 2);
        let pool = later.start(builder);
        (0..2).for_each(|_| assert!(pool.execute(|| ()).is_err()));
        running.wait_for(1);
        ending.open();
        ended.wait_for(1);
        let refusal = form.offer(&pool);
        running.open();
        assert_eq!(refusal, None, "G8: an ended thread causes a refusal");
    });
}

/// G4, G8: a thread that has ended does not cost a resize its worker.
#[test]
fn a_retired_threads_stack_does_not_stop_a_resize() {
    let _watchdog = watchdog();
    let (builder, ended) = with_stacks(elastic(1, 2).keep_alive(Duration::ZERO), 2);
    let pool = start(builder);
    hold(&pool, 2).open();
    ended.wait_for(1);
    pool.resize(1, 1).unwrap();
    let _gate = hold(&pool, 1);
    pool.execute(|| ()).unwrap();
    pool.resize(2, 2).unwrap();
    assert_eq!(gauges(&pool).0, 2);
}

/// G8: a pool that only another's hook submits to keeps 64 stacks, and those of its last threads.
#[test]
fn stacks_do_not_pile_up_behind_a_hook() {
    let _watchdog = watchdog();
    let (builder, ended) = with_stacks(elastic(0, 1).keep_alive(Duration::ZERO), 66);
    let (fed, refusals) = (start(builder), Log::new());
    let log = refusals.clone();
    let feed = move |_| log.push(refusal(fed.execute(|| ())));
    let pool = start(elastic(0, 1).keep_alive(Duration::ZERO).on_worker_stop(feed));
    for round in 1..=200 {
        pool.execute(|| ()).unwrap();
        assert_eq!(refusals.wait_for(round).pop(), Some(None), "G8: stacks pile up");
        ended.wait_for(round);
    }
}

/// G2, G8: with no worker, a submit whose spawn has failed waits for another's to end, however that
/// ends. It can then join the thread that has ended, and try again.
#[test]
fn anothers_spawn_only_delays_a_retry() {
    let rivals = product([Thread::Outside, Thread::StopHook], [true, false]);
    check_each(product(rivals, Form::ALL), |((rival, succeeds), form)| {
        let (spawning, ended, spawns) = (Gate::new(), Log::new(), AtomicUsize::new(0));
        let (pass, log) = (spawning.pass(), ended.clone());
        let builder = elastic(0, 2).keep_alive(Duration::ZERO);
        let pool = start(builder.spawn_with(move |_, thread, body| {
            let last = log.task(());
            match spawns.fetch_add(1, SeqCst) {
                1 if (pass(), !succeeds).1 => Err(NO_THREADS.into()),
                2 => (last(), Err(NO_THREADS.into())).1,
                _ => thread.spawn(|| _ = (at_thread_exit(last), body())),
            }
        }));
        hold(&pool, 1).open();
        ended.wait_for(1);
        let shared = pool.clone();
        let first = std::thread::spawn(move || rival.run(move || _ = shared.execute(|| ())));
        spawning.wait_for(1);
        let second = std::thread::spawn(move || form.offer(&pool));
        ended.wait_for(2);
        std::thread::sleep(MOMENT);
        spawning.open();
        assert_eq!(second.join().unwrap(), None, "G8: a thread that has ended causes a refusal");
        first.join().unwrap();
    });
}

/// G8: a thread is still in its stop hook as a spawn begins, and has ended by the time that fails.
#[test]
fn a_thread_that_ends_during_a_spawn_causes_no_refusal() {
    check_each(Form::ALL, check_an_end_during_a_spawn);
}

fn check_an_end_during_a_spawn(form: Form) {
    let (may_stop, ended, spawns) = (Log::new(), Log::new(), AtomicUsize::new(0));
    let allowed = may_stop.clone();
    let builder = elastic(1, 2).queue_capacity(0).keep_alive(Duration::ZERO);
    let builder = builder.on_worker_stop(move |_| _ = allowed.wait_for(1));
    let pool = start(builder.spawn_with(move |_, thread, body| {
        if spawns.fetch_add(1, SeqCst) == 2 {
            may_stop.push(());
            ended.wait_for(1);
            return Err(NO_THREADS.into());
        }
        let last = ended.task(());
        thread.spawn(|| (at_thread_exit(last), body()).1)
    }));
    let _gate = hold(&pool, 1);
    pool.execute(|| ()).unwrap();
    until(|| gauges(&pool).0 == 1);
    assert_eq!(form.offer(&pool), None, "G8: an ended thread causes a refusal");
}
