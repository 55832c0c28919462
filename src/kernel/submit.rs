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
use super::storage::{Place, Storage};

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
    /// The queue panicked when it checked the task, as a heap does on a NaN.
    QueuePanicked,
}

/// The task that a submit displaced, if any, or else its own task and why that was refused.
type Submitted<T> = Result<Option<T>, (Reason, T)>;

impl<H: Hooks> Kernel<H> {
    /// Gives the pool a task. `timeout` limits [`WhenFull::Wait`]. With none, the pool's own threads
    /// overflow the queue instead of waiting (G13).
    ///
    /// # Errors
    ///
    /// The task comes back, with the reason (G1).
    #[inline(always)]
    pub fn submit(
        self: &Arc<Self>,
        task: H::Task,
        when_full: WhenFull,
        timeout: Option<Duration>,
    ) -> Submitted<H::Task> {
        let mut tries = 0..;
        while let Some(inbox) = &self.inbox {
            let mut inbox = inbox.0.lock();
            // A shutdown advances the word before it can recall the room.
            if inbox.tasks.len() < inbox.room && self.ctl.load().is_running() {
                H::Queue::note(&task, Place::Queued);
                inbox.tasks.push_back(task);
                return Ok(None);
            }
            let lent = inbox.room > 0;
            drop(inbox);
            if !(lent && tries.next().is_some_and(H::linger)) {
                break;
            }
        }
        self.ask_protocol(task, when_full, timeout)
    }

    /// Asks until the task is accepted or refused.
    fn ask_protocol(
        self: &Arc<Self>,
        mut task: H::Task,
        when_full: WhenFull,
        timeout: Option<Duration>,
    ) -> Submitted<H::Task> {
        let caller = self.caller();
        let mut request = Request { when_full, caller, spawned: false, round: None };
        let mut deadline = Deadline::after(timeout.unwrap_or(FOREVER));
        let mut spawn_error = None;
        let mut blocked_in = None;
        let mut locked = self.lock();
        let reason = loop {
            // Before it runs its body, a new thread is known only by the list.
            let listed = locked.protocol.workers == 0 && locked.threads.starting.has_caller();
            request.caller = if listed { Caller::Starting } else { caller };
            if when_full == WhenFull::Wait && timeout.is_none() {
                let own = request.caller != Caller::Outside;
                request.when_full = if own { WhenFull::Overflow } else { WhenFull::Wait };
            }
            let next_round = locked.next_round;
            request.round =
                blocked_in.map(|n| if n == next_round { Round::Next } else { Round::Current });
            let verdict = self.decide(&mut locked, Call::Submit(request));
            let round = blocked_in.unwrap_or(next_round);
            blocked_in = (verdict == Verdict::Block).then_some(round);
            match verdict {
                Verdict::Queue | Verdict::Displace => {
                    let dispatched = locked.protocol.dispatched();
                    let displaced =
                        (verdict == Verdict::Displace).then(|| locked.queue.remove(dispatched));
                    locked.queue.push(task);
                    Self::unlock(locked);
                    return Ok(displaced.flatten());
                }
                Verdict::RunInCaller => {
                    drop(locked);
                    let outcome = self.run_here(|| self.hooks.run(task));
                    self.lock().stats.count(outcome);
                    return Ok(None);
                }
                Verdict::Start { awaited } => {
                    let Some((returned, error)) = self.start_with(locked, task, awaited) else {
                        return Ok(None);
                    };
                    task = returned;
                    request.spawned = error.is_some();
                    spawn_error = error.or(spawn_error);
                    locked = self.lock();
                }
                Verdict::Grow(reserved) => {
                    drop(locked);
                    self.grow(reserved);
                    request.spawned = true;
                    locked = self.lock();
                }
                // One more try, as a caller that will not wait, takes this one out of its round.
                Verdict::Block if deadline.passed() => request.when_full = WhenFull::Refuse,
                Verdict::Block => locked = deadline.sleep(self.round(round), locked),
                Verdict::Wait(event) => locked = self.event(event).wait(locked, None),
                Verdict::Full if when_full == WhenFull::Wait => break Reason::TimedOut,
                Verdict::Full => break Reason::Full,
                // It has only started a worker for others' tasks, so it has a try of its own left.
                Verdict::NoWorker
                    if spawn_error.is_none() && request.caller != Caller::Starting =>
                {
                    request.spawned = false
                }
                Verdict::NoWorker => {
                    break Reason::SpawnFailed(spawn_error.unwrap_or(ErrorKind::Other))
                }
                // The only other answer is `ShutDown`.
                _ => break Reason::ShutDown,
            }
        };
        drop(locked);
        self.count_refusal();
        Err((reason, task))
    }

    /// Adds to [`Stats::rejected`](super::Stats::rejected).
    pub fn count_refusal(&self) {
        let stats = &mut self.lock().stats;
        stats.rejected = stats.rejected.wrapping_add(1);
    }

    /// Runs a task on a thread that may be in the middle of another, or of another pool.
    pub(super) fn run_here(self: &Arc<Self>, run: impl FnOnce() -> Outcome) -> Outcome {
        H::enter(self, || self.contain(run).unwrap_or(Outcome::Panicked))
    }
}
