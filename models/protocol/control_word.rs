//! The control word's specification (G6): the same facts, kept in separate fields.
//!
//! The solver shows that the packed word agrees with it for every value. The suite races real
//! threads on the word, and looks for an order of their operations that gives what they saw.

use super::kernel::{Count, Ctl, State, ZERO};

/// Written out, so that the word's own constant is put to the test.
const LARGEST_COUNT: usize = (1 << 29) - 1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Op {
    Reserve { n: Count, limit: Count },
    Release(Count),
    Advance { stop: bool },
    Terminate,
}

impl Op {
    /// The shipped transition.
    pub fn apply(self, ctl: Ctl) -> Option<Ctl> {
        match self {
            Self::Reserve { n, limit } => ctl.reserve(n, limit),
            Self::Release(n) => ctl.release(n),
            Self::Advance { stop } => ctl.advance(stop),
            Self::Terminate => ctl.terminate(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Unpacked {
    pub state: State,
    pub stopped: bool,
    pub count: Count,
}

impl Unpacked {
    pub fn of(ctl: Ctl) -> Self {
        Self { state: ctl.state(), stopped: ctl.stop_requested(), count: ctl.count() }
    }

    /// The value after `op`, or `None` if it does not apply.
    pub fn after(self, op: Op) -> Option<Self> {
        let Self { state, stopped, count } = self;
        let running = state == State::Running;
        match op {
            Op::Reserve { n, limit } => {
                let count = count.checked_add(n)?;
                let fits = n == 0 || count <= limit.min(LARGEST_COUNT);
                (running && fits).then_some(Self { count, ..self })
            }
            Op::Release(n) => Some(Self { count: count.checked_sub(n)?, ..self }),
            Op::Advance { stop } => {
                let state = state.max(if stop { State::Stop } else { State::Shutdown });
                Some(Self { state, stopped: stopped || stop, count }).filter(|&next| next != self)
            }
            Op::Terminate => {
                (!running && count == ZERO).then_some(Self { state: State::Terminated, ..self })
            }
        }
    }
}
