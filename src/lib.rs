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
//! Start at [`Pool`] for the operations and at [`Builder`] for the settings. G1 to G16 in
//! these pages are the guarantees defined in `docs/guarantees.md`, and `docs/design.md`
//! explains why they hold.
//!
//! # Features
//!
//! Both are on by default. With neither, the crate has no dependencies.
//!
//! | Feature | Effect |
//! |---|---|
//! | `parking_lot` | Uses parking_lot's mutex and condvar, and polls for a moment before it sleeps. |
//! | `smallbox` | Stores small closures in the queue, so that a [`Job`] needs no allocation. |

// smallbox's macro expands to an `unsafe` block, which `forbid` would refuse.
#![cfg_attr(feature = "smallbox", deny(unsafe_code))]
#![cfg_attr(not(feature = "smallbox"), forbid(unsafe_code))]
#![deny(missing_docs, missing_debug_implementations)]
#![deny(clippy::disallowed_types, clippy::disallowed_methods)]
// Such a guard lasts through the whole branch, where users' code may run (G13).
#![deny(clippy::significant_drop_in_scrutinee)]
// The pool's own code does not panic (G12).
#![deny(
    clippy::allow_attributes_without_reason,
    clippy::arithmetic_side_effects,
    clippy::dbg_macro,
    clippy::default_numeric_fallback,
    clippy::expect_used,
    clippy::indexing_slicing,
    clippy::missing_errors_doc,
    clippy::panic,
    clippy::print_stderr,
    clippy::print_stdout,
    clippy::string_slice,
    clippy::todo,
    clippy::unimplemented,
    clippy::unreachable,
    clippy::unwrap_used
)]

// A complete pool of typed tasks. Its own modules are private, so the others see only its face.
pub(crate) mod kernel;

// The released interface: settings, errors, queues and the latch.
pub(crate) mod api;
// Closures, handles, priorities and `map`.
pub(crate) mod jobs;
// What these layers and the default features add to the kernel's facade.
pub(crate) mod sync;

pub use api::builder::Builder;
pub use api::context::stop_requested;
pub use api::error::{BuildError, JoinError, Panic, Rejected, ResizeError};
pub use api::latch::Latch;
pub use api::pool::Pool;
pub use api::queue::Queue;
pub use jobs::handle::Handle;
pub use jobs::job::{Job, Task};
pub use jobs::map::Map;
pub use jobs::ranked::{Ranked, RankedPool, RankedQueue};
pub use kernel::{Growth, Reason, State, Stats, WaitError};

// `cargo test` runs the manual's snippets. No other build reads these files.
#[cfg(doctest)]
#[doc = concat!(include_str!("../README.md"), include_str!("../docs/guide.md"))]
mod manual {}
