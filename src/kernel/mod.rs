//! The kernel: a complete pool of typed tasks. This file also builds as the root of a crate.
//!
//! A submitter takes the pool's lock and tells the *protocol* that it has a task. The protocol is
//! only counters. Its *verdict* is to queue the task, to *reserve* a worker and start a thread that
//! *carries* it, to block, or to take it back. A worker asks in the same way whether to run a task,
//! sleep or leave. While a pool is busy, the protocol lends its spare room to an *inbox*, and most
//! submits go no further than that. Blocked submitters are served in *rounds*.
//!
//! A thread is *starting* until its start hook returns, then a *worker*, then *leaving* while its
//! stop hook runs. It has *ended* once its thread-locals are gone, and last it is joined.
//!
//! Read `call`, `protocol`, `monitor`, `submit` and `worker` first, in that order. G1 to G16 are the
//! guarantees in `docs/guarantees.md`, and `docs/design.md` has the glossary.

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
mod monitor;
mod pool;
mod start;
mod submit;
mod waits;
mod withdraw;
mod worker;

pub use call::WhenFull;
pub use ctl::State;
pub use deadline::{Deadline, FOREVER};
pub use hooks::{catch, report, Hooks, Payload};
pub use limits::{BadLimits, Growth, Limits, UNBOUNDED};
pub use monitor::Kernel;
pub use pool::{Pool, WaitError};
pub use stats::{Outcome, Stats};
pub use storage::{Place, Storage};
pub use submit::Reason;

/// What the models may see.
#[cfg(selvedge_observed)]
pub mod inside {
    pub use super::{call::*, count::*, ctl::*, limits::*, protocol::*};
}
