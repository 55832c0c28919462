//! How a pool's thread knows what it is, on platforms where no thread-local lasts to its end.
//!
//! Only a thread itself makes its mark or looks for it. So the set orders nothing, and no checker
//! needs to see its lock, which is held for no longer than the allocator's.

use std::collections::{HashSet, VecDeque};
use std::hash::{BuildHasherDefault, DefaultHasher};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{ThreadId, current_thread, orderly_locals};

/// Nothing says when a thread that nobody joins is gone, so only this many of them stay marked.
const MAX_DETACHED: usize = 1024;

struct Marks {
    all: HashSet<ThreadId, BuildHasherDefault<DefaultHasher>>,
    /// Those that nobody will join, oldest first.
    detached: VecDeque<ThreadId>,
}

static MARKS: Mutex<Marks> = Mutex::new(Marks {
    all: HashSet::with_hasher(BuildHasherDefault::new()),
    detached: VecDeque::new(),
});

fn marks() -> MutexGuard<'static, Marks> {
    MARKS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Marks a thread, unless thread-locals are orderly. Drop it once nobody could join that thread.
pub struct Mark(Option<ThreadId>);

impl Mark {
    /// Marks the calling thread.
    pub fn caller() -> Self {
        Self(caller_id().inspect(|&id| _ = marks().all.insert(id)))
    }

    /// Whether the calling thread is marked.
    pub fn is_on_caller() -> bool {
        caller_id().is_some_and(|id| marks().all.contains(&id))
    }

    /// Forgets a thread that has been joined.
    pub fn erase(id: ThreadId) {
        if !orderly_locals() {
            marks().all.remove(&id);
        }
    }
}

impl Drop for Mark {
    fn drop(&mut self) {
        let Some(id) = self.0 else { return };
        let Marks { all, detached } = &mut *marks();
        detached.extend(all.get(&id));
        for oldest in detached.drain(..detached.len().saturating_sub(MAX_DETACHED)) {
            all.remove(&oldest);
        }
    }
}

fn caller_id() -> Option<ThreadId> {
    (!orderly_locals()).then(current_thread)
}
