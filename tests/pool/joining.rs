//! `join` on one of the pool's own threads: when it runs the task, and how that is counted.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use selvedge::{Handle, Job, Pool, Queue, State, WaitError};

use crate::cases::{check_each, product};
use crate::custom::Stack;
use crate::fixtures::*;
use crate::handles::poll;
use crate::refusals::{Picky, at_next_check};

/// G13: fork and join needs only one worker, and each subtask is counted once.
#[test]
fn a_task_can_join_its_subtasks() {
    fn fibonacci<Q: Queue<Job>>(pool: &Arc<Pool<Job, Q>>, n: u32) -> u32 {
        if n < 2 {
            return n;
        }
        let halves = [n - 1, n - 2].map(|n| {
            let shared = pool.clone();
            pool.submit(move || fibonacci(&shared, n)).unwrap()
        });
        halves.into_iter().map(|half| half.join().unwrap()).sum()
    }

    fn check(workers: usize, queue: impl Queue<Job>) {
        let pool = start_with(fixed(workers, 1), queue);
        assert_eq!(fibonacci(&pool, 15), 610);
        pool.wait_idle().unwrap();
        assert_eq!((gauges(&pool), totals(&pool)), ((workers, 0, 0), [1972, 0, 0, 0]));
    }
    let _watchdog = watchdog();
    for workers in [1, 3] {
        check(workers, VecDeque::new());
        check(workers, Stack::default());
    }
}

/// G13: so a parent can hold its worker's state across the join.
#[test]
fn a_subtask_is_left_to_an_idle_or_new_worker() {
    thread_local!(static STATE: RefCell<()> = const { RefCell::new(()) });
    let _watchdog = watchdog();
    for (builder, rounds) in [(fixed(2, 8), 2000), (elastic(1, 2).keep_alive(Duration::ZERO), 200)]
    {
        let pool = start(builder);
        for _ in 0..rounds {
            let was_free = on_worker(&pool, |pool| {
                let is_free = |_: &_| STATE.with(|state| state.try_borrow_mut().is_ok());
                STATE.with_borrow_mut(|()| on_worker(pool, is_free))
            });
            assert!(was_free);
            pool.wait_idle().unwrap();
        }
    }
}

/// G13: a worker that is idle, but due to take an older task, is no help.
#[test]
fn the_parent_runs_a_subtask_that_no_worker_can_take() {
    let _watchdog = watchdog();
    for _ in 0..50 {
        let (parent, subtask) = on_worker(&start(fixed(2, 8)), |pool| {
            let older = Gate::new();
            pool.execute(older.pass()).unwrap();
            (thread_name(), on_worker(pool, |_| thread_name()))
        });
        assert_eq!(parent, subtask);
    }
}

/// G2, G5: its place is free while it runs, and a blocked submitter takes it.
#[test]
fn a_joined_subtask_gives_up_its_place() {
    let _watchdog = watchdog();
    let (pool, before, during) = (start(fixed(1, 1)), Gate::new(), Gate::new());
    let (shared, pass, subtask) = (pool.clone(), before.pass(), during.pass());
    let parent = move || {
        let handle = shared.submit(subtask).unwrap();
        pass();
        handle.join().unwrap();
    };
    pool.execute(parent).unwrap();
    before.wait_for(1);
    let submitter = blocked(&pool, |pool| refusal(pool.execute(|| ())));
    before.open();
    assert_eq!(submitter.join().unwrap(), None);
    assert_eq!(gauges(&pool), (1, 1, 1));
    during.open();
    pool.wait_idle().unwrap();
    assert_eq!(totals(&pool), [3, 0, 0, 0]);
}

/// G8, G11: the thread is no longer a worker, but the task is still the pool's.
#[test]
fn the_waits_cover_a_task_that_a_stop_hook_joins() {
    let _watchdog = watchdog();
    let (later, stopping, joined) = (Later::default(), Gate::new(), Gate::new());
    let (own, pass, task) = (later.clone(), stopping.pass(), joined.pass());
    let builder = elastic(0, 1).keep_alive(Duration::ZERO).on_worker_stop(move |index| {
        if index == 0 {
            pass();
            own.pool().submit(task.clone()).unwrap().join().unwrap();
        }
    });
    let (pool, stopping, joined) = (later.start(builder), stopping, joined);
    pool.execute(|| ()).unwrap();
    stopping.wait_for(1);
    let second_worker = hold(&pool, 1);
    stopping.open();
    joined.wait_for(1);
    second_worker.open();
    until(|| pool.stats().workers == 0);

    assert_eq!(pool.wait_idle_timeout(MOMENT), Err(WaitError::TimedOut));
    let waiter = blocked(&pool, |pool| pool.wait_idle().map(|()| pool.stats().completed));
    pool.shutdown();
    assert_eq!(pool.state(), State::Shutdown);
    joined.open();
    assert_eq!(waiter.join().unwrap(), Ok(3));
    terminate(&pool);
}

/// G13, G14: no worker will come for a subtask, queued or handed back, in any state of the pool. Its
/// panic is not its parent's.
#[test]
fn the_parent_runs_a_subtask_in_any_state() {
    let states = [State::Running, State::Shutdown, State::Stop];
    check_each(product([false, true], states), |(is_displaced, state)| {
        let pool = start(fixed(1, 1));
        let shared = pool.clone();
        let parent = move || {
            let handle = shared.submit(|| fail("subtask")).unwrap();
            let _displaced = is_displaced.then(|| shared.force_execute(|| ()).unwrap());
            (state == State::Shutdown).then(|| shared.shutdown());
            let _handed_back = (state == State::Stop).then(|| shared.shutdown_now());
            assert_eq!(handle.join().unwrap_err().to_string(), "the task panicked: subtask");
        };
        pool.execute(parent).unwrap();
        pool.wait_idle().unwrap();
        let left_in_the_queue = u64::from(state != State::Stop);
        let panicked = if is_displaced { 0 } else { left_in_the_queue };
        assert_eq!(totals(&pool), [1 + left_in_the_queue, panicked, 0, 0]);
    });
}

/// G14: a worker waits for a job that its submitter is running, and both tasks are completed.
#[test]
fn a_worker_can_join_a_caller_run_job() {
    let _watchdog = watchdog();
    let (pool, before, during) = (start(fixed(1, 0)), Gate::new(), Gate::new());
    let ((job, handle), pass) = (Job::with_handle(during.pass()), before.pass());
    pool.execute(move || (pass(), handle.join().unwrap()).1).unwrap();
    let caller = blocked(&pool, |pool| refusal(pool.execute_or_run(job)));
    during.wait_for(1);
    before.open();
    assert_eq!(pool.wait_idle_timeout(MOMENT), Err(WaitError::TimedOut));
    during.open();
    assert_eq!(caller.join().unwrap(), None);
    pool.wait_idle().unwrap();
    assert_eq!(totals(&pool), [2, 0, 0, 0]);
}

/// G13: a job that the pool refused is not the pool's to run.
#[test]
fn join_leaves_a_refused_job_to_its_owner() {
    let _watchdog = watchdog();
    let pool = start(fixed(1, 0));
    let (job, handle) = Job::with_handle(thread_name);
    let (sender, handles) = std::sync::mpsc::channel::<selvedge::Handle<String>>();
    let joiner = pool.submit(move || handles.recv().unwrap().join().unwrap()).unwrap();
    let refused = pool.try_execute(job).unwrap_err().into_task();
    sender.send(handle).unwrap();
    assert_eq!(joiner.wait_timeout(MOMENT), Err(WaitError::TimedOut));
    selvedge::Task::run(refused);
    assert_eq!(joiner.join().unwrap(), thread_name());
}

/// G13, G14: the job's submitter waits for the very worker that joins it, so the join runs it. The
/// pool is full either at its max, or because the job's own spawn has failed.
#[test]
fn a_join_runs_a_job_whose_submit_is_blocked() {
    type Submit = fn(&Pool<Job, Picky>, Job);
    let submits: [Submit; 2] = [
        |pool, job| pool.execute(job).unwrap(),
        |pool, job| pool.execute_timeout(job, HOUR).unwrap(),
    ];
    check_each(product(0..submits.len(), [1, 2]), |(submit, max)| {
        let (builder, spawns) = Spawns::limit(elastic(1, max).queue_capacity(0), 1);
        let (pool, gate, begun) = (start_with(builder, Picky(Vec::new())), Gate::new(), Log::new());
        let ((job, handle), pass) = (Job::with_handle(|| 42), gate.pass());
        let outer = pool.submit(move || (pass(), handle.join().unwrap()).1).unwrap();
        let tell = begun.task(());
        let submitter = blocked(&pool, move |pool| {
            at_next_check(tell);
            submits[submit](pool, job);
        });
        begun.wait_for(1);
        spawns.attempts.wait_for(max);
        gate.open();
        assert_eq!(outer.join().unwrap(), 42);
        submitter.join().unwrap();
        pool.wait_idle().unwrap();
        assert_eq!(totals(&pool), [2, 0, 0, 0]);
    });
}

/// A way to ask for a task's end, other than `join`.
#[derive(Clone, Copy, Debug)]
enum Question {
    Wait(Duration),
    IsFinished,
    Poll,
    Debug,
}

impl Question {
    fn ask(self, handle: &mut Handle<()>) {
        match self {
            Self::Wait(limit) => _ = handle.wait_timeout(limit),
            Self::IsFinished => _ = handle.is_finished(),
            Self::Poll => _ = poll(handle, || ()),
            Self::Debug => _ = format!("{handle:?}"),
        }
    }
}

/// G13: where a join would run the task, queued or handed back, no other call does.
#[test]
fn only_a_join_runs_the_task() {
    let waits = [Duration::ZERO, MOMENT / 10, HOUR, Duration::MAX].map(Question::Wait);
    let others = [Question::IsFinished, Question::Poll, Question::Debug];
    check_each(product(waits.into_iter().chain(others), [false, true]), |(question, hand_back)| {
        let (pool, asking, ran) = (start(fixed(1, 1)), Gate::new(), Log::new());
        let (own, pass, subtask) = (pool.clone(), asking.pass(), ran.task(()));
        let (sender, subtasks) = std::sync::mpsc::channel();
        let parent = move || {
            let mut handle = own.submit(subtask).unwrap();
            pass();
            question.ask(&mut handle);
            // The worker stays busy until the subtask is out of its reach.
            _ = subtasks.recv();
        };
        pool.execute(parent).unwrap();
        asking.wait_for(1);
        let handed_back = hand_back.then(|| pool.shutdown_now());
        asking.open();
        std::thread::sleep(MOMENT);
        drop((handed_back, pool.shutdown_now()));
        sender.send(()).unwrap();
        terminate(&pool);
        assert_eq!(ran.entries(), [], "G13: a call other than join runs the task");
    });
}
