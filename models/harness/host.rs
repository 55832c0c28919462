//! The OS thread on which a check runs.
//!
//! Shuttle keeps its threads' stacks only while it runs, and a small check spends much of its time
//! on new ones. So after a check has passed under shuttle, its host waits for the caller's next.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

use crate::check::Run;
use crate::execution::lock;
use crate::{Checker, Failure, engine, failure};

/// The way to a host. Once this is dropped, the host takes no further check.
pub(crate) struct Host(Sender<Arc<Run>>);

/// Where a host's next check comes from.
type Later = Receiver<Arc<Run>>;

thread_local! {
    /// On a caller's thread, a host that is waiting inside shuttle.
    static IDLE: Cell<Option<Host>> = const { Cell::new(None) };
    /// On a host's thread, the check that it is running.
    static CHECKS: RefCell<Option<(Arc<Run>, Later)>> = const { RefCell::new(None) };
}

impl Host {
    pub fn start(run: Arc<Run>) -> Self {
        if run.check.checker == Checker::Shuttle
            && let Some(host) = IDLE.take()
        {
            host.0.send(run).expect("an idle host waits for a check");
            return host;
        }
        let (sender, later) = channel();
        std::thread::spawn(move || {
            CHECKS.set(Some((run.clone(), later)));
            end_check(failure::watching(|| engine::explore(&run)));
        });
        Self(sender)
    }

    /// Its check has passed under shuttle.
    pub fn keep(self) {
        IDLE.set(Some(self));
    }
}

/// The check that the calling host is running.
pub(crate) fn check() -> Arc<Run> {
    CHECKS.with_borrow(|checks| checks.as_ref().expect("this thread is a host").0.clone())
}

/// Reports that the calling host's check has passed, and waits for another.
pub(crate) fn next_check() -> Option<Arc<Run>> {
    end_check(Ok(()));
    let (run, later) = CHECKS.take()?;
    let next = later.recv().ok();
    CHECKS.set(Some((next.clone().unwrap_or(run), later)));
    let next = next?;
    failure::test_the_hook().map_err(|failure| next.end(Err(failure))).ok()?;
    Some(next)
}

fn end_check(outcome: Result<(), Failure>) {
    let run = check();
    run.end(outcome.map(|()| *lock(&run.explored)));
}
