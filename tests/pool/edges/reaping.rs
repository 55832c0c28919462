//! Which ended threads a call joins, from each place in a thread's life (G8).

use std::sync::Arc;
use std::thread;

use selvedge::Pool;

use super::stage::{CAPACITY, Place, Stage, cause_a_failed_spawn, spawn_bound_for};
use crate::cases::{check_each, product};
use crate::contexts::{Frame, Thread};
use crate::fixtures::*;

#[derive(Clone, Copy, Debug)]
enum Caller {
    Outside,
    /// An outside caller, while another thread is in this place.
    Beside(Place),
    Own(Place),
    OtherPools(Place),
    /// The thread of a pool whose build started it, and whose shutdown ends it.
    Hosts(Thread),
}

impl Caller {
    fn all() -> impl Iterator<Item = Self> {
        // To another pool, a wrapper that has neither called nor dropped its body looks like any caller.
        let has_role = |place: &_| !matches!(place, Place::BeforeTheBody | Place::WithoutTheBody);
        let others = Place::ALL.into_iter().filter(has_role).map(Self::OtherPools);
        let pools = Place::ALL.map(Self::Own).into_iter().chain(others);
        pools.chain(Thread::ALL.map(Self::Hosts)).chain(Place::ALL.map(Self::Beside))
    }

    fn may_join(self, call: Call) -> bool {
        match self {
            Self::Outside | Self::OtherPools(Place::Task) => true,
            Self::Beside(place) => place != Place::Spawner,
            Self::Own(Place::Task) => call != Call::Resize,
            Self::Hosts(Thread::Outside | Thread::Worker | Thread::WrapperBeforeTheBody) => true,
            _ => false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Call {
    /// A submit whose thread goes to this place.
    Spawn(Place),
    FailedSpawn,
    /// One that starts no worker.
    Resize,
}

impl Call {
    const SPAWN: Self = Self::Spawn(Place::StopHook);
}

/// Has the calling thread take every role that it gives up again.
fn take_passing_roles() {
    Frame::StrandedTask.run(|| ());
    start(fixed(1, 0).inline()).execute(|| ()).unwrap();
}

/// The places that a thread goes on to end from, one for each way of ending.
const ENDED: [Place; 3] =
    [Place::StopHook, Place::StopHookOfAFailedStart, Place::AfterDroppingTheBody];

/// How many ended threads may go unjoined.
const PILE: usize = 64;

/// The threads that a call finds: first those that have left and are slow to end, and then the ended.
#[derive(Clone, Copy, Debug)]
struct Crowd {
    slow: usize,
    ended: usize,
}

fn check_joins((caller, call): (Caller, Call), frame: Frame, crowd: Crowd) {
    use Place::*;
    const SLOW: [Place; 4] = [StopHook, AfterTheBody, AfterDroppingTheBody, Destructor];
    let (stage, other) = (Stage::new(CAPACITY), Stage::new(CAPACITY));
    let (slow, ending, ready, counts) = (Gate::new(), Gate::new(), Gate::new(), Log::new());
    // A spawn that fails drops a body, which must not make its spawner count as ended.
    for (earlier, place) in SLOW.into_iter().cycle().take(crowd.slow).enumerate() {
        let (pool, pass) = (stage.pool.clone(), slow.pass());
        stage.put(place, move || _ = (cause_a_failed_spawn(&pool), pass()));
        slow.wait_for(earlier + 1);
    }
    ENDED.into_iter().cycle().take(crowd.ended).for_each(|place| stage.put(place, ending.pass()));

    let (pool, joins, pass, log) = (stage.pool.clone(), stage.joins(), ready.pass(), counts.hook());
    // The new thread must not end, and so add to the crowd.
    let stay = slow.pass();
    let job = move || {
        pass();
        take_passing_roles();
        frame.run(move || match call {
            Call::Spawn(place) => spawn_bound_for(&pool, place, stay),
            Call::FailedSpawn => cause_a_failed_spawn(&pool),
            Call::Resize => pool.resize(1, 1).unwrap(),
        });
        log(joins());
    };
    match caller {
        Caller::Outside => _ = thread::spawn(job),
        Caller::Beside(place) => _ = (stage.put(place, slow.pass()), thread::spawn(job)),
        Caller::Hosts(host) => _ = thread::spawn(move || host.run(job)),
        Caller::Own(place) => stage.put(place, job),
        Caller::OtherPools(place) => other.put(place, job),
    }
    ending.open();
    stage.ended.wait_for(crowd.ended);
    ready.open();
    let left = if caller.may_join(call) { 0 } else { crowd.ended.min(PILE) };
    assert_eq!(counts.wait_for(1), [crowd.ended - left], "G8: the threads joined");
}

const CALLS: [Call; 3] = [Call::SPAWN, Call::FailedSpawn, Call::Resize];

/// G8, G9: a call joins every thread that has ended and waits for no other, unless its own thread
/// may be starting or ending. Then it joins none, even from inside a task that it runs there.
#[test]
fn a_call_joins_all_ended_threads_or_none() {
    let crowd = Crowd { slow: 8, ended: 6 };
    let nested = product([Call::SPAWN], [Frame::Unwinding, Frame::StoppedPoolsTask]);
    let calls = product(CALLS, [Frame::Plain]).into_iter().chain(nested);
    check_each(product(Caller::all(), calls), |(caller, (call, frame))| {
        check_joins((caller, call), frame, crowd);
    });
}

/// G8: such a thread is no less starting or ending for having a role in a third pool.
#[test]
fn a_stranded_task_joins_none_on_a_thread_that_may_not() {
    let callers = Caller::all().filter(|caller| !caller.may_join(Call::SPAWN));
    check_each(product(callers, [Call::SPAWN]), |case| {
        check_joins(case, Frame::StrandedTask, Crowd { slow: 0, ended: 1 });
    });
}

/// G8: whoever submits, and however that start ends, no more than the pile are left.
#[test]
fn any_submit_joins_what_is_beyond_the_pile() {
    use Place::*;
    let crowd = Crowd { slow: 1, ended: PILE + 2 };
    let callers = [Caller::Outside, Caller::Own(Task), Caller::Own(StartHook)]
        .into_iter()
        .chain([Caller::Own(StopHook), Caller::OtherPools(StopHook)]);
    let failures =
        [StopHookOfAFailedStart, AfterDroppingTheBody, AfterDroppingItEarly, WithoutTheBody];
    let failures = failures.map(Call::Spawn).into_iter().chain([Call::FailedSpawn]);
    let cases = product(Caller::all(), [Call::SPAWN]).into_iter().chain(product(callers, failures));
    check_each(cases, |case| check_joins(case, Frame::Plain, crowd));
}

/// G8: no number of slow threads hides those that have ended.
#[test]
fn a_call_finds_every_ended_thread_in_a_crowd() {
    let crowd = Crowd { slow: PILE + 2, ended: PILE + 2 };
    check_each(product([Caller::Outside], CALLS), |case| check_joins(case, Frame::Plain, crowd));
}

const SHUTDOWNS: [fn(&Pool); 2] = [Pool::shutdown, |pool| drop(pool.shutdown_now())];

/// Makes each call that starts no worker, on a pool that has none free, and then calls `after`.
fn make_other_calls(pool: &Pool, shutdown: fn(&Pool), after: impl Fn(&str)) {
    let handle = pool.submit(|| ()).unwrap();
    after("submit");
    let calls: [(&str, &dyn Fn()); 12] = [
        ("stats", &|| _ = (pool.stats(), pool.state())),
        ("wait_timeout", &|| _ = (handle.is_finished(), handle.wait_timeout(MOMENT / 100))),
        ("cancel", &|| _ = handle.cancel()),
        ("execute", &|| _ = pool.execute(|| ())),
        ("try_execute", &|| while pool.try_execute(|| ()).is_ok() {}),
        ("execute_timeout", &|| _ = pool.execute_timeout(|| (), MOMENT / 100)),
        ("execute_or_run", &|| _ = pool.execute_or_run(|| ())),
        ("force_execute", &|| _ = pool.force_execute(|| ())),
        ("wait_idle_timeout", &|| _ = pool.wait_idle_timeout(MOMENT / 100)),
        ("wait_terminated_timeout", &|| _ = pool.wait_terminated_timeout(MOMENT / 100)),
        ("a shutdown", &|| shutdown(pool)),
        ("a refused map", &|| pool.map([()], drop).for_each(drop)),
    ];
    // The second time round, the pool is shut down.
    for (name, call) in calls.repeat(2) {
        call();
        after(name);
    }
}

/// G7, G9: a join could wait for a wrapper's destructors, so only a spawn, a resize and a wait that
/// finds the pool terminated make one. Nor does another call wait for a thread in any place.
#[test]
fn no_other_call_joins_a_thread() {
    let callers = [Caller::Outside, Caller::Own(Place::Task), Caller::Own(Place::StopHook)];
    // A spawn that has yet to return stops any join, so it is only in some of the cases.
    let cases = product(product(callers, 0..SHUTDOWNS.len()), [false, true]);
    check_each(cases, |((caller, shutdown), is_spawning)| {
        let (stage, joiners) = (Stage::new(CAPACITY), Log::new());
        let (slow, ending, ready) = (Gate::new(), Gate::new(), Gate::new());
        for place in Place::ALL.into_iter().filter(|&place| place != Place::Spawner) {
            stage.put(place, slow.pass());
        }
        ENDED.into_iter().for_each(|place| stage.put(place, ending.pass()));
        let (pool, joins, pass, log) =
            (stage.pool.clone(), stage.joins(), ready.pass(), joiners.hook());
        let job = move || {
            pass();
            let first = std::cell::OnceCell::new();
            make_other_calls(&pool, SHUTDOWNS[shutdown], |call| {
                (joins() > 0).then(|| first.set(call.to_owned()));
            });
            log(first.into_inner());
        };
        match caller {
            Caller::Own(place) => stage.put(place, job),
            _ => _ = thread::spawn(job),
        }
        is_spawning.then(|| stage.put(Place::Spawner, slow.pass()));
        stage.pool.resize(1, 1).unwrap();
        ending.open();
        stage.ended.wait_for(ENDED.len());
        ready.open();
        assert_eq!(joiners.wait_for(1), [None], "G9: this call joins a thread");
    });
}

/// G2, G7: nor does a call that has no limit, while it waits.
#[test]
fn no_wait_joins_a_thread() {
    let _watchdog = watchdog();
    let (stage, ending) = (Stage::new(CAPACITY), Gate::new());
    ENDED.into_iter().for_each(|place| stage.put(place, ending.pass()));
    let (pool, joins) = (stage.pool.clone(), stage.joins());
    pool.resize(1, 1).unwrap();
    ending.open();
    stage.ended.wait_for(ENDED.len());
    let queued = pool.submit(|| ()).unwrap();
    while pool.try_execute(|| ()).is_ok() {}

    let waits: [fn(&Pool); 6] = [
        |pool| _ = pool.execute(|| ()),
        |pool| _ = pool.execute_timeout(|| (), std::time::Duration::MAX),
        |pool| _ = pool.submit(|| ()),
        |pool| pool.map([()], drop).for_each(drop),
        |pool| pool.wait_idle().unwrap(),
        |pool| pool.wait_terminated().unwrap(),
    ];
    let mut waiters = Vec::from(waits.map(|wait| blocked(&pool, wait)));
    waiters.push(blocked(&pool, |_| queued.join().unwrap()));
    assert_eq!(joins(), 0, "G2: a waiting call joins a thread");
    pool.shutdown();
    drop(stage);
    waiters.into_iter().for_each(|waiter| waiter.join().unwrap());
}

/// G2, G4, G8, G9: with no `spawn_with`, a join could still wait for a C library's destructor. So no
/// such call makes one there either, nor does a worker between its tasks. One that retires later may,
/// but the pool terminates without it.
#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn nothing_else_waits_for_a_c_librarys_destructor() {
    let cases = product(product(0..SHUTDOWNS.len(), [false, true]), [0, 2]);
    check_each(cases, |((shutdown, on_the_worker), retiring_later)| {
        let pool = start(fixed(2 + retiring_later, CAPACITY));
        let (staying, leaving, ending) = (hold(&pool, 1), Gate::new(), Gate::new());
        let following = hold(&pool, retiring_later);
        let (wait, pass) = (leaving.pass(), ending.pass());
        pool.execute(move || _ = (wait(), crate::reapers::after_the_thread_locals(pass))).unwrap();
        leaving.wait_for(1);
        pool.resize(1, 1).unwrap();
        leaving.open();
        ending.wait_for(1);
        following.open();
        until(|| gauges(&pool).0 == 1);
        // So that they have come to their join before the shutdown.
        thread::sleep(MOMENT);
        staying.open();
        pool.wait_idle().unwrap();
        assert_eq!(gauges(&pool), (1, 0, 0));
        let calls = move |pool: &Arc<Pool>| make_other_calls(pool, SHUTDOWNS[shutdown], |_| ());
        if on_the_worker {
            on_worker(&pool, calls);
        } else {
            let _gate = hold(&pool, 1);
            calls(&pool);
        }
        until(|| pool.state() == selvedge::State::Terminated);
    });
}
