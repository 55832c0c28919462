//! What a user gives the pool lives as long as it is needed, and no longer.

use std::collections::VecDeque;
use std::panic::resume_unwind;
use std::sync::{Arc, Mutex, mpsc};
use std::task::Poll;

use selvedge::{Builder, Job, Ranked, Task, stop_requested};

use crate::cases::{check_each, product};
use crate::custom::Errand;
use crate::fixtures::*;
use crate::handles::poll;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Thing {
    Hook,
    OnPanic,
    Key,
    Captures,
    Outcome,
    Waker,
}

/// Knows which of the things that it has made are alive.
#[derive(Clone)]
struct Census(Log<std::sync::Weak<Thing>>);

impl Census {
    fn make(&self, thing: Thing) -> Arc<Thing> {
        let thing = Arc::new(thing);
        self.0.push(Arc::downgrade(&thing));
        thing
    }

    /// One worker and three places, with every closure set.
    fn builder(&self) -> Builder {
        let [start, stop, spawn] = [Thing::Hook; 3].map(|hook| self.make(hook));
        let on_panic = self.make(Thing::OnPanic);
        fixed(1, 3)
            .on_worker_start(move |_| _ = &start)
            .on_worker_stop(move |_| _ = &stop)
            .spawn_with(move |_, thread, body| (&spawn, thread.spawn(body)).1)
            .on_panic(move |_| _ = &on_panic)
    }

    fn is_alive(&self, thing: Thing) -> bool {
        self.0.entries().iter().any(|made| made.upgrade().is_some_and(|made| *made == thing))
    }

    #[track_caller]
    fn assert_only(&self, expected: &[(Thing, bool)]) {
        use Thing::*;
        for thing in [Hook, OnPanic, Key, Captures, Outcome, Waker] {
            let is_needed = expected.contains(&(thing, true));
            assert_eq!(self.is_alive(thing), is_needed, "G14: whether {thing:?} is alive");
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fate {
    Runs,
    Cancelled,
    HandedBackAndRun,
    HandedBackAndDropped,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Origin {
    Submit,
    WithHandle,
}

/// G8, G14: a handle keeps only its outcome, and `on_panic` while that is an unclaimed panic.
#[test]
fn a_task_leaves_only_its_outcome() {
    use Fate::*;
    let fates = product([Runs, Cancelled, HandedBackAndRun, HandedBackAndDropped], [false, true]);
    let cases = product(product([Origin::Submit, Origin::WithHandle], fates), [false, true]);
    check_each(cases, |((origin, (fate, panics)), is_claimed)| {
        let (census, gate) = (Census(Log::new()), Gate::new());
        let (pool, gate) = (census.builder().build_ranked().unwrap(), gate);
        pool.execute(Ranked::new(census.make(Thing::Key), gate.pass())).unwrap();
        gate.wait_for(1);
        let (maker, captures) = (census.clone(), census.make(Thing::Captures));
        let task = move || {
            let (_captures, outcome) = (&captures, maker.make(Thing::Outcome));
            if panics {
                resume_unwind(Box::new(outcome));
            }
            outcome
        };
        let mut handle = if origin == Origin::Submit {
            pool.submit_ranked(census.make(Thing::Key), task).unwrap()
        } else {
            let (job, handle) = Job::with_handle(task);
            pool.execute(Ranked::new(census.make(Thing::Key), job)).unwrap();
            handle
        };
        let waker = || {
            let waker = census.make(Thing::Waker);
            move || _ = &waker
        };
        assert!(poll(&mut handle, waker()).is_pending() && poll(&mut handle, waker()).is_pending());
        assert!(fate != Cancelled || handle.cancel());
        let is_back = matches!(fate, HandedBackAndRun | HandedBackAndDropped);
        let jobs = if is_back { pool.shutdown_now() } else { Vec::new() };
        gate.open();
        pool.wait_idle().unwrap();
        let held = [Thing::Key, Thing::Captures, Thing::Waker].map(|thing| (thing, is_back));
        let own = [(Thing::Hook, true), (Thing::OnPanic, true), (Thing::Outcome, fate == Runs)];
        census.assert_only(&[held, own].concat());

        drop(pool);
        assert!(!census.is_alive(Thing::Hook), "G8: a job or a handle keeps its pool alive");
        jobs.into_iter().filter(|_| fate == HandedBackAndRun).for_each(Task::run);
        let ran = matches!(fate, Runs | HandedBackAndRun);
        census.assert_only(&[(Thing::Outcome, ran), (Thing::OnPanic, ran && panics)]);
        if is_claimed {
            let Poll::Ready(_outcome) = poll(&mut handle, waker()) else { panic!("pending") };
            census.assert_only(&[(Thing::Outcome, ran)]);
        } else {
            drop(handle);
        }
        census.assert_only(&[]);
    });
}

/// G1, G8: a refusal keeps only the caller's closure, and a failed build keeps nothing.
#[test]
fn an_error_keeps_nothing_of_its_pool() {
    let (_watchdog, census) = (watchdog(), Census(Log::new()));
    let pool = census.builder().build_ranked().unwrap();
    pool.shutdown();
    let captures = census.make(Thing::Captures);
    let rejected = pool.submit_ranked(census.make(Thing::Key), || captures).unwrap_err();
    drop(pool);
    census.assert_only(&[(Thing::Captures, true)]);
    drop(rejected);

    let spoilers: [fn(Builder) -> Builder; 4] = [
        |builder| builder.core_workers(2),
        |builder| builder.queue_capacity(usize::MAX),
        |builder| builder.on_worker_start(|_| fail("start")),
        |builder| Spawns::limit(builder, 0).0,
    ];
    for spoil in spoilers {
        let _error = spoil(census.builder()).build().unwrap_err();
        census.assert_only(&[]);
    }
}

/// G14: a map keeps no result that it has given, and its function only until it ends.
#[test]
fn a_map_leaves_nothing() {
    check_each(product(0..=5, [false, true]), |(results, keeps_the_rest)| {
        on_worker(&start(fixed(1, 3)), move |pool| {
            let census = Census(Log::new());
            let (maker, function) = (census.clone(), census.make(Thing::Hook));
            let items = (0..4).map(|_| census.make(Thing::Captures));
            let mut map = pool.map(items, move |_| (&function, maker.make(Thing::Outcome)).1);
            map.by_ref().take(results).for_each(drop);
            census
                .assert_only(&[(Thing::Hook, true), (Thing::Captures, (1..4).contains(&results))]);
            let _rest = keeps_the_rest.then(move || map.into_rest());
            census.assert_only(&[]);
        });
    });
}

/// G14: a handle that had finished before its job was submitted keeps nothing of the pool.
#[test]
fn a_job_that_was_cancelled_first_keeps_no_hook() {
    let (_watchdog, census) = (watchdog(), Census(Log::new()));
    let (job, handle) = Job::with_handle(|| ());
    assert!(handle.cancel());
    census.builder().build().unwrap().execute(job).unwrap();
    census.assert_only(&[]);
}

/// G12, G14: the cancel is left with the pool's closures, so a panic in dropping them reaches it.
#[test]
fn a_cancel_that_ends_its_pool_resolves_its_handle() {
    let _watchdog = watchdog();
    let bomb = Mutex::new(on_drop(|| fail("a closure's destructor")));
    let pool =
        start_with(fixed(1, 1).on_worker_stop(move |_| _ = &bomb), VecDeque::<Errand>::new());
    let ((job, handle), owned) = (Job::with_handle(|| ()), (hold(&pool, 1), pool.clone()));
    pool.execute(Errand(job, Box::new(|_| drop(owned)))).unwrap();
    drop(pool);
    assert!(unwinds(|| _ = handle.cancel()));
    assert!(handle.is_finished(), "G14: a handle never resolves");
}

/// The call that is left with a pool's closures.
#[derive(Clone, Copy, Debug, PartialEq)]
enum LastOwner {
    Drop,
    Worker,
    Cancel,
    /// A former worker joins a job that has been handed back.
    Join,
}

/// G12, G13: it holds no lock and no borrow as it drops them, so their destructors can do anything.
#[test]
fn a_closures_destructor_can_use_the_crate() {
    use LastOwner::*;
    check_each([Drop, Worker, Cancel, Join], |owner| {
        let (answers, (give, after_the_body)) = (Log::new(), mpsc::channel::<Job>());
        let answer = answers.hook();
        let guard = Mutex::new(on_drop(move || {
            drop((stop_requested(), Job::with_handle(|| ())));
            start(fixed(0, 0).inline()).execute(|| ()).unwrap();
            answer(start(fixed(1, 1)).submit(|| 42).unwrap().join().unwrap());
        }));
        let after_the_body = Mutex::new(Some(after_the_body));
        let builder = fixed(1, 1).spawn_with(move |_, thread, body| {
            let (_owned, jobs) = (&guard, after_the_body.lock().unwrap().take().unwrap());
            thread.spawn(|| _ = (body(), jobs.into_iter().for_each(Job::run)))
        });
        let pool = start_with(builder, VecDeque::<Errand>::new());
        let (gate, share) = (hold(&pool, 1), pool.clone());
        match owner {
            Drop => drop((give, gate, share, pool)),
            Worker => {
                pool.execute(Job::from(|| drop(share))).unwrap();
                drop((give, pool, gate));
            }
            Cancel => {
                let ((job, handle), owned) = (Job::with_handle(|| ()), (gate, share));
                pool.execute(Errand(job, Box::new(|_| drop(owned)))).unwrap();
                drop((give, pool));
                assert!(handle.cancel());
            }
            Join => {
                let (job, handle) = Job::with_handle(|| drop(share));
                pool.execute(job).unwrap();
                let handed_back = pool.shutdown_now();
                give.send(Job::from(|| drop((handle.join(), handed_back)))).unwrap();
                drop((give, pool, gate));
            }
        }
        assert_eq!(answers.wait_for(1), [42]);
    });
}
