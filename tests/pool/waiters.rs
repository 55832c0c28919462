//! One event frees every thread that waits for it, however many there are and whoever has left.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use selvedge::{Handle, Job, Latch, Pool, Reason, State, Task};

use crate::cases::{check_each, product};
use crate::fixtures::*;
use crate::handles::poll;

/// What keeps a pool from being idle, or terminated.
#[derive(Clone, Copy, Debug)]
enum Work {
    Task,
    PanickingTask,
    Start,
    FailingStart,
    StopHook,
    /// The pool has workers or none, and waits only for its shutdown.
    Nothing(usize),
}

/// What makes room in a full pool, for every submitter at once.
#[derive(Clone, Copy, Debug)]
enum Room {
    TasksEnd,
    Cancels,
    Resize,
    Shutdown,
    ShutdownNow,
}

#[derive(Clone, Copy, Debug)]
enum Resolution {
    Run,
    Panic,
    Cancel,
    Drop,
}

#[derive(Clone, Copy, Debug)]
enum Wait {
    Idle(Work),
    Terminated(Work),
    Submit(Room),
    /// The pool has no worker, and its first start succeeds or fails.
    FirstWorker(Work),
    Handle(Resolution),
    Latch,
}

/// Whether another waiter times out while the rest sleep.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Quitter {
    None,
    TimesOut,
}

/// A pool whose work ends when the gate opens.
fn working(work: Work) -> (Arc<Pool>, Gate) {
    let gate = Gate::new();
    let pass = gate.pass();
    let retiring = elastic(0, 1).keep_alive(Duration::ZERO);
    let (builder, task): (_, Job) = match work {
        Work::Nothing(workers) => return (start(elastic(workers, 4)), gate),
        Work::Task => (fixed(1, 1), pass.into()),
        Work::PanickingTask => (fixed(1, 1), (move || _ = (pass(), fail("task"))).into()),
        Work::Start | Work::FailingStart => {
            let hook = move |_| {
                pass();
                matches!(work, Work::FailingStart).then(|| fail("start"));
            };
            (elastic(0, 1).on_worker_start(hook), (|| ()).into())
        }
        Work::StopHook => (retiring.on_worker_stop(move |_| pass()), (|| ()).into()),
    };
    let pool = start(builder);
    let submitter = pool.clone();
    thread::spawn(move || submitter.execute(task));
    gate.wait_for(1);
    (pool, gate)
}

/// Has some threads wait, and checks that they return after the event and not before. A wait
/// returns false if it timed out.
fn frees(
    (waiters, quitter): (usize, Quitter),
    wait: impl Fn(Duration) -> bool + Sync,
    event: impl FnOnce(),
) {
    let (wait, begun) = (&wait, &Log::new());
    thread::scope(|scope| {
        let spawn = |limit| scope.spawn(move || (begun.push(()), wait(limit)).1);
        let limits = [Duration::MAX, HOUR].into_iter().cycle().take(waiters);
        let threads = Vec::from_iter(limits.map(spawn));
        begun.wait_for(waiters);
        thread::sleep(MOMENT);
        let gave_up = quitter == Quitter::None || !wait(MOMENT / 10);
        let all_wait = threads.iter().all(|thread| !thread.is_finished());
        event();
        assert!(gave_up && all_wait, "G9: a wait ends before its event");
        assert!(threads.into_iter().all(|thread| thread.join().unwrap()), "G9: a wait times out");
    });
}

fn submit(pool: &Pool, task: impl Into<Job>, limit: Duration) -> bool {
    refusal(pool.execute_timeout(task, limit)) != Some(Reason::TimedOut)
}

/// No task ends, unless that is the event, so nothing makes up for a lost wake-up.
fn check_room(room: Room, crowd: (usize, Quitter)) {
    let (pool, gate, (waiters, _)) = (start(fixed(1, crowd.0)), Gate::new(), crowd);
    let pass = gate.pass();
    let queued = Vec::from_iter((0..=waiters).map(|_| pool.submit(gate.pass()).unwrap()));
    gate.wait_for(1);
    let mut gate = Some(gate);
    frees(
        crowd,
        |limit| submit(&pool, pass.clone(), limit),
        || match room {
            Room::TasksEnd => drop(gate.take()),
            Room::Cancels => assert!(queued[1..].iter().all(Handle::cancel)),
            Room::Resize => pool.resize(1, 1 + waiters).unwrap(),
            Room::Shutdown => pool.shutdown(),
            Room::ShutdownNow => drop(pool.shutdown_now()),
        },
    );
}

fn check_handle(resolution: Resolution, crowd: (usize, Quitter)) {
    let panics = matches!(resolution, Resolution::Panic);
    let (job, mut handle) = Job::with_handle(move || panics.then(|| fail("task")));
    let woken = Log::new();
    let wake = woken.hook();
    assert!(poll(&mut handle, move || wake(())).is_pending());
    let mut job = Some(job);
    frees(
        crowd,
        |limit| handle.wait_timeout(limit).is_ok(),
        || match resolution {
            Resolution::Run | Resolution::Panic => job.take().unwrap().run(),
            Resolution::Cancel => assert!(handle.cancel()),
            Resolution::Drop => drop(job.take()),
        },
    );
    assert_eq!(woken.entries().len(), 1, "G2: the waker is not woken beside the threads");
}

fn check((wait, crowd): (Wait, (usize, Quitter))) {
    match wait {
        Wait::Idle(work) => {
            let (pool, gate) = working(work);
            frees(crowd, |limit| pool.wait_idle_timeout(limit).is_ok(), || gate.open());
        }
        Wait::Terminated(work) => {
            let (pool, gate) = working(work);
            let event = || _ = (pool.shutdown(), gate.open());
            frees(crowd, |limit| pool.wait_terminated_timeout(limit).is_ok(), event);
        }
        // Whatever its limit, a submit waits to learn how the start ends (G9).
        Wait::FirstWorker(work) => {
            let (pool, gate) = working(work);
            frees((crowd.0, Quitter::None), |limit| submit(&pool, || (), limit), || gate.open());
        }
        Wait::Submit(room) => check_room(room, crowd),
        Wait::Handle(resolution) => check_handle(resolution, crowd),
        Wait::Latch => {
            let latch = Latch::new(1);
            frees(crowd, |limit| latch.wait_timeout(limit).is_ok(), || latch.count_down());
        }
    }
}

fn waits() -> Vec<Wait> {
    use {Resolution::*, Room::*, Work::*};
    let busy = [Task, PanickingTask, Start, FailingStart];
    let mut waits = vec![Wait::Latch];
    waits.extend(busy.map(Wait::Idle));
    waits.extend(busy.map(Wait::Terminated));
    waits.extend([StopHook, Nothing(0), Nothing(4)].map(Wait::Terminated));
    waits.extend([Start, FailingStart].map(Wait::FirstWorker));
    waits.extend([TasksEnd, Cancels, Resize, Shutdown, ShutdownNow].map(Wait::Submit));
    waits.extend([Run, Panic, Cancel, Drop].map(Wait::Handle));
    waits
}

/// G2, G9: a waiter that times out takes no other's wake-up with it.
#[test]
fn an_event_frees_a_few_waiters() {
    check_each(product(waits(), product([1, 2, 5], [Quitter::None, Quitter::TimesOut])), check);
}

/// G2: with a count of waiters that is 0 in 8 bits.
#[test]
fn an_event_frees_a_crowd() {
    check_each(product(waits(), [(256, Quitter::None)]), check);
}

/// G8, G9: both kinds of waiter are woken, and the one whose event is yet to come sleeps again.
#[test]
fn an_idle_moment_ends_no_wait_for_termination() {
    let _watchdog = watchdog();
    let (pool, gate) = working(Work::Task);
    let for_idleness = blocked(&pool, Pool::wait_idle);
    let for_termination = blocked(&pool, |pool| (pool.wait_terminated(), pool.state()));
    gate.open();
    assert_eq!(for_idleness.join().unwrap(), Ok(()));
    thread::sleep(MOMENT);
    pool.shutdown();
    assert_eq!(for_termination.join().unwrap(), (Ok(()), State::Terminated));
}

/// G2, G13: each worker joins a task that a starting thread carries. Those starts end one at a
/// time, well or badly, and each frees its own joiner.
#[test]
fn each_start_frees_its_own_joiner() {
    let orders = [[0, 1, 2], [2, 1, 0], [1, 2, 0]];
    check_each(product(orders, [Work::Start, Work::FailingStart]), |(order, work)| {
        let gates = [(); 3].map(|()| Gate::new());
        let passes = gates.each_ref().map(Gate::pass);
        let pool = start(elastic(3, 6).on_worker_start(move |index| {
            let Some(nth) = index.checked_sub(3) else { return };
            passes[nth]();
            matches!(work, Work::FailingStart).then(|| fail("start"));
        }));
        let (mut gates, joined, end) = (gates.map(Some), Log::new(), Gate::new());
        let joiners = [0, 1, 2].map(|nth| {
            let (sender, handle) = std::sync::mpsc::channel::<Handle<()>>();
            let (done, stay) = (joined.task(nth), end.pass());
            let joiner = move || _ = (handle.recv().unwrap().join().unwrap(), done(), stay());
            pool.execute(joiner).unwrap();
            sender
        });
        joiners.iter().for_each(|joiner| joiner.send(pool.submit(|| ()).unwrap()).unwrap());
        thread::sleep(MOMENT);
        for (count, nth) in order.into_iter().enumerate() {
            gates[nth].take().unwrap().open();
            assert_eq!(joined.wait_for(count + 1), order[..=count]);
        }
    });
}

/// G2, G13: the joiner's own start has failed, so the pool counts only the thread that carries its task.
#[test]
fn a_start_frees_a_joiner_that_the_pool_does_not_count() {
    let works = [Work::Start, Work::FailingStart];
    check_each(product(works, [false, true]), |(work, is_wrapped)| {
        let (later, setting_up, steps) = (<Later>::default(), Gate::new(), Log::new());
        let (own, pass, log) = (later.clone(), setting_up.pass(), steps.clone());
        let builder = elastic(0, 2).on_worker_start(move |index| {
            if index == 0 {
                let (handle, log) = (own.pool().submit(|| ()).unwrap(), log.clone());
                at_thread_exit(move || _ = (log.push(()), handle.join().unwrap(), log.push(())));
                fail("start");
            }
            pass();
            matches!(work, Work::FailingStart).then(|| fail("start"));
        });
        let pool = later.start(if is_wrapped { Spawns::limit(builder, 2).0 } else { builder });
        assert!(pool.execute(|| ()).is_err());
        steps.wait_for(1);
        thread::sleep(MOMENT);
        setting_up.open();
        steps.wait_for(2);
    });
}
