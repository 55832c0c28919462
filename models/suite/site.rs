//! The places in an execution where a driver has a choice: a fault, or a switch of threads.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    /// A wait times out, or wakes for no reason, or is notified late or out of turn.
    Wait,
    Spawn,
}

/// A place where a fault could strike. It is named from its own thread's past, so reordering
/// other threads' steps does not move it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Site {
    pub thread: u64,
    pub nth: usize,
    pub fault: Fault,
}

/// Where a step on an atomic or a condvar stands to the lock that the object is used under.
#[cfg(checked)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cover {
    /// Outside it.
    Bare,
    /// Straight after taking it.
    First,
    Later,
}
