//! The pool's models. This one text is built twice, each time with the shipped `src/` inside it: on
//! the harness, for loom and shuttle, and on the shipped back end, for real threads.

#![allow(private_interfaces, reason = "`pub` here means the suite")]

#[cfg(selvedge_backend)]
extern crate harness as selvedge_backend;

#[path = "../../src/lib.rs"]
pub mod selvedge;
use selvedge::*;

// Apart from the pool's calls to `observe`, imports run upward.
#[path = "../protocol/replay.rs"]
mod replay;
mod report;
mod trace;

mod oracle;
use oracle::{observe, observe_shutdown, observe_upgrade};

mod rig;
mod scenario;

mod scenarios;
#[cfg(selvedge_backend)]
#[path = "../start_here.rs"]
mod start_here;

#[cfg(selvedge_backend)]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    let mut models = Vec::new();
    #[cfg(selvedge_backend)]
    models.push(start_here::model());
    models.extend(scenarios::all().into_iter().flat_map(scenario::Scenario::models));
    model::serve!(models)
}
