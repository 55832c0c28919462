//! The hooks of an inline pool, which run in its build and its drop.

use std::panic::resume_unwind;
use std::sync::Arc;

use harness::meter;

use crate::history::{Hook, InlineHook};
use crate::program::Fault;
use crate::world::{World, assert_unlocked};

/// Each build has the next of the pool's lives, and takes only a hook's panic from it.
pub fn on_hook(world: &Arc<World>, pool: usize, hook: Hook, index: usize) {
    let _paused = meter::pause();
    assert_unlocked();
    assert_eq!(index, 0, "an inline pool's hooks are given index 0");
    let mut history = world.history();
    let earlier = history.inline_hooks.iter().filter(|run| (run.pool, run.hook) == (pool, hook));
    let fault = world.program.pools[pool].life(earlier.count()).fault;
    let panics = match hook {
        Hook::Start => fault == Some(Fault::StartHookPanics),
        Hook::Stop => fault == Some(Fault::StopHookPanics),
    };
    let within = history.open_call(harness::current().id());
    history.inline_hooks.push(InlineHook { pool, hook, within, panics });
    drop(history);
    if panics {
        resume_unwind(Box::new("an inline pool's hook panics"));
    }
}
