//! A pool that one of its own threads has dropped. Nobody waits for it, and it must still do all that
//! it would have done.

use std::task::Poll;

use super::stage::{CAPACITY, Place, Stage};
use crate::cases::check_each;
use crate::fixtures::*;
use crate::handles::{is_cancelled, poll};

/// Every place but `spawn_with` itself, whose caller has a share of the pool.
fn places() -> impl Iterator<Item = Place> {
    Place::ALL.into_iter().filter(|&place| place != Place::Spawner)
}

/// Where a thread's panic is reported without a join, which nobody is left to make.
const CONTAINED: [(Place, &str); 4] = [
    (Place::StartHook, "start hook"),
    (Place::Task, "running task"),
    (Place::StopHook, "stop hook"),
    (Place::StopHookOfAFailedStart, "stop hook of a failed start"),
];

/// G1, G12, G13, G14: whichever thread drops it, and wherever the others are.
#[test]
fn a_dropped_pool_runs_wakes_and_reports() {
    check_each(places(), |dropper| {
        let (stage, events) = (Stage::new(CAPACITY), Log::new());
        let (held, may_drop) = (Gate::new(), Gate::new());
        let (last, pass, dropped) = (stage.pool.clone(), may_drop.pass(), events.task("dropped"));
        stage.put(dropper, move || _ = (pass(), drop(last), dropped()));
        for (place, message) in CONTAINED {
            let pass = held.pass();
            stage.put(place, move || _ = (pass(), fail(message)));
        }

        let pool = &stage.pool;
        pool.resize(1, 1).unwrap();
        pool.execute(|| fail("queued task")).unwrap();
        pool.submit(|| fail("detached task")).unwrap();
        let cancelled = pool.submit(on_drop(|| fail("captures")).captured()).unwrap();
        let unclaimed = pool.submit(|| fail("unclaimed task")).unwrap();
        let (mut awaited, wake) = (pool.submit(|| 42).unwrap(), events.hook());
        assert!(poll(&mut awaited, move || _ = (wake("woken"), fail("waker"))).is_pending());

        let (busy, panics) = stage.let_go();
        may_drop.open();
        events.wait_for(1);
        assert!(cancelled.cancel() && is_cancelled(cancelled));
        drop((held, busy));
        assert_eq!(events.wait_for(2), ["dropped", "woken"]);
        assert!(matches!(poll(&mut awaited, || ()), Poll::Ready(Ok(42))));
        drop(unclaimed);

        let others = ["queued task", "detached task", "captures", "unclaimed task", "waker"];
        let count = |message| panics.entries().into_iter().filter(|&it| it == message).count();
        for message in CONTAINED.map(|(_, message)| message).into_iter().chain(others) {
            until(|| count(message) > 0);
            assert_eq!(count(message), 1, "G12: the reports of a panic in the {message}");
        }
    });
}
