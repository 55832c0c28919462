//! The facade's back end under loom and under shuttle.
//!
//! Used plainly, both checkers pass broken pools. These types add what they leave out, and
//! `self_tests` shows each addition catching a bug that the plain checker misses.

#[cfg(selvedge_loom)]
mod atomic;
mod clock;
mod condvar;
mod mutex;
mod thread;

#[cfg(selvedge_loom)]
pub use atomic::{use_plain_loads, AtomicU32};
pub use clock::Instant;
pub use condvar::{expose_waits_to_faults, Condvar};
#[cfg(selvedge_shuttle)]
pub use driver::sync::atomic::AtomicU32;
pub use mutex::{Guard, Mutex};
pub use thread::{forget_threads, unjoined, Builder, JoinHandle};

use crate::actor::me;
use crate::driver;
use crate::site::Cover;

/// The shipped path, with a count of one.
pub const POLLS: u32 = 1;

/// Not a yield: loom's forces a switch, which would remove legal outcomes.
pub fn pause(_nth: u32) {}
pub use {pause as long_pause, pause as short_pause};

/// Every scenario sets its own bounds.
pub fn cpus() -> usize {
    1
}

/// The checker's macro, which has no `const` form.
macro_rules! checked_thread_local {
    ($($(#[$doc:meta])* static $name:ident: $type:ty = const $value:block;)*) => {
        $(crate::driver::plain_thread_local!(static $name: $type = $value);)*
    };
}
pub(crate) use checked_thread_local as thread_local;

/// Takes a step on an object that is usually used under this lock.
fn step<R>(lock: Option<usize>, access: impl FnOnce() -> R) -> R {
    let cover = me(|actor| match std::mem::take(&mut actor.just_locked) {
        _ if !lock.is_some_and(|lock| actor.locks.contains(&lock)) => Cover::Bare,
        true => Cover::First,
        false => Cover::Later,
    });
    driver::step(cover, access)
}
