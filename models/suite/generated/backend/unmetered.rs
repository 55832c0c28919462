//! The harness's types, with the meter paused inside each. So they allocate only when they are
//! created, as a back end's may.

use std::cell::Cell;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::Ordering;
use std::time::Duration;
use std::{hint, mem};

use crate::meter::{self, pause};

/// Stands for an allocation that a platform makes.
pub(crate) fn allocate() {
    drop(hint::black_box(Box::new(0_usize)));
}

pub struct Mutex<T>(harness::Mutex<T>);

impl<T> Mutex<T> {
    #[track_caller]
    pub fn new(value: T) -> Self {
        allocate();
        let _paused = pause();
        Self(harness::Mutex::new(value))
    }

    #[track_caller]
    pub fn lock(&self) -> Guard<'_, T> {
        let _paused = pause();
        Guard(Some(self.0.lock()))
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
        let _paused = pause();
        self.0 = None;
    }
}

pub struct Condvar(harness::Condvar);

impl Default for Condvar {
    #[track_caller]
    fn default() -> Self {
        allocate();
        let _paused = pause();
        Self(harness::Condvar::default())
    }
}

impl Condvar {
    #[track_caller]
    pub fn wait<'a, T>(&self, mut guard: Guard<'a, T>, limit: Option<Duration>) -> Guard<'a, T> {
        let _paused = pause();
        Guard(Some(self.0.wait(guard.0.take().unwrap(), limit)))
    }

    pub fn notify_one(&self) {
        let _paused = pause();
        self.0.notify_one();
    }

    pub fn notify_all(&self) {
        let _paused = pause();
        self.0.notify_all();
    }
}

pub struct AtomicU32(harness::AtomicU32);

impl AtomicU32 {
    #[track_caller]
    pub fn new(value: u32) -> Self {
        allocate();
        let _paused = pause();
        Self(harness::AtomicU32::new(value))
    }

    pub fn load(&self, order: Ordering) -> u32 {
        let _paused = pause();
        self.0.load(order)
    }

    pub fn store(&self, value: u32, order: Ordering) {
        let _paused = pause();
        self.0.store(value, order);
    }

    pub fn compare_exchange(
        &self,
        current: u32,
        new: u32,
        success: Ordering,
        failure: Ordering,
    ) -> Result<u32, u32> {
        let _paused = pause();
        self.0.compare_exchange(current, new, success, failure)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Instant(harness::Instant);

impl Instant {
    pub fn now() -> Self {
        Self(harness::Instant::now())
    }

    pub fn elapsed(&self) -> Duration {
        let _paused = pause();
        self.0.elapsed()
    }
}

pub struct JoinHandle<T> {
    pub(crate) handle: harness::JoinHandle<T>,
    pub(crate) on_join: Box<dyn FnOnce() + Send + Sync>,
}

impl<T> JoinHandle<T> {
    pub fn thread(&self) -> &harness::Thread {
        self.handle.thread()
    }

    pub fn join(self) -> std::thread::Result<T> {
        let _paused = pause();
        (self.on_join)();
        self.handle.join()
    }
}

#[macro_export]
macro_rules! thread_local {
    ($($(#[$meta:meta])* static $name:ident: $type:ty = const $value:block;)+) => {$(
        $(#[$meta])*
        static $name: $crate::LocalKey<$type> = {
            use ::std::cell::Cell;
            $crate::plain_thread_local!(static KEY: ($type, Cell<bool>) = ($value, Cell::new(false)));
            $crate::LocalKey(&KEY)
        };
    )+};
}

/// Beside the value is whether the thread has used it.
pub struct LocalKey<T: 'static>(pub &'static harness::LocalKey<(T, Cell<bool>)>);

impl<T> LocalKey<T> {
    pub fn with<R>(&self, f: impl FnOnce(&T) -> R) -> R {
        self.try_with(f).expect("a thread-local is used during or after its destruction")
    }

    pub fn try_with<R>(&self, f: impl FnOnce(&T) -> R) -> Result<R, harness::AccessError> {
        let outer = pause();
        self.0.try_with(|(value, is_used)| {
            let _resumed = meter::replace(outer.0);
            // To register a destructor, glibc allocates.
            if mem::needs_drop::<T>() && !is_used.replace(true) {
                allocate();
            }
            f(value)
        })
    }
}
