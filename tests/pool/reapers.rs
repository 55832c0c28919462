//! Who may join a thread that has ended: nobody that its last destructors could be waiting for.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Barrier, mpsc};
use std::time::Duration;

use selvedge::Builder;

use crate::cases::check_each;
use crate::contexts::Thread;
use crate::fixtures::*;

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
