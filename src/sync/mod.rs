//! The parts of the facade that the kernel alone does not need.

#![allow(clippy::disallowed_types, clippy::disallowed_methods, reason = "this is the facade")]

#[cfg(all(feature = "parking_lot", not(selvedge_backend)))]
pub mod parking_lot;

/// Makes a value `Sync` by never lending it. The mutex is never locked, only consumed.
pub struct Sealed<T>(std::sync::Mutex<T>);

impl<T> Sealed<T> {
    pub fn new(value: T) -> Self {
        Self(std::sync::Mutex::new(value))
    }

    pub fn into_inner(self) -> T {
        self.0.into_inner().unwrap_or_else(|poisoned| poisoned.into_inner())
    }
}
