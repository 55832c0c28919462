//! The shipped protocol and its model, with `usize` counts as in the pool.

#[path = "../../src/kernel/call.rs"]
mod call;
#[path = "../../src/kernel/count.rs"]
mod count;
#[path = "../../src/kernel/ctl.rs"]
mod ctl;
#[path = "../../src/kernel/limits.rs"]
mod limits;
#[path = "../../src/kernel/protocol.rs"]
mod protocol;

#[path = "control_word.rs"]
pub mod control_word;
#[path = "model/mod.rs"]
pub mod model;

pub mod kernel {
    pub use super::{call::*, count::*, ctl::*, limits::*, protocol::*};
}

use std::sync::atomic as sync;
