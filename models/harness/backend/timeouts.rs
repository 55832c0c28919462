//! The ways that a wait on a condvar ends without a notification, and the time that it takes.

use std::time::Duration;

use crate::actor::{Ending, Status, Wait};
use crate::execution::Execution;
use crate::faults::Fault;
use crate::object::Object;
use crate::trace::Step;

/// A thread that is blocked on a condvar.
pub(crate) struct Sleeper {
    pub thread: usize,
    pub condvar: Object,
    limit: Option<Duration>,
    left: Option<Duration>,
    since: usize,
}

impl Execution {
    /// Oldest first.
    pub fn sleepers(&self) -> Vec<Sleeper> {
        let sleeper = |(thread, wait)| match wait {
            Wait::Condvar { condvar, limit, left, since, .. } => {
                Some(Sleeper { thread, condvar, limit, left, since })
            }
            _ => None,
        };
        let mut sleepers: Vec<_> = self.waits().filter_map(sleeper).collect();
        sleepers.sort_by_key(|sleeper| sleeper.since);
        sleepers
    }

    /// Whether a thread's wait ends now. `certain` is the longest limit that needs no fault to.
    pub fn ends_by_itself(
        &mut self,
        thread: usize,
        left: Option<Duration>,
        certain: Duration,
    ) -> bool {
        let (ending, time) = match left {
            _ if self.set_ups > 0 => return false,
            _ if self.strikes(Fault::Wait) => (Ending::Spurious, left.unwrap_or_default() / 2),
            Some(left) if left <= certain || self.strikes(Fault::Wait) => (Ending::TimedOut, left),
            _ => return false,
        };
        self.actors[thread].ending = Some(ending);
        self.actors[thread].spend_waiting(time);
        true
    }

    /// The running thread has woken from a wait that began at `start` by its clock.
    pub fn end_wait(&mut self, start: Duration, limit: Option<Duration>) {
        if let (None, Some(limit)) = (self.me().ending, limit)
            && self.strikes(Fault::Wait)
        {
            let left = limit.saturating_sub(self.me().clock - start);
            self.me().ending = Some(Ending::Late);
            self.me().spend_waiting(left);
        }
        if let Some(ending) = self.me().ending.take() {
            self.record(Step::Wakes(ending));
        }
    }

    /// Treats the waits that began during a set-up as beginning now. Returns those that end.
    pub fn expose_waits(&mut self) -> Vec<usize> {
        let certain = self.run.check.timeouts.after_set_up();
        let mut sleepers = self.sleepers();
        sleepers.retain(|sleeper| self.ends_by_itself(sleeper.thread, sleeper.left, certain));
        sleepers.iter().map(|sleeper| sleeper.thread).collect()
    }

    /// Has every timed wait spend this long. Returns those that run out.
    pub fn pass_time(&mut self, time: Duration) -> Vec<usize> {
        self.record(Step::PassesTime(time));
        (0..self.actors.len()).filter(|&thread| self.spend(thread, time)).collect()
    }

    /// With every thread blocked, ends the timed wait that has least left, if one may end so.
    pub fn time_out_shortest(&mut self) -> Option<usize> {
        let timeouts = self.run.check.timeouts;
        let may_end = |limit| self.set_ups == 0 && timeouts.runs_out_when_stuck(limit);
        let timed = self.sleepers().into_iter().filter(|one| one.limit.is_some_and(may_end));
        let mut timed: Vec<_> = timed.filter_map(|one| Some((one.left?, one.thread))).collect();
        timed.sort_by_key(|&(left, thread)| (left, self.actors[thread].name));
        let &(time, first) = timed.first()?;
        // The others' limits draw nearer, or a thread that polls would keep them waiting for ever.
        timed.iter().for_each(|&(_, thread)| _ = self.spend(thread, time));
        Some(first)
    }

    /// Has a thread spend some time in its wait, if that is timed. Returns whether it runs out.
    fn spend(&mut self, thread: usize, time: Duration) -> bool {
        let actor = &mut self.actors[thread];
        let Status::Blocked(Wait::Condvar { left: Some(left), .. }) = &mut actor.status else {
            return false;
        };
        let spent = time.min(*left);
        *left -= spent;
        let ran_out = left.is_zero();
        actor.ending = ran_out.then_some(Ending::TimedOut);
        actor.spend_waiting(spent);
        ran_out
    }
}
