//! Atomics. Each keeps its latest value itself, and loom may offer a load an older one.

use std::panic::Location;
use std::path::Path;
use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};

use crate::engine::Access;
use crate::execution::{self, Execution};
use crate::object::{Identity, Kind};
use crate::schedule::{self, with_engine};
use crate::trace::{self, Step};

/// An atomic of any width.
#[derive(Debug)]
struct Word {
    /// `None` for a [hint](crate::Check::hints_in).
    identity: Option<Identity>,
    latest: std::sync::atomic::AtomicU64,
}

impl Word {
    #[track_caller]
    fn new(value: u64) -> Self {
        let file = Path::new(Location::caller().file());
        let hints = execution::try_with(|execution| execution.run.check.hints).flatten();
        if hints.is_some_and(|hints| file.ends_with(hints)) {
            return Self { identity: None, latest: value.into() };
        }
        let identity = Identity::new(Kind::Atomic);
        if let Some(atomic) = identity.checked() {
            with_engine(|engine, _| engine.made(atomic, value));
        }
        Self { identity: Some(identity), latest: value.into() }
    }

    fn load(&self, order: Ordering) -> u64 {
        assert!(!matches!(order, Release | AcqRel), "a load cannot be {order:?}");
        let Some(identity) = self.identity else { return self.load_hint() };
        let Some(atomic) = identity.checked() else { return self.latest.load(order) };
        schedule::count_step();
        let seen = with_engine(|engine, me| engine.load(me, atomic, order));
        let latest = self.latest.load(Relaxed);
        let value = seen.unwrap_or(latest);
        execution::with(|execution| execution.record(Step::Loads { atomic, value, latest }));
        value
    }

    fn load_hint(&self) -> u64 {
        let is_wrong = execution::try_with(Execution::misreads_a_hint) == Some(true);
        if is_wrong {
            trace::note("reads a hint wrongly");
        }
        self.latest.load(Relaxed) ^ u64::from(is_wrong)
    }

    /// Replaces the latest value, unless `change` declines. Returns the value that it found.
    fn update(
        &self,
        success: Ordering,
        failure: Ordering,
        change: &dyn Fn(u64) -> Option<u64>,
    ) -> Result<u64, u64> {
        let Some(atomic) = self.identity.and_then(Identity::checked) else {
            return self.latest.try_update(success, failure, change);
        };
        schedule::step(atomic, Access::Write);
        let result = self.latest.try_update(Relaxed, Relaxed, change);
        let (Ok(old) | Err(old)) = result;
        let new = result.ok().map(|_| self.latest.load(Relaxed));
        let order = if result.is_ok() { success } else { failure };
        with_engine(|engine, me| engine.updated(me, atomic, new, order));
        execution::with(|execution| execution.record(Step::Updates { atomic, old, new }));
        result
    }

    fn replace(&self, order: Ordering, change: &dyn Fn(u64) -> u64) -> u64 {
        let (Ok(old) | Err(old)) = self.update(order, Relaxed, &|old| Some(change(old)));
        old
    }
}

macro_rules! atomic {
    ($name:ident, $type:ty, $narrow:expr) => {
        #[doc = concat!("Like std's `", stringify!($name), "`.")]
        #[derive(Debug)]
        pub struct $name(Word);

        impl $name {
            /// One that a check uses must be made inside that check.
            #[track_caller]
            pub fn new(value: $type) -> Self {
                Self(Word::new(value as u64))
            }

            /// The value. Under loom it may be stale, unless `order` is `SeqCst`.
            pub fn load(&self, order: Ordering) -> $type {
                $narrow(self.0.load(order))
            }

            /// Sets the value.
            pub fn store(&self, value: $type, order: Ordering) {
                assert!(!matches!(order, Acquire | AcqRel), "a store cannot be {order:?}");
                self.swap(value, order);
            }

            /// Sets the value, and returns the one before.
            pub fn swap(&self, value: $type, order: Ordering) -> $type {
                $narrow(self.0.replace(order, &|_| value as u64))
            }

            /// Sets the value if it is `current`.
            ///
            /// # Errors
            /// The value, if it is another.
            pub fn compare_exchange(
                &self,
                current: $type,
                new: $type,
                success: Ordering,
                failure: Ordering,
            ) -> Result<$type, $type> {
                assert!(matches!(failure, Relaxed | Acquire | SeqCst), "a failure only loads");
                let change = |old| (old == current as u64).then_some(new as u64);
                self.0.update(success, failure, &change).map($narrow).map_err($narrow)
            }
        }

        impl Default for $name {
            #[track_caller]
            fn default() -> Self {
                Self::new(<$type>::default())
            }
        }
    };
}

macro_rules! integer {
    ($name:ident, $type:ty) => {
        atomic!($name, $type, |word| word as $type);

        impl $name {
            /// Adds, wrapping around, and returns the value before.
            pub fn fetch_add(&self, n: $type, order: Ordering) -> $type {
                self.0.replace(order, &|old| (old as $type).wrapping_add(n) as u64) as $type
            }

            /// Subtracts, wrapping around, and returns the value before.
            pub fn fetch_sub(&self, n: $type, order: Ordering) -> $type {
                self.fetch_add(n.wrapping_neg(), order)
            }
        }
    };
}

atomic!(AtomicBool, bool, |word| word != 0);
integer!(AtomicU32, u32);
integer!(AtomicU64, u64);
integer!(AtomicUsize, usize);
