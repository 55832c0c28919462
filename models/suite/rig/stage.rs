//! Settings, threads and set-up.

use std::{fmt, io};

use harness::LONG;

use crate::oracle::{assert_unlocked, update};
use crate::{trace, Builder, Pool};

/// The settings for a pool whose extra workers retire only as a fault.
pub fn pool(core: usize, max: usize, capacity: usize) -> Builder {
    let builder = Pool::builder().core_workers(core).max_workers(max).queue_capacity(capacity);
    builder.keep_alive(LONG)
}

pub fn fixed(workers: usize, capacity: usize) -> Builder {
    pool(workers, workers, capacity)
}

/// Puts a pool's threads and panics under the oracle's eye, and its spawns at risk.
pub fn watched(builder: Builder) -> Builder {
    let builder = builder.on_panic(|payload| {
        assert_unlocked();
        update(|world| world.reported += 1);
        drop(payload);
    });
    builder.spawn_with(|_, thread, body| {
        update(|world| world.threads += 1);
        let body = || {
            let ended = crate::context::catch(body);
            assert!(ended.is_ok(), "G12: a panic ends a worker's thread");
            update(|world| world.threads -= 1);
        };
        harness::spawn_worker(body, |body| thread.spawn(body)).map_err(|error| {
            update(|world| (world.threads -= 1, world.failed_spawns += 1));
            io::Error::new(error.kind(), OutOfThreads)
        })
    })
}

/// An error from `spawn_with` has a destructor of the user's, like a task.
#[derive(Debug)]
struct OutOfThreads;

impl fmt::Display for OutOfThreads {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("out of threads")
    }
}

impl std::error::Error for OutOfThreads {}

impl Drop for OutOfThreads {
    fn drop(&mut self) {
        assert_unlocked();
    }
}

/// Starts a caller's thread, and returns the way to join it.
pub fn spawn<R: Send + 'static>(f: impl FnOnce() -> R + Send + 'static) -> impl FnOnce() -> R {
    let thread = harness::spawn(f);
    || thread.join().unwrap()
}

/// A panic that the scenario means to happen.
pub fn crash() {
    trace::note("panics");
    std::panic::resume_unwind(Box::new("on purpose"));
}
