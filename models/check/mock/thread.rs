//! Like `std::thread`. `spawn` never fails, and a `Builder`'s spawn can.

use std::time::Duration;

pub use harness::{Builder, JoinHandle, Thread, ThreadId, current, spawn};

use super::sync::{Condvar, Mutex};

/// Under a checker this is a timed wait that nobody notifies, so a loop that polls and sleeps ends.
#[track_caller]
pub fn sleep(time: Duration) {
    let mutex = Mutex::new(Asleep);
    let guard = mutex.lock().expect("no lock is ever poisoned");
    drop(Condvar::new().wait_timeout_while(guard, time, |_| true));
}

/// Names the lock in a trace.
struct Asleep;
