//! The pool's public calls, each with what its answer promises.

use std::sync::Arc;
use std::time::Duration;

use harness::{Role, LONG, SHORT};

use crate::deadline::FOREVER;
use crate::oracle::{self, disposing, task, update, Fate, World};
use crate::sync::Instant;
use crate::{trace, Handle, JoinError, Pool, Reason, Rejected, State, WaitError};

/// One share in a pool.
#[derive(Clone)]
pub struct Rig(pub Arc<Pool>);

/// A way to submit a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Execute,
    Try,
    /// A timed `execute` that runs out of time unless a fault wakes it.
    Hasty,
    /// One that runs out of time only as a fault.
    Patient,
    OrRun,
    Force,
    Submit,
    TrySubmit,
    HastySubmit,
}

impl Form {
    pub const ALL: [Self; 9] = {
        use Form::*;
        [Execute, Try, Hasty, Patient, OrRun, Force, Submit, TrySubmit, HastySubmit]
    };

    fn limit(self) -> Duration {
        match self {
            Self::Hasty | Self::HastySubmit => SHORT,
            Self::Patient => LONG,
            _ => FOREVER,
        }
    }
}

/// An accepted task, and its handle if it has one.
pub struct Ticket {
    pub task: usize,
    pub handle: Option<Handle<usize>>,
}

impl Rig {
    /// Submits `work`. Whatever comes back is dropped.
    pub fn offer(
        &self,
        form: Form,
        work: impl FnOnce() + Send + 'static,
    ) -> Result<Ticket, Reason> {
        self.offer_boxed(form, Box::new(work))
    }

    /// Not generic, or the pool would be compiled again for every closure in every scenario.
    fn offer_boxed(&self, form: Form, work: Box<dyn FnOnce() + Send>) -> Result<Ticket, Reason> {
        let (id, run) = task(work);
        trace::note(format!("offers task {id} ({form:?})"));
        let (pool, limit, start) = (&self.0, form.limit(), Instant::now());
        let too_late = update(|world| {
            world.may_hand_back |= form == Form::Force;
            world.shut_down
        });
        let plain = |answer: Result<(), _>| answer.map(|()| None).map_err(refused);
        let valued = |run: Box<dyn FnOnce() + Send>| move || (run(), id).1;
        let answer = match form {
            Form::Execute => plain(pool.execute(run)),
            Form::Try => plain(pool.try_execute(run)),
            Form::Hasty | Form::Patient => plain(pool.execute_timeout(run, limit)),
            Form::OrRun => plain(pool.execute_or_run(run)),
            Form::Force => plain(pool.force_execute(run).map(handed_back)),
            Form::Submit => pool.submit(valued(Box::new(run))).map(Some).map_err(refused),
            Form::TrySubmit => pool.try_submit(valued(Box::new(run))).map(Some).map_err(refused),
            Form::HastySubmit => {
                pool.submit_timeout(valued(Box::new(run)), limit).map(Some).map_err(refused)
            }
        };
        let reason = answer.as_ref().err().copied();
        let came_back = update(|world| world.ledger.fate(id)) == Some(Fate::Refused);
        assert_eq!(came_back, reason.is_some(), "G1: a refusal brings back another task");
        assert!(!too_late || reason == Some(Reason::ShutDown), "G7: a late submit is not refused");
        let honest = match reason {
            None => true,
            Some(Reason::Full) => matches!(form, Form::Try | Form::TrySubmit | Form::Force),
            Some(Reason::TimedOut) => start.elapsed() >= limit,
            Some(Reason::ShutDown) => update(|world| world.shutting_down),
            Some(Reason::SpawnFailed(_)) => update(|world| world.failed_spawns > 0),
        };
        assert!(honest, "G9: {form:?} is refused as {reason:?}, which is not so");
        update(|world| world.accepted.extend(reason.is_none().then_some(id)));
        answer.map(|handle| Ticket { task: id, handle })
    }

    /// Submits `work`, which must be accepted.
    pub fn execute(&self, work: impl FnOnce() + Send + 'static) {
        let refusal = self.offer(Form::Execute, work).err();
        assert_eq!(refusal, None, "G9: a running pool refuses a task");
    }

    /// `shutdown_now` or `shutdown`. Returns how many tasks came back.
    pub fn shut_down(&self, now: bool) -> usize {
        trace::note(if now { "calls shutdown_now" } else { "calls shutdown" });
        update(|world| {
            (world.shutting_down, world.may_hand_back) = (true, world.may_hand_back | now)
        });
        let tasks = if now { self.0.shutdown_now() } else { (self.0.shutdown(), Vec::new()).1 };
        update(|world| world.shut_down = true);
        (tasks.len(), handed_back(tasks)).0
    }

    pub fn wait_idle(&self, limit: Duration) -> Result<(), WaitError> {
        trace::note("calls wait_idle");
        let (start, earlier) = (Instant::now(), update(|world| world.accepted.clone()));
        checked_wait(self.0.wait_idle_timeout(limit), start, limit)?;
        // One with no fate yet may be in the hands of a caller that it was handed back to.
        let unfinished = |world: &mut World| {
            earlier.iter().any(|&task| match world.ledger.fate(task) {
                None => !world.may_hand_back,
                fate => fate == Some(Fate::Running),
            })
        };
        assert!(!update(unfinished), "G11: wait_idle returns before an earlier task has ended");
        Ok(())
    }

    pub fn wait_terminated(&self, limit: Duration) -> Result<(), WaitError> {
        trace::note("calls wait_terminated");
        let start = Instant::now();
        checked_wait(self.0.wait_terminated_timeout(limit), start, limit)?;
        oracle::assert_joined();
        let state = update(|world| world.pool.ctl.state());
        assert_eq!(state, State::Terminated, "G8: the wait returns before termination");
        Ok(())
    }

    pub fn resize(&self, core: usize, max: usize) {
        let refused = self.0.resize(core, max).is_err();
        assert!(!refused || update(|world| world.shutting_down), "G9: a resize fails");
    }
}

impl Ticket {
    pub fn join(self) {
        self.resolve(Handle::join);
    }

    /// Waits for the outcome in this way, if there is a handle. It must be the task's fate (G14).
    pub fn resolve(self, wait: fn(Handle<usize>) -> Result<usize, JoinError>) {
        let Some(handle) = self.handle else { return };
        trace::note(format!("joins task {}", self.task));
        let outcome = wait(handle);
        let fate = update(|world| world.ledger.fate(self.task));
        let matches = match outcome {
            Ok(value) => value == self.task && fate == Some(Fate::Ran),
            Err(JoinError::Panicked(_)) => fate == Some(Fate::Ran),
            Err(JoinError::Cancelled) => matches!(fate, Some(Fate::Cancelled | Fate::HandedBack)),
        };
        assert!(matches, "G14: a handle gives {outcome:?} for a task whose fate is {fate:?}");
    }

    pub fn cancel(&self) -> bool {
        let Some(handle) = &self.handle else { return false };
        trace::note(format!("cancels task {}", self.task));
        update(|world| world.may_hand_back = true);
        let cancelled = disposing(Fate::Cancelled, || handle.cancel());
        let dropped = update(|world| world.ledger.fate(self.task)) == Some(Fate::Cancelled);
        assert!(!cancelled || dropped, "G14: cancel succeeds and leaves the captures");
        cancelled
    }
}

fn refused<T>(rejected: Rejected<T>) -> Reason {
    let reason = rejected.reason();
    disposing(Fate::Refused, || drop(rejected.into_task()));
    reason
}

fn handed_back<T>(tasks: T) {
    disposing(Fate::HandedBack, || drop(tasks));
}

fn checked_wait(
    answer: Result<(), WaitError>,
    start: Instant,
    limit: Duration,
) -> Result<(), WaitError> {
    let own_thread = harness::role() == Role::Worker;
    let refused = answer == Err(WaitError::WouldDeadlock);
    assert_eq!(refused, own_thread, "G13: WouldDeadlock is for the pool's own threads");
    let early = answer == Err(WaitError::TimedOut) && start.elapsed() < limit;
    assert!(!early, "G9: a wait times out early");
    answer
}
