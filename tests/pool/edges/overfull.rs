//! A failed set-up has overfilled the queue, so the next spawn carries no task. That spawn fails,
//! beside one thread that has ended and others that are slow to.

use std::thread;
use std::time::Duration;

use selvedge::Pool;

use super::stage::{MAX, Place, Stage, with_failing_spawns};
use crate::cases::{check_each, product};
use crate::fixtures::*;

#[derive(Clone, Copy, Debug)]
enum Call {
    Try,
    Timed,
    Resize,
}

impl Call {
    fn make(self, pool: &Pool) {
        match self {
            Self::Try => _ = pool.try_execute(|| ()),
            Self::Timed => _ = pool.execute_timeout(|| (), Duration::ZERO),
            Self::Resize => pool.resize(1, MAX).unwrap(),
        }
    }
}

/// A caller with no place is outside the pool.
fn check((caller, call): (Option<Place>, Call)) {
    let (stage, spawns) = (Stage::new(0), Log::new());
    let (slow, ending, ready) = (Gate::new(), Gate::new(), Gate::new());
    for place in [Place::StopHook, Place::AfterTheBody, Place::Destructor] {
        stage.put(place, slow.pass());
    }
    stage.put(Place::StopHook, ending.pass());
    let (pool, pass, log) = (stage.pool.clone(), ready.pass(), spawns.hook());
    let job = move || {
        pass();
        log(with_failing_spawns(|| call.make(&pool)));
        log(with_failing_spawns(|| {
            pool.resize(1, pool.stats().workers).unwrap();
            Call::Try.make(&pool);
        }));
    };
    match caller {
        Some(place) => stage.put(place, job),
        None => _ = thread::spawn(job),
    }
    stage.put(Place::AfterDroppingTheBody, slow.pass());
    ending.open();
    stage.ended.wait_for(1);
    ready.open();
    let spawns = spawns.wait_for(2);
    assert!(spawns[0] > 0, "G4: the call starts no worker");
    assert_eq!(spawns[1], 0, "G5: a worker is reserved beyond max");
}

/// G5, G9: the call waits for no slow thread, and leaves the count of workers right.
#[test]
fn a_spawn_with_no_task_can_fail() {
    let callers = [None, Some(Place::Task), Some(Place::StopHook), Some(Place::Destructor)];
    check_each(product(callers, [Call::Try, Call::Timed, Call::Resize]), check);
}
