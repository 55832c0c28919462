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

/// Returns once threads that wait for a minute, for days and for years have each been seen with a
/// timer that is not late. `sleeper` starts one, and returns its directory in `/proc`.
pub fn wait_for_timers<P: AsRef<Path>>(mut sleeper: impl FnMut(Duration) -> P) {
    // Some sandboxes have no such files.
    if fs::read("/proc/self/syscall").is_err() || File::open("/proc/self/mem").is_err() {
        return;
    }
    // A timer may be a span or a reading of a clock, so the first serves as the origin.
    let (start, thread) = (Instant::now(), sleeper(MINUTE));
    let mut origin = None;
    until(|| {
        origin = timer(thread.as_ref());
        origin.is_some()
    });
    for limit in [2 * DAY, 100 * DAY, 100 * 365 * DAY] {
        let thread = sleeper(limit);
        let latest = || origin.unwrap() + (start.elapsed() + limit).as_secs();
        until(|| timer(thread.as_ref()).is_some_and(|seconds| seconds <= latest()));
    }
}
