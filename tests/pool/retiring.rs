//! How threads end and are joined. No thread's ending waits for another's.

use std::io::ErrorKind;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Barrier, Mutex, OnceLock, Weak};
use std::time::Duration;

use selvedge::{Builder, Pool};

use crate::cases::check_each;
use crate::fixtures::*;

fn short_lived(max: usize) -> Builder {
    elastic(0, max).keep_alive(Duration::ZERO)
}

/// Ends each thread with a panic, which only a join can find and report.
fn telling_joins(builder: Builder) -> Builder {
    builder.spawn_with(|_, thread, body| thread.spawn(|| (body(), fail("joined")).0))
}

/// Runs `task` on a worker of its own, and waits for that to retire.
fn run_and_retire(pool: &Pool, task: impl FnOnce() + Send + 'static) {
    pool.execute(task).unwrap();
    until(|| pool.stats().workers == 0);
}

/// G8, G12: retired threads are joined as the pool runs, and a slow one holds up no other.
#[test]
fn retired_threads_do_not_pile_up_behind_a_slow_one() {
    let _watchdog = watchdog();
    let (builder, joined) = reporting(telling_joins(short_lived(1)));
    let (pool, slow, ended) = (start(builder), Gate::new(), Log::new());
    let pass = slow.pass();
    run_and_retire(&pool, || at_thread_exit(pass));
    slow.wait_for(1);
    let mut retired = 0;
    while joined.entries().len() < 10 {
        let log = ended.task(());
        run_and_retire(&pool, || at_thread_exit(log));
        retired += 1;
        ended.wait_for(retired);
    }
    slow.open();
    terminate(&pool);
    assert_eq!(joined.entries(), vec!["joined"; retired + 1]);
}

/// G8: thread-local destructors can wait for each other, whether their threads retire one by one,
/// retire together or leave at a shutdown.
#[test]
fn threads_end_side_by_side() {
    type Life = (Builder, fn(&Pool));
    let _watchdog = watchdog();
    let lives: [Life; 3] = [
        (short_lived(1), |pool| (0..3).for_each(|_| run_and_retire(pool, || ()))),
        (short_lived(3), |pool| {
            hold(pool, 3).open();
            until(|| pool.stats().workers == 0);
        }),
        (fixed(3, 0), |_| ()),
    ];
    for (builder, live) in lives {
        let (meeting, met) = (Arc::new(Barrier::new(3)), Log::new());
        let log = met.clone();
        live(&start(builder.on_worker_start(move |_| {
            let (meeting, log) = (meeting.clone(), log.task(()));
            at_thread_exit(move || (meeting.wait(), log()).1);
        })));
        assert_eq!(met.entries().len(), 3);
    }
}

/// G8: so can a wrapper's, which run after their thread counts as ended.
#[test]
fn wrappers_end_side_by_side() {
    let _watchdog = watchdog();
    let ending = Gate::new();
    let pass = ending.pass();
    let pool = start(short_lived(3).spawn_with(move |_, thread, body| {
        let pass = pass.clone();
        thread.spawn(|| (at_thread_exit(pass), body()).1)
    }));
    for (earlier, task) in [(); 3].map(|()| hold(&pool, 1)).into_iter().enumerate() {
        task.open();
        ending.wait_for(earlier + 1);
    }
    assert_eq!(gauges(&pool), (0, 0, 0));
    ending.open();
}

/// How a spawn says that it has failed.
#[derive(Clone, Copy, Debug)]
enum Failure {
    Error(ErrorKind),
    /// As `thread::spawn` does.
    Panic,
    /// It has handed the body to a thread already.
    LateError,
}

fn failures() -> impl Iterator<Item = Failure> {
    SPAWN_ERRORS.map(Failure::Error).into_iter().chain([Failure::Panic, Failure::LateError])
}

/// A pool with room for one stack, which a thread keeps until it is joined. A spawn that finds it
/// in use calls `on_failure`, and fails.
fn one_stack(
    failure: Failure,
    on_failure: impl Fn() + Send + Sync + 'static,
) -> (Arc<Pool>, Arc<AtomicBool>) {
    let in_use = Arc::new(AtomicBool::new(false));
    let (taken, freed) = (in_use.clone(), in_use.clone());
    let builder = short_lived(1).on_panic(move |payload| {
        freed.fetch_and(payload.downcast_ref() != Some(&"joined"), SeqCst);
    });
    let builder = builder.spawn_with(move |_, thread, body| {
        if !taken.swap(true, SeqCst) {
            return thread.spawn(|| (body(), fail("joined")).0);
        }
        on_failure();
        match failure {
            Failure::Error(kind) => return Err(kind.into()),
            Failure::Panic => fail("no stack"),
            Failure::LateError => drop(thread.spawn(body)),
        }
        Err(NO_THREADS.into())
    });
    (start(builder), in_use)
}

/// G3: a thread that has retired does not cost a later submit its worker.
#[test]
fn room_for_one_stack_is_enough() {
    check_each(failures(), |failure| {
        let (pool, _) = one_stack(failure, || ());
        for _ in 0..20 {
            assert_eq!(refusal(pool.execute(|| ())), None, "G8: an ended thread causes a refusal");
            until(|| pool.stats().workers == 0);
        }
        terminate(&pool);
        assert_eq!(totals(&pool), [20, 0, 0, 0]);
    });
}

/// G3: nor does one that is still ending, whichever of two submitters joins it.
#[test]
fn both_submitters_try_again_when_the_stack_is_free() {
    let _watchdog = watchdog();
    for failure in failures() {
        let (ending, failing, failures) = (Gate::new(), Gate::new(), Log::new());
        let (pass, log) = (failing.pass(), failures.clone());
        let (pool, in_use) = one_stack(failure, move || {
            log.push(());
            (log.entries().len() == 2).then(&pass);
        });
        let pass = ending.pass();
        run_and_retire(&pool, || at_thread_exit(pass));
        let first = blocked(&pool, |pool| refusal(pool.execute(|| ())));
        failures.wait_for(1);
        let second = blocked(&pool, |pool| refusal(pool.execute(|| ())));
        failing.wait_for(1);
        ending.open();
        until(|| !in_use.load(SeqCst));
        failing.open();
        assert_eq!([first, second].map(|submitter| submitter.join().unwrap()), [None; 2]);
    }
}

/// G8, G13: a destructor of a wrapper's thread-local may submit while a spawn is joining its thread.
#[test]
fn a_wrappers_destructor_can_submit_during_the_next_spawn() {
    let _watchdog = watchdog();
    let (shared, ending, ran) = (Arc::new(OnceLock::<Weak<Pool>>::new()), Gate::new(), Log::new());
    let (slot, pass, log) = (shared.clone(), ending.pass(), ran.clone());
    let at_exit = Mutex::new(Some(move || {
        pass();
        slot.get().unwrap().upgrade().unwrap().execute(log.task("destructor")).unwrap();
    }));
    let builder = elastic(0, 1).keep_alive(Duration::ZERO).spawn_with(move |_, thread, body| {
        let at_exit = at_exit.lock().unwrap().take();
        thread.spawn(|| {
            at_exit.into_iter().for_each(at_thread_exit);
            body();
        })
    });
    let pool = start(builder);
    shared.set(Arc::downgrade(&pool)).unwrap();
    pool.execute(|| ()).unwrap();
    ending.wait_for(1);
    let task = ran.task("outside");
    let submitter = blocked(&pool, |pool| pool.execute(task));
    ending.open();
    submitter.join().unwrap().unwrap();
    assert_eq!(ran.wait_for(2).len(), 2);
    terminate(&pool);
}
