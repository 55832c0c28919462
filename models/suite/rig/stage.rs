//! Settings, threads and set-up.

use crate::actor::{self, assert_unlocked, Role};
use crate::faults::{self, LONG};
use crate::oracle::update;
use crate::{driver, trace, Builder, Pool};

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
        faults::spawn(thread, body).inspect_err(|_| {
            update(|world| (world.threads -= 1, world.failed_spawns += 1));
        })
    })
}

/// Runs `f` with no faults and, under loom, in one interleaving. A search starts from the state
/// that this leaves, so whatever happens in here needs a scenario of its own.
pub fn set_up<R>(f: impl FnOnce() -> R) -> R {
    let budget = faults::allow(None);
    let result = trace::summarised(|| driver::unexplored(f));
    faults::allow(budget);
    #[cfg(checked)]
    crate::checker::expose_waits_to_faults();
    result
}

/// Starts a caller's thread, and returns the way to join it.
pub fn spawn<R: Send + 'static>(f: impl FnOnce() -> R + Send + 'static) -> impl FnOnce() -> R {
    update(|world| world.callers += 1);
    let body: Box<dyn FnOnce() -> R + Send> = Box::new(f);
    let thread = driver::spawn(actor::child(Role::Caller, body));
    || thread.join().unwrap()
}

/// A panic that the scenario means to happen.
pub fn crash() {
    trace::note("panics");
    std::panic::resume_unwind(Box::new("on purpose"));
}
