//! A mutex that knows who holds it.
//!
//! The checkers' own are poisoned when any thread is unwinding, so no destructor could take one.

use std::any::type_name;
use std::fmt;
use std::ops::{Deref, DerefMut};
use std::panic::Location;
use std::sync::PoisonError;

use crate::actor::Wait;
use crate::engine::Access;
use crate::execution::{self, lock};
use crate::object::{Identity, Kind, Object};
use crate::schedule::{self, with_engine};
use crate::trace::Step;

/// A mutex with no poisoning.
pub struct Mutex<T> {
    identity: Identity,
    /// Under a checker it is taken only when it is free.
    data: std::sync::Mutex<T>,
}

impl<T> Mutex<T> {
    /// An unlocked mutex. One that a check uses must be made inside that check.
    #[track_caller]
    pub fn new(value: T) -> Self {
        let identity = Identity::new(Kind::Mutex(type_name::<T>()));
        Self { identity, data: value.into() }
    }

    /// Blocks until the lock is free, and takes it.
    #[track_caller]
    pub fn lock(&self) -> Guard<'_, T> {
        let at = Location::caller();
        let held = self.identity.checked().map(|mutex| Held::acquire(mutex, at));
        Guard { data: lock(&self.data), held, mutex: self }
    }

    /// The value that it guards.
    pub fn into_inner(self) -> T {
        self.data.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T: Default> Default for Mutex<T> {
    #[track_caller]
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T> fmt::Debug for Mutex<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mutex").finish_non_exhaustive()
    }
}

/// Holds a [`Mutex`] until it is dropped.
pub struct Guard<'a, T> {
    pub(super) data: std::sync::MutexGuard<'a, T>,
    pub(super) held: Option<Held>,
    pub(super) mutex: &'a Mutex<T>,
}

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.data
    }
}

impl<T> DerefMut for Guard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.data
    }
}

/// The checker's side of a guard.
pub(super) struct Held(pub Object);

impl Held {
    fn acquire(mutex: Object, at: &'static Location<'static>) -> Self {
        schedule::step(mutex, Access::Lock);
        while execution::with(|execution| execution.holder(mutex).is_some()) {
            schedule::block(Wait::Lock(mutex));
        }
        with_engine(|engine, me| engine.locked(me, mutex));
        execution::with(|execution| {
            execution.me().locks.push(mutex);
            execution.record(Step::Locks(mutex, at));
        });
        Self(mutex)
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        let mutex = self.0;
        let blocked = execution::with(|execution| {
            execution.me().locks.retain(|&held| held != mutex);
            execution.record(Step::Unlocks(mutex));
            execution.waiting_for(Wait::Lock(mutex))
        });
        with_engine(|engine, me| engine.unlocked(me, mutex));
        schedule::wake(blocked);
    }
}
