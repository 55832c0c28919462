//! Which thread of a scenario is running, and what is known about it.

use std::cell::RefCell;
use std::fmt;

use crate::driver::plain_thread_local;

/// A thread's part in the scenario.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Main,
    Caller,
    Worker,
}

/// A thread's name, the same in every interleaving.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Name {
    pub role: Role,
    /// Which child of which child of main it is, six bits to a generation.
    pub lineage: u64,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Default)]
pub struct Actor {
    pub name: Name,
    children: u64,
    /// The places passed where a fault could have struck.
    pub sites: usize,
    /// The addresses of the facade's locks that it holds. Real threads do not tell.
    pub locks: Vec<usize>,
    /// Whether taking one of them was its last step.
    #[cfg(checked)]
    pub just_locked: bool,
}

plain_thread_local!(static ME: RefCell<Actor> = RefCell::default());

pub fn me<R>(f: impl FnOnce(&mut Actor) -> R) -> R {
    ME.with(|actor| f(&mut actor.borrow_mut()))
}

pub fn name() -> Name {
    me(|actor| actor.name)
}

/// Call this from users' code: a task, a hook, a waker or a destructor.
pub fn assert_unlocked() {
    assert!(me(|actor| actor.locks.is_empty()), "G13: users' code runs under a pool lock");
}

/// Wraps the body of a thread that the caller is about to spawn.
pub fn child<R>(role: Role, body: impl FnOnce() -> R) -> impl FnOnce() -> R {
    let lineage = me(|parent| {
        parent.children += 1;
        (parent.name.lineage << 6) + parent.children
    });
    move || {
        me(|actor| actor.name = Name { role, lineage });
        body()
    }
}
