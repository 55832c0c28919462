//! The scenarios, a file for each family.

mod admission;
mod cancels;
mod crowd;
mod ctl;
mod endings;
mod handles;
mod inbox;
mod joins;
mod line;
mod maps;
mod moves;
mod pairs;
mod panics;
mod piles;
mod polling;
mod queues;
mod reentry;
mod retirement;
mod set_ups;
mod shutdown;
mod spawns;
mod stacks;
mod timeouts;
mod turns;
mod two_pools;
mod visibility;
mod wakeups;
mod wrappers;

use crate::scenario::Scenario;

/// What scenarios are written in.
mod prelude {
    pub(crate) use harness::set_up;

    pub(crate) use crate::oracle::{Fate, Gate, World};
    pub(crate) use crate::oracle::{assert_unlocked, disposing, task, until, update};
    pub(crate) use crate::rig::{Limit::*, *};
    pub(crate) use crate::scenario::Scenario;
    pub(crate) use crate::{Growth, Reason, State};

    pub const GROWTHS: [Growth; 2] = [Growth::WorkersFirst, Growth::QueueFirst];
    pub const SMALL: [Capacity; 2] = [Capacity(0), Capacity(1)];

    /// Asserts the order in which the tasks have started. They are numbered as they were made.
    pub fn assert_order(tasks: &[usize]) {
        assert_eq!(update(|world| world.ledger.order.clone()), tasks, "G10: out of order");
    }

    /// Asserts how many panics `on_panic` has had.
    pub fn assert_reported(panics: usize) {
        assert_eq!(update(|world| world.reported), panics, "G12: on_panic has the wrong count");
    }
}

pub fn all() -> Vec<Scenario> {
    let families = [
        ("shutdown", shutdown::scenarios()),
        ("wakeups", wakeups::scenarios()),
        ("ctl", ctl::scenarios()),
        ("admission", admission::scenarios()),
        ("inbox", inbox::scenarios()),
        ("turns", turns::scenarios()),
        ("polling", polling::scenarios()),
        ("line", line::scenarios()),
        ("queues", queues::scenarios()),
        ("timeouts", timeouts::scenarios()),
        ("retirement", retirement::scenarios()),
        ("endings", endings::scenarios()),
        ("two-pools", two_pools::scenarios()),
        ("stacks", stacks::scenarios()),
        ("piles", piles::scenarios()),
        ("spawns", spawns::scenarios()),
        ("set-ups", set_ups::scenarios()),
        ("wrappers", wrappers::scenarios()),
        ("panics", panics::scenarios()),
        ("visibility", visibility::scenarios()),
        ("handles", handles::scenarios()),
        ("cancels", cancels::scenarios()),
        ("joins", joins::scenarios()),
        ("moves", moves::scenarios()),
        ("map", maps::scenarios()),
        ("reentry", reentry::scenarios()),
        ("pairs", pairs::scenarios()),
        ("crowd", crowd::scenarios()),
    ];
    let mut all = Vec::new();
    for (family, mut scenarios) in families {
        scenarios.iter_mut().for_each(|scenario| scenario.family = family);
        all.append(&mut scenarios);
    }
    all
}
