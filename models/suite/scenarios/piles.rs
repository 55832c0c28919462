//! Ended threads that pile up, because only callers that may not join them come by (G8).
//!
//! Loom cannot hold so many threads.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use harness::{orderly_locals, unjoined, until_quiet};

use super::prelude::*;
use super::stacks::room_for;
use crate::{Builder, Pool};

/// How many ended threads G8 lets wait.
const LIMIT: usize = 64;

pub fn scenarios() -> Vec<Scenario> {
    let spawners = [Spawner::Os, Spawner::User];
    let all = [
        Scenario::each("limit", "G8", spawners, limit),
        Scenario::each("all-at-once", "G8", spawners, |spawner| all_at_once(spawner.settings())),
        Scenario::new("holds-every-stack", "G8", || {
            all_at_once(room_for(LIMIT + 4, unwrapped(0, 1, 0)));
        }),
        Scenario::each("two-ending-submitters", "G8", [Pools(1), Pools(2)], two_ending_submitters),
    ];
    all.into_iter().flat_map(|it| it.large().samples(12, 0).on_each_platform()).collect()
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Spawner {
    Os,
    User,
}

impl Spawner {
    fn settings(self) -> Builder {
        match self {
            Self::Os => unwrapped(0, 1, 0),
            Self::User => pool(0, 1, 0),
        }
    }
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
    let rig = with_first_stop_hook(spawner.settings(), submits);
    done.wait();
    set_up(|| rig.release());
}

/// The threads are held in their destructors, and end together. So none has joined another.
fn all_at_once(settings: Builder) {
    let [working, ending, ended, done] = [(); 4].map(|()| Gate::new());
    let rig = with_first_stop_hook(settings, move || {
        ended.wait();
        // Its thread stays, so that only the submit can have joined any.
        let accepted = Rig::current().unwrap().pool.execute(move || done.wait()).is_ok();
        assert!(accepted, "G8: a pile of ended threads causes a refusal");
        assert_eq!(unjoined() - 2, LIMIT, "G8: the ended threads that a hook leaves unjoined");
        done.open();
    });
    until_quiet();
    rig.resize(0, LIMIT + 3);
    for _ in 0..LIMIT + 3 {
        rig.execute(move || _ = (at_thread_end(move || ending.wait()), working.wait()));
    }
    for gate in [working, ending, ended] {
        until_quiet();
        gate.open();
    }
    done.wait();
    set_up(|| rig.release());
}

#[derive(Clone, Copy, Debug)]
struct Pools(usize);

/// Two threads count as ended, and are the oldest, while their wrappers' destructors each submit to the
/// other's pool.
fn two_ending_submitters(Pools(count): Pools) {
    let [stopping, submitting] = [(); 2].map(|()| Gate::new());
    update(|world| world.only_outsiders_submit = count > 1);
    let pools = Arc::new(OnceLock::<Vec<Pool>>::new());
    let build = |nth: usize| {
        let settings = unwrapped(0, 1, 0).keep_alive(Duration::ZERO);
        let settings = settings.on_worker_stop(move |_| stopping.wait());
        let (pools, spawns) = (Arc::downgrade(&pools), AtomicUsize::new(0));
        settings.spawn_with(move |_, thread, body| {
            let pools = pools.upgrade().filter(|_| spawns.fetch_add(1, Relaxed) < 2 / count);
            let submit = move |pools: Arc<OnceLock<Vec<Pool>>>| {
                submitting.wait();
                pools.get().unwrap()[(nth + 1) % count].execute(|| ()).unwrap();
            };
            thread.spawn(move || {
                at_thread_end(move || pools.into_iter().for_each(submit));
                body();
            })
        })
    };
    for pool in pools.get_or_init(|| (0..count).map(|nth| build(nth).build().unwrap()).collect()) {
        for _ in 0..LIMIT + 3 {
            pool.execute(|| ()).unwrap();
            until_quiet();
        }
    }
    for gate in [stopping, submitting] {
        gate.open();
        until_quiet();
    }
    assert_eq!(Arc::strong_count(&pools), 1, "G8: one thread's ending waits for another's");
}

/// A pool whose workers retire at once. The first has been started.
fn with_first_stop_hook(settings: Builder, hook: impl Fn() + Send + Sync + 'static) -> Rig {
    let hook = move |index| _ = (index == 0).then(&hook);
    let rig = Rig::build(settings.keep_alive(Duration::ZERO).on_worker_stop(hook)).unwrap();
    rig.execute(|| ());
    rig
}
