//! The models. This one text is built three times, each with the shipped `src/` inside it: under
//! loom, under shuttle and on real threads. `docs/models.md` is the manual.

#![allow(private_interfaces, reason = "`pub` here means the suite, which exports two functions")]

#[path = "../../src/lib.rs"]
pub mod selvedge;
use selvedge::*;

// Apart from the facade's calls to `checker` and `oracle::observe`, imports run upward.
mod site;

#[cfg_attr(selvedge_loom, path = "driver/loom/mod.rs")]
#[cfg_attr(selvedge_shuttle, path = "driver/shuttle.rs")]
#[cfg_attr(not(checked), path = "driver/threads.rs")]
mod driver;

mod actor;
mod trace;

mod faults;
mod report;

#[cfg(checked)]
mod checker;
#[cfg(selvedge_shuttle)]
mod search;

mod oracle;

mod rig;
mod scenario;

mod scenarios;
#[cfg(checked)]
mod self_tests;

/// Every model that this build can run.
pub fn models() -> Vec<model::Model> {
    let mut models = Vec::new();
    #[cfg(checked)]
    models.extend(self_tests::models());
    models.extend(scenarios::all().into_iter().flat_map(scenario::Scenario::models));
    #[cfg(selvedge_shuttle)]
    models.extend(search::models());
    models
}

fn main() {
    model::serve!(models())
}
