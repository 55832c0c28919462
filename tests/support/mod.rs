//! What every test binary needs: a watchdog, a way to wait, a quiet panic and a destructor.

use std::io::{self, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, Once};
use std::time::Duration;
use std::{env, fmt, panic, process, thread};

const LIMIT_VARIABLE: &str = "SELVEDGE_WATCHDOG_SECONDS";
const DEFAULT_LIMIT: Duration = Duration::from_secs(30);

/// Fails the whole process unless it is fed or dropped in time: a hung thread cannot be stopped.
#[must_use = "it watches only while it lives"]
pub struct Watchdog(mpsc::Sender<String>);

/// Call this first in a test, so that it also watches the pool's `Drop`.
#[track_caller]
pub fn watchdog() -> Watchdog {
    static HOOK: Once = Once::new();
    let test_file = panic::Location::caller().file();
    HOOK.call_once(|| forbid_panics_outside_the_tests(test_file));
    let limit = env::var(LIMIT_VARIABLE).map_or(DEFAULT_LIMIT, |seconds| {
        Duration::from_secs_f64(seconds.parse().expect("the limit is a number of seconds"))
    });
    let test = thread::current().name().unwrap_or("a test").to_owned();
    let (sender, meals) = mpsc::channel();
    thread::spawn(move || {
        let mut step = String::new();
        loop {
            match meals.recv_timeout(limit) {
                Ok(next) => step = next,
                Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => break,
            }
        }
        // The harness would capture `eprintln!`, and never get to show it.
        _ = writeln!(io::stderr(), "\n{test} hung for {limit:?} ({LIMIT_VARIABLE}). {step}");
        process::exit(101);
    });
    Watchdog(sender)
}

/// G12: the pool would contain a panic of its own as it does a user's, so only the hook sees it.
/// Its location may be in std, so every place but these tests counts.
fn forbid_panics_outside_the_tests(test_file: &str) {
    let (root, _) = test_file.rsplit_once("tests").expect("a test is under tests/");
    let (tests, usual_hook) = (format!("{root}tests"), panic::take_hook());
    panic::set_hook(Box::new(move |panic| {
        if panic.location().is_some_and(|place| place.file().starts_with(&tests)) {
            return usual_hook(panic);
        }
        _ = writeln!(io::stderr(), "\nG12: code outside the tests has {panic}");
        process::exit(101);
    }));
}

impl Watchdog {
    /// Restarts the clock, and names the step to report if it hangs.
    #[allow(dead_code, reason = "only binaries with long tests need it")]
    pub fn feed(&self, step: String) {
        self.0.send(step).unwrap();
    }
}

/// Waits for a condition that nothing announces. Only the watchdog limits the wait.
#[allow(dead_code, reason = "not every binary polls")]
pub fn until(mut condition: impl FnMut() -> bool) {
    while !condition() {
        thread::sleep(Duration::from_micros(20));
    }
}

/// Panics without running the panic hook, so that only real failures are printed.
#[allow(dead_code, reason = "not every binary unwinds")]
pub fn fail(message: &'static str) {
    panic::resume_unwind(Box::new(message));
}

/// A payload whose destructor panics with another like it, without end.
#[allow(dead_code, reason = "not every binary unwinds")]
pub struct Endless;

impl Drop for Endless {
    fn drop(&mut self) {
        panic::resume_unwind(Box::new(Endless));
    }
}

/// Calls a function when it is dropped.
pub struct OnDrop(Option<Box<dyn FnOnce() + Send>>);

#[allow(dead_code, reason = "not every binary has such a destructor")]
pub fn on_drop(f: impl FnOnce() + Send + 'static) -> OnDrop {
    OnDrop(Some(Box::new(f)))
}

impl OnDrop {
    /// A task that does nothing but own this.
    #[allow(dead_code, reason = "not every binary has such a destructor")]
    pub fn captured(self) -> impl FnOnce() + Send + 'static {
        move || drop(self)
    }
}

impl Drop for OnDrop {
    fn drop(&mut self) {
        self.0.take().unwrap()();
    }
}

struct SpawnError {
    _guard: Mutex<OnDrop>,
}

impl fmt::Display for SpawnError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("no thread")
    }
}

impl fmt::Debug for SpawnError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for SpawnError {}

/// An error for a `spawn_with` to return.
#[allow(dead_code, reason = "not every binary fails a spawn")]
pub fn error_owning(guard: OnDrop) -> io::Error {
    io::Error::other(SpawnError { _guard: Mutex::new(guard) })
}
