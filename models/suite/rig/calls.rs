//! The pool's public calls, each with what its answer promises.

use std::sync::Arc;

use harness::Role;

use super::{Accepted, Form, Limit, Shutdown};
use crate::oracle::{self, Fate, World, disposing, task, update};
use crate::{Handle, Pool, Reason, Rejected, State, WaitError, trace};

/// One share in a pool.
#[derive(Clone)]
pub struct Rig {
    pub pool: Arc<Pool>,
}

type Work = Box<dyn FnOnce() + Send>;

impl Rig {
    /// Submits `work`. Whatever comes back is dropped.
    pub fn submit(
        &self,
        form: Form,
        work: impl FnOnce() + Send + 'static,
    ) -> Result<Accepted, Reason> {
        self.submit_boxed(form, Box::new(work))
    }

    /// Not generic, or the pool would be compiled again for every closure in every scenario.
    fn submit_boxed(&self, form: Form, work: Work) -> Result<Accepted, Reason> {
        let (id, run) = task(work);
        trace::note(format!("submits task {id} ({form:?})"));
        let too_late = update(|world| world.shut_down);
        let answer = self.call(form, id, Box::new(run));

        let reason = answer.as_ref().err().copied();
        let came_back = update(|world| world.ledger.fate(id)) == Some(Fate::Refused);
        assert_eq!(came_back, reason.is_some(), "G1: a refusal brings back another task");
        assert!(!too_late || reason == Some(Reason::ShutDown), "G7: a late submit is not refused");
        let honest = match reason {
            None => true,
            Some(Reason::Full) => matches!(form, Form::Try | Form::TrySubmit | Form::Force),
            Some(Reason::TimedOut) => matches!(form, Form::Timed(_) | Form::TimedSubmit(_)),
            Some(Reason::ShutDown) => update(|world| world.shutting_down),
            Some(Reason::SpawnFailed(_)) => update(|world| world.failed_starts > 0),
            Some(Reason::QueuePanicked) => false,
        };
        assert!(honest, "G9: {form:?} is refused as {reason:?}, which is not so");
        update(|world| world.accepted.extend(reason.is_none().then_some(id)));
        answer.map(|handle| Accepted { task: id, handle })
    }

    /// Makes the call that `form` names. A handle's value is its task's number.
    fn call(&self, form: Form, id: usize, run: Work) -> Result<Option<Handle<usize>>, Reason> {
        let pool = &self.pool;
        let plain = |answer: Result<(), _>| answer.map(|()| None).map_err(refused);
        let with_handle = |answer: Result<_, _>| answer.map(Some).map_err(refused);
        let numbered = |run: Work| {
            move || {
                run();
                id
            }
        };
        match form {
            Form::Execute => plain(pool.execute(run)),
            Form::Try => plain(pool.try_execute(run)),
            Form::Timed(limit) => {
                limit.check(Reason::TimedOut, |limit| plain(pool.execute_timeout(run, limit)))
            }
            Form::OrRun => plain(pool.execute_or_run(run)),
            Form::Force => {
                update(|world| world.may_hand_back = true);
                plain(pool.force_execute(run).map(handed_back))
            }
            Form::Submit => with_handle(pool.submit(numbered(run))),
            Form::TrySubmit => with_handle(pool.try_submit(numbered(run))),
            Form::TimedSubmit(limit) => limit.check(Reason::TimedOut, |limit| {
                with_handle(pool.submit_timeout(numbered(run), limit))
            }),
        }
    }

    /// Submits `work`, which must be accepted.
    pub fn execute(&self, work: impl FnOnce() + Send + 'static) {
        let refusal = self.submit(Form::Execute, work).err();
        assert_eq!(refusal, None, "G9: a running pool refuses a task");
    }

    /// Returns how many tasks came back.
    pub fn shut_down(&self, how: Shutdown) -> usize {
        update(|world| world.shutting_down = true);
        let tasks = match how {
            Shutdown::Drain => {
                trace::note("calls shutdown");
                self.pool.shutdown();
                Vec::new()
            }
            Shutdown::Now => {
                trace::note("calls shutdown_now");
                update(|world| world.may_hand_back = true);
                self.pool.shutdown_now()
            }
        };
        update(|world| world.shut_down = true);
        let count = tasks.len();
        handed_back(tasks);
        count
    }

    pub fn wait_idle(&self, limit: Limit) -> Result<(), WaitError> {
        trace::note("calls wait_idle");
        let earlier = update(|world| world.accepted.clone());
        outside_only(limit.wait(|limit| self.pool.wait_idle_timeout(limit)))?;
        // One with no fate yet may be in the hands of a caller, who has it back or is cancelling it.
        let unfinished = |world: &mut World| {
            earlier.iter().any(|&task| match world.ledger.fate(task) {
                None => !world.may_hand_back && !world.cancelling.contains(&task),
                fate => fate == Some(Fate::Running),
            })
        };
        assert!(!update(unfinished), "G11: wait_idle returns before an earlier task has ended");
        Ok(())
    }

    pub fn wait_terminated(&self, limit: Limit) -> Result<(), WaitError> {
        trace::note("calls wait_terminated");
        outside_only(limit.wait(|limit| self.pool.wait_terminated_timeout(limit)))?;
        oracle::assert_joined();
        let state = update(|world| world.pool.ctl.state());
        assert_eq!(state, State::Terminated, "G8: the wait returns before termination");
        Ok(())
    }

    pub fn resize(&self, core: usize, max: usize) {
        let refused = self.pool.resize(core, max).is_err();
        assert!(!refused || update(|world| world.shutting_down), "G9: a resize fails");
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

fn outside_only(answer: Result<(), WaitError>) -> Result<(), WaitError> {
    let own_thread = harness::role() == Role::Worker;
    let refused = answer == Err(WaitError::WouldDeadlock);
    assert_eq!(refused, own_thread, "G13: WouldDeadlock is for the pool's own threads");
    answer
}
