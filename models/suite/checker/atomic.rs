//! An atomic whose loads loom cannot overlook.
//!
//! Loom remembers only the last access to an atomic, so a thread's own load hides another's from
//! the CAS that follows. A load that is a `fetch_add(0)` hides nothing, but then loads race with
//! each other too, which multiplies the search for nothing. So each thread does that to a copy of
//! its own, and a write changes every copy in one step.
//!
//! Such a load is never stale. So a scenario marked `stale_reads` also runs with one copy and
//! plain loads.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock};

use crate::actor;
use crate::driver::{step, sync::atomic, unexplored};
use crate::site::Cover;
use crate::trace::{self, Step};

static PLAIN_LOADS: AtomicBool = AtomicBool::new(false);

pub fn use_plain_loads(plain: bool) {
    PLAIN_LOADS.store(plain, Ordering::Relaxed);
}

pub struct AtomicU32 {
    copies: Vec<atomic::AtomicU32>,
    /// Whose each copy is.
    owners: Mutex<Vec<actor::Name>>,
    /// The first lock that it was used under.
    lock: OnceLock<usize>,
}

impl AtomicU32 {
    pub fn new(value: u32) -> Self {
        let count = if PLAIN_LOADS.load(Ordering::Relaxed) { 1 } else { loom::MAX_THREADS };
        let copies = (0..count).map(|_| atomic::AtomicU32::new(value)).collect();
        Self { copies, owners: Mutex::default(), lock: OnceLock::new() }
    }

    fn step<R>(&self, access: impl FnOnce() -> R) -> R {
        let held = actor::me(|actor| actor.locks.last().copied());
        super::step(held.map(|held| *self.lock.get_or_init(|| held)), access)
    }

    fn mine(&self) -> &atomic::AtomicU32 {
        let (me, mut owners) = (actor::name(), self.owners.lock().unwrap());
        let at = owners.iter().position(|&owner| owner == me).unwrap_or_else(|| {
            owners.push(me);
            owners.len() - 1
        });
        &self.copies[at % self.copies.len()]
    }

    pub fn load(&self, order: Ordering) -> u32 {
        let value = match &self.copies[..] {
            [only] => step(Cover::Bare, || only.load(order)),
            _ => self.step(|| self.mine().fetch_add(0, order)),
        };
        trace::record(Step::Aside("reads ctl"));
        value
    }

    pub fn compare_exchange(
        &self,
        old: u32,
        new: u32,
        success: Ordering,
        failure: Ordering,
    ) -> Result<u32, u32> {
        let result = self.step(|| self.mine().compare_exchange(old, new, success, failure));
        result.inspect(|_| self.spread(new, success)).inspect_err(|_| trace::note("loses a CAS"))
    }

    #[allow(dead_code, reason = "the pool never stores, but a bug in the gallery does")]
    pub fn store(&self, new: u32, order: Ordering) {
        self.step(|| self.mine().swap(new, order));
        self.spread(new, order);
    }

    /// No thread is switched to in here. Loom takes a race with any of it as one with the step before.
    fn spread(&self, new: u32, order: Ordering) {
        let mine = self.mine();
        let others = self.copies.iter().filter(|&copy| !std::ptr::eq(copy, mine));
        unexplored(|| others.for_each(|copy| _ = copy.swap(new, order)));
    }
}
