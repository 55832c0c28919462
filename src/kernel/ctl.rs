//! The control word (G6): 3 bits of [`State`] over 29 bits of worker count.
//!
//! Each state after Running has a bit, and bits are only ever set. So the state only moves forward,
//! and a terminated pool still knows whether it was stopped.
//!
//! The count is of reservations: workers, and threads still starting. It changes only under
//! the pool's lock. The state also changes outside it, when a shutdown call advances it, and that
//! is why every change is a CAS on the whole word.
//!
//! | Transition | From | To | Made by |
//! |---|---|---|---|
//! | `reserve` | Running, count within the limit | count + n | a submit, `build`, `resize` |
//! | `release` | count ≥ n | count − n | a leaving worker, a failed start |
//! | `advance` | any state | at least Shutdown, or at least Stop | a shutdown call: Shutdown without the lock, Stop with it |
//! | `terminate` | not Running, count 0 | Terminated | whoever removes the last obstacle |

use super::count::{Bits, Count, to_bits, to_count};
use super::sync::{AtomicU32, Ordering};

const TERMINATED: u32 = 1 << 31;
const STOP: u32 = 1 << 30;
const SHUTDOWN: u32 = 1 << 29;
const COUNT_MASK: u32 = SHUTDOWN - 1;

/// The largest count that the word can hold.
pub const MAX_WORKERS: usize = COUNT_MASK as usize;

/// Where a pool is in its life. It only moves forward, in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum State {
    /// Accepts tasks.
    Running,
    /// Refuses new tasks and runs the queued ones.
    Shutdown,
    /// Refuses new tasks and hands the queued ones back.
    Stop,
    /// Has no workers and no tasks, and every worker's stop hook has returned.
    Terminated,
}

/// A value of the word. Each transition gives the next value, or `None` if it does not apply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Ctl(pub Bits);

impl Ctl {
    fn with_count(self, count: Count) -> Option<Self> {
        (count <= MAX_WORKERS).then(|| Self((self.0 & !COUNT_MASK) | to_bits(count)))
    }

    #[inline]
    pub fn state(self) -> State {
        match self.0 {
            bits if bits >= TERMINATED => State::Terminated,
            bits if bits >= STOP => State::Stop,
            bits if bits >= SHUTDOWN => State::Shutdown,
            _ => State::Running,
        }
    }

    #[inline]
    pub fn stop_requested(self) -> bool {
        self.0 & STOP != 0
    }

    #[inline]
    pub fn count(self) -> Count {
        to_count(self.0 & COUNT_MASK)
    }

    #[inline]
    pub fn is_running(self) -> bool {
        self.state() == State::Running
    }

    pub fn reserve(self, n: Count, limit: Count) -> Option<Self> {
        if !self.is_running() || n > limit.saturating_sub(self.count()) {
            return None;
        }
        self.with_count(self.count().checked_add(n)?)
    }

    pub fn release(self, n: Count) -> Option<Self> {
        self.with_count(self.count().checked_sub(n)?)
    }

    pub fn advance(self, stop: bool) -> Option<Self> {
        let bits = if stop { SHUTDOWN | STOP } else { SHUTDOWN };
        Some(Self(self.0 | bits)).filter(|&next| next != self)
    }

    pub fn terminate(self) -> Option<Self> {
        (!self.is_running() && self.count() == 0).then_some(Self(self.0 | TERMINATED))
    }
}

/// Somewhere to keep a [`Ctl`]: an atomic in the pool, a plain value in the search and the proof.
pub trait Word {
    fn load(&self) -> Ctl;

    /// Applies a transition in one step. Returns the new value, or the one that it refused.
    fn update(&self, transition: impl Fn(Ctl) -> Option<Ctl>) -> Result<Ctl, Ctl>;
}

pub struct AtomicCtl(AtomicU32);

impl AtomicCtl {
    pub fn new(ctl: Ctl) -> Self {
        Self(AtomicU32::new(ctl.0))
    }
}

// Acquire and release, so that whoever reads Terminated also sees what the tasks did (G11).
impl Word for AtomicCtl {
    #[inline]
    fn load(&self) -> Ctl {
        Ctl(self.0.load(Ordering::Acquire))
    }

    fn update(&self, transition: impl Fn(Ctl) -> Option<Ctl>) -> Result<Ctl, Ctl> {
        let mut seen = self.load();
        loop {
            let next = transition(seen).ok_or(seen)?;
            // A strong CAS, since neither checker makes a weak one fail spuriously.
            match self.0.compare_exchange(seen.0, next.0, Ordering::AcqRel, Ordering::Acquire) {
                Ok(_) => return Ok(next),
                Err(actual) => seen = Ctl(actual),
            }
        }
    }
}
