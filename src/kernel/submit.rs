//! A task's way into the pool: through the inbox, or by asking the protocol.

use std::io::ErrorKind;
use std::sync::Arc;
use std::time::Duration;

use super::call::{Call, Caller, Request, Round, Verdict, WhenFull};
use super::ctl::Word;
use super::deadline::{Deadline, FOREVER};
use super::hooks::Hooks;
use super::monitor::Kernel;
use super::stats::Outcome;
use super::storage::Storage;
use super::sync::polls;

/// Why a task was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// The pool was full at some moment in the call (G9).
    Full,
    /// The pool was still full when the time ran out.
    TimedOut,
    /// The pool is shut down.
    ShutDown,
    /// The pool has no worker and could not start one (G3). A start hook or a wrapper that
    /// panicked gives [`ErrorKind::Other`].
    SpawnFailed(ErrorKind),
    // The kernel never gives this one: the layer with users' queues does.
    /// The queue panicked when it checked the task, as a heap does on a NaN.
    QueuePanicked,
}

/// A submit's result: any task that it has displaced, or else why its own was refused, and that task.
pub type Submitted<T> = Result<Option<T>, (Reason, T)>;

impl<H: Hooks> Kernel<H> {
    /// Gives the pool a task. `timeout` limits [`WhenFull::Wait`]. With none, the pool's own threads
    /// overflow the queue instead of waiting (G13).
    ///
    /// # Errors
    ///
    /// The task comes back, with the reason (G1). If the caller gives up on it, that is one for
    /// [`count_refusal`](Self::count_refusal).
    #[inline(always)]
    pub fn submit(
        self: &Arc<Self>,
        task: H::Task,
        when_full: WhenFull,
        timeout: Option<Duration>,
    ) -> Submitted<H::Task> {
        let may_poll = polls() && when_full == WhenFull::Wait && timeout != Some(Duration::ZERO);
        match self.try_inbox(task, may_poll) {
            Ok(()) => Ok(None),
            Err(task) => self.ask_protocol(task, when_full, timeout),
        }
    }

    /// Asks until the task is accepted or refused. It asks again after each wait, and after a start
    /// that has failed or has carried no task.
    fn ask_protocol(
        self: &Arc<Self>,
        mut task: H::Task,
        when_full: WhenFull,
        timeout: Option<Duration>,
    ) -> Submitted<H::Task> {
        let mut request =
            Request { when_full, caller: Caller::Outside, start_tried: false, round: None };
        let limit = timeout.filter(|_| when_full == WhenFull::Wait);
        let mut deadline = Deadline::after(limit.unwrap_or(FOREVER));
        let mut spawn_error = None;
        let mut blocked_in = None;
        let mut locked = self.lock();
        let reason = loop {
            // Whatever room can be lent goes to the inbox's line before this submitter can take it.
            if polls() && self.inbox.is_some() {
                self.decide(&mut locked, Call::Inspect);
            }
            request.caller = self.caller(&locked);
            if when_full == WhenFull::Wait && timeout.is_none() {
                let own = request.caller != Caller::Outside;
                request.when_full = if own { WhenFull::Overflow } else { WhenFull::Wait };
            }
            let next_round = locked.next_round;
            request.round =
                blocked_in.map(|n| if n == next_round { Round::Next } else { Round::Current });
            let verdict = self.decide(&mut locked, Call::Submit(request));
            blocked_in = (verdict == Verdict::Block).then_some(blocked_in.unwrap_or(next_round));
            match verdict {
                Verdict::Queue | Verdict::Displace => {
                    let mut oldest = None;
                    if verdict == Verdict::Displace {
                        let dispatched = locked.protocol.dispatched();
                        oldest = locked.queue.remove(dispatched);
                    }
                    locked.queue.push(task);
                    Self::unlock(locked);
                    return Ok(oldest);
                }
                Verdict::Start { awaited } => {
                    let Err((error, returned)) = self.start_with(locked, task, awaited) else {
                        return Ok(None);
                    };
                    let failure = self.dispose_of(error);
                    request.start_tried = failure.is_some();
                    spawn_error = failure.or(spawn_error);
                    (task, locked) = (returned, self.lock());
                }
                Verdict::Grow(reserved) => {
                    drop(locked);
                    let grown = self.grow(reserved).map_err(|error| self.dispose_of(error));
                    request.start_tried = grown != Err(None);
                    locked = self.lock();
                }
                // Time is up. Ask on as a `try_` call, so that the protocol no longer counts this
                // one as blocked. Such a call waits for no task, and so has no deadline.
                Verdict::Block if deadline.passed() => {
                    (request.when_full, deadline) = (WhenFull::Refuse, Deadline::after(FOREVER));
                }
                Verdict::Block | Verdict::Wait(_) => {
                    let condvar = blocked_in.map_or(&self.waits.events, |n| self.waits.round(n));
                    let limits = locked.protocol.limits;
                    locked = deadline.sleep(condvar, locked);
                    if locked.protocol.limits != limits {
                        // A resize allows another try.
                        request.start_tried = false;
                    }
                }
                Verdict::Full if when_full == WhenFull::Wait => break Reason::TimedOut,
                Verdict::Full => break Reason::Full,
                Verdict::NoWorker => match (spawn_error, request.caller) {
                    (Some(kind), _) => break Reason::SpawnFailed(kind),
                    (None, Caller::Starting) => break Reason::SpawnFailed(ErrorKind::Other),
                    // Its start did not carry this task. Try one that does before refusing.
                    (None, _) => request.start_tried = false,
                },
                // The only other answer is `ShutDown`.
                _ => break Reason::ShutDown,
            }
        };
        Err((reason, task))
    }

    /// Adds to [`Stats::rejected`](super::Stats::rejected).
    pub fn count_refusal(&self) {
        let stats = &mut self.lock().stats;
        stats.rejected = stats.rejected.wrapping_add(1);
    }

    /// Runs a task here and now, as one of the pool's. No wait covers it.
    ///
    /// # Errors
    ///
    /// The pool is shut down.
    pub fn run_in_caller(self: &Arc<Self>, task: H::Task) -> Submitted<H::Task> {
        // Under the lock, which a shutdown call that has returned has passed through (G7).
        let locked = self.lock();
        if !self.ctl.load().is_running() {
            return Err((Reason::ShutDown, task));
        }
        drop(locked);
        let outcome = self.run_here(|| self.hooks.run(task));
        self.lock().stats.count(outcome);
        Ok(None)
    }

    /// Runs a task on a thread that may be in the middle of another, or of another pool.
    pub(super) fn run_here(self: &Arc<Self>, run: impl FnOnce() -> Outcome) -> Outcome {
        H::enter(self, || self.contain(run).unwrap_or(Outcome::Panicked))
    }
}
