//! A handle's calls, each with what its answer promises (G14).

use crate::oracle::{Fate, disposing, update};
use crate::{Handle, JoinError, trace};

/// An accepted task's number, and its handle if it has one.
pub struct Accepted {
    pub task: usize,
    pub handle: Option<Handle<usize>>,
}

impl Accepted {
    pub fn join(self) {
        self.resolve(Handle::join);
    }

    /// Waits for the outcome in this way, if there is a handle. It must be the task's fate.
    pub fn resolve(self, wait: fn(Handle<usize>) -> Result<usize, JoinError>) {
        let Some(handle) = self.handle else { return };
        trace::note(format!("joins task {}", self.task));
        let outcome = wait(handle);
        let fate = update(|world| world.ledger.fate(self.task));
        let matches = match outcome {
            Ok(value) => value == self.task && fate == Some(Fate::Ran),
            Err(JoinError::Panicked(_)) => fate == Some(Fate::Ran),
            Err(JoinError::Cancelled) => matches!(fate, Some(Fate::Cancelled | Fate::HandedBack)),
            Err(JoinError::Refused(_)) => false,
        };
        assert!(matches, "G14: a handle gives {outcome:?} for a task whose fate is {fate:?}");
    }

    pub fn cancel(&self) -> bool {
        let Some(handle) = &self.handle else { return false };
        trace::note(format!("cancels task {}", self.task));
        update(|world| world.cancelling.push(self.task));
        let cancelled = disposing(Fate::Cancelled, || handle.cancel());
        let dropped = update(|world| world.ledger.fate(self.task)) == Some(Fate::Cancelled);
        assert!(!cancelled || dropped, "G14: cancel succeeds and leaves the captures");
        cancelled
    }
}
