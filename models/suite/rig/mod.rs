//! A pool whose every answer is checked, and the few words that scenarios are written in.

mod calls;
mod stage;
mod states;

pub use calls::{Form, Rig, Ticket};
pub use stage::{crash, fixed, pool, spawn, watched};
