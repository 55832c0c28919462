//! A `spawn_with` that gives a thread's body to some other thread.

use std::sync::{Mutex, mpsc};
use std::time::Duration;

use selvedge::WaitError;

use crate::cases::{check_each, product};
use crate::contexts::Thread;
use crate::fixtures::*;
use crate::stacks::with_stacks;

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

/// Drops the body of a pool's second thread, and checks that the caller is still an outsider.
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
    let wait = pool.wait_idle_timeout(Duration::ZERO);
    assert_eq!(wait, Err(WaitError::TimedOut), "G13: whose thread it is");
}

/// G5, G13: until the spawn returns it may be the new thread, but that does not make it the pool's own.
#[test]
fn a_plain_thread_that_drops_a_body_early_stays_outside() {
    let _watchdog = watchdog();
    drop_a_body(Dropped::DuringTheSpawn);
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

/// G3, G12: the thread has run another's body, so the pool's thread-locals are gone by then.
#[test]
fn a_threads_last_destructor_can_drop_its_body() {
    let _watchdog = watchdog();
    let kept = Mutex::new(None);
    let builder = elastic(1, 3).keep_alive(Duration::ZERO);
    let pool = start(builder.spawn_with(move |index, thread, body| {
        let mut kept = kept.lock().unwrap();
        match kept.take() {
            None if index == 0 => thread.spawn(body),
            None => (kept.replace(body), thread.spawn(|| ())).1,
            Some(other) => thread.spawn(|| _ = (at_thread_exit(|| drop(body)), other())),
        }
    }));
    let gate = hold(&pool, 1);
    let handles = [(); 2].map(|()| pool.submit(thread_name).unwrap());
    until(|| gauges(&pool) == (1, 1, 1));
    gate.open();
    assert_eq!(handles.map(|handle| handle.join().unwrap()), ["selvedge-2", "selvedge-0"]);
}
