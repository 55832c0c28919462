//! One thing that a thread did.

use std::any::Any;

use crate::ctl::Ctl;
use crate::protocol::Protocol;

pub enum Step {
    /// A transition of the control word alone.
    Word(&'static str, Ctl),
    /// A call to the protocol, its verdict, and the state that it left.
    Decided(&'static str, Box<dyn Any + Send>, Box<Protocol>),
}
