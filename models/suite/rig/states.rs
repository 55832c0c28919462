//! The states that a scenario starts from, and the ways that it ends.

use std::sync::Arc;

use harness::{set_up, Role, DUE};

use super::calls::{Form, Rig, Ticket};
use super::stage::{spawn, watched};
use crate::oracle::{self, until, update, Fate, Gate, World};
use crate::verdict::Event;
use crate::{trace, BuildError, Builder, Reason};

impl Rig {
    /// Builds the pool as part of the race.
    pub fn build(builder: Builder) -> Result<Self, BuildError> {
        let built = watched(builder).build().inspect_err(|_| oracle::assert_joined());
        built.map(|pool| Self(Arc::new(pool)))
    }

    /// A pool whose workers, if it has any, are asleep.
    pub fn idle(builder: Builder) -> Self {
        Self::busy(builder, 0, 0).0
    }

    /// A pool with `held` workers in tasks that wait at the gate, and `queued` tasks behind them.
    pub fn busy(builder: Builder, held: usize, queued: usize) -> (Self, Gate) {
        set_up(|| {
            let (rig, gate) = Self::hold(builder, held);
            (0..queued).for_each(|_| rig.execute(|| ()));
            (rig, gate)
        })
    }

    /// The same with the gate just opened, so that the tasks' ends are part of the race.
    pub fn finishing(builder: Builder, held: usize, queued: usize) -> Self {
        let (rig, gate) = Self::busy(builder, held, queued);
        gate.open();
        rig
    }

    /// A pool of idle workers whose keep-alive is about to pass.
    pub fn retiring(builder: Builder, workers: usize) -> Self {
        Self::rested(builder.keep_alive(DUE), workers)
    }

    /// A pool that has grown to this many workers, all now asleep.
    pub fn rested(builder: Builder, workers: usize) -> Self {
        set_up(|| {
            let (rig, gate) = Self::hold(builder, workers);
            gate.open();
            until(World::settled);
            rig
        })
    }

    fn hold(builder: Builder, workers: usize) -> (Self, Gate) {
        let (rig, gate) = (Self::build(builder).unwrap(), Gate::new());
        until(World::settled);
        for running in 1..=workers {
            rig.execute(move || gate.wait());
            until(move |world| world.ledger.count(Fate::Running) == running);
        }
        (rig, gate)
    }

    /// Runs `f` on a new thread, with a share of its own.
    pub fn spawn<R: Send + 'static, F: FnOnce(&Self) -> R + Send + 'static>(
        &self,
        f: F,
    ) -> impl FnOnce() -> R + use<R, F> {
        let rig = self.clone();
        spawn(move || f(&rig))
    }

    /// Starts a submitter for each form, and returns once the full pool has blocked them all.
    pub fn blocked<const N: usize>(
        &self,
        forms: [Form; N],
    ) -> [impl FnOnce() -> Result<Ticket, Reason> + use<N>; N] {
        set_up(|| {
            let submitters = forms.map(|form| self.spawn(move |rig| rig.offer(form, || ())));
            until(|world| world.pool.lines[Event::Room].waiting == N);
            submitters
        })
    }

    /// Gives up this share. If it is the last one outside the pool, that joins every thread.
    pub fn release(self) {
        if let Some(pool) = Arc::into_inner(self.0) {
            trace::note("drops the pool");
            drop(pool);
            if harness::role() != Role::Worker {
                oracle::assert_joined();
            }
        }
    }

    /// Ends a scenario. The pool must finish its work and go to sleep with no further call, not
    /// even the shutdown that would hide a lost wake-up (G2, G3). Its totals must then be right.
    pub fn settle(self) {
        until(World::settled);
        set_up(|| {
            let stats = self.0.stats();
            let count = |fate| update(|world| world.ledger.count(fate) as u64);
            assert_eq!(stats.rejected, count(Fate::Refused), "G1: refusals are miscounted");
            // A cancelled task's shell counts if a worker reaches it.
            let completed = count(Fate::Ran)..=count(Fate::Ran) + count(Fate::Cancelled);
            assert!(completed.contains(&stats.completed), "G1: completions are miscounted");
            self.release();
        });
    }
}
