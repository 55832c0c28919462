//! What the calling thread is to a pool (G13). Pools are told apart by their ids.

use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;

use super::call::Caller;
use super::sync::thread_local;

// Neither has a destructor, so users' destructors can read them, and reading does not allocate.
thread_local! {
    /// The pool that started this thread, or 0.
    static OWNER: Cell<usize> = const { Cell::new(0) };
    /// What it is to other pools for now, innermost last. One pool's hook can start another's worker.
    static ROLES: ManuallyDrop<RefCell<Vec<(usize, Caller)>>> = const { ManuallyDrop::new(RefCell::new(Vec::new())) };
}

/// Makes this thread one of `pool`'s own, for the rest of its life.
pub fn set_owner(pool: usize) {
    OWNER.with(|owner| owner.set(pool));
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
