//! What a task leaves behind: its result, or the payload of its panic. Each has a destructor.

use std::panic::resume_unwind;
use std::sync::Arc;

use harness::meter;

use crate::history::{Site, TaskId};
use crate::perform::Performer;
use crate::probe::{after_task, panic_beside};
use crate::program::Script;
use crate::world::{World, assert_unlocked};

/// What a task returns.
pub struct Value(pub Remains);

/// The payload of a task's panic.
pub struct Panicked(pub Remains);

pub struct Remains {
    pub task: TaskId,
    site: Site,
    script: Arc<Script>,
    world: Arc<World>,
    is_claimed: bool,
}

impl Remains {
    pub fn new(world: &Arc<World>, task: TaskId, script: &Arc<Script>, site: Site) -> Self {
        Self { task, site, script: script.clone(), world: world.clone(), is_claimed: false }
    }

    /// It has reached a caller, so the pool has no part in its end, and that does nothing.
    pub fn claim(mut self) -> TaskId {
        self.is_claimed = true;
        self.task
    }
}

impl Drop for Remains {
    fn drop(&mut self) {
        let _paused = meter::pause();
        assert_unlocked();
        let Self { task, site, ref script, ref world, is_claimed } = *self;
        if is_claimed || !world.is_built() {
            return;
        }
        let calls = || Performer::inside(world, None).perform(&script.remains.calls);
        world.at_site(site, || after_task(world, task, calls));
        if !script.remains.panics {
            return;
        }
        if site == Site::Result {
            world.history().tasks[task].has_spoilt_result = true;
            panic_beside(world, task);
        }
        // A payload has been to `on_panic`, and no further report is due.
        resume_unwind(Box::new(()));
    }
}
