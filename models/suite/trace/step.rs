//! One thing that a thread did.

use std::any::Any;
use std::borrow::Cow;

use crate::ctl::Ctl;
use crate::protocol::Protocol;

pub enum Step {
    Note(Cow<'static, str>),
    /// A step that is worth a row only if another thread gets in before this one's next.
    Aside(&'static str),
    /// A transition of the control word alone.
    Word(&'static str, Ctl),
    /// All the steps of a set-up, and the state that they left.
    SetUp(Box<Protocol>),
    /// A call to the protocol, its verdict, and the state that it left.
    Decided(&'static str, Box<dyn Any + Send>, Box<Protocol>),
}
