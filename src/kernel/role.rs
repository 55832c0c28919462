//! What the calling thread is to a pool (G13). Pools are told apart by their ids.

use std::cell::Cell;

use super::call::Caller;
use super::sync::thread_local;

/// The pool that started this thread, and the pool for which it is starting one. 0 is none.
#[derive(Clone, Copy)]
pub struct Role {
    pub owner: usize,
    pub starting: usize,
}

// It has no destructor, so users' destructors can read it, and its first use does not allocate.
thread_local! {
    static ROLE: Cell<Role> = const { Cell::new(Role { owner: 0, starting: 0 }) };
}

impl Role {
    pub fn current() -> Self {
        ROLE.with(Cell::get)
    }

    /// Gives the thread this role for the rest of its life.
    pub fn adopt(self) {
        ROLE.with(|role| role.set(self));
    }

    /// Runs `f`, which does not unwind, in this role.
    pub fn during<R>(self, f: impl FnOnce() -> R) -> R {
        let outer = ROLE.with(|role| role.replace(self));
        let result = f();
        outer.adopt();
        result
    }

    pub fn toward(self, pool: usize) -> Caller {
        match pool {
            _ if pool == self.starting => Caller::Starting,
            _ if pool == self.owner => Caller::Own,
            _ => Caller::Outside,
        }
    }
}
