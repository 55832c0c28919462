//! Users' code, as the kernel calls it, and where its panics go (G12).

use std::any::Any;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use super::monitor::Kernel;
use super::stats::Outcome;
use super::storage::Storage;
use super::sync::{JoinHandle, ThreadBuilder};

/// What a panic carries.
pub type Payload = Box<dyn Any + Send>;

/// What a pool holds. [`Hooks`] has their bounds: here, they would keep a task from owning its pool.
pub trait Types {
    /// A unit of work.
    type Task;
    /// Where tasks wait.
    type Queue;
}

/// What a pool runs, and what it does around that. Only the queue is called under a lock (G13).
pub trait Hooks:
    Types<Task: Send + 'static, Queue: Storage<<Self as Types>::Task>> + Send + Sync + Sized + 'static
{
    /// Does the work.
    fn run(&self, task: Self::Task) -> Outcome;

    /// Spawns a thread that runs `body`, or else drops it. This must not panic.
    ///
    /// # Errors
    ///
    /// Whatever kept the thread from being made.
    fn spawn(&self, _index: usize, body: Box<dyn FnOnce() + Send>) -> io::Result<JoinHandle> {
        ThreadBuilder::new().spawn(body)
    }

    /// Whether [`spawn`](Self::spawn) may run code of its own on the new thread.
    fn wraps_body(&self) -> bool {
        false
    }

    /// Calls `f`, in which this thread runs the pool's tasks and hooks.
    fn enter<R>(_pool: &Arc<Kernel<Self>>, f: impl FnOnce() -> R) -> R {
        f()
    }

    /// Sets a new thread up. If this panics, the thread never becomes a worker.
    fn on_start(&self, _index: usize) {}

    /// Runs last on every thread that has called [`on_start`](Self::on_start).
    fn on_stop(&self, _index: usize) {}

    /// Takes a panic from a task or a hook.
    fn on_panic(&self, _payload: Payload) {}
}

impl<H: Hooks> Kernel<H> {
    /// Runs users' code. If it panics, that is reported and there is no result.
    #[inline(always)]
    pub fn contain<R>(&self, f: impl FnOnce() -> R) -> Option<R> {
        catch(f).map_err(|payload| report(|| self.hooks.on_panic(payload))).ok()
    }
}

/// Unwind safety is moot: what `f` captured is consumed, and the pool's state is not in its reach.
///
/// # Errors
///
/// The panic's payload.
#[inline(always)]
pub fn catch<R>(f: impl FnOnce() -> R) -> Result<R, Payload> {
    catch_unwind(AssertUnwindSafe(f))
}

/// Runs `f`, which disposes of a panic, and contains whatever follows.
#[cold]
pub fn report(f: impl FnOnce()) {
    // A payload's destructor can panic with another such payload, for ever. Leak the third.
    if let Err(third) = catch(f).or_else(|second| catch(|| drop(second))) {
        std::mem::forget(third);
    }
}
