//! Threads with nothing to do use no CPU, by the kernel's account of each.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use selvedge::{Latch, Pool};

use crate::fixtures::*;

type Call = Box<dyn FnOnce(&Pool) -> bool + Send>;

pub fn this_thread() -> PathBuf {
    fs::canonicalize("/proc/thread-self").unwrap()
}

/// A sleeping thread's counts of context switches, or `None` if it is not asleep.
fn switches(thread: &Path) -> Option<Vec<String>> {
    let status = fs::read_to_string(thread.join("status")).unwrap();
    let counts = status.lines().filter(|line| line.contains("ctxt_switches")).map(String::from);
    status.contains("State:\tS").then(|| counts.collect())
}

/// Returns once all have slept through a fifth of a second. One that spins or ticks never does.
pub fn wait_for_silence(threads: &[PathBuf]) {
    let sample = || threads.iter().map(|thread| switches(thread)).collect::<Option<Vec<_>>>();
    until(|| {
        sample().is_some_and(|before| {
            thread::sleep(Duration::from_millis(200));
            sample() == Some(before)
        })
    });
}

/// G2, G15: core workers past their keep-alive, and extra workers within theirs, sleep until needed.
#[test]
fn an_idle_pool_uses_no_cpu() {
    let _watchdog = watchdog();
    let threads = Log::new();
    let builders = [fixed(2, 1).keep_alive(Duration::ZERO), elastic(0, 2).keep_alive(HOUR)];
    let pools = builders.map(|builder| {
        let log = threads.clone();
        start(builder.on_worker_start(move |_| log.push(this_thread())))
    });
    pools.iter().for_each(|pool| hold(pool, 2).open());
    wait_for_silence(&threads.wait_for(4));
    for pool in &pools {
        let _gate = hold(pool, 2);
        assert_eq!(gauges(pool), (2, 2, 0));
    }
}

/// G15: a worker that cannot retire sets no timer.
#[test]
fn a_core_worker_sleeps_through_its_keep_alive() {
    let _watchdog = watchdog();
    let (keep_alive, threads) = (Duration::from_millis(600), Log::new());
    let log = threads.clone();
    let builder = fixed(1, 1).keep_alive(keep_alive);
    let _pool = start(builder.on_worker_start(move |_| log.push(this_thread())));
    let threads = threads.wait_for(1);
    wait_for_silence(&threads);
    let before = switches(&threads[0]);
    thread::sleep(keep_alive);
    assert_eq!(switches(&threads[0]), before);
}

/// G2, G9: a submitter whose time is up still waits for another's spawn, and does so asleep.
#[test]
fn waiting_for_a_spawn_uses_no_cpu() {
    let _watchdog = watchdog();
    let (gate, threads) = (Gate::new(), Log::new());
    let (pass, log) = (gate.pass(), threads.clone());
    let pool = start(elastic(0, 1).spawn_with(move |_, thread, body| {
        pass();
        thread.spawn(body)
    }));
    let first = blocked(&pool, |pool| refusal(pool.execute(|| ())));
    gate.wait_for(1);
    let second = blocked(&pool, move |pool| {
        log.push(this_thread());
        refusal(pool.execute_timeout(|| (), Duration::ZERO))
    });
    wait_for_silence(&threads.wait_for(1));
    gate.open();
    assert_eq!([first, second].map(|caller| caller.join().unwrap()), [None, None]);
}

/// G2: each kind of blocked caller sleeps, and is woken.
#[test]
fn a_blocked_caller_uses_no_cpu() {
    let _watchdog = watchdog();
    let (pool, latch, threads) = (start(fixed(1, 1)), Arc::new(Latch::new(1)), Log::new());
    let gate = hold(&pool, 1);
    let (handle, shut) = (pool.submit(|| ()).unwrap(), latch.clone());
    let calls: [Call; 6] = [
        Box::new(|pool| pool.execute(|| ()).is_err()),
        Box::new(|pool| pool.execute_timeout(|| (), HOUR).is_err()),
        Box::new(|pool| pool.wait_idle().is_ok()),
        Box::new(|pool| pool.wait_terminated().is_ok()),
        Box::new(|_| handle.join().is_ok()),
        Box::new(move |_| shut.wait_timeout(HOUR).is_ok()),
    ];
    let callers = calls.map(|call| {
        let log = threads.clone();
        blocked(&pool, move |pool| {
            log.push(this_thread());
            call(pool)
        })
    });
    wait_for_silence(&threads.wait_for(6));
    pool.shutdown();
    gate.open();
    latch.count_down();
    assert_eq!(callers.map(|caller| caller.join().unwrap()), [true; 6]);
}
