//! The timer that a thread sleeps with, by the kernel's account. No test can wait for a long one.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::{Duration, Instant};

use crate::support::until;

const MINUTE: Duration = Duration::from_secs(60);
const DAY: Duration = Duration::from_secs(24 * 3600);

/// The seconds in a sleeping thread's timer. Its `syscall` file has the call's number and
/// arguments, and a futex's fourth is the timer's address.
fn timer(thread: &Path) -> Option<u64> {
    let call = fs::read_to_string(thread.join("syscall")).unwrap();
    let address = u64::from_str_radix(call.split(' ').nth(4)?.strip_prefix("0x")?, 16).ok()?;
    let mut seconds = [0; 8];
    File::open("/proc/self/mem").unwrap().read_exact_at(&mut seconds, address).ok()?;
    Some(u64::from_ne_bytes(seconds))
}

/// What a timer must be.
#[derive(Clone, Copy, PartialEq)]
#[allow(dead_code, reason = "each binary asks for one of them")]
pub enum Timing {
    NotLate,
    OnTime,
}

/// Returns once threads that wait for a minute, for days and for years have each been seen with
/// such a timer. `sleeper` starts one, and returns its directory in `/proc`.
pub fn wait_for_timers<P: AsRef<Path>>(timing: Timing, mut sleeper: impl FnMut(Duration) -> P) {
    // Some sandboxes have no such files.
    if fs::read("/proc/self/syscall").is_err() || File::open("/proc/self/mem").is_err() {
        return;
    }
    // A timer may be a span or a reading of a clock, so the first serves as the origin.
    let (start, first) = (Instant::now(), sleeper(MINUTE));
    until(|| timer(first.as_ref()).is_some());
    for limit in [2 * DAY, 100 * DAY, 100 * 365 * DAY] {
        let thread = sleeper(limit);
        until(|| {
            let Some((origin, seconds)) = timer(first.as_ref()).zip(timer(thread.as_ref())) else {
                return false;
            };
            // Each reading has lost its fraction of a second.
            let slack = start.elapsed().as_secs() + 2;
            let error =
                i128::from(seconds) - i128::from(origin) - (limit - MINUTE).as_secs() as i128;
            error <= slack.into() && (timing == Timing::NotLate || -error <= slack.into())
        });
    }
}
