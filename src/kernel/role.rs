//! What the calling thread is to a pool (G13). Pools are told apart by their ids.

use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;

use super::call::Caller;
use super::hooks::Hooks;
use super::monitor::{Kernel, Locked};
use super::sync::{Mark, orderly_locals, thread_local};

// None has a destructor, so users' destructors can read them, and reading does not allocate.
thread_local! {
    /// The pool that started this thread, or 0.
    static OWNER: Cell<usize> = const { Cell::new(0) };
    /// If a pool started it, whether it has stopped being a worker or failed to become one.
    static LEAVING: Cell<Option<bool>> = const { Cell::new(None) };
    /// Temporary roles, innermost last, which override `OWNER`. One pool's hook can start another's worker.
    static ROLES: ManuallyDrop<RefCell<Vec<(usize, Caller)>>> = const { ManuallyDrop::new(RefCell::new(Vec::new())) };
}

/// Makes this thread one of `pool`'s own, for the rest of its life.
pub fn set_owner(pool: usize) {
    OWNER.with(|owner| owner.set(pool));
    LEAVING.with(|leaving| leaving.set(Some(false)));
}

pub fn set_leaving() {
    LEAVING.with(|leaving| leaving.set(Some(true)));
}

/// Whether this thread is new to every pool.
pub fn has_none() -> bool {
    LEAVING.with(Cell::get).is_none() && ROLES.with(|roles| roles.borrow().is_empty())
}

/// In any pool, except in a wrapper before its body. A thread has a temporary role only during a start.
pub fn is_starting_or_leaving() -> bool {
    // A pool's thread that has lost its thread-locals is running destructors.
    LEAVING.with(Cell::get).unwrap_or_else(Mark::is_on_caller)
        || ROLES.with(|roles| !roles.borrow().is_empty())
}

/// Runs `f`, which does not unwind, as such a `caller` of `pool`.
pub fn with<R>(pool: usize, caller: Caller, f: impl FnOnce() -> R) -> R {
    let outer = ROLES.with(|roles| roles.take());
    ROLES.with(|roles| roles.replace([&outer[..], &[(pool, caller)]].concat()));
    let result = f();
    ROLES.with(|roles| roles.replace(outer));
    result
}

pub fn in_pool(pool: usize) -> Caller {
    match ROLES.with(|roles| roles.borrow().iter().rfind(|role| role.0 == pool).copied()) {
        Some((_, caller)) => caller,
        None if OWNER.with(Cell::get) == pool => Caller::Own,
        None => Caller::Outside,
    }
}

impl<H: Hooks> Kernel<H> {
    /// What the calling thread is to this pool. A thread with no role may still be on its lists.
    pub(super) fn caller(&self, Locked { threads, .. }: &Locked<H>) -> Caller {
        // A thread that dropped its body never had a role, and outside Linux an ending one may have
        // lost it. Otherwise, do not ask for the caller's id, which can allocate (G15).
        let role_may_be_missing = threads.set_up_failed || !orderly_locals();
        match in_pool(self.id) {
            // A wrapper, before the body. It is listed once its spawn has returned, and then woken.
            Caller::Outside if self.hooks.wraps_body() && threads.starting.has_caller() => {
                Caller::Starting
            }
            Caller::Outside if role_may_be_missing && threads.unreaped.has_caller() => Caller::Own,
            caller => caller,
        }
    }

    /// Whether the pool started the calling thread, or that thread is starting a worker.
    pub fn is_own_thread(&self) -> bool {
        // Every `join` asks, so spare it the lock where each of the pool's threads has its role.
        if orderly_locals() && !self.hooks.wraps_body() {
            return in_pool(self.id) != Caller::Outside;
        }
        self.caller(&self.lock()) != Caller::Outside
    }
}
