//! Values with a destructor. A type's size says nothing about whether it has one.

use std::cell::Cell;
use std::cmp::Ordering;

use selvedge::{Job, Ranked};

use crate::fixtures::OnDrop;

/// The default value owns no guard.
pub trait Shape: Default + Send + 'static {
    fn owning(guard: OnDrop) -> Self;
}

#[derive(Default)]
pub struct Small {
    _guard: Option<OnDrop>,
}

impl Shape for Small {
    fn owning(guard: OnDrop) -> Self {
        Self { _guard: Some(guard) }
    }
}

#[derive(Default)]
#[repr(align(1024))]
pub struct Large {
    _guard: Option<OnDrop>,
}

impl Shape for Large {
    fn owning(guard: OnDrop) -> Self {
        Self { _guard: Some(guard) }
    }
}

/// It has no room for a guard. That stays on the thread, and goes with the next of these to be
/// dropped there.
#[derive(Default)]
pub struct Empty;

thread_local!(static GUARD: Cell<Option<OnDrop>> = const { Cell::new(None) });

impl Shape for Empty {
    fn owning(guard: OnDrop) -> Self {
        GUARD.set(Some(guard));
        Self
    }
}

impl Drop for Empty {
    fn drop(&mut self) {
        GUARD.take();
    }
}

/// A priority that is equal to every other.
#[derive(Default)]
pub struct Key<S>(pub S);

/// A ranked task whose key owns no guard.
pub fn unguarded<S: Shape>(job: Job) -> Ranked<Key<S>> {
    Ranked::new(Key::default(), job)
}

impl<S> Ord for Key<S> {
    fn cmp(&self, _: &Self) -> Ordering {
        Ordering::Equal
    }
}

impl<S> PartialOrd for Key<S> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<S> PartialEq for Key<S> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl<S> Eq for Key<S> {}
