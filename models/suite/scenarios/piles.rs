//! Ended threads that pile up, because only callers that may not join them come by (G8).
//!
//! Loom cannot hold so many threads.

use std::time::Duration;

use harness::{orderly_locals, unjoined, until_quiet};

use super::prelude::*;

/// How many ended threads G8 lets wait.
const LIMIT: usize = 64;

pub fn scenarios() -> Vec<Scenario> {
    let scenario = Scenario::each("limit", "G8", [Spawner::Os, Spawner::User], limit);
    scenario.large().samples(12, 0).on_each_platform().into()
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Spawner {
    Os,
    User,
}

/// Each submit from the first thread's stop hook starts a thread, which retires at once.
fn limit(spawner: Spawner) {
    let done = Gate::new();
    // Where it is safe, a retiring worker joins the threads before it.
    let workers_join = spawner == Spawner::Os && orderly_locals();
    let submits = move || {
        for earlier in 0..LIMIT + 3 {
            Rig::current().unwrap().pool.execute(|| ()).unwrap();
            until_quiet();
            // Apart from the hook's thread. The submit may not have seen its own thread end.
            let pile = unjoined() - 1;
            let fewest = if workers_join { 1 } else { LIMIT.min(earlier + 1) };
            assert!(pile >= fewest, "G8: a hook joins a thread of a small pile");
            assert!(pile <= LIMIT + 1, "G8: ended threads pile up");
        }
        done.open();
    };
    let settings = match spawner {
        Spawner::Os => unwrapped(0, 1, 0),
        Spawner::User => pool(0, 1, 0),
    };
    let hook = move |index| _ = (index == 0).then(submits);
    let rig = Rig::build(settings.keep_alive(Duration::ZERO).on_worker_stop(hook)).unwrap();
    rig.execute(|| ());
    done.wait();
    set_up(|| rig.release());
}
