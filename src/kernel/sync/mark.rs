//! How a pool's thread knows what it is, on platforms where no thread-local lasts to its end.
//!
//! Only a thread itself makes its mark or looks for it. So the set orders nothing, and no checker
//! needs to see its lock, which is held for no longer than the allocator's.

use std::collections::HashSet;
use std::hash::{BuildHasherDefault, DefaultHasher};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{ThreadId, current_thread, orderly_locals};

type Marked = HashSet<ThreadId, BuildHasherDefault<DefaultHasher>>;

fn marked() -> MutexGuard<'static, Marked> {
    static MARKED: Mutex<Marked> = Mutex::new(HashSet::with_hasher(BuildHasherDefault::new()));
    MARKED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Marks a thread until this is dropped. Where thread-locals are orderly, it does nothing.
pub struct Mark(Option<ThreadId>);

impl Mark {
    /// Marks the calling thread.
    pub fn caller() -> Self {
        Self(caller_id().inspect(|&id| _ = marked().insert(id)))
    }

    /// Whether the calling thread is marked.
    pub fn is_on_caller() -> bool {
        caller_id().is_some_and(|id| marked().contains(&id))
    }
}

impl Drop for Mark {
    fn drop(&mut self) {
        if let Some(id) = &self.0 {
            marked().remove(id);
        }
    }
}

fn caller_id() -> Option<ThreadId> {
    (!orderly_locals()).then(current_thread)
}
