//! Each place in a thread's life, from its spawn to its destructors: what the thread is to its pool
//! there, which threads it joins, and how it is counted.

mod helping;
mod orphans;
mod overfull;
mod reaping;
mod stage;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;

use selvedge::{Pool, WaitError};

use crate::cases::{check_each, product};
use crate::fixtures::*;
use stage::{Place, Stage};

/// Makes a call from inside the `spawn_with` of so many other pools, and again on leaving each.
fn inside_spawners(depth: usize, call: Arc<dyn Fn() + Send + Sync>) {
    if depth > 0 {
        let call = call.clone();
        start(fixed(1, 0).spawn_with(move |_, thread, body| {
            inside_spawners(depth - 1, call.clone());
            thread.spawn(body)
        }));
    }
    call();
}

/// G13: for each of several threads in one place, whoever has spawned them, whatever the pool has done
/// since they came there, and whatever they are doing for other pools.
#[test]
fn a_thread_is_its_pools_own_in_every_place() {
    let spawners = [None, Some(Place::StartHook), Some(Place::Task), Some(Place::StopHook)];
    check_each(product(Place::ALL, spawners), |(place, spawner)| {
        // Of two workers that spawn, the first could take the task that is meant for the second.
        let (threads, depth) = if spawner.is_none() { (3, 9) } else { (1, 0) };
        let (stage, ready, answers) = (Stage::new(0), Gate::new(), Log::new());
        for _ in 0..threads {
            let (pool, pass, log) = (stage.pool.clone(), ready.pass(), answers.clone());
            let call = move || {
                let runner = on_worker(&pool, |_| thread::current().id());
                log.push((pool.wait_idle(), runner == thread::current().id()));
            };
            let job = move || _ = (pass(), inside_spawners(depth, Arc::new(call)));
            stage.put_from(spawner, place, job.into());
        }
        stage.put(Place::StopHook, || ());
        // A spawner that is not in `place` itself ends too.
        stage.ended.wait_for(1 + usize::from(spawner.is_some() && place != Place::Spawner));
        // This joins that thread, and leaves the pool full, with no worker free.
        stage.pool.resize(1, 1).unwrap();
        ready.open();
        let expected = vec![(Err(WaitError::WouldDeadlock), true); threads * (depth + 1)];
        assert_eq!(answers.wait_for(expected.len()), expected, "G13: whose thread it is");
    });
}

/// G6: workers, active tasks, queued tasks and the peak, beside one busy worker.
#[test]
fn stats_count_a_thread_from_its_spawn_until_it_leaves() {
    use Place::*;
    let figures = |pool: &Pool| (gauges(pool), pool.stats().peak_workers);
    let cases = [
        (Spawner, ((1, 1, 0), 1)),
        (BeforeTheBody, ((2, 2, 0), 2)),
        (StartHook, ((2, 2, 0), 2)),
        (Task, ((2, 2, 0), 2)),
        (StopHook, ((1, 1, 0), 2)),
        (Destructor, ((1, 1, 0), 2)),
        (AfterDroppingTheBody, ((1, 1, 1), 2)),
    ];
    check_each(cases, |(place, expected)| {
        let (stage, gate) = (Stage::new(1), Gate::new());
        stage.put(place, gate.pass());
        assert_eq!(figures(&stage.pool), expected);
        stage.pool.resize(1, 1).unwrap();
        stage.pool.shutdown();
        assert_eq!(figures(&stage.pool), expected, "after a resize and a shutdown");
    });
}

/// G6: a thread that a resize starts carries no task, so that stays queued through its set-up.
#[test]
fn stats_count_no_task_for_a_start_that_has_none() {
    let _watchdog = watchdog();
    let setting_up = Gate::new();
    let pass = setting_up.pass();
    let pool = start(fixed(1, 2).on_worker_start(move |index| _ = (index > 0).then(&pass)));
    let _gates = (hold(&pool, 1), setting_up);
    (0..2).for_each(|_| pool.execute(|| ()).unwrap());
    pool.resize(3, 3).unwrap();
    assert_eq!((gauges(&pool), pool.stats().peak_workers), ((3, 1, 2), 3));
}

/// G3, G9, G10, G13: the tasks that a failed start hook leaves run in order, after its submitter has
/// been refused. One panics, and one starts a worker whose `spawn_with` submits.
#[test]
fn stranded_tasks_are_like_any_others() {
    let _watchdog = watchdog();
    let (later, gate, ran) = (<Later>::default(), Gate::new(), Log::new());
    let (own, log, spawns) = (later.clone(), ran.clone(), AtomicUsize::new(0));
    let builder = elastic(0, 1).spawn_with(move |_, thread, body| {
        if spawns.fetch_add(1, SeqCst) == 1 {
            own.pool().execute(log.task("from the spawner")).unwrap();
        }
        thread.spawn(body)
    });
    let (own, pass, log) = (later.clone(), gate.pass(), ran.clone());
    let pool = later.start(builder.on_worker_start(move |_| {
        if log.entries().is_empty() {
            let (pool, shared) = (own.pool(), own.pool());
            pool.execute(pass.clone()).unwrap();
            pool.execute(log.task("first")).unwrap();
            pool.execute(|| fail("task")).unwrap();
            pool.execute(log.task("second")).unwrap();
            pool.execute(move || shared.execute(|| ()).unwrap()).unwrap();
            fail("set-up");
        }
    }));
    assert!(pool.try_execute(|| ()).is_err());
    assert_eq!(pool.wait_idle_timeout(MOMENT / 10), Err(WaitError::TimedOut));
    gate.open();
    pool.wait_idle().unwrap();
    assert_eq!(ran.entries(), ["first", "second", "from the spawner"]);
    assert_eq!(totals(&pool), [7, 1, 0, 1]);
}
