//! A queue that loses tasks, or never stops panicking, costs the pool nothing but those tasks.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use selvedge::{Handle, Job, Pool, Queue, Task};

use crate::cases::{check_each, product};
use crate::fixtures::*;

const WORKERS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    PushPanics,
    PushLoses,
    PushLosesAllButOne,
    PopPanics,
    PopLoses,
    /// `pop` says that there is no task.
    PopKeeps,
    LenPanics,
    LenIsZero,
}

/// What one worker does once it has filled the broken queue.
#[derive(Clone, Copy, Debug)]
enum Call {
    Nothing,
    Cancel,
    Join,
    Grow,
    Shrink,
    Shutdown,
    ShutdownNow,
}

/// What the other workers are doing then.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Others {
    Busy,
    /// No gate can hold a worker on its way to a task, so this is a race, and is repeated.
    Waking,
}

struct Lossy {
    jobs: VecDeque<Job>,
    fault: Fault,
    is_broken: Arc<AtomicBool>,
}

impl Lossy {
    fn fault(&self) -> Option<Fault> {
        self.is_broken.load(SeqCst).then_some(self.fault)
    }
}

impl Queue<Job> for Lossy {
    fn push(&mut self, job: Job) {
        match self.fault() {
            Some(Fault::PushPanics) => fail("queue"),
            Some(Fault::PushLoses) => {}
            Some(Fault::PushLosesAllButOne) if !self.jobs.is_empty() => {}
            _ => self.jobs.push_back(job),
        }
    }

    fn pop(&mut self) -> Option<Job> {
        match self.fault() {
            Some(Fault::PopPanics) => fail("queue"),
            Some(Fault::PopLoses) => drop(self.jobs.pop_front()),
            Some(Fault::PopKeeps) => {}
            _ => return self.jobs.pop_front(),
        }
        None
    }

    fn len(&self) -> usize {
        match self.fault() {
            Some(Fault::LenPanics) => fail("queue"),
            Some(Fault::LenIsZero) => {}
            _ => return self.jobs.len(),
        }
        0
    }
}

fn make(call: Call, pool: &Pool<Job, Lossy>, handles: &mut Vec<Handle<()>>) {
    match call {
        Call::Nothing => {}
        Call::Cancel => handles.iter().skip(2).for_each(|handle| _ = handle.cancel()),
        Call::Join => handles.drain(2..).for_each(|handle| _ = handle.join()),
        Call::Grow => pool.resize(WORKERS, WORKERS + 1).unwrap(),
        Call::Shrink => pool.resize(1, 1).unwrap(),
        Call::Shutdown => pool.shutdown(),
        Call::ShutdownNow => pool.shutdown_now().into_iter().for_each(Task::run),
    }
}

fn check(((fault, call), others): ((Fault, Call), Others)) {
    let ((builder, panics), ran) = (reporting(fixed(WORKERS, 8)), Log::new());
    let is_broken = Arc::new(AtomicBool::new(false));
    let queue = Lossy { jobs: VecDeque::new(), fault, is_broken: is_broken.clone() };
    let (pool, log) = (start_with(builder, queue), ran.clone());
    let gate = hold(&pool, if others == Others::Busy { WORKERS - 1 } else { 0 });
    let (handles, unwound) = on_worker(&pool, move |pool| {
        is_broken.store(true, SeqCst);
        let mut handles = Vec::from_iter((0..8).map(|n| pool.submit(log.task(n)).unwrap()));
        let unwound = unwinds(|| make(call, pool, &mut handles));
        (handles, unwound)
    });
    assert!(!unwound, "G12: the pool's own code panics");
    gate.open();
    pool.wait_idle().unwrap();
    let (workers, active, queued) = gauges(&pool);
    assert_eq!((active, queued), (0, 0), "G12: an idle pool still counts a task");
    if matches!(call, Call::Nothing | Call::Cancel | Call::Join) {
        assert_eq!(workers, WORKERS, "G12: a worker is lost");
    }
    terminate(&pool);
    assert!(
        fault == Fault::PopKeeps || handles.iter().all(Handle::is_finished),
        "G1: the pool has stopped asking a queue that still has tasks"
    );
    drop(pool);
    assert!(panics.entries().iter().all(|&panic| panic == "queue"), "G12: the pool has panicked");
    let ran = ran.entries();
    for (n, handle) in handles.into_iter().enumerate() {
        let runs = ran.iter().filter(|&&task| task == n).count();
        assert_eq!(runs, usize::from(handle.join().is_ok()), "G14: task {n}'s handle is wrong");
    }
}

/// G12, G14: no call panics or hangs, and every handle tells the truth.
#[test]
fn any_call_survives_any_fault() {
    use {Call::*, Fault::*};
    let faults = [
        PushPanics,
        PushLoses,
        PushLosesAllButOne,
        PopPanics,
        PopLoses,
        PopKeeps,
        LenPanics,
        LenIsZero,
    ];
    let calls = [Nothing, Cancel, Join, Grow, Shrink, Shutdown, ShutdownNow];
    let others = [Others::Busy].into_iter().chain([Others::Waking; 8]);
    check_each(product(product(faults, calls), others), check);
}

/// G8, G12: a hook's task is lost, and then the only start fails.
#[test]
fn a_stranded_task_that_is_lost_does_not_keep_the_pool_busy() {
    let _watchdog = watchdog();
    let later = Later::<Job, Lossy>::default();
    let own = later.clone();
    let builder = elastic(0, 1).on_worker_start(move |_| {
        own.pool().execute(|| ()).unwrap();
        fail("set-up");
    });
    let is_broken = Arc::new(AtomicBool::new(true));
    let pool =
        start_with(builder, Lossy { jobs: VecDeque::new(), fault: Fault::PushLoses, is_broken });
    later.set(&pool);
    assert!(pool.execute(|| ()).is_err());
    pool.wait_idle().unwrap();
    terminate(&pool);
}

/// G8: the worker has left without the task, and a destructor runs it once the pool is terminated.
#[test]
fn a_wait_for_termination_covers_a_destructor_that_runs_a_kept_task() {
    let (_watchdog, gate) = (watchdog(), Gate::new());
    let is_broken = Arc::new(AtomicBool::new(true));
    let queue = Lossy { jobs: VecDeque::new(), fault: Fault::PopKeeps, is_broken };
    let pool = start_with(fixed(1, 1).prestart(false), queue);
    let pass = gate.pass();
    on_worker(&pool, |pool| {
        let kept = pool.submit(pass).unwrap();
        at_thread_exit(|| kept.join().unwrap());
    });
    pool.shutdown();
    gate.wait_for(1);
    let waiter = blocked(&pool, |pool| pool.wait_terminated());
    gate.open();
    waiter.join().unwrap().unwrap();
}
