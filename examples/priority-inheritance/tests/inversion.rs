//! Priority inversion, staged under `SCHED_FIFO` on one core.
//!
//! A low-priority thread is preempted by a medium one that spins. A high-priority `try_execute`
//! must return while it still spins. Where `SCHED_FIFO` is not allowed, the test says that it did
//! not run.

#[path = "../../../tests/support/mod.rs"]
mod support;

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::thread;
use std::time::{Duration, Instant};

use selvedge::{Job, Latch, Pool, Queue};
use thread_priority::{
    RealtimeThreadSchedulePolicy, ThreadPriority, ThreadSchedulePolicy,
    set_thread_priority_and_policy, thread_native_id,
};

use support::{until, watchdog};

/// How long the spinner keeps the core if the submitter is stalled behind it.
const LONGEST_SPIN: Duration = Duration::from_millis(200);

#[derive(Clone, Copy)]
enum Priority {
    Lowest = 1,
    Low,
    Medium,
    High,
}

fn set_priority(priority: Priority) -> Result<(), thread_priority::Error> {
    let level = ThreadPriority::Crossplatform((priority as u8).try_into().unwrap());
    let fifo = ThreadSchedulePolicy::Realtime(RealtimeThreadSchedulePolicy::Fifo);
    set_thread_priority_and_policy(thread_native_id(), level, fifo)
}

/// One test, since two would compete for the core.
#[test]
fn a_preempted_thread_does_not_stall_try_execute() {
    let _watchdog = watchdog();
    // Threads inherit the core, and the priority too.
    assert!(core_affinity::set_for_current(core_affinity::get_core_ids().unwrap()[0]));
    if let Err(error) = set_priority(Priority::High) {
        // The harness would capture `eprintln!`.
        writeln!(io::stderr(), "NOT RUN: SCHED_FIFO is not allowed here ({error})").unwrap();
        return;
    }
    with_a_preempted_waiter();
    with_a_preempted_lock_holder();
}

/// A thread in `wait_idle` is woken, and gets no CPU. When the pool next goes idle, its worker
/// notifies the same condvar, with the pool's lock held. glibc's would wait there for that thread.
fn with_a_preempted_waiter() {
    let pool = Pool::new(1).unwrap();
    let gate = Arc::new(Latch::new(1));
    let held = gate.clone();
    pool.try_execute(move || held.wait()).unwrap();
    thread::scope(|scope| {
        scope.spawn(|| {
            set_priority(Priority::Low).unwrap();
            pool.wait_idle().unwrap();
        });
        until_all_others_are_blocked();
        let submit = || {
            gate.count_down();
            for _ in 0..3 {
                pool.wait_idle().unwrap();
                pool.try_execute(|| ()).unwrap();
            }
        };
        assert!(ends_beside_a_spinner(submit), "a preempted waiter stalled try_execute");
    });
}

/// A worker is preempted inside `pop`, which runs under the pool's lock.
fn with_a_preempted_lock_holder() {
    let trap = Arc::new(Trap::default());
    let queue = SlowQueue { jobs: VecDeque::new(), trap: trap.clone() };
    let builder = Pool::builder().workers(1);
    let builder = builder.on_worker_start(|_| set_priority(Priority::Low).unwrap());
    let pool = builder.build_with_queue(queue).unwrap();
    pool.try_execute(|| ()).unwrap();
    until(|| trap.is_entered.load(SeqCst));
    let submit = || {
        trap.may_leave.store(true, SeqCst);
        pool.try_execute(|| ()).unwrap();
    };
    assert!(ends_beside_a_spinner(submit), "a preempted lock holder stalled try_execute");
}

fn until_all_others_are_blocked() {
    set_priority(Priority::Lowest).unwrap();
    set_priority(Priority::High).unwrap();
}

/// Whether `call` returns while a thread of medium priority still takes all the CPU that it can.
fn ends_beside_a_spinner(call: impl FnOnce()) -> bool {
    let (is_spinning, has_returned) = (AtomicBool::new(false), AtomicBool::new(false));
    thread::scope(|scope| {
        let spinner = scope.spawn(|| {
            set_priority(Priority::Medium).unwrap();
            is_spinning.store(true, SeqCst);
            let start = Instant::now();
            while !has_returned.load(SeqCst) && start.elapsed() < LONGEST_SPIN {
                std::hint::spin_loop();
            }
            has_returned.load(SeqCst)
        });
        until(|| is_spinning.load(SeqCst));
        call();
        has_returned.store(true, SeqCst);
        spinner.join().unwrap()
    })
}

#[derive(Default)]
struct Trap {
    is_entered: AtomicBool,
    may_leave: AtomicBool,
}

/// A queue whose first task stays in `pop` until it may leave.
struct SlowQueue {
    jobs: VecDeque<Job>,
    trap: Arc<Trap>,
}

impl Queue<Job> for SlowQueue {
    fn push(&mut self, job: Job) {
        self.jobs.push_back(job);
    }

    fn pop(&mut self) -> Option<Job> {
        let job = self.jobs.pop_front()?;
        self.trap.is_entered.store(true, SeqCst);
        until(|| self.trap.may_leave.load(SeqCst));
        Some(job)
    }

    fn len(&self) -> usize {
        self.jobs.len()
    }
}
