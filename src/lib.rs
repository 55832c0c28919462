//! A small thread pool whose shipped source is model-checked.
//!
//! ```
//! use selvedge::Pool;
//!
//! let pool = Pool::builder().core_workers(2).max_workers(8).queue_capacity(200).build()?;
//! pool.execute(|| println!("hello"))?;
//! let answer = pool.submit(|| 6 * 7)?.join()?;
//! assert_eq!(answer, 42);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Start at [`Pool`] for the operations and at [`Builder`] for the settings. G1 to G15 in
//! these pages are the guarantees defined in `docs/guarantees.md`, and `docs/protocol.md`
//! explains why they hold.
//!
//! # Features
//!
//! Both are on by default. `parking_lot` needs Rust 1.95, and the rest builds on 1.85. With
//! neither, the crate has no dependencies.
//!
//! | Feature | Effect |
//! |---|---|
//! | `parking_lot` | Uses parking_lot's mutex and condvar in place of std's. |
//! | `smallbox` | Stores small closures in the queue, so that a [`Job`] needs no allocation. |

// smallbox's macro expands to an `unsafe` block, which `forbid` would refuse.
#![cfg_attr(feature = "smallbox", deny(unsafe_code))]
#![cfg_attr(not(feature = "smallbox"), forbid(unsafe_code))]
#![deny(missing_docs, missing_debug_implementations)]
#![deny(clippy::disallowed_types, clippy::disallowed_methods)]
// The pool's own code does not panic (G12).
#![deny(
    clippy::allow_attributes_without_reason,
    clippy::arithmetic_side_effects,
    clippy::expect_used,
    clippy::indexing_slicing,
    clippy::missing_errors_doc,
    clippy::panic,
    clippy::todo,
    clippy::unimplemented,
    clippy::unreachable,
    clippy::unwrap_used
)]

// Each module imports only from those above it. The models compile this file as a module of
// their own crate, and `pub(crate)` lets them look inside.
pub(crate) mod sync;

pub(crate) mod ctl;
pub(crate) mod deadline;
pub(crate) mod error;
pub(crate) mod queue;
pub(crate) mod roster;
pub(crate) mod stats;
pub(crate) mod task;
pub(crate) mod verdict;

pub(crate) mod context;
pub(crate) mod limits;

pub(crate) mod protocol;

pub(crate) mod monitor;

pub(crate) mod promise;
pub(crate) mod worker;

pub(crate) mod handle;
pub(crate) mod latch;
pub(crate) mod pool;

pub(crate) mod submit;

pub(crate) mod builder;
pub(crate) mod map;

pub use builder::Builder;
pub use context::stop_requested;
pub use ctl::State;
pub use error::{BuildError, JoinError, Panic, Reason, Rejected, ResizeError, WaitError};
pub use handle::Handle;
pub use latch::Latch;
pub use limits::Growth;
pub use map::Map;
pub use pool::Pool;
pub use queue::Queue;
pub use stats::Stats;
pub use task::{Job, Task};
