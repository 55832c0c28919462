//! The checker's mutex, with a record of which thread holds it.

use std::ops::{Deref, DerefMut};

use crate::actor::me;
use crate::driver::sync;

pub struct Mutex<T>(sync::Mutex<T>);

impl<T> Mutex<T> {
    pub fn new(value: T) -> Self {
        Self(sync::Mutex::new(value))
    }

    pub fn lock(&self) -> Guard<'_, T> {
        let held = me(|actor| actor.locks.contains(&self.address()));
        assert!(!held, "G13: a thread takes a lock that it holds");
        let inner = self.0.lock().unwrap();
        me(|actor| (actor.locks.push(self.address()), actor.just_locked = true));
        Guard { inner, mutex: self }
    }

    pub(super) fn address(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }
}

pub struct Guard<'a, T> {
    inner: sync::MutexGuard<'a, T>,
    pub(super) mutex: &'a Mutex<T>,
}

impl<T> Drop for Guard<'_, T> {
    fn drop(&mut self) {
        me(|actor| actor.locks.retain(|&lock| lock != self.mutex.address()));
    }
}

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.inner
    }
}

impl<T> DerefMut for Guard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.inner
    }
}
