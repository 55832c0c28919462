//! The stand-ins behave as std's types do, under the checkers and outside them.

use selvedge_check::mock::sync::atomic::{AtomicBool, Ordering::SeqCst};
use selvedge_check::mock::sync::mpsc::{RecvTimeoutError, SendError, TryRecvError, channel};
use selvedge_check::mock::sync::{Arc, Condvar, Mutex};
use selvedge_check::mock::thread::{sleep, spawn};
use selvedge_check::mock::time::{Duration, Instant};
use selvedge_check::{Cause, Check, Pool};

const MOMENT: Duration = Duration::from_millis(1);

fn holds_everywhere(body: fn()) {
    body();
    assert_eq!(Check::new().run(body).unwrap().too_large, None);
}

#[test]
fn a_channel_keeps_its_order_and_ends_with_its_senders() {
    holds_everywhere(|| {
        let (sender, receiver) = channel();
        let other = sender.clone();
        sender.send(1).unwrap();
        spawn(move || other.send(2).unwrap());
        drop(sender);
        assert_eq!(receiver.iter().collect::<Vec<_>>(), [1, 2]);
        assert_eq!(receiver.try_recv(), Err(TryRecvError::Disconnected));
    });
}

#[test]
fn a_channel_says_why_it_fails() {
    holds_everywhere(|| {
        let (sender, receiver) = channel();
        assert_eq!(receiver.try_recv(), Err(TryRecvError::Empty));
        assert_eq!(receiver.recv_timeout(MOMENT), Err(RecvTimeoutError::Timeout));
        drop(receiver);
        assert_eq!(sender.send(1), Err(SendError(1)));
    });
}

#[test]
fn a_condvar_waits_for_its_condition_or_its_limit() {
    holds_everywhere(|| {
        let ours = Arc::new((Mutex::new(false), Condvar::new()));
        let (theirs, (set, changed), start) = (ours.clone(), &*ours, Instant::now());
        let wait = changed.wait_timeout_while(set.lock().unwrap(), MOMENT, |set| !*set);
        assert!(wait.unwrap().1.timed_out() && start.elapsed() >= MOMENT);
        spawn(move || {
            *theirs.0.lock().unwrap() = true;
            theirs.1.notify_one();
        });
        assert!(*changed.wait_while(set.lock().unwrap(), |set| !*set).unwrap());
    });
}

#[test]
fn a_loop_that_polls_and_sleeps_ends() {
    holds_everywhere(|| {
        let done = Arc::new(AtomicBool::new(false));
        let theirs = done.clone();
        spawn(move || theirs.store(true, SeqCst));
        while !done.load(SeqCst) {
            sleep(MOMENT);
        }
    });
}

#[test]
fn a_panic_that_the_pool_catches_fails_the_check() {
    let check = Check::new().failed_spawns(0);
    let failure = check.run(|| Pool::new(1).unwrap().execute(|| panic!("in a task")).unwrap());
    let failure = failure.unwrap_err();
    assert_eq!((failure.cause, &*failure.message), (Cause::Panic, "in a task"));
}

#[test]
fn shuttle_finds_what_has_too_many_threads_for_loom() {
    let check = Check::new().failed_spawns(0).samples(20);
    let passed = check.run(|| drop(Pool::new(6).unwrap())).unwrap();
    assert!(passed.exhaustive.is_none() && passed.too_large.unwrap().contains("5 threads"));
    assert!(check.run(|| assert_eq!(Pool::new(6).unwrap().stats().workers, 7)).is_err());
}
