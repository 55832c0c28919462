//! The tests of the kernel alone, which has a queue and hooks that the other layers replace.

extern crate self as kernel;

#[allow(dead_code, unused_imports, reason = "the other layers use the rest")]
#[path = "../../src/kernel/mod.rs"]
mod alone;
#[allow(dead_code, unused_imports, reason = "the other layers use the rest")]
#[path = "../../src/sync/mod.rs"]
mod sync;
#[path = "../../tests/bare_rustc/programs/kernel/main.rs"]
mod tests;

use alone::*;
