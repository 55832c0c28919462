//! The wake-ups that the counters do not call for reach their thread, whoever fell asleep first.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread;

use selvedge::{Growth, Pool, WaitError};

use crate::cases::{check_each, product};
use crate::fixtures::*;

/// G2, G13: until its spawn returns, a wrapper looks like any caller, and sleeps like one.
#[test]
fn a_wrapper_is_woken_when_its_spawn_returns() {
    let calls: [fn(&Pool) -> bool; 3] = [
        |pool| pool.execute(|| ()).is_ok(),
        |pool| pool.try_execute(|| ()).is_ok(),
        |pool| pool.wait_terminated() == Err(WaitError::WouldDeadlock),
    ];
    check_each(product(0..calls.len(), [0, 2]), |(call, bystanders)| {
        let (later, answers) = (<Later>::default(), Log::new());
        let (calling, spawning) = (Gate::new(), Gate::new());
        let (own, log) = (later.clone(), answers.clone());
        let (may_call, may_return) = (calling.pass(), spawning.pass());
        let pool = later.start(elastic(0, 1).spawn_with(move |_, thread, body| {
            let (pool, log, may_call) = (own.pool(), log.clone(), may_call.clone());
            let spawned = thread.spawn(move || {
                may_call();
                log.push(calls[call](&pool));
                body();
            });
            may_return();
            spawned
        }));
        let submit = || blocked(&pool, |pool| pool.execute(|| ()).unwrap());
        let mut others = vec![submit()];
        spawning.wait_for(1);
        for _ in 0..bystanders {
            others.extend([submit(), blocked(&pool, |pool| pool.wait_idle().unwrap())]);
        }
        calling.open();
        thread::sleep(MOMENT);
        spawning.open();
        assert_eq!(answers.wait_for(1), [true]);
        others.into_iter().for_each(|other| other.join().unwrap());
        terminate(&pool);
    });
}

/// G2, G13: that is so for each of a resize's spawns, though the later ones are yet to be made.
#[test]
fn a_wrapper_is_woken_before_the_next_spawn() {
    const SPAWNS: usize = 3;
    let _watchdog = watchdog();
    let (later, answers) = (<Later>::default(), Log::new());
    let (own, log) = (later.clone(), answers.clone());
    let pool = later.start(fixed(1, SPAWNS).spawn_with(move |index, thread, body| {
        let Some(earlier) = index.checked_sub(1) else { return thread.spawn(body) };
        log.wait_for(earlier);
        let (pool, log) = (own.pool(), log.clone());
        // The end of a set-up would wake the wrappers too.
        let spawned =
            thread.spawn(move || _ = (log.push(pool.wait_idle()), log.wait_for(SPAWNS), body()));
        thread::sleep(MOMENT);
        spawned
    }));
    let _busy = hold(&pool, 1);
    (0..SPAWNS).for_each(|_| pool.execute(|| ()).unwrap());
    pool.resize(1 + SPAWNS, 1 + SPAWNS).unwrap();
    assert_eq!(answers.wait_for(SPAWNS), [Err(WaitError::WouldDeadlock); SPAWNS]);
}

/// G2: after a failed start nobody is woken to try another, so a resize must wake all of each round.
#[test]
fn a_resize_lets_every_blocked_submitter_try_a_start() {
    const SUBMITTERS: usize = 4;
    let _watchdog = watchdog();
    let (mended, setting_up) = (Arc::new(AtomicBool::new(false)), Gate::new());
    let (is_mended, pass) = (mended.clone(), setting_up.pass());
    let builder = elastic(1, 2).queue_capacity(0).growth(Growth::QueueFirst);
    let pool = start(builder.on_worker_start(move |index| match index {
        0 => {}
        _ if is_mended.load(SeqCst) => pass(),
        _ => fail("set-up"),
    }));
    let (_busy, setting_up) = (hold(&pool, 1), setting_up);
    pool.execute(|| ()).unwrap();
    until(|| gauges(&pool) == (1, 1, 1));
    pool.resize(1, 1).unwrap();
    let submitters = [(); SUBMITTERS].map(|()| blocked(&pool, |pool| pool.execute(|| ())));
    mended.store(true, SeqCst);
    pool.resize(1, 1 + SUBMITTERS).unwrap();
    setting_up.wait_for(SUBMITTERS);
    setting_up.open();
    assert!(submitters.into_iter().all(|submitter| submitter.join().unwrap().is_ok()));
}
