//! Threads that have ended are joined before their stacks are missed, whichever call spawns next.

use std::cell::Cell;
use std::io;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Barrier, mpsc};
use std::time::Duration;

use selvedge::Builder;

use crate::cases::{check_each, product};
use crate::contexts::Thread;
use crate::fixtures::*;
use crate::forms::Form;

/// Room for so many stacks. A thread keeps its own until it is joined, which reports its panic.
fn with_stacks(builder: Builder, stacks: usize) -> (Builder, Log<()>) {
    with_stacks_or(builder, stacks, |_| NO_THREADS.into())
}

/// The same, with the error of a spawn that finds no room. That is given the log of ended threads.
fn with_stacks_or(
    builder: Builder,
    stacks: usize,
    error: impl Fn(Log<()>) -> io::Error + Send + Sync + 'static,
) -> (Builder, Log<()>) {
    let (free, ended) = (Arc::new(AtomicUsize::new(stacks)), Log::new());
    let (freed, log) = (free.clone(), ended.clone());
    let builder = builder.on_panic(move |payload| {
        freed.fetch_add(usize::from(payload.downcast_ref() == Some(&"joined")), SeqCst);
    });
    let builder = builder.spawn_with(move |_, thread, body| {
        free.try_update(SeqCst, SeqCst, |free| free.checked_sub(1))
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

/// G8: however often a rival takes the stack that a submit has freed, and ends before its next try.
#[test]
fn a_rivals_ended_thread_causes_no_refusal() {
    let turns = product([0, 1, 2], Form::ALL).into_iter().chain([(100, Form::TryExecute)]);
    check_each(product([0, 1], turns), |(busy, (rivals, form))| {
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
        let (builder, ended) = with_stacks_or(builder, busy + 1, error);
        let pool = later.start(builder);
        let _gate = hold(&pool, busy);
        pool.execute(|| ()).unwrap();
        ended.wait_for(1);
        assert_eq!(form.offer(&pool), None, "G8: an ended thread causes a refusal");
        assert!(ended.entries().len() > rivals, "a rival has had no turn");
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

/// G13: a resize joins no thread, and so runs no `on_panic`, while it holds reservations.
#[test]
fn a_resize_holds_no_reservation_while_it_joins() {
    let _watchdog = watchdog();
    let (later, waits, ended) = (Later::default(), Log::new(), Log::new());
    let (shared, log, last) = (Later::clone(&later), waits.clone(), ended.clone());
    let (busy, starts) = (Gate::new(), AtomicUsize::new(0));
    let pass = busy.pass();
    let busy = std::sync::Mutex::new(Some(busy));
    let builder = elastic(0, 1).keep_alive(Duration::ZERO).on_panic(move |_| {
        busy.lock().unwrap().take();
        log.push(shared.pool().wait_idle());
    });
    let slow = Gate::new();
    let ending = slow.pass();
    let pool = later.start(builder.spawn_with(move |_, thread, body| {
        if starts.fetch_add(1, SeqCst) > 0 {
            return thread.spawn(body);
        }
        let last = last.task(());
        thread.spawn(|| (at_thread_exit(last), body(), fail("joined")).1)
    }));
    thread_local!(static SLOW: Cell<Option<OnDrop>> = const { Cell::new(None) });
    pool.execute(|| SLOW.set(Some(on_drop(ending)))).unwrap();
    slow.wait_for(1);
    pool.execute(pass).unwrap();
    slow.open();
    ended.wait_for(1);
    (0..2).for_each(|_| pool.execute(|| ()).unwrap());
    pool.resize(0, 3).unwrap();
    assert_eq!(waits.entries(), [Ok(())]);
}

/// When a wrapper calls its pool.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Calls {
    DuringItsSpawn,
    AfterItsSpawn,
}

/// G8, G13: a wrapper's resize joins no thread, whose destructor may be waiting for that very start.
#[test]
fn a_resize_joins_nothing_while_a_thread_is_starting() {
    check_each([Calls::DuringItsSpawn, Calls::AfterItsSpawn], check_a_wrappers_resize);
}

fn check_a_wrappers_resize(calls: Calls) {
    let (later, ending, resized, ran) = (Later::default(), Gate::new(), Log::new(), Log::new());
    let (shared, pass, done, log) =
        (Later::clone(&later), ending.pass(), resized.clone(), ran.clone());
    let starts = AtomicUsize::new(0);
    let builder = elastic(0, 1).keep_alive(Duration::ZERO).spawn_with(move |_, thread, body| {
        let (shared, pass, task) = (Later::clone(&shared), pass.clone(), log.task(()));
        match starts.fetch_add(1, SeqCst) {
            0 => thread.spawn(move || {
                at_thread_exit(move || (pass(), shared.pool().execute(task).unwrap()).1);
                body();
            }),
            1 => {
                let report = done.task(());
                let spawned = thread.spawn(move || {
                    until(|| calls == Calls::DuringItsSpawn || shared.pool().stats().workers == 1);
                    shared.pool().resize(0, 1).unwrap();
                    report();
                    body();
                });
                (calls == Calls::DuringItsSpawn).then(|| done.wait_for(1));
                spawned
            }
            _ => thread.spawn(body),
        }
    });
    let pool = later.start(builder);
    pool.execute(|| ()).unwrap();
    ending.wait_for(1);
    let submitter = blocked(&pool, |pool| pool.execute(|| ()).unwrap());
    resized.wait_for(1);
    ending.open();
    submitter.join().unwrap();
    assert_eq!(ran.wait_for(1).len(), 1);
    terminate(&pool);
}

/// Has the wrapper of the pool's first thread leave a destructor, which runs once that has ended.
fn after_the_first_ends(builder: Builder, f: impl Fn() + Send + Sync + 'static) -> Builder {
    let (f, spawns) = (Arc::new(f), AtomicUsize::new(0));
    builder.keep_alive(Duration::ZERO).spawn_with(move |_, thread, body| {
        let f = (spawns.fetch_add(1, SeqCst) == 0).then(|| f.clone());
        thread.spawn(move || _ = (at_thread_exit(move || f.iter().for_each(|f| f())), body()))
    })
}

/// G8: each pool's ending thread spawns a worker in the other, and neither joins the other's.
#[test]
fn two_pools_ending_threads_do_not_join_each_other() {
    let _watchdog = watchdog();
    let (laters, both, ran) = ([(); 2].map(|()| <Later>::default()), Barrier::new(2), Log::new());
    let both = Arc::new(both);
    let pools = [0, 1].map(|n| {
        let (other, both, ran) = (laters[1 - n].clone(), both.clone(), ran.clone());
        laters[n].start(after_the_first_ends(elastic(0, 1), move || {
            both.wait();
            other.pool().execute(ran.task(n)).unwrap();
            both.wait();
        }))
    });
    pools.iter().for_each(|pool| pool.execute(|| ()).unwrap());
    ran.wait_for(2);
    pools.iter().for_each(|pool| terminate(pool));
}

/// G13: the only worker's resize joins no thread, whose destructor may be waiting for a task.
#[test]
fn a_tasks_resize_joins_nothing() {
    let _watchdog = watchdog();
    let (later, ending, queued) = (<Later>::default(), Gate::new(), Log::new());
    let (own, pass, log) = (later.clone(), ending.pass(), queued.clone());
    let pool = later.start(after_the_first_ends(elastic(0, 2), move || {
        pass();
        let (done, flushed) = mpsc::channel();
        own.pool().execute(move || done.send(()).unwrap()).unwrap();
        log.push(());
        flushed.recv().unwrap();
    }));
    let first = hold(&pool, 1);
    on_worker(&pool, move |pool| {
        first.open();
        ending.wait_for(1);
        pool.resize(1, 1).unwrap();
        ending.open();
        queued.wait_for(1);
        pool.resize(1, 1).unwrap();
    });
    terminate(&pool);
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

/// G9: a wrapper's failed spawn does not wait for the wrapper's own, which may be waiting for it.
#[test]
fn a_spawn_may_wait_for_a_wrapper_that_submits() {
    let _watchdog = watchdog();
    let (later, ended, spawns) = (<Later>::default(), Log::new(), AtomicUsize::new(0));
    let (own, log) = (later.clone(), ended.clone());
    let builder = elastic(1, 3).keep_alive(Duration::ZERO).spawn_with(move |_, thread, body| {
        let (own, last, (report, reported)) = (own.clone(), log.task(()), mpsc::channel());
        match spawns.fetch_add(1, SeqCst) {
            0 | 1 => thread.spawn(|| _ = (at_thread_exit(last), body())),
            2 => thread
                .spawn(move || _ = (report.send(refusal(own.pool().try_execute(|| ()))), body()))
                .inspect(|_| assert_eq!(reported.recv(), Ok(None))),
            _ => Err(NO_THREADS.into()),
        }
    });
    let (builder, panics) = reporting(builder);
    let pool = later.start(builder);
    let _busy = hold(&pool, 1);
    pool.execute(|| ()).unwrap();
    ended.wait_for(1);
    pool.execute(|| ()).unwrap();
    assert_eq!(panics.entries(), [""; 0]);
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

/// Runs `f` as a C library's destructor would, once all of Rust's thread-locals are gone.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub fn after_the_thread_locals(f: impl FnOnce() + Send + 'static) {
    use std::ffi::{c_int, c_uint, c_void};

    type Destructor = unsafe extern "C" fn(*mut c_void);
    unsafe extern "C" {
        fn pthread_key_create(key: &mut c_uint, destructor: Destructor) -> c_int;
        fn pthread_setspecific(key: c_uint, value: *mut c_void) -> c_int;
    }
    unsafe extern "C" fn destroy(value: *mut c_void) {
        // SAFETY: glibc passes the box from below, once.
        drop(unsafe { Box::from_raw(value.cast::<OnDrop>()) });
    }
    let (mut key, value) = (0, Box::into_raw(Box::new(on_drop(f))));
    // SAFETY: the key is new, and its value is what its destructor expects.
    unsafe {
        assert_eq!(pthread_key_create(&mut key, destroy), 0);
        assert_eq!(pthread_setspecific(key, value.cast()), 0);
    }
}

/// G8: a join can wait even in a pool with no `spawn_with`, so a hook's submit makes none there either.
#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn a_hook_does_not_wait_for_a_c_librarys_destructor() {
    use Thread::*;
    check_each([StartHook, StopHook, WrapperAfterTheBody, LocalsDestructor], |caller| {
        let (pool, ending) = (start(elastic(0, 1).keep_alive(Duration::ZERO)), Gate::new());
        let (running, pass) = (Gate::new(), ending.pass());
        let wait = running.pass();
        pool.execute(move || _ = (wait(), after_the_thread_locals(pass))).unwrap();
        running.open();
        ending.wait_for(1);
        let shared = pool.clone();
        caller.run(move || assert_eq!(refusal(shared.execute(|| ())), None));
    });
}

/// When a thread other than its own drops a body.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Dropped {
    DuringTheSpawn,
    AfterTheSpawn,
    /// As in the error of a failed `send`.
    AfterAFailedSpawn,
    /// It is called, and so returns at once.
    AfterAFailedSpawnByACall,
}

/// Drops the body of a pool's second thread.
fn drop_a_body(when: Dropped) {
    let ((keeper, bodies), spawning) = (mpsc::channel(), Gate::new());
    let pass = spawning.pass();
    let pool = start(elastic(1, 2).spawn_with(move |index, thread, body| {
        if index == 0 {
            return thread.spawn(body);
        }
        keeper.send(body).unwrap();
        (when == Dropped::DuringTheSpawn).then(&pass);
        if matches!(when, Dropped::AfterAFailedSpawn | Dropped::AfterAFailedSpawnByACall) {
            Err(NO_THREADS.into())
        } else {
            thread.spawn(|| ())
        }
    }));
    let (_busy, shared) = (hold(&pool, 1), pool.clone());
    let mut submitter = Some(std::thread::spawn(move || shared.execute(|| ()).unwrap()));
    submitter
        .take_if(|_| when != Dropped::DuringTheSpawn)
        .into_iter()
        .for_each(|it| it.join().unwrap());
    let body = bodies.recv().unwrap();
    if when == Dropped::AfterAFailedSpawnByACall {
        body()
    } else {
        drop(body)
    }
    spawning.open();
    submitter.into_iter().for_each(|it| it.join().unwrap());
}

/// G8: `spawn_with` can send a body anywhere, and the thread that drops it goes on as it was.
#[test]
fn whoever_drops_a_kept_body_is_not_leaving() {
    use Dropped::*;
    let times = [AfterTheSpawn, AfterAFailedSpawn, AfterAFailedSpawnByACall];
    let late = product([Thread::Outside, Thread::Worker], times);
    // Until the spawn returns, a thread that is new to every pool may be the one that it has made.
    check_each(late.into_iter().chain([(Thread::Worker, DuringTheSpawn)]), |(dropper, when)| {
        dropper.run(move || {
            drop_a_body(when);
            let (builder, ended) = with_stacks(elastic(0, 1).keep_alive(Duration::ZERO), 1);
            let pool = start(builder);
            pool.execute(|| ()).unwrap();
            ended.wait_for(1);
            assert_eq!(refusal(pool.execute(|| ())), None, "G8: an ended thread causes a refusal");
        });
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
