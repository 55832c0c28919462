//! The public API on real threads.
//!
//! Gates hold the pool in a known state, so no test depends on winning a race. Races are the
//! business of `models/`.

#[path = "../support/mod.rs"]
mod support;
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
#[path = "../support/timer.rs"]
mod timer;

mod cases;
mod cleanups;
mod custom;
mod fixtures;
mod forms;

mod abandoned_maps;
mod allocations;
mod batches;
mod building;
mod bystanders;
mod callouts;
mod cancelling;
mod consumers;
mod contexts;
mod edges;
mod errors;
mod failed_set_ups;
mod failed_spawns;
#[cfg(target_os = "linux")]
mod fairness;
mod handles;
mod inline;
mod joining;
mod journeys;
mod keep_alive;
mod kept_bodies;
mod latch;
mod layouts;
mod lossy_queues;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod machines;
mod map;
mod moving;
mod nesting;
mod no_worker;
mod orders;
mod ownership;
mod panicking_queues;
mod panics;
#[cfg(target_os = "linux")]
mod piles;
mod priorities;
mod queue_calls;
mod queues;
mod reapers;
mod reentry;
mod reference;
mod refusals;
mod repeats;
mod reservations;
mod resizing;
mod retiring;
mod rounds;
mod routes;
mod sequences;
mod settings;
mod shutdown;
mod sizes;
#[cfg(target_os = "linux")]
mod sleeping;
mod spawners;
mod stacks;
mod stranded;
mod stranded_refusals;
mod submitting;
mod threads;
mod timeouts;
#[cfg(target_os = "linux")]
mod timers;
mod verbatim;
mod waiters;
mod wrappers;
