//! The harness as a back end that, like std's, neither polls nor seems to allocate.

#![deny(unsafe_code)]

pub mod meter;

use std::ops::{Deref, DerefMut};
use std::sync::atomic::Ordering;
use std::time::Duration;
use std::{hint, io, mem};

pub use harness::{ThreadId, cpus, current, orderly_locals, spin};

use meter::{counted, uncounted};

pub fn polls() -> bool {
    false
}

pub fn poll(_ready: impl Fn() -> bool) {}

pub struct Mutex<T>(harness::Mutex<T>);

impl<T> Mutex<T> {
    pub fn new(value: T) -> Self {
        Self(uncounted(|| harness::Mutex::new(value)))
    }

    // The closure of `uncounted` would hide the caller's line from the trace.
    #[track_caller]
    pub fn lock(&self) -> Guard<'_, T> {
        let outer = meter::replace_flag(false);
        let guard = self.0.lock();
        meter::replace_flag(outer);
        Guard(Some(guard))
    }
}

#[track_caller]
pub fn lock_nested<T>(mutex: &Mutex<T>) -> Guard<'_, T> {
    mutex.lock()
}

/// It is empty only once a wait or its drop has taken the harness's guard.
pub struct Guard<'a, T>(Option<harness::Guard<'a, T>>);

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_ref().unwrap()
    }
}

impl<T> DerefMut for Guard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.0.as_mut().unwrap()
    }
}

impl<T> Drop for Guard<'_, T> {
    fn drop(&mut self) {
        uncounted(|| self.0 = None);
    }
}

pub struct Condvar(harness::Condvar);

impl Default for Condvar {
    fn default() -> Self {
        Self(uncounted(harness::Condvar::default))
    }
}

impl Condvar {
    pub fn wait<'a, T>(&self, mut guard: Guard<'a, T>, limit: Option<Duration>) -> Guard<'a, T> {
        Guard(uncounted(|| guard.0.take().map(|guard| self.0.wait(guard, limit))))
    }

    pub fn notify_one(&self) {
        uncounted(|| self.0.notify_one());
    }

    pub fn notify_all(&self) {
        uncounted(|| self.0.notify_all());
    }
}

pub struct AtomicU32(harness::AtomicU32);

impl AtomicU32 {
    pub fn new(value: u32) -> Self {
        Self(uncounted(|| harness::AtomicU32::new(value)))
    }

    pub fn load(&self, order: Ordering) -> u32 {
        uncounted(|| self.0.load(order))
    }

    pub fn store(&self, value: u32, order: Ordering) {
        uncounted(|| self.0.store(value, order));
    }

    pub fn compare_exchange(
        &self,
        current: u32,
        new: u32,
        success: Ordering,
        failure: Ordering,
    ) -> Result<u32, u32> {
        uncounted(|| self.0.compare_exchange(current, new, success, failure))
    }
}

pub struct Instant(harness::Instant);

impl Instant {
    pub fn now() -> Self {
        Self(harness::Instant::now())
    }

    pub fn elapsed(&self) -> Duration {
        uncounted(|| self.0.elapsed())
    }
}

#[derive(Default)]
pub struct Builder;

impl Builder {
    pub fn new() -> Self {
        Self
    }

    pub fn name(self, _: String) -> Self {
        self
    }

    pub fn stack_size(self, _: usize) -> Self {
        self
    }

    /// A spawn after the build fails as an allocation, since the pool boxes the body.
    pub fn spawn(self, body: impl FnOnce() + Send + 'static) -> io::Result<JoinHandle<()>> {
        uncounted(|| harness::Builder::new().spawn(|| counted(body)).map(JoinHandle))
    }
}

pub struct JoinHandle<T>(harness::JoinHandle<T>);

impl<T> JoinHandle<T> {
    pub fn thread(&self) -> &harness::Thread {
        self.0.thread()
    }

    pub fn join(self) -> std::thread::Result<T> {
        uncounted(|| self.0.join())
    }
}

#[macro_export]
macro_rules! thread_local {
    ($($(#[$meta:meta])* static $name:ident: $type:ty = const $value:block;)+) => {$(
        $(#[$meta])*
        static $name: $crate::LocalKey<$type> = {
            ::harness::thread_local!(static KEY: $type = $crate::first_use($value));
            $crate::LocalKey(&KEY)
        };
    )+};
}

/// Allocates to register a thread-local's destructor, as glibc does.
pub fn first_use<T>(value: T) -> T {
    if mem::needs_drop::<T>() {
        counted(|| drop(hint::black_box(Box::new(0_usize))));
    }
    value
}

pub struct LocalKey<T: 'static>(pub &'static harness::LocalKey<T>);

impl<T> LocalKey<T> {
    pub fn with<R>(&self, f: impl FnOnce(&T) -> R) -> R {
        self.try_with(f).expect("the thread-local is alive")
    }

    pub fn try_with<R>(&self, f: impl FnOnce(&T) -> R) -> Result<R, harness::AccessError> {
        uncounted(|| self.0.try_with(|value| counted(|| f(value))))
    }
}
