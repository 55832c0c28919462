//! The public API on real threads, and properties of the pool and its control word.
//!
//! Gates hold the pool in a known state, so no test depends on winning a race. Races are the
//! business of `models/`.

#[path = "../support/mod.rs"]
mod support;

#[path = "../../src/ctl.rs"]
mod ctl;
// All that `ctl.rs` needs from the facade.
use std::sync::atomic as sync;

mod fixtures;

mod building;
mod control_word;
mod errors;
mod failed_spawns;
mod handles;
mod inline;
mod keep_alive;
mod latch;
mod map;
mod panics;
mod queues;
mod reentry;
mod reference;
mod resizing;
mod shutdown;
#[cfg(target_os = "linux")]
mod sleeping;
mod submitting;
mod threads;
mod timeouts;
