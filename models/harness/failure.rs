//! Turns the first panic or deadlock into a counterexample.
//!
//! A pool catches its tasks' panics, so they are noticed in the panic hook, before they unwind.

use std::cell::Cell;
use std::fmt;
use std::panic::{self, AssertUnwindSafe, PanicHookInfo};
use std::sync::Once;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crate::check::Run;
use crate::execution::{self, lock};
use crate::trace::History;
use crate::{Checker, engine};

/// The kind of failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// A thread panicked, as a failed assertion does.
    Panic,
    /// Every thread that has not ended is blocked.
    Deadlock,
    /// An execution took too many steps, as one that spins or polls for ever does.
    Endless,
    /// Loom could not finish. This says nothing against the code.
    TooLarge,
}

/// A failed check.
#[derive(Clone)]
pub struct Failure {
    /// The kind of failure.
    pub cause: Cause,
    /// The panic's message, or who waits for what.
    pub message: String,
    /// Where the panic was raised.
    pub location: Option<String>,
    /// Which execution failed, from 1.
    pub execution: u64,
    /// That execution, with a column for each thread.
    pub trace: String,
}

impl Failure {
    pub(crate) fn new(cause: Cause, message: String) -> Self {
        Self { cause, message, location: None, execution: 0, trace: String::new() }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.message)?;
        if let Some(location) = &self.location {
            writeln!(f, "  at {location}")?;
        }
        if self.cause != Cause::TooLarge {
            write!(f, "Found by execution {}:\n\n{}", self.execution, self.trace)?;
        }
        Ok(())
    }
}

/// The same as `Display`, so that `unwrap` draws the trace.
impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Failure {}

/// Fails the check from one of its threads.
pub(crate) fn fail(cause: Cause, message: String) -> ! {
    report(Failure::new(cause, message));
    halt()
}

/// Stops a thread of a failed execution, and under a checker all the others with it.
pub(crate) fn halt() -> ! {
    loop {
        std::thread::park();
    }
}

fn report(failure: Failure) {
    let (run, history) = execution::with(|execution| {
        execution.failed = true;
        (execution.run.clone(), History::take(execution))
    });
    run.end(Err(illustrate(failure, &run, history)));
}

/// The failure of an execution that is blocked where the harness cannot see.
pub(crate) fn stuck(run: &Run, time: Duration) -> Failure {
    let hint = match run.check.checker {
        Checker::Threads => "",
        _ => ". Does it block on a lock or a channel of std's, which no checker can see?",
    };
    let failure = Failure::new(Cause::Deadlock, format!("deadlock: no end after {time:?}{hint}"));
    let latest = lock(&run.latest).upgrade();
    match latest.and_then(|execution| Some(History::take(&mut *execution.try_lock().ok()?))) {
        Some(history) => illustrate(failure, run, history),
        None => failure,
    }
}

fn illustrate(mut failure: Failure, run: &Run, history: History) -> Failure {
    // Drawing runs the code of the trace's events, which may panic in turn.
    let drawn = std::thread::spawn(move || (history.waits(), history.draw())).join();
    let (waits, trace) = drawn.unwrap_or_else(|_| (String::new(), "(cannot be drawn)".into()));
    if failure.cause == Cause::Deadlock {
        failure.message += &waits;
    }
    Failure { execution: run.begun.load(Relaxed), trace, ..failure }
}

thread_local! {
    /// On the OS thread that runs a checker, the panics that the hook has seen outside executions.
    static CHECKERS_PANICS: Cell<Option<u64>> = const { Cell::new(None) };
}

/// Runs a search on this OS thread, with the hook in place.
pub(crate) fn watching(search: impl FnOnce() -> Result<(), Failure>) -> Result<(), Failure> {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(install_hook);

    test_the_hook()?;
    panic::catch_unwind(AssertUnwindSafe(search)).unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or_default();
        Err(Failure::new(Cause::Panic, format!("the checker itself panicked: {text}")))
    })
}

/// Comes before each check, on the OS thread that will run it.
pub(crate) fn test_the_hook() -> Result<(), Failure> {
    CHECKERS_PANICS.set(Some(0));
    _ = panic::catch_unwind(|| panic!("a test of the panic hook"));
    if CHECKERS_PANICS.get() == Some(0) {
        let message = "the panic hook has been replaced, so a check would miss a caught panic";
        return Err(Failure::new(Cause::Panic, message.into()));
    }
    Ok(())
}

/// Panics that are no part of a check still go to the hook that was there before.
fn install_hook() {
    engine::loom::install_its_hook();
    let previous = panic::take_hook();
    engine::shuttle::install_its_hook();
    panic::set_hook(Box::new(move |panic| {
        if execution::is_under_way() {
            report(describe(panic));
        } else if let Some(seen) = CHECKERS_PANICS.get() {
            // With its own coroutines, loom ends each of its threads with one.
            CHECKERS_PANICS.set(Some(seen + 1));
        } else {
            previous(panic);
        }
    }));
}

fn describe(panic: &PanicHookInfo) -> Failure {
    let message = panic.payload_as_str().unwrap_or("a panic with no message").to_owned();
    let location = panic.location().map(ToString::to_string);
    Failure { location, ..Failure::new(Cause::Panic, message) }
}
