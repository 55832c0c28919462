//! The kernel: a complete pool of typed tasks. This file also builds as the root of a crate.
//!
//! Read `call`, `protocol`, `monitor`, `submit` and `worker` first, in that order.
//! G1 to G16 are the guarantees in
//! `docs/guarantees.md`, and `docs/design.md` has the glossary.

// What the pool decides.
mod call;
mod count;
mod ctl;
mod limits;
mod protocol;

// What it is made of.
mod caller;
mod deadline;
mod hooks;
mod stats;
mod storage;
pub mod sync;
mod threads;

// What its threads do.
mod monitor;
mod pool;
mod start;
mod submit;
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
