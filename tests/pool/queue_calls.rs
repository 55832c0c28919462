//! When the pool calls a queue's `check`, `reserve` and `shrink_to`, and whose panics they are.

use std::collections::{TryReserveError, VecDeque};
use std::sync::Mutex;

use selvedge::{Builder, Job, JoinError, Pool, Queue, Reason, Task};

use crate::cases::{check_each, product};
use crate::custom::{Bytes, HOLD};
use crate::fixtures::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Call {
    Len,
    Pop,
    Reserve(usize),
    ShrinkTo { slots: usize, held: usize },
}

/// Oldest first. It tells a closure of its calls, and its `check` panics if it `REFUSES`.
struct Spy<T, const REFUSES: bool>(VecDeque<T>, Box<dyn Fn(Call) + Send>);

fn spy<T>(watcher: impl Fn(Call) + Send + 'static) -> Spy<T, false> {
    Spy(VecDeque::new(), Box::new(watcher))
}

impl<T: Task, const REFUSES: bool> Queue<T> for Spy<T, REFUSES> {
    fn push(&mut self, task: T) {
        self.0.push_back(task);
    }

    fn pop(&mut self) -> Option<T> {
        self.1(Call::Pop);
        self.0.pop_front()
    }

    fn len(&self) -> usize {
        self.1(Call::Len);
        self.0.len()
    }

    fn reserve(&mut self, slots: usize) -> Result<(), TryReserveError> {
        self.1(Call::Reserve(slots));
        Ok(())
    }

    fn shrink_to(&mut self, slots: usize) {
        self.1(Call::ShrinkTo { slots, held: self.0.len() });
    }

    fn check(_: &T) {
        REFUSES.then(|| fail("check"));
    }
}

/// G1, G12: whether or not the task would have had to wait in the queue.
#[test]
fn every_submit_is_checked_once() {
    type Form = fn(&Pool<Job, Spy<Job, true>>) -> Option<Reason>;
    let forms: [Form; 8] = [
        |pool| refusal(pool.execute(|| ())),
        |pool| refusal(pool.try_execute(|| ())),
        |pool| refusal(pool.execute_timeout(|| (), HOUR)),
        |pool| refusal(pool.execute_or_run(|| ())),
        |pool| refusal(pool.submit(|| ())),
        |pool| refusal(pool.try_submit(|| ())),
        |pool| refusal(pool.submit_timeout(|| (), HOUR)),
        |pool| match pool.map([()], drop).next() {
            Some(Err(JoinError::Refused(reason))) => Some(reason),
            _ => None,
        },
    ];
    let builders: [fn() -> Builder; 4] =
        [|| fixed(1, 1), || fixed(1, 0), || elastic(0, 1), || fixed(1, 1).inline()];
    check_each(product(0..forms.len(), 0..builders.len()), |(form, builder)| {
        let (builder, panics) = reporting(builders[builder]());
        let pool = start_with(builder, Spy(VecDeque::new(), Box::new(drop)));
        assert!((0..20).all(|_| forms[form](&pool) == Some(Reason::QueuePanicked)));
        assert_eq!((panics.entries(), totals(&pool)), (vec!["check"; 20], [0, 0, 0, 20]));
    });
}

/// Runs bursts of tasks of `N` bytes, each with whether it is a spike that should be given back.
fn check_bursts<const N: usize>(builder: Builder, slots: usize, bursts: &[(usize, bool)]) {
    let (calls, mut expected) = (Log::new(), vec![Call::Reserve(slots)]);
    let log = calls.hook();
    let watcher = move |call| _ = (!matches!(call, Call::Len | Call::Pop)).then(|| log(call));
    let pool = start_with(builder, spy::<Bytes<N>>(watcher));
    for &(tasks, is_a_spike) in bursts {
        let held = HOLD.lock();
        (0..tasks).for_each(|_| pool.try_execute(Bytes([0; N])).unwrap());
        drop(held);
        pool.wait_idle().unwrap();
        pool.resize(1, 1).unwrap();
        expected.extend(is_a_spike.then_some(Call::ShrinkTo { slots, held: 0 }));
        assert_eq!(calls.entries(), expected, "G15: after {tasks} tasks of {N} bytes");
    }
}

/// G5, G15: it is bytes beyond the reservation that count, and a few of those are kept.
#[test]
fn a_queue_shrinks_once_for_each_spike() {
    let _watchdog = watchdog();
    let unbounded = || fixed(1, 0).unbounded_queue();
    check_bursts::<0>(unbounded(), 1, &[(5000, false)]);
    check_bursts::<1>(unbounded(), 1, &[(5000, false)]);
    check_bursts::<4096>(unbounded(), 1, &[(16, false), (256, true), (1, false), (128, true)]);
    check_bursts::<4096>(unbounded(), 1, &[(16, false); 20]);
    check_bursts::<4096>(elastic(0, 1).unbounded_queue(), 0, &[(16, false), (256, true)]);
    check_bursts::<4096>(fixed(1, 256), 257, &[(257, false); 2]);
}

/// G12: a queue's panic during the build, and that of a destructor which the pool's drop runs.
#[test]
fn some_panics_reach_the_caller() {
    check_each([Call::Len, Call::Pop, Call::Reserve(2)], |faulty| {
        let (builder, panics) = reporting(fixed(1, 1));
        let mut queue = spy::<Job>(move |call| _ = (call == faulty).then(|| fail("queue")));
        queue.push(Job::from(|| ()));
        assert!(unwinds(|| _ = builder.build_with_queue(queue)), "G12: a build hides a panic");
        assert_eq!(panics.entries(), [""; 0]);
    });
    check_each(["queue", "on_worker_start", "on_worker_stop", "spawn_with", "on_panic"], |owner| {
        let guard = |of| Mutex::new((of == owner).then(|| on_drop(|| fail("destructor"))));
        let [queue, start, stop, spawn, on_panic] =
            ["queue", "on_worker_start", "on_worker_stop", "spawn_with", "on_panic"].map(guard);
        let log = Log::new();
        let (reported, joined) = (log.hook(), log.task("joined"));
        let builder = fixed(1, 1)
            .on_worker_start(move |_| _ = &start)
            .on_worker_stop(move |_| _ = &stop)
            .spawn_with(move |_, thread, body| (&spawn, thread.spawn(body)).1)
            .on_panic(move |_| (&on_panic, reported("reported")).1);
        let pool = start_with(builder, spy::<Job>(move |_| _ = &queue));
        pool.execute(|| at_thread_exit(joined)).unwrap();
        assert!(unwinds(|| drop(pool)), "G12: a drop hides a panic");
        assert_eq!(log.entries(), ["joined"]);
    });
}
