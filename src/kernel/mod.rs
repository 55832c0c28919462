//! The kernel: a complete pool of typed tasks. This file also builds as the root of a crate.
//!
//! The pool decides in the *protocol*, which is only counters, and acts under a lock. A submitter
//! tells the protocol that it has a task, and gets a *verdict*: queue it, start a thread with it,
//! block, or take it back. A worker asks in the same way whether to run a task, sleep or leave.
//!
//! While a pool is busy, the protocol lets submitters add a set number of tasks to a second buffer,
//! the *inbox*, without asking. That is called *lending* it room.
//!
//! A thread is *starting* until its start hook returns, then a *worker*, then *leaving* while its
//! stop hook runs. It has *ended* once its thread-locals are gone. Last it is *reaped*: another
//! thread joins it. Elsewhere, `join` means waiting for a task's result.
//!
//! Read `call`, `protocol`, `monitor`, `inbox`, `submit` and `worker` first, in that order. G1 to G16
//! are the guarantees in `docs/guarantees.md`, and `docs/design.md` has the glossary.

// What the pool decides.
mod call;
mod count;
mod ctl;
mod limits;
mod protocol;

// What it is made of.
mod deadline;
mod hooks;
mod mailbox;
mod role;
mod stats;
mod storage;
pub mod sync;
mod threads;

// What its threads do.
mod inbox;
mod monitor;
mod pool;
mod reap;
mod start;
mod submit;
mod waits;
mod withdraw;
mod worker;

pub use call::WhenFull;
pub use ctl::State;
pub use deadline::{Deadline, FOREVER};
pub use hooks::{Hooks, Payload, Types, catch, report};
pub use limits::{BadLimits, Growth, Limits, UNBOUNDED};
pub use monitor::Kernel;
pub use pool::{Pool, WaitError};
pub use stats::{Outcome, Stats};
pub use storage::{Location, Storage};
pub use submit::{Reason, Submitted};

/// What the models may see.
#[cfg(selvedge_observed)]
pub mod inside {
    pub use super::{call::*, count::*, ctl::*, limits::*, protocol::*};
}
