//! The races in which a condvar may lose a notification. Each function hangs if one is lost.
//!
//! The contract test runs them on real threads. The models run the same functions under the
//! checkers, with the shipped back ends compiled over the checkers' primitives.

use std::sync::Arc;
use std::thread::{sleep, spawn};
use std::time::Duration;

use super::backend::{Condvar, Guard, Mutex};

const MOMENT: Duration = Duration::from_millis(1);

pub type Race = fn(Notify);

/// The races of a few threads, by name.
pub const RACES: [(&str, Race); 5] = [
    ("a notifier waits for the reply", a_notifier_waits_for_the_reply),
    ("two waiters both wake", two_waiters_both_wake),
    ("a notification follows a timeout", a_notification_follows_a_timeout),
    ("a waiter outlasts one that timed out", a_waiter_outlasts_one_that_timed_out),
    ("spare notifications cost no later one", spare_notifications_cost_no_later_one),
];

/// One more, with more threads than loom can hold.
pub const CROWD: (&str, Race) = ("a crowd all wakes", a_crowd_all_wakes);

/// Each race has an instance for either call.
#[derive(Clone, Copy, Debug)]
pub enum Notify {
    One,
    All,
}

/// A number, and a condvar to wait for it on.
struct Monitor {
    number: Mutex<u32>,
    changed: Condvar,
}

impl Monitor {
    fn new() -> Arc<Self> {
        Arc::new(Self { number: Mutex::new(0), changed: Condvar::default() })
    }

    fn notify(&self, notify: Notify) {
        match notify {
            Notify::One => self.changed.notify_one(),
            Notify::All => self.changed.notify_all(),
        }
    }

    fn wait_for<'a>(&self, mut number: Guard<'a, u32>, least: u32) -> Guard<'a, u32> {
        while *number < least {
            number = self.changed.wait(number, None);
        }
        number
    }
}

/// `wait` unlocks and starts to wait in one step, and a thread that starts to wait just after it
/// has notified does not take its own notification.
fn a_notifier_waits_for_the_reply(notify: Notify) {
    let monitor = Monitor::new();
    let other = monitor.clone();
    let replier = spawn(move || {
        let mut number = other.number.lock();
        *number = 1;
        other.notify(notify);
        number = other.wait_for(number, 2);
        *number = 3;
        other.notify(notify);
    });
    let mut number = monitor.wait_for(monitor.number.lock(), 1);
    *number = 2;
    monitor.notify(notify);
    drop(monitor.wait_for(number, 3));
    replier.join().unwrap();
}

/// Two calls of `notify_one` wake two waiters, even if the first has not yet run, and so does one
/// call of `notify_all`.
fn two_waiters_both_wake(notify: Notify) {
    let monitor = Monitor::new();
    let waiters = [monitor.clone(), monitor.clone()]
        .map(|monitor| spawn(move || drop(monitor.wait_for(monitor.number.lock(), 1))));
    // On real threads, both are then likely to be waiting.
    sleep(MOMENT);
    let mut number = monitor.number.lock();
    *number = 1;
    monitor.notify(notify);
    if let Notify::One = notify {
        monitor.notify(notify);
    }
    drop(number);
    waiters.into_iter().for_each(|waiter| waiter.join().unwrap());
}

/// A waiter times out, and is notified before it has the lock back. A condvar that counts its
/// waiters may count that one out twice, and then skip the notification for the next.
fn a_notification_follows_a_timeout(notify: Notify) {
    let monitor = Monitor::new();
    let other = monitor.clone();
    let impatient = spawn(move || {
        let mut number = other.number.lock();
        *number = 1;
        other.notify(notify);
        number = other.changed.wait(number, Some(MOMENT));
        *number = 2;
        other.notify(notify);
    });
    let number = monitor.wait_for(monitor.number.lock(), 1);
    // With the lock held, so that the other thread's wait ends and cannot return.
    sleep(3 * MOMENT);
    monitor.notify(notify);
    drop(monitor.wait_for(number, 2));
    impatient.join().unwrap();
}

/// A waiter that has timed out and left takes no notification from one that is still there.
fn a_waiter_outlasts_one_that_timed_out(notify: Notify) {
    let monitor = Monitor::new();
    let other = monitor.clone();
    let patient = spawn(move || drop(other.wait_for(other.number.lock(), 1)));
    let mut number = monitor.changed.wait(monitor.number.lock(), Some(MOMENT));
    *number = 1;
    monitor.notify(notify);
    drop(number);
    patient.join().unwrap();
}

/// A condvar that counts the wake-ups under way may count a waiter twice, and then skip the next
/// notification. Both calls are repeated here, before the waiter can run.
fn spare_notifications_cost_no_later_one(notify: Notify) {
    let monitor = Monitor::new();
    let other = monitor.clone();
    let notifier = spawn(move || {
        let mut number = other.wait_for(other.number.lock(), 1);
        *number = 2;
        [Notify::One, Notify::All].repeat(2).into_iter().for_each(|spare| other.notify(spare));
        number = other.wait_for(number, 3);
        *number = 4;
        other.notify(notify);
    });
    let mut number = monitor.number.lock();
    for step in [1, 3] {
        *number = step;
        monitor.notify(notify);
        number = monitor.wait_for(number, step + 1);
    }
    notifier.join().unwrap();
}

/// A condvar may treat its later waiters differently. The last thread to arrive wakes the others.
fn a_crowd_all_wakes(notify: Notify) {
    const THREADS: u32 = 8;
    let monitor = Monitor::new();
    let arrive = move || {
        let mut number = monitor.number.lock();
        *number += 1;
        if *number == THREADS {
            let calls = if let Notify::One = notify { THREADS - 1 } else { 1 };
            (0..calls).for_each(|_| monitor.notify(notify));
        }
        drop(monitor.wait_for(number, THREADS));
    };
    let threads = Vec::from_iter((0..THREADS).map(|_| spawn(arrive.clone())));
    threads.into_iter().for_each(|thread| thread.join().unwrap());
}
