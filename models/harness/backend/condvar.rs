//! A condvar that can time out, wake for no reason, and wake any waiter.
//!
//! A wait that ends by itself ends at once: the thread never blocks, and the checker then places
//! its relocking everywhere. To the others that looks the same as ending at any later time.

use std::sync::{OnceLock, PoisonError};
use std::time::Duration;

use super::mutex::Guard;
use crate::actor::Wait;
use crate::engine::Access;
use crate::execution::{self, Execution};
use crate::faults::Fault;
use crate::object::{Identity, Kind, Object};
use crate::schedule::{self, with_engine};
use crate::trace::Step;

/// A condition variable, for use with one mutex.
#[derive(Debug)]
pub struct Condvar {
    identity: Identity,
    mutex: OnceLock<Object>,
    real: std::sync::Condvar,
}

impl Default for Condvar {
    #[track_caller]
    fn default() -> Self {
        let identity = Identity::new(Kind::Condvar);
        Self { identity, mutex: OnceLock::new(), real: std::sync::Condvar::new() }
    }
}

impl Condvar {
    /// Lets go of the lock until notified, until the limit runs out, or for no reason.
    #[track_caller]
    pub fn wait<'a, T>(&self, guard: Guard<'a, T>, limit: Option<Duration>) -> Guard<'a, T> {
        let (Some(condvar), Some(held)) = (self.identity.checked(), &guard.held) else {
            return Guard { data: self.really_wait(guard.data, limit), ..guard };
        };
        let (mutex, lock) = (held.0, guard.mutex);
        assert_eq!(*self.mutex.get_or_init(|| mutex), mutex, "a condvar is used with two mutexes");
        schedule::step(condvar, Access::Write);
        drop(guard);
        sleep(condvar, mutex, limit);
        lock.lock()
    }

    fn really_wait<'a, T>(
        &self,
        guard: std::sync::MutexGuard<'a, T>,
        limit: Option<Duration>,
    ) -> std::sync::MutexGuard<'a, T> {
        match limit {
            Some(limit) => {
                self.real.wait_timeout(guard, limit).unwrap_or_else(PoisonError::into_inner).0
            }
            None => self.real.wait(guard).unwrap_or_else(PoisonError::into_inner),
        }
    }

    /// Wakes the oldest waiter, or by a fault another.
    pub fn notify_one(&self) {
        let Some(condvar) = self.identity.checked() else { return self.real.notify_one() };
        notify(condvar, |execution, waiters| {
            let passed_over = (1..waiters.len()).take_while(|_| execution.strikes(Fault::Wait));
            waiters.get(passed_over.count()).copied().into_iter().collect()
        });
    }

    /// Wakes every waiter.
    pub fn notify_all(&self) {
        let Some(condvar) = self.identity.checked() else { return self.real.notify_all() };
        notify(condvar, |_, waiters| waiters);
    }
}

/// No step may come between the unlocking and this, or a notification could be lost.
fn sleep(condvar: Object, mutex: Object, limit: Option<Duration>) {
    let (start, blocks) = execution::with(|execution| {
        let start = execution.me().clock;
        let at_once = execution.run.check.timeouts.at_once();
        let blocks = !execution.ends_by_itself(execution::me(), limit, at_once);
        (start, blocks.then_some(execution.steps))
    });
    if let Some(since) = blocks {
        schedule::block(Wait::Condvar { condvar, mutex, limit, left: limit, since });
    }
    execution::with(|execution| execution.end_wait(start, limit));
}

/// Wakes those that `choose` picks from the waiters, who are oldest first.
fn notify(condvar: Object, choose: fn(&mut Execution, Vec<usize>) -> Vec<usize>) {
    schedule::step(condvar, Access::Write);
    let chosen = execution::with(|execution| {
        let sleepers = execution.sleepers().into_iter();
        let waiters = sleepers.filter(|sleeper| sleeper.condvar == condvar);
        let chosen = choose(execution, waiters.map(|waiter| waiter.thread).collect());
        chosen.iter().for_each(|&thread| execution.record(Step::Notifies(thread)));
        if chosen.is_empty() {
            execution.record(Step::NotifiesNobody);
        }
        chosen
    });
    chosen.iter().for_each(|&thread| with_engine(|engine, me| engine.order(me, thread)));
    schedule::wake(chosen);
}
