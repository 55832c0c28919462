//! What holds after every transition of the protocol.

use std::any::Any;

use harness::Role;

use super::world::World;
use crate::ctl::State;
use crate::limits::{Growth, Limits};
use crate::protocol::Protocol;
use crate::verdict::{Admission, Next, Wakes};

/// The relations among the counters.
pub fn check(pool: &Protocol) {
    let Protocol { limits, ctl, workers, idle, asleep, leaving, active, promised, queued, .. } =
        *pool;
    assert!(workers <= ctl.count(), "G6: the word counts fewer than the workers");
    assert!(asleep <= idle && idle <= workers, "G5: more workers are idle than exist");
    assert!(promised <= idle, "G4: an idle worker is promised to two tasks");
    assert!(active - promised <= workers - idle, "G1: more tasks run than workers are busy");
    assert!(promised == 0 || asleep < idle, "G2: a task waits, and every idle worker is asleep");
    if queued > 0 && !ctl.stop_requested() {
        assert!(workers > 0, "G3: a task is queued with no worker");
        assert!(idle == promised || active >= limits.max, "G2: a task waits beside a free worker");
    }
    if ctl.state() == State::Terminated {
        let left = ctl.count() + leaving + queued + active;
        assert_eq!(left, 0, "G6: the pool terminates with a worker or a task left");
    }
}

/// What one transition may do. `world` is as it was before.
pub fn check_step(world: &World, verdict: &dyn Any, after: &Protocol) {
    let before = &world.pool;
    let Limits { core, max, capacity, growth, .. } = after.limits;
    let running = after.ctl.is_running();
    assert!(after.ctl.state() >= before.ctl.state(), "G6: the state moves backward");
    if after.ctl.count() > before.ctl.count() {
        assert!(running, "G6: a worker is reserved after shutdown");
        assert!(after.ctl.count() <= max, "G5: a worker is reserved beyond max");
    }
    match verdict.downcast_ref::<(Admission, Wakes)>().map(|both| both.0) {
        Some(Admission::Queue) if after.queued > 0 => {
            let own_thread = harness::role() == Role::Worker;
            assert!(after.queued <= capacity || own_thread, "G5: a task is queued beyond capacity");
            let could_grow = growth == Growth::WorkersFirst && after.ctl.count() < max;
            assert!(!could_grow || world.failed_spawns > 0, "G4: a task waits below max workers");
        }
        Some(Admission::Full) => {
            let free_worker = after.idle > after.promised && after.active < max;
            assert!(after.queued >= capacity && !free_worker, "G9: Full, with room to spare");
        }
        _ => {}
    }
    let next = verdict.downcast_ref::<(Next, Wakes)>().map(|both| both.0);
    if after.promised + usize::from(next == Some(Next::Run)) > before.promised {
        assert!(after.active <= max, "G5: a worker above max takes another task");
    }
    if next == Some(Next::Leave) {
        assert!(!running || after.workers >= core, "G5: a retirement goes below core");
    }
}
