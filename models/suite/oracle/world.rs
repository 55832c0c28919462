//! What the oracle knows about this execution, and a way to wait for it to change.
//!
//! The checkers cannot see the world's lock, so it adds no interleavings and orders nothing. But a
//! wait that blocks here is ordered after whatever frees it, so a race for G11 must not use one.

use std::sync::{Mutex, MutexGuard};

use harness::Parker;

use super::ledger::{Fate, Ledger};
use crate::kernel::inside::Protocol;
use crate::replay::Replay;
use crate::trace;

#[derive(Default)]
pub struct World {
    /// The counters after the latest transition.
    pub pool: Protocol,
    pub ledger: Ledger,
    /// The pool's threads that have been spawned and have not ended.
    pub threads: usize,
    pub failed_starts: usize,
    /// Whether a wrapper is calling the pool, ahead of its body.
    pub wrapper_calls: bool,
    /// Whether every worker that submits from now on is another pool's.
    pub only_outsiders_submit: bool,
    /// Whether a shutdown call has begun, and whether one has returned.
    pub shutting_down: bool,
    pub shut_down: bool,
    /// The tasks whose submit has returned `Ok`.
    pub accepted: Vec<usize>,
    /// Whether a call has begun that can hand an accepted task back.
    pub may_hand_back: bool,
    /// The tasks whose `cancel` has begun.
    pub cancelling: Vec<usize>,
    /// The panics that `on_panic` has had.
    pub reported: usize,
    /// None in a model that makes only its own assertions.
    pub(super) replay: Option<Replay>,
    /// The id of the pool that it replays.
    pub(super) followed: Option<usize>,
    gates: Vec<bool>,
    waiters: Vec<(Condition, Parker)>,
}

type Condition = Box<dyn Fn(&World) -> bool + Send>;

/// Reads or changes the world, and frees those whose condition now holds.
pub fn update<R>(f: impl FnOnce(&mut World) -> R) -> R {
    let world = harness::shared::<Mutex<World>>();
    let mut guard = world.lock().unwrap();
    let result = f(&mut guard);
    free_waiters(guard);
    result
}

fn free_waiters(mut guard: MutexGuard<World>) {
    let world = &mut *guard;
    let mut waiters = std::mem::take(&mut world.waiters);
    let freed: Vec<_> = waiters.extract_if(.., |(holds, _)| holds(world)).collect();
    world.waiters = waiters;
    drop(guard);
    freed.iter().for_each(|(_, parker)| parker.unpark());
}

/// Blocks until a condition holds, without touching the pool. One that never does is a deadlock,
/// so this asserts "eventually, with no further help". It must be a condition that lasts.
#[track_caller]
pub fn until(holds: impl Fn(&World) -> bool + Send + 'static) {
    wait_for("the condition", holds);
}

/// A trace shows `what`, and the scenario's line.
#[track_caller]
fn wait_for(what: &'static str, holds: impl Fn(&World) -> bool + Send + 'static) {
    let parker = Parker::new();
    let must_wait = update(|world| {
        let must_wait = !holds(world);
        world.waiters.extend(must_wait.then(|| (Box::new(holds) as Condition, parker.clone())));
        must_wait
    });
    if must_wait {
        parker.park(what);
    }
}

impl World {
    /// No task is left, and no worker is starting, awake or leaving.
    pub fn settled(&self) -> bool {
        let Protocol { queued, helping, asleep, ctl, .. } = self.pool;
        // The counters do not show a task that was left in the inbox.
        let ended =
            |&task: &usize| self.ledger.fate(task).is_some_and(|fate| fate != Fate::Running);
        self.accepted.iter().all(ended)
            && queued + helping == 0
            && asleep == ctl.count()
            && asleep == self.threads
    }
}

/// Holds tasks until it is opened.
#[derive(Clone, Copy)]
pub struct Gate(usize);

impl Gate {
    pub fn new() -> Self {
        update(|world| {
            world.gates.push(false);
            Self(world.gates.len() - 1)
        })
    }

    pub fn open(self) {
        trace::note("opens a gate");
        update(|world| world.gates[self.0] = true);
    }

    #[track_caller]
    pub fn wait(self) {
        wait_for("a gate", move |world| world.gates[self.0]);
    }
}
