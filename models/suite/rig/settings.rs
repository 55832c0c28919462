//! Builders for pools whose threads and panics the oracle sees, and whose starts can fail.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::{fmt, io};

use super::{Limit, crash};
use crate::oracle::{assert_unlocked, update};
use crate::{Builder, Pool};

type Body = Box<dyn FnOnce() + Send>;

/// The settings for a pool whose extra workers retire only as a fault.
pub fn pool(core: usize, max: usize, capacity: usize) -> Builder {
    unwrapped(core, max, capacity).spawn_with(|index, thread, body| {
        update(|world| world.threads += 1);
        let wrapped = move || wrapper(index, body);
        harness::spawn_worker(wrapped, |wrapped| thread.spawn(wrapped)).map_err(|error| {
            update(|world| world.threads -= 1);
            update(|world| world.failed_starts += 1);
            io::Error::new(error.kind(), OutOfThreads)
        })
    })
}

pub fn fixed(workers: usize, capacity: usize) -> Builder {
    pool(workers, workers, capacity)
}

/// The same with no `spawn_with`, which changes who may join a thread. The oracle cannot count
/// these threads, and only a checker can run them.
pub fn unwrapped(core: usize, max: usize, capacity: usize) -> Builder {
    Pool::builder()
        .core_workers(core)
        .max_workers(max)
        .queue_capacity(capacity)
        .keep_alive(Limit::MayTimeOut.duration())
        .on_worker_start(start_hook)
        .on_panic(|payload| {
            assert_unlocked();
            update(|world| world.reported += 1);
            drop(payload);
        })
}

/// A way for a thread that has been spawned to fail to become a worker.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SetUpFailure {
    HookPanics,
    WrapperReturns,
    WrapperPanics,
}

impl SetUpFailure {
    pub const ALL: [Self; 3] = [Self::HookPanics, Self::WrapperReturns, Self::WrapperPanics];
}

/// How set-ups fail, and the lowest worker index at which they do.
type Plan = std::sync::Mutex<Option<(SetUpFailure, usize)>>;

/// From now on, every worker from this index up fails in this way, or none does.
pub fn fail_set_ups(failure: Option<SetUpFailure>, from_index: usize) {
    *harness::shared::<Plan>().lock().unwrap() = failure.map(|failure| (failure, from_index));
}

fn fails(index: usize, how: SetUpFailure) -> bool {
    let plan = *harness::shared::<Plan>().lock().unwrap();
    let fails = plan.is_some_and(|(failure, from_index)| failure == how && index >= from_index);
    update(|world| world.failed_starts += usize::from(fails));
    fails
}

/// The start hook, unless a scenario has its own.
pub fn start_hook(index: usize) {
    assert_unlocked();
    if fails(index, SetUpFailure::HookPanics) {
        crash();
    }
}

/// The whole of a worker's thread, but for its thread-locals' destructors.
fn wrapper(index: usize, body: Body) {
    let on_purpose = fails(index, SetUpFailure::WrapperPanics);
    let ended = catch_unwind(AssertUnwindSafe(move || {
        if on_purpose {
            crash();
        } else if !fails(index, SetUpFailure::WrapperReturns) {
            body();
        }
    }));
    assert!(ended.is_ok() || on_purpose, "G12: a panic ends a worker's thread");
    update(|world| world.threads -= 1);
    ended.unwrap_or_else(|payload| resume_unwind(payload));
}

/// An error from `spawn_with` is users' code, like a task, when it is written or dropped.
struct OutOfThreads;

impl fmt::Display for OutOfThreads {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        assert_unlocked();
        f.write_str("out of threads")
    }
}

impl fmt::Debug for OutOfThreads {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for OutOfThreads {}

impl Drop for OutOfThreads {
    fn drop(&mut self) {
        assert_unlocked();
    }
}
