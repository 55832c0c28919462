//! The contract between the pool and its back end, as tests on real threads.
//!
//! They reach the back end through the pool's own facade, so it is chosen as it is for the pool.
//! For one of your own:
//!
//! ```sh
//! rustc --edition 2024 --test --cfg selvedge_backend \
//!     --extern selvedge_backend=libyours.rlib -o contract tests/backend/main.rs
//! ./contract
//! ```
//!
//! If it has dependencies, add `-L dependency=DIR`.
//!
//! They sample what the OS happens to schedule, so a pass is evidence and not proof. The tests
//! themselves use std's threads.

#[allow(dead_code, unused_imports, reason = "the facade has more than a back end provides")]
#[path = "../../src/kernel/sync/mod.rs"]
mod backend;
#[path = "../support/mod.rs"]
mod support;
#[allow(dead_code, unused_imports, reason = "the facade has more than a back end provides")]
#[path = "../../src/sync/mod.rs"]
mod sync;
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
#[path = "../support/timer.rs"]
mod timer;

#[cfg(not(selvedge_backend))]
mod elsewhere;
mod locks;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod polling;
#[cfg(target_os = "linux")]
mod preemption;
mod threads;
mod waking;
#[cfg(all(target_os = "linux", target_env = "gnu", target_pointer_width = "64"))]
mod wall_clock;
