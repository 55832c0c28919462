//! What a job and its handle share: the closure until someone takes it, and then the outcome.
//!
//! Running, joining, cancelling and dropping all begin by taking the closure. Whoever gets it owes
//! the promise its outcome, and the others do nothing (G14).

use std::sync::Arc;
use std::task::{Poll, Waker};
use std::time::Duration;

use crate::context::{catch, count_panic, report, Context, Home};
use crate::deadline::Deadline;
use crate::error::{JoinError, Panic, Payload, WaitError};
use crate::sync::{short_pause, Condvar, Guard, Mutex};

pub(crate) struct Promise<F, R> {
    /// The home goes with the closure, so that a finished handle keeps nothing of its pool.
    closure: Mutex<Option<(F, Home)>>,
    slot: Slot<R>,
}

impl<F, R> Promise<F, R> {
    pub(crate) fn new(f: F, home: Home) -> Arc<Self> {
        let progress = Progress { finished: false, outcome: None, sleepers: false, waker: None };
        let slot = Slot { progress: Mutex::new(progress), finished: Condvar::default() };
        Arc::new(Self { closure: Mutex::new(Some((f, home))), slot })
    }

    pub(crate) fn take_closure(&self) -> Option<(F, Home)> {
        self.closure.lock().take()
    }
}

/// A promise, without its closure's type.
pub(crate) trait Pending<R>: Send + Sync {
    fn run(&self);
    fn cancel(&self) -> bool;
    fn slot(&self) -> &Slot<R>;
}

impl<F: FnOnce() -> R + Send, R: Send> Pending<R> for Promise<F, R> {
    fn run(&self) {
        let Some((f, home)) = self.take_closure() else { return };
        let outcome = catch(f).map_err(|payload| {
            count_panic();
            Unclaimed { payload: Some(payload), pool: home.pool() }
        });
        self.slot.finish(Some(outcome), &home);
    }

    fn cancel(&self) -> bool {
        let Some((f, home)) = self.take_closure() else { return false };
        home.contain(|| drop(f));
        self.slot.finish(None, &home);
        true
    }

    fn slot(&self) -> &Slot<R> {
        &self.slot
    }
}

/// Where the outcome is left, and waited for.
pub(crate) struct Slot<R> {
    progress: Mutex<Progress<R>>,
    finished: Condvar,
}

pub(crate) struct Progress<R> {
    finished: bool,
    /// Stays `None` if the task was cancelled.
    outcome: Option<Result<R, Unclaimed>>,
    /// Whether anyone has gone to sleep on the condvar. Notifying std's costs a system call.
    sleepers: bool,
    waker: Option<Waker>,
}

impl<R> Slot<R> {
    fn finish(&self, outcome: Option<Result<R, Unclaimed>>, home: &Home) {
        let mut progress = self.progress.lock();
        progress.finished = true;
        progress.outcome = outcome;
        if progress.sleepers {
            self.finished.notify_all();
        }
        let waker = progress.waker.take();
        drop(progress);
        if let Some(waker) = waker {
            home.contain(|| waker.wake());
        }
    }

    pub(crate) fn is_finished(&self) -> bool {
        self.progress.lock().finished
    }

    pub(crate) fn wait(&self, limit: Duration) -> Result<Guard<'_, Progress<R>>, WaitError> {
        let mut deadline = Deadline::after(limit);
        let mut progress = self.progress.lock();
        while !progress.finished {
            if deadline.passed() {
                return Err(WaitError::TimedOut);
            } else if deadline.may_poll() {
                progress = deadline.poll(&self.progress, progress, short_pause);
            } else {
                progress.sleepers = true;
                progress = deadline.sleep(&self.finished, progress);
            }
        }
        Ok(progress)
    }

    pub(crate) fn poll(&self, waker: &Waker) -> Poll<Result<R, JoinError>> {
        // Cloning and dropping a waker run users' code, so neither happens under the lock (G13).
        let mut waker = Some(waker.clone());
        let mut progress = self.progress.lock();
        if progress.finished {
            return Poll::Ready(take_outcome(progress));
        }
        std::mem::swap(&mut progress.waker, &mut waker);
        Poll::Pending
    }
}

pub(crate) fn take_outcome<R>(mut progress: Guard<'_, Progress<R>>) -> Result<R, JoinError> {
    let outcome = progress.outcome.take();
    drop(progress);
    outcome.ok_or(JoinError::Cancelled)?.map_err(Unclaimed::claim)
}

/// A panic that no handle has received. If none ever does, the pool's `on_panic` gets it.
struct Unclaimed {
    /// `None` only once claimed.
    payload: Option<Payload>,
    pool: Option<Arc<Context>>,
}

impl Unclaimed {
    fn claim(mut self) -> JoinError {
        self.payload.take().map(Panic::new).map_or(JoinError::Cancelled, JoinError::Panicked)
    }
}

impl Drop for Unclaimed {
    fn drop(&mut self) {
        if let Some(payload) = self.payload.take() {
            report(self.pool.as_deref(), payload);
        }
    }
}
