//! What a job and its handle share: the work until someone takes it, and then the outcome.
//!
//! Running, joining, cancelling and dropping all begin by taking the work's input. Whoever gets it
//! owes the promise its outcome, and the others do nothing (G14).

use std::mem::{replace, swap};
use std::ptr;
use std::sync::Arc;
use std::task::Waker;
use std::time::Duration;

use crate::api::context::{AnyPool, Home, OnPanic, Unclaimed};
use crate::api::error::JoinError;
use crate::kernel::sync::{AtomicU32, Condvar, Hint, Mutex, Ordering, poll};
use crate::kernel::{Deadline, Location, Outcome, WaitError, catch};

/// The work is `call(input)`, so that a refused submit can return the input alone.
pub struct Promise<A, R, F> {
    call: F,
    state: Mutex<State<A, R>>,
    /// Where the job is in its pool, as a [`Location`]. It has one writer at a time: whoever has the
    /// job, and for a queued job that is the holder of the pool's main lock.
    location: AtomicU32,
    finished: Condvar,
    /// Set just after it has finished, for a waiter that polls.
    hint: Hint,
}

struct State<A, R> {
    stage: Stage<A, R>,
    /// The pool that the job was last given to, unless that refused it.
    home: Option<Arc<Home>>,
    /// Whether anyone may have gone to sleep on the condvar. Notifying std's costs a system call.
    sleepers: bool,
    waker: Option<Waker>,
    /// What the job counts as, if it finds its work gone.
    counts_as: Outcome,
}

impl<A, R> State<A, R> {
    fn is_finished(&self) -> bool {
        matches!(self.stage, Stage::Finished(_))
    }
}

enum Stage<A, R> {
    Unstarted(A),
    Started,
    /// With `None` if the task was cancelled, or its outcome has been taken.
    Finished(Option<Result<R, Box<Unclaimed>>>),
}

/// A promise, as its job and its pool see it.
pub trait Work: Send + Sync {
    /// If the work has gone, returns what the job counts as.
    fn run(&self) -> Outcome;
    /// What the job counts as, once its work has gone.
    fn counts_as(&self) -> Outcome;
    /// Returns whether it was in time.
    fn cancel(&self) -> bool;
    /// The job is in its caller's hands, on its way to this pool or back from one.
    fn set_home(&self, home: Option<Arc<Home>>);
    /// A job that has been withdrawn, or has gone to another pool, is as good as taken.
    fn location_in(&self, pool: &dyn AnyPool) -> Location;
    /// Returns false if the job has been withdrawn, and then it stays so until it is submitted again.
    fn move_to(&self, location: Location) -> bool;
}

/// A promise, as its handle sees it.
pub trait Pending<R>: Work {
    fn wait(&self, limit: Duration) -> Result<(), WaitError>;
    /// Has `waker` woken when it finishes, in place of any other. Does nothing if it has finished.
    fn leave_waker(&self, waker: &Waker);
    /// Takes the outcome, if it has finished.
    fn take(&self) -> Option<Result<R, JoinError>>;
    /// Whether it is finished, where the back end polls. Takes no lock, and may be late.
    fn hint(&self) -> bool;
    /// Lets the pool run unstarted work on this thread, if it must (G13).
    fn offer_help(&self);
}

impl<A, R, F> Promise<A, R, F> {
    pub fn new(input: A, call: F, home: Option<Arc<Home>>) -> Arc<Self> {
        let (stage, location) = (Stage::Unstarted(input), AtomicU32::new(Location::Outside as u32));
        let counts_as = Outcome::Cancelled;
        let state = Mutex::new(State { stage, home, sleepers: false, waker: None, counts_as });
        Arc::new(Self {
            call,
            state,
            location,
            finished: Condvar::default(),
            hint: Hint::default(),
        })
    }

    /// If it has gone, says what the job counts as.
    pub fn take_input(&self) -> Result<A, Outcome> {
        let State { stage, counts_as, .. } = &mut *self.state.lock();
        match replace(stage, Stage::Started) {
            Stage::Unstarted(input) => return Ok(input),
            other => *stage = other,
        }
        Err(*counts_as)
    }

    fn set_location(&self, location: Location) {
        self.location.store(location as u32, Ordering::Release);
    }

    fn finish(&self, result: Option<Result<R, Box<Unclaimed>>>, outcome: Outcome) {
        let mut state = self.state.lock();
        state.stage = Stage::Finished(result);
        state.counts_as = outcome;
        if state.sleepers {
            self.finished.notify_all();
        }
        let waker = state.waker.take().map(|waker| (waker, OnPanic::of(state.home.as_deref())));
        // A handle that is kept must not keep the user's hook alive.
        let _home = state.home.take_if(|home| home.on_panic.0.is_some());
        drop(state);
        self.hint.set(true);
        if let Some((waker, on_panic)) = waker {
            on_panic.contain(|| waker.wake());
        }
    }
}

impl<A: Send, R: Send, F: Fn(A) -> R + Send + Sync> Work for Promise<A, R, F> {
    fn run(&self) -> Outcome {
        let input = match self.take_input() {
            Ok(input) => input,
            Err(outcome) => return outcome,
        };
        let result = catch(|| (self.call)(input));
        let result =
            result.map_err(|panic| OnPanic::of(self.state.lock().home.as_deref()).unclaimed(panic));
        let outcome = if result.is_ok() { Outcome::Returned } else { Outcome::Panicked };
        self.finish(Some(result), outcome);
        outcome
    }

    fn counts_as(&self) -> Outcome {
        self.state.lock().counts_as
    }

    fn cancel(&self) -> bool {
        let Ok(input) = self.take_input() else { return false };
        let home = self.state.lock().home.clone();
        let is_placed = self.location.load(Ordering::Acquire) != Location::Outside as u32;
        // Kept until the handle has resolved, since it may be the last owner of users' closures.
        let pool = home.as_deref().filter(|_| is_placed).and_then(Home::pool);
        // First, since the input's destructor may want the place.
        pool.as_ref().inspect(|pool| pool.cancel(self));
        OnPanic::of(home.as_deref()).contain(|| drop(input));
        self.finish(None, Outcome::Cancelled);
        true
    }

    fn set_home(&self, mut home: Option<Arc<Home>>) {
        // Even if it was withdrawn on its way to a worker, or the next queue would take it for a shell.
        self.set_location(Location::Outside);
        // A home may own the user's `on_panic`. An argument is dropped after the guard (G13).
        let mut state = self.state.lock();
        state.counts_as = Outcome::Cancelled;
        if !state.is_finished() {
            swap(&mut state.home, &mut home);
        }
    }

    fn location_in(&self, pool: &dyn AnyPool) -> Location {
        let state = self.state.lock();
        let home = state.home.as_ref().filter(|home| ptr::addr_eq(home.pool.as_ptr(), pool));
        let now = home.map(|_| self.location.load(Ordering::Acquire));
        let locations = [Location::Outside, Location::Queued, Location::Carried];
        locations
            .into_iter()
            .find(|&location| Some(location as u32) == now)
            .unwrap_or(Location::Taken)
    }

    fn move_to(&self, location: Location) -> bool {
        let live = self.location.load(Ordering::Acquire) != Location::Withdrawn as u32;
        if live {
            self.set_location(location);
        }
        live
    }
}

impl<A: Send, R: Send, F: Fn(A) -> R + Send + Sync> Pending<R> for Promise<A, R, F> {
    fn wait(&self, limit: Duration) -> Result<(), WaitError> {
        if !limit.is_zero() {
            poll(|| self.hint.get());
        }
        let mut state = self.state.lock();
        state.sleepers |= !limit.is_zero();
        let state = Deadline::after(limit).sleep_until(&self.finished, state, State::is_finished);
        state.is_finished().ok_or(WaitError::TimedOut)
    }

    fn leave_waker(&self, waker: &Waker) {
        let state = self.state.lock();
        if state.is_finished() {
            return;
        }
        // Now, since it may let go of its home as it finishes.
        let on_panic = OnPanic::of(state.home.as_deref());
        // Cloning and dropping a waker are users' code (G13).
        drop(state);
        let mut spare = Some(waker.clone());
        let mut state = self.state.lock();
        if !state.is_finished() {
            swap(&mut state.waker, &mut spare);
        }
        drop(state);
        on_panic.contain(|| drop(spare));
    }

    fn take(&self) -> Option<Result<R, JoinError>> {
        let outcome = match &mut self.state.lock().stage {
            Stage::Finished(outcome) => outcome.take().ok_or(JoinError::Cancelled),
            _ => return None,
        };
        Some(outcome.and_then(|result| result.map_err(|panic| panic.claim())))
    }

    fn hint(&self) -> bool {
        self.hint.get()
    }

    fn offer_help(&self) {
        let state = self.state.lock();
        let is_unstarted = matches!(state.stage, Stage::Unstarted(_));
        let home = state.home.as_ref().filter(|_| is_unstarted).cloned();
        drop(state);
        if let Some(pool) = home.and_then(|home| home.pool()) {
            pool.help(self);
        }
    }
}
