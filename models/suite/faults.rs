//! What the OS may do to a pool, and no checker does by itself.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::Mutex;
use std::time::Duration;
use std::{fmt, io};

use crate::actor::{self, Role};
use crate::site::{Fault, Site};
use crate::sync::{JoinHandle, ThreadBuilder};
use crate::{driver, trace};

/// A limit that runs out in every wait, at no cost to the budget.
pub const SHORT: Duration = Duration::from_micros(200);
/// A limit that runs out in the waits that are under way when a scenario's set-up ends.
pub const DUE: Duration = Duration::from_micros(300);
/// A limit that runs out only as a fault.
pub const LONG: Duration = Duration::from_secs(3600);

/// How many faults of each kind one execution may have.
#[derive(Clone, Copy, Debug, Default)]
pub struct Budget {
    pub waits: usize,
    pub spawns: usize,
}

impl fmt::Display for Budget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (if cfg!(checked) { self.waits } else { 0 }, self.spawns) {
            (0, 0) => f.write_str("none"),
            (waits, 0) => write!(f, "{waits} wait"),
            (0, spawns) => write!(f, "{spawns} spawn"),
            (waits, spawns) => write!(f, "{waits} wait, {spawns} spawn"),
        }
    }
}

/// `None` while a scenario is setting up.
static LEFT: Mutex<Option<Budget>> = Mutex::new(None);

/// Keeps `LEFT` at `None`, so that nothing fails and no limit runs out.
pub static FORBIDDEN: AtomicBool = AtomicBool::new(false);

/// Sets what is left of the budget, and returns what was.
pub fn allow(budget: Option<Budget>) -> Option<Budget> {
    std::mem::replace(&mut LEFT.lock().unwrap(), budget.filter(|_| !FORBIDDEN.load(Relaxed)))
}

#[cfg(checked)]
pub fn suspended() -> bool {
    LEFT.lock().unwrap().is_none()
}

/// Whether a fault strikes here. Under loom, one search says yes and another no.
pub fn strikes(fault: Fault) -> bool {
    let Some(budget) = &mut *LEFT.lock().unwrap() else { return false };
    let site = actor::me(|actor| {
        actor.sites += 1;
        Site { thread: actor.name.lineage, nth: actor.sites, fault }
    });
    let left = if fault == Fault::Wait { &mut budget.waits } else { &mut budget.spawns };
    let struck = *left > 0 && driver::strikes(site, *left);
    *left -= usize::from(struck);
    struck
}

/// Spawns a worker, unless the OS is out of threads.
pub fn spawn(
    builder: ThreadBuilder,
    body: impl FnOnce() + Send + 'static,
) -> io::Result<JoinHandle> {
    if strikes(Fault::Spawn) {
        trace::note("fails to spawn");
        return Err(io::Error::new(io::ErrorKind::WouldBlock, OutOfThreads));
    }
    builder.spawn(actor::child(Role::Worker, body))
}

/// An error from `spawn_with` has a destructor of the user's, like a task.
#[derive(Debug)]
struct OutOfThreads;

impl fmt::Display for OutOfThreads {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("out of threads")
    }
}

impl std::error::Error for OutOfThreads {}

impl Drop for OutOfThreads {
    fn drop(&mut self) {
        actor::assert_unlocked();
    }
}
