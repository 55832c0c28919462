//! The public types' auto traits. Cargo unifies features across a build, so none may depend on a
//! feature. This file names both what each type has and what it lacks, and CI compiles it under
//! every set of features.

use std::cell::Cell;
use std::iter;
use std::marker::PhantomPinned;
use std::ops::Range;
use std::panic::{RefUnwindSafe, UnwindSafe};

use selvedge::{
    BuildError, Builder, Growth, Handle, Job, JoinError, Latch, Map, Panic, Pool, Ranked,
    RankedPool, RankedQueue, Reason, Rejected, ResizeError, State, Stats, WaitError,
};
use static_assertions::{assert_impl_all, assert_not_impl_any};

#[test]
fn values_and_the_latch_have_every_auto_trait() {
    macro_rules! check {
        ($($type:ty),+) => {$(
            assert_impl_all!($type: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe);
        )+};
    }
    check!(Growth, State, Stats, Latch);
    check!(Reason, Rejected<Job>, Rejected<Ranked<u8>>, JoinError, Panic, WaitError);
}

#[test]
fn pools_and_handles_can_be_shared() {
    macro_rules! check {
        ($($type:ty),+) => {$(
            assert_impl_all!($type: Send, Sync, Unpin);
            assert_not_impl_any!($type: UnwindSafe, RefUnwindSafe);
        )+};
    }
    check!(Builder, Pool, RankedPool<u8>, Map<'static, Range<u8>, fn(u8) -> u8, u8>);
    check!(Map<'static, iter::Map<Range<u8>, fn(u8) -> (Cell<u8>, PhantomPinned)>, (), u8>);
    check!(Handle<u8>, Handle<Cell<u8>>, Handle<PhantomPinned>);
    check!(BuildError, Rejected<Vec<Job>, BuildError>, ResizeError);
}

#[test]
fn jobs_can_be_sent() {
    macro_rules! check {
        ($($type:ty),+) => {$(
            assert_impl_all!($type: Send, Unpin);
            assert_not_impl_any!($type: Sync, UnwindSafe, RefUnwindSafe);
        )+};
    }
    check!(Job, Ranked<u8>, RankedQueue<u8>);
}
