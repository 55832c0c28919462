//! What a job and its handle share: the work until someone takes it, and then the outcome.
//!
//! Running, joining, cancelling and dropping all begin by taking the work's input. Whoever gets it
//! owes the promise its outcome, and the others do nothing (G14).

use std::sync::{Arc, Weak};
use std::task::{Poll, Waker};
use std::time::Duration;

use super::ticket::Ticket;
use crate::api::context::{AnyPool, OnPanic, Unclaimed};
use crate::api::error::JoinError;
use crate::kernel::sync::{Condvar, Guard, Mutex};
use crate::kernel::{catch, Deadline, Outcome, WaitError};

/// The work is `call(input)`, so that a refused submit can return the input alone.
pub struct Promise<A, R> {
    /// With it goes the `on_panic` of the pool that it was made for, if it was made for one.
    input: Mutex<Option<(A, Option<OnPanic>)>>,
    call: fn(A) -> R,
    ticket: Ticket,
    slot: Slot<R>,
}

impl<A, R> Promise<A, R> {
    pub fn new(
        input: A,
        call: fn(A) -> R,
        on_panic: Option<OnPanic>,
        pool: Option<Weak<dyn AnyPool>>,
    ) -> Arc<Self> {
        let progress = Progress { finished: false, outcome: None, sleepers: false, waker: None };
        let slot = Slot { progress: Mutex::new(progress), finished: Condvar::default() };
        Arc::new(Self {
            input: Mutex::new(Some((input, on_panic))),
            call,
            ticket: Ticket::new(pool),
            slot,
        })
    }

    pub fn take_input(&self) -> Option<(A, OnPanic)> {
        let (input, on_panic) = self.input.lock().take()?;
        Some((input, on_panic.unwrap_or_else(OnPanic::current)))
    }
}

/// A promise, as its job sees it.
pub trait Work: Send + Sync {
    fn run(&self) -> Outcome;
    /// If it is in time, calls `first` before any of the user's destructors.
    fn cancel(&self, first: &dyn Fn()) -> bool;
    fn ticket(&self) -> &Ticket;
}

/// A promise, as its handle sees it.
pub trait Pending<R>: Work {
    fn slot(&self) -> &Slot<R>;
}

impl<A: Send, R: Send> Work for Promise<A, R> {
    fn run(&self) -> Outcome {
        let Some((input, on_panic)) = self.take_input() else {
            return Outcome::Cancelled;
        };
        let outcome = catch(|| (self.call)(input)).map_err(|payload| on_panic.unclaimed(payload));
        let counted = if outcome.is_ok() { Outcome::Returned } else { Outcome::Panicked };
        self.slot.finish(Some(outcome), &on_panic);
        counted
    }

    fn cancel(&self, first: &dyn Fn()) -> bool {
        let Some((input, on_panic)) = self.take_input() else { return false };
        first();
        on_panic.contain(|| drop(input));
        self.slot.finish(None, &on_panic);
        true
    }

    fn ticket(&self) -> &Ticket {
        &self.ticket
    }
}

impl<A: Send, R: Send> Pending<R> for Promise<A, R> {
    fn slot(&self) -> &Slot<R> {
        &self.slot
    }
}

/// Where the outcome is left, and waited for.
pub struct Slot<R> {
    progress: Mutex<Progress<R>>,
    finished: Condvar,
}

pub struct Progress<R> {
    finished: bool,
    /// Stays `None` if the task was cancelled.
    outcome: Option<Result<R, Box<Unclaimed>>>,
    /// Whether anyone has gone to sleep on the condvar. Notifying std's costs a system call.
    sleepers: bool,
    waker: Option<Waker>,
}

impl<R> Slot<R> {
    fn finish(&self, outcome: Option<Result<R, Box<Unclaimed>>>, on_panic: &OnPanic) {
        let mut progress = self.progress.lock();
        progress.finished = true;
        progress.outcome = outcome;
        if progress.sleepers {
            self.finished.notify_all();
        }
        let waker = progress.waker.take();
        drop(progress);
        if let Some(waker) = waker {
            on_panic.contain(|| waker.wake());
        }
    }

    pub fn is_finished(&self) -> bool {
        self.progress.lock().finished
    }

    pub fn try_take(&self) -> Option<Result<R, JoinError>> {
        Some(self.progress.lock()).filter(|progress| progress.finished).map(take_outcome)
    }

    pub fn wait(&self, limit: Duration) -> Result<Guard<'_, Progress<R>>, WaitError> {
        let mut deadline = Deadline::after(limit);
        let mut progress = self.progress.lock();
        while !progress.finished {
            if deadline.passed() {
                return Err(WaitError::TimedOut);
            }
            progress.sleepers = true;
            progress = deadline.sleep(&self.finished, progress);
        }
        Ok(progress)
    }

    pub fn poll(&self, waker: &Waker) -> Poll<Result<R, JoinError>> {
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

pub fn take_outcome<R>(mut progress: Guard<'_, Progress<R>>) -> Result<R, JoinError> {
    let outcome = progress.outcome.take();
    drop(progress);
    outcome.ok_or(JoinError::Cancelled)?.map_err(|panic| panic.claim())
}
