//! The states that a scenario starts from, and the ways that it ends.

use std::sync::{Arc, OnceLock, Weak};

use harness::{DUE, Role, set_up};

use super::{Accepted, Form, Rig, spawn};
use crate::oracle::{self, Fate, Gate, World, until, update};
use crate::{BuildError, Builder, Pool, Reason, trace};

type Built = OnceLock<Weak<Pool>>;

impl Rig {
    /// Builds the pool as part of the race.
    pub fn build(builder: Builder) -> Result<Self, BuildError> {
        let pool = Arc::new(builder.build().inspect_err(|_| oracle::assert_joined())?);
        harness::shared::<Built>().set(Arc::downgrade(&pool)).expect("a scenario has one pool");
        Ok(Self { pool })
    }

    /// A share for a hook, if the pool has been built and has not been dropped.
    pub fn current() -> Option<Self> {
        harness::shared::<Built>().get()?.upgrade().map(|pool| Self { pool })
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
    ) -> [impl FnOnce() -> Result<Accepted, Reason> + use<N>; N] {
        set_up(|| {
            let submitters = forms.map(|form| self.spawn(move |rig| rig.submit(form, || ())));
            until(|world| world.pool.in_current_round + world.pool.in_next_round == N);
            submitters
        })
    }

    /// Gives up this share. If it is the last one outside the pool, that joins every thread.
    pub fn release(self) {
        if let Some(pool) = Arc::into_inner(self.pool) {
            trace::note("drops the pool");
            drop(pool);
            if harness::role() != Role::Worker {
                oracle::assert_joined();
            }
        }
    }

    /// Opens the gate and settles, when the held tasks' ends are no part of the race.
    pub fn let_go(self, gate: Gate) {
        until(|world| world.pool.ctl.count() == world.pool.workers);
        set_up(|| {
            gate.open();
            self.settle();
        });
    }

    /// Ends a scenario whose tasks the ledger does not know. The drop is no part of the race.
    pub fn close(self) {
        until(World::settled);
        set_up(|| self.release());
    }

    /// Ends a scenario. The pool must finish its work and go to sleep with no further call, not
    /// even the shutdown that would hide a lost wake-up (G2, G3). Its totals must then be right.
    pub fn settle(self) {
        until(World::settled);
        set_up(|| {
            let stats = self.pool.stats();
            let count = |fate| update(|world| world.ledger.count(fate) as u64);
            assert_eq!(stats.rejected, count(Fate::Refused), "G1: refusals are miscounted");
            assert_eq!(stats.completed, count(Fate::Ran), "G1: completions are miscounted");
            // A task may have been handed back before it was cancelled.
            let least =
                if update(|world| world.may_hand_back) { 0 } else { count(Fate::Cancelled) };
            let cancelled = least..=count(Fate::Cancelled);
            assert!(cancelled.contains(&stats.cancelled), "G1: cancellations are miscounted");
            self.release();
        });
    }
}
