//! The same files as in `concrete.rs`, with the engine's counts in place of `count.rs`.

#[path = "../../src/kernel/call.rs"]
mod call;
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

use engine::count;

/// Only so that `ctl.rs` compiles. The model has a word of its own, and this one cannot be made.
mod sync {
    pub use std::sync::atomic::Ordering;

    use super::count::Bits;

    pub enum AtomicU32 {}

    impl AtomicU32 {
        pub fn new(_: Bits) -> Self {
            unreachable!("the proof uses no atomic")
        }

        pub fn load(&self, _: Ordering) -> Bits {
            match *self {}
        }

        pub fn compare_exchange(
            &self,
            _: Bits,
            _: Bits,
            _: Ordering,
            _: Ordering,
        ) -> Result<Bits, Bits> {
            match *self {}
        }
    }
}
