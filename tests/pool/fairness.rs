//! A blocked submitter gets its turn (G16). Only the kernel can say when one has gone to sleep.

use std::collections::VecDeque;
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;

use selvedge::{Job, Pool, Queue, Reason};

use crate::cases::check_each;
use crate::contexts::Thread;
use crate::custom::Stack;
use crate::fixtures::*;
use crate::sleeping::{this_thread, wait_for_silence};

/// The most later submits that can pass a blocked one, with `others` in its round and the one before.
fn bound(capacity: usize, others: usize) -> usize {
    (capacity.max(1) + 1) * (others + 1) - 1
}

/// Makes a call on each of `callers` threads, and returns once they are all asleep in it.
fn asleep<S: Send + Sync + 'static>(
    pool: &Arc<S>,
    callers: usize,
    call: impl FnOnce(&S) + Clone + Send + 'static,
) -> Vec<JoinHandle<()>> {
    let threads = Log::new();
    let handles = Vec::from_iter((0..callers).map(|_| {
        let (log, call) = (threads.clone(), call.clone());
        blocked(pool, move |pool| (log.push(this_thread()), call(pool)).1)
    }));
    wait_for_silence(&threads.wait_for(callers));
    handles
}

/// G16: the rival makes room by a cancel and takes it again, long before a sleeper could wake.
/// Another pool's thread is as much an outsider as any.
#[test]
fn a_rival_that_never_sleeps_must_give_way() {
    fn check(capacity: usize, sleepers: usize, queue: impl Queue<Job>) {
        let pool = start_with(fixed(1, capacity), queue);
        let _gate = hold(&pool, 1);
        let mut handles = Vec::from_iter((0..capacity).map(|_| pool.submit(|| ()).unwrap()));
        let (sender, served) = mpsc::channel();
        asleep(&pool, sleepers, move |pool| _ = sender.send(pool.submit(|| ()).unwrap()));
        let (mut waiting, mut passed) = (sleepers, 0);
        while waiting > 0 {
            assert!(handles.pop().unwrap().cancel());
            let attempt = pool.try_submit(|| ()).inspect(|_| passed += 1);
            handles.push(attempt.unwrap_or_else(|rejected| {
                assert_eq!(rejected.reason(), Reason::Full);
                waiting -= 1;
                served.recv().unwrap()
            }));
            assert!(passed <= bound(capacity, sleepers - 1), "G16: {passed} overtake {sleepers}");
        }
    }
    check_each(Thread::ALL, |rival| rival.run(|| check(1, 1, VecDeque::new())));
    let _watchdog = watchdog();
    check(2, 1, Stack::default());
    check(2, 3, VecDeque::new());
}

/// G16: by the order in which the tasks run, while the worker makes room as fast as it can.
#[test]
fn a_stream_of_submits_must_give_way() {
    let _watchdog = watchdog();
    for capacity in [0, 16] {
        let (pool, ran) = (start(fixed(1, capacity)), Log::new());
        let gate = hold(&pool, 1);
        (0..capacity).for_each(|_| pool.execute(|| ()).unwrap());
        let log = ran.clone();
        let sleeper = asleep(&pool, 1, move |pool: &Pool| pool.execute(log.task("first")).unwrap());
        gate.open();
        while !sleeper[0].is_finished() {
            _ = pool.try_execute(ran.task("later"));
        }
        pool.wait_idle().unwrap();
        let passed = ran.entries().iter().position(|&task| task == "first").unwrap();
        assert!(passed <= bound(capacity, 0), "{passed} passed at capacity {capacity}");
    }
}

/// G9, G16: nobody waits for the turn of a submitter that has timed out.
#[test]
fn a_submitter_that_gives_up_holds_up_no_other() {
    let _watchdog = watchdog();
    let pool = start(fixed(1, 1));
    let _gate = hold(&pool, 1);
    let mut queued = pool.submit(|| ()).unwrap();
    assert_eq!(refusal(pool.execute_timeout(|| (), MOMENT)), Some(Reason::TimedOut));
    for _ in 0..100 {
        assert!(queued.cancel());
        queued = pool.try_submit(|| ()).unwrap();
    }
}
