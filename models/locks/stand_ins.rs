//! The checkers' primitives, under the names that std and parking_lot give theirs.
//!
//! The root serves as either crate. Whatever is not defined here is std's own.

pub use std::*;

pub use parking_lot::{Condvar, Mutex, MutexGuard};

pub mod thread {
    pub use harness::{pause as yield_now, sleep, spawn};
}

pub mod time {
    pub use harness::Instant;
    pub use std::time::Duration;
}

pub mod sync {
    pub use harness::like_std::{Condvar, Mutex, MutexGuard, WaitTimeoutResult};
    pub use std::sync::{Arc, LockResult, PoisonError};

    pub mod atomic {
        pub use harness::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize};
        pub use std::sync::atomic::Ordering;
    }
}

mod parking_lot {
    use std::ops::{Deref, DerefMut};
    use std::time::Duration;

    use crate::sync::WaitTimeoutResult;

    pub struct Mutex<T>(harness::Mutex<T>);

    impl<T> Mutex<T> {
        pub fn new(value: T) -> Self {
            Self(harness::Mutex::new(value))
        }

        #[track_caller]
        pub fn lock(&self) -> MutexGuard<'_, T> {
            MutexGuard { held: Some(self.0.lock()) }
        }

        /// Always fails, as it may, so that a caller takes its longer way.
        pub fn try_lock(&self) -> Option<MutexGuard<'_, T>> {
            None
        }

        /// Only ever a guess, since the answer is stale at once.
        pub fn is_locked(&self) -> bool {
            false
        }
    }

    pub struct MutexGuard<'a, T> {
        /// `None` only during a wait.
        held: Option<harness::Guard<'a, T>>,
    }

    impl<T> Deref for MutexGuard<'_, T> {
        type Target = T;

        fn deref(&self) -> &T {
            self.held.as_ref().unwrap()
        }
    }

    impl<T> DerefMut for MutexGuard<'_, T> {
        fn deref_mut(&mut self) -> &mut T {
            self.held.as_mut().unwrap()
        }
    }

    #[derive(Default)]
    pub struct Condvar(crate::sync::Condvar);

    impl Condvar {
        #[track_caller]
        pub fn wait<T>(&self, guard: &mut MutexGuard<'_, T>) {
            guard.held = Some(self.0.wait(guard.held.take().unwrap()).unwrap());
        }

        #[track_caller]
        pub fn wait_for<T>(
            &self,
            guard: &mut MutexGuard<'_, T>,
            limit: Duration,
        ) -> WaitTimeoutResult {
            let (held, result) = self.0.wait_timeout(guard.held.take().unwrap(), limit).unwrap();
            guard.held = Some(held);
            result
        }

        pub fn notify_one(&self) {
            self.0.notify_one();
        }

        pub fn notify_all(&self) {
            self.0.notify_all();
        }
    }
}
