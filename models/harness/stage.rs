//! Ways for a test to arrange its threads, and to see what no lock protects.

use std::panic::Location;
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use crate::actor::Wait;
use crate::engine::{self, Access};
use crate::execution::{self, lock};
use crate::object::{Identity, Kind};
use crate::schedule::{self, with_engine};
use crate::trace::Step;

/// Runs `f` with no faults, no timeouts and, under loom, in one interleaving. A search starts from
/// the state that this leaves, so whatever happens in here needs a check of its own.
pub fn set_up<R>(f: impl FnOnce() -> R) -> R {
    let start = execution::with(|execution| {
        execution.set_ups += 1;
        execution.trace.len()
    });
    let result = f();
    let woken = execution::with(|execution| {
        execution.set_ups -= 1;
        execution.record(Step::SetUp { start });
        execution.expose_waits()
    });
    if engine::current().is_some() {
        schedule::wake(woken);
        with_engine(|engine, me| engine.publish(me));
    }
    result
}

/// Lets other threads run here. A task that takes no other step needs this to be seen running.
///
/// It costs loom no executions: another thread gets in here if it races with this one's next step.
pub fn pause() {
    if engine::current().is_some() {
        schedule::count_step();
        with_engine(|engine, me| engine.pause(me));
    } else {
        std::thread::yield_now();
    }
}

/// Blocks until every other thread is blocked or has ended. No timeout fires meanwhile, and no
/// fault ends a wait that is still under way afterwards.
///
/// # Panics
/// On real threads, which do not tell.
pub fn until_quiet() {
    assert!(engine::current().is_some(), "`until_quiet` needs loom or shuttle");
    schedule::block(Wait::Quiet);
}

/// Waits [`until_quiet`], then has each timed wait spend this long. Returns how many time out.
///
/// # Panics
/// On real threads.
pub fn pass_time(time: Duration) -> usize {
    until_quiet();
    let timed_out = execution::with(|execution| execution.pass_time(time));
    let count = timed_out.len();
    timed_out.iter().for_each(|&thread| with_engine(|engine, me| engine.order(me, thread)));
    schedule::wake(timed_out);
    count
}

/// Blocks one thread until another lets it go, for good.
///
/// This is not a step: a thread sees the same whether it had to block or not. It orders memory
/// only if it does block, so a test of visibility must neither rely on one nor use one.
#[derive(Clone, Default)]
pub struct Parker(Arc<(Mutex<Parked>, Condvar)>);

#[derive(Clone, Copy, Default, PartialEq)]
enum Parked {
    #[default]
    Nobody,
    Thread(usize),
    Released,
}

impl Parker {
    /// A parker that nobody has unparked.
    pub fn new() -> Self {
        Self::default()
    }

    /// Returns once `unpark` has been called. A deadlock's report says "waits for `what`",
    /// and where.
    #[track_caller]
    pub fn park(&self, what: &'static str) {
        let (state, released) = &*self.0;
        if engine::current().is_none() {
            drop(released.wait_while(lock(state), |state| *state != Parked::Released));
        } else if *lock(state) != Parked::Released {
            let before = std::mem::replace(&mut *lock(state), Parked::Thread(execution::me()));
            assert!(before == Parked::Nobody, "two threads park on one parker");
            schedule::block(Wait::Parker(what, Location::caller()));
        }
    }

    /// Lets the thread go, now or when it comes.
    pub fn unpark(&self) {
        let (state, released) = &*self.0;
        let before = std::mem::replace(&mut *lock(state), Parked::Released);
        match before {
            Parked::Thread(thread) => schedule::wake([thread]),
            _ if engine::current().is_none() => released.notify_all(),
            _ => {}
        }
    }
}

/// Stands for state that the checker cannot see, such as a test's own records.
///
/// Loom tries each read before and after each write. Unlike a lock or an atomic, a probe gives the
/// checked code no ordering that it could come to rely on.
#[derive(Clone, Copy, Debug)]
pub struct Probe(Identity);

impl Probe {
    /// A probe for this execution.
    #[track_caller]
    pub fn new() -> Self {
        Self(Identity::new(Kind::Probe))
    }

    /// Call this just before looking at the state.
    pub fn read(self) {
        self.step(Access::Read);
    }

    /// Call this just before changing it.
    pub fn write(self) {
        self.step(Access::Write);
    }

    fn step(self, access: Access) {
        if let Some(probe) = self.0.checked() {
            schedule::step(probe, access);
        }
    }
}

impl Default for Probe {
    #[track_caller]
    fn default() -> Self {
        Self::new()
    }
}
