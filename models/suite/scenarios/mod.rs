//! The scenarios, a file for each family.

mod admission;
mod crowd;
mod ctl;
mod handles;
mod pairs;
mod panics;
mod reentry;
mod retirement;
mod shutdown;
mod spawns;
mod visibility;
mod wakeups;

use crate::scenario::Scenario;

/// What scenarios are written in.
mod prelude {
    pub(crate) use std::time::Duration;

    pub(crate) use harness::{set_up, DUE, LONG, SHORT};

    pub(crate) use crate::deadline::FOREVER;
    pub(crate) use crate::oracle::{
        assert_unlocked, disposing, task, until, update, Fate, Gate, World,
    };
    pub(crate) use crate::rig::{crash, fixed, pool, spawn, watched, Form, Rig, Ticket};
    pub(crate) use crate::scenario::Scenario;
    pub(crate) use crate::sync::Instant;
    pub(crate) use crate::{Growth, Reason, State};

    pub const BOTH: [bool; 2] = [false, true];
    pub const GROWTHS: [Growth; 2] = [Growth::WorkersFirst, Growth::QueueFirst];

    /// Every way to take one from each list.
    pub fn product<A: Copy, B: Copy>(a: &[A], b: &[B]) -> Vec<(A, B)> {
        a.iter().flat_map(|&a| b.iter().map(move |&b| (a, b))).collect()
    }
}

pub fn all() -> Vec<Scenario> {
    let families = [
        ("shutdown", shutdown::scenarios()),
        ("wakeups", wakeups::scenarios()),
        ("ctl", ctl::scenarios()),
        ("admission", admission::scenarios()),
        ("retirement", retirement::scenarios()),
        ("spawns", spawns::scenarios()),
        ("panics", panics::scenarios()),
        ("visibility", visibility::scenarios()),
        ("handles", handles::scenarios()),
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
