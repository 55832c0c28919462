//! Queues and task types of the user's own.

use std::collections::{BinaryHeap, TryReserveError, VecDeque};
use std::iter::from_fn;

use selvedge::{BuildError, Builder, Growth, Job, Queue, Reason, Task};

use crate::cases::{check_each, product};
use crate::custom::{Scored, Stack};
use crate::fixtures::*;

/// Holds nothing, and logs what it is asked to reserve.
struct Reserving(Log<usize>);

impl Queue<Job> for Reserving {
    fn push(&mut self, _: Job) {}

    fn pop(&mut self) -> Option<Job> {
        None
    }

    fn len(&self) -> usize {
        0
    }

    fn reserve(&mut self, additional: usize) -> Result<(), TryReserveError> {
        self.0.push(additional);
        Ok(())
    }
}

/// G10: workers and `shutdown_now` both follow the queue's order.
#[test]
fn the_queue_chooses_the_order() {
    let _watchdog = watchdog();
    for hand_back in [false, true] {
        let pool = fixed(1, 4).build_with_queue(Stack::default()).unwrap();
        let (gate, ran) = (Gate::new(), Log::new());
        pool.execute(gate.pass()).unwrap();
        gate.wait_for(1);
        (0..4).for_each(|n| pool.execute(ran.task(n)).unwrap());
        if hand_back {
            pool.shutdown_now().into_iter().for_each(Task::run);
        }
        gate.open();
        pool.wait_idle().unwrap();
        assert_eq!(ran.entries(), [3, 2, 1, 0]);
    }
}

/// G15: `build` reserves capacity plus core slots, once.
#[test]
fn storage_is_reserved_at_build() {
    let _watchdog = watchdog();
    for (builder, slots) in
        [(elastic(2, 9).queue_capacity(5), 7), (fixed(2, 5).unbounded_queue(), 2)]
    {
        let reserved = Log::new();
        drop(builder.build_with_queue(Reserving(reserved.clone())).unwrap());
        assert_eq!(reserved.entries(), [slots]);
    }
    let built = fixed(1, usize::MAX / 2).build_with_queue(BinaryHeap::<Scored>::new());
    assert!(matches!(built.unwrap_err().error(), BuildError::QueueTooLarge(_)));
}

/// G1, G10, G15: a custom queue can pass each call on to the one that it wraps. The pool itself
/// makes few of them on a `VecDeque`.
#[test]
fn the_standard_queues_can_be_wrapped() {
    fn check<Q: Queue<usize>>(mut queue: Q, capacity: fn(&Q) -> usize, tasks: usize) {
        // Greatest first, so that oldest first is the same order.
        (0..tasks).rev().for_each(|task| queue.push(task));
        queue.reserve(7).unwrap();
        assert!(capacity(&queue) >= tasks + 7, "G15: a queue reserves too little");
        queue.shrink_to(5);
        assert!(capacity(&queue) >= 5, "G15: a queue shrinks too far");
        assert_eq!(queue.len(), tasks, "G1: a queue loses tasks as it shrinks");
        assert!(from_fn(|| queue.pop()).eq((0..tasks).rev()), "G10: a queue's order");
    }
    check_each(product([0, 3, 20], [0, 2, 9]), |(slots, tasks)| {
        check(VecDeque::with_capacity(slots), VecDeque::capacity, tasks);
        check(BinaryHeap::with_capacity(slots), BinaryHeap::capacity, tasks);
    });
}

/// G1, G10: tasks already in the queue run in its order, though they exceed the capacity.
#[test]
fn a_queue_may_come_with_tasks() {
    let _watchdog = watchdog();
    let ran = Log::new();
    let tasks = || [1, 3, 2].map(|rank| Scored(rank.into(), ran.task(rank).into()));
    drop(fixed(1, 0).build_with_queue(VecDeque::from(tasks())).unwrap());
    drop(fixed(1, 0).build_with_queue(BinaryHeap::from(tasks())).unwrap());
    assert_eq!(ran.entries(), [1, 3, 2, 3, 2, 1]);
}

/// G1: however the build fails, the tasks come back unrun, in the queue's order.
#[test]
fn a_failed_build_hands_the_queues_tasks_back() {
    let _watchdog = watchdog();
    for (builder, cause) in [
        (fixed(0, 1), "at least one worker"),
        (elastic(2, 1), "above max_workers"),
        (elastic(0, usize::MAX), "too large"),
        (elastic(1, 2).growth(Growth::QueueFirst).unbounded_queue(), "never reaches"),
        (fixed(1, 1).name("a\0b"), "contains a NUL"),
        (fixed(1, usize::MAX / 2), "cannot reserve"),
        (Spawns::limit(elastic(2, 2), 1).0, "cannot spawn"),
        (Spawns::limit(elastic(0, 1), 0).0, "cannot spawn"),
        (elastic(1, 1).on_worker_start(|_| fail("oops")), "start hook panicked"),
        (fixed(1, 0).inline().on_worker_start(|_| fail("oops")), "start hook panicked"),
        (elastic(0, 1).on_worker_start(|_| fail("oops")), "cannot spawn"),
    ] {
        let ran = Log::new();
        let tasks = [1, 3, 2].map(|rank| Scored(rank.into(), ran.task(rank).into()));
        let rejected = builder.build_with_queue(BinaryHeap::from(tasks)).unwrap_err();
        assert_eq!(ran.entries(), []);
        let message = rejected.to_string();
        rejected.into_task().into_iter().for_each(Task::run);
        assert_eq!(ran.entries(), [3, 2, 1], "G1: a failed build loses tasks: {message}");
        assert!(message.contains(cause), "{message:?} does not say {cause:?}");
    }
}

impl From<Job> for Scored {
    fn from(job: Job) -> Self {
        Self(7.0, job)
    }
}

/// G1: a typed pool takes whatever converts to its task.
#[test]
fn a_typed_pool_converts_its_argument() {
    let _watchdog = watchdog();
    let pool = fixed(1, 1).build_for::<Scored>().unwrap();
    let (job, handle) = Job::with_handle(|| 42);
    pool.execute(job).unwrap();
    assert_eq!(handle.join().unwrap(), 42);
    pool.shutdown();
    assert_eq!(pool.execute(Job::from(|| ())).unwrap_err().into_task().0, 7.0);
}

/// G1: a job runs once or is dropped once, whether its closure is small, large or over-aligned.
#[test]
fn a_job_holds_any_closure() {
    #[repr(align(128))]
    struct Aligned(u8);

    fn check<C: Send + 'static>(make: fn() -> C, intact: fn(&C) -> bool) {
        let log = Log::new();
        let [run, dropped] = [(); 2].map(|()| {
            let (capture, guard, log) = (make(), on_drop(log.task("dropped")), log.clone());
            Job::from(move || {
                let _guard = guard;
                log.push(if intact(&capture) { "ran" } else { "corrupt" });
            })
        });
        run.run();
        drop(dropped);
        assert_eq!(log.entries(), ["ran", "dropped", "dropped"]);
    }
    check(|| 7u8, |&small| small == 7);
    check(|| [7u64; 100], |large| large == &[7; 100]);
    check(|| Aligned(7), |aligned| aligned.0 == 7 && std::ptr::from_ref(aligned).is_aligned());
}

/// G10: at lengths that no model reaches. Each `stats` moves a batch from the inbox to the queue.
#[test]
fn long_batches_keep_their_order() {
    let _watchdog = watchdog();
    let (pool, ran) = (start(elastic(1, 1).unbounded_queue()), Log::new());
    let gate = hold(&pool, 1);
    let mut tasks = 0;
    for batch in [1, 10, 100, 1_000, 70_000, 1_000, 1] {
        (tasks..tasks + batch).for_each(|n| pool.execute(ran.task(n)).unwrap());
        tasks += batch;
        assert_eq!(pool.stats().queued, tasks);
    }
    gate.open();
    pool.wait_idle().unwrap();
    assert!(ran.entries().into_iter().eq(0..tasks), "G10: out of order");
}

/// G1, G12: the tasks before it have been accepted and run, and it comes back with those after it.
#[test]
fn a_queue_may_come_with_a_task_that_it_refuses() {
    /// Oldest first, for tasks that can be compared with themselves.
    struct Choosy(VecDeque<Scored>);
    impl Queue<Scored> for Choosy {
        fn push(&mut self, task: Scored) {
            self.0.push_back(task);
        }

        fn pop(&mut self) -> Option<Scored> {
            self.0.pop_front()
        }

        fn len(&self) -> usize {
            self.0.len()
        }

        fn check(task: &Scored) {
            _ = task.cmp(task);
        }
    }
    let builders: [fn() -> Builder; 3] =
        [|| fixed(1, 0), || fixed(1, 0).prestart(false), || fixed(0, 0).inline()];
    check_each(product(0..builders.len(), 0..4), |(builder, nan)| {
        let ((builder, panics), ran) = (reporting(builders[builder]()), Log::new());
        let task = |n| Scored(if n == nan { f64::NAN } else { 0.0 }, ran.task(n).into());
        let rejected = builder.build_with_queue(Choosy((0..4).map(task).collect())).unwrap_err();
        assert!(matches!(rejected.error(), BuildError::TaskRefused(Reason::QueuePanicked)));
        assert_eq!((ran.entries(), panics.entries()), (Vec::from_iter(0..nan), vec!["NaN"]));
        rejected.into_task().into_iter().for_each(Task::run);
        assert_eq!(ran.entries(), [0, 1, 2, 3]);
    });
}
