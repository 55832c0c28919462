//! The facade: every lock, wait, atomic, thread and clock that the pool uses.
//!
//! The rest of the crate is the same text under every back end, so what the checkers explore is
//! what ships. `docs/vendoring.md` gives the contract that a back end must meet.

#![allow(
    clippy::disallowed_types,
    clippy::disallowed_methods,
    reason = "this is the facade that the lints point to"
)]

#[cfg(not(any(selvedge_loom, selvedge_shuttle)))]
mod os;
#[cfg(not(any(selvedge_loom, selvedge_shuttle)))]
use os as backend;

// The loom and shuttle back ends are in `models/`, the only crate that sets these cfgs.
#[cfg(any(selvedge_loom, selvedge_shuttle))]
use crate::checker as backend;

pub(crate) use backend::{cpus, thread_local, Condvar, Guard, Mutex};
pub(crate) use backend::{long_pause, pause, short_pause, POLLS};
pub(crate) use std::sync::atomic::Ordering;

// Aliases, since the lints see through a re-export.
pub(crate) type AtomicU32 = backend::AtomicU32;
pub(crate) type Instant = backend::Instant;
pub(crate) type JoinHandle = backend::JoinHandle<()>;
pub(crate) type ThreadBuilder = backend::Builder;

#[cfg(selvedge_observed)]
pub(crate) use crate::oracle::observe;

/// Shows the models each protocol call, its verdict and the state that it left.
#[cfg(not(selvedge_observed))]
pub(crate) fn observe<V, S>(_call: &'static str, _verdict: V, _state: &S) {}

/// The next number from 1 up. It orders nothing, so no checker needs to see it.
pub(crate) fn unique_id() -> usize {
    static NEXT: std::sync::atomic::AtomicUsize = std::sync::atomic::AtomicUsize::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// Makes a value `Sync` by never lending it. The mutex is never locked, only consumed.
pub(crate) struct Sealed<T>(std::sync::Mutex<T>);

impl<T> Sealed<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(std::sync::Mutex::new(value))
    }

    pub(crate) fn into_inner(self) -> T {
        self.0.into_inner().unwrap_or_else(|poisoned| poisoned.into_inner())
    }
}
