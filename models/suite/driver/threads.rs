//! Runs a scenario on real threads, with the back end that ships.

mod parker;

use std::sync::mpsc::{channel, RecvTimeoutError};
use std::sync::Mutex;
use std::time::Duration;

pub use parker::Parker;
pub use std::thread::spawn;
pub use std::{sync, thread_local as plain_thread_local};

use crate::site::Site;

pub const CHECKER: model::Checker = model::Checker::Threads;

/// One execution takes about a millisecond.
const WATCHDOG: Duration = Duration::from_secs(60);

static COIN: Mutex<fastrand::Rng> = Mutex::new(fastrand::Rng::with_seed(0));

/// Calls `body` `samples` times. The seed chooses the faults, and the OS chooses the schedule.
pub fn explore(samples: usize, seed: u64, body: impl Fn() + Send + Sync + 'static) {
    COIN.lock().unwrap().seed(seed);
    let (pulse, pulses) = channel();
    spawn(move || loop {
        match pulses.recv_timeout(WATCHDOG) {
            Ok(()) => {}
            Err(RecvTimeoutError::Timeout) => panic!("deadlock"),
            Err(RecvTimeoutError::Disconnected) => break,
        }
    });
    for _ in 0..samples {
        body();
        pulse.send(()).unwrap();
    }
}

/// Whether a fault strikes here. Only spawns ask.
pub fn strikes(_: Site, _left: usize) -> bool {
    COIN.lock().unwrap().u8(..3) == 0
}

/// Real threads explore nothing.
pub fn unexplored<R>(f: impl FnOnce() -> R) -> R {
    f()
}
