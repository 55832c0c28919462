//! The code that runs under the pool's lock: a queue's methods and its keys' comparisons. Each call
//! of a fixed script panics in turn.

use std::cmp::{Ordering, Reverse};
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicIsize, Ordering::SeqCst};

use selvedge::{Builder, Handle, Job, Pool, Queue, Ranked, State, Task, stop_requested};

use crate::cases::{check_each, product};
use crate::custom::{self, Watched};
use crate::fixtures::*;
use crate::handles::is_cancelled;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Method {
    /// It panics once it has stored the task.
    Push,
    Pop,
    Len,
    ShrinkTo,
}

/// What the queue does after its panic.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Salvage {
    Nothing,
    Everything,
    Panics,
}

const SALVAGES: [Salvage; 3] = [Salvage::Nothing, Salvage::Everything, Salvage::Panics];

/// How the queue is emptied.
#[derive(Clone, Copy, Debug)]
enum Ending {
    Drain,
    ShutdownNow,
}

/// Oldest first, with one panic.
struct Faulty {
    jobs: VecDeque<Job>,
    method: Method,
    salvage: Salvage,
    /// How many calls of that method come before the panic. It is negative afterwards.
    fuse: Arc<AtomicIsize>,
}

impl Faulty {
    fn enter(&self, method: Method) {
        (method == self.method && self.fuse.fetch_sub(1, SeqCst) == 0).then(|| fail("queue"));
    }
}

impl Queue<Job> for Faulty {
    fn push(&mut self, job: Job) {
        self.jobs.push_back(job);
        self.enter(Method::Push);
    }

    fn pop(&mut self) -> Option<Job> {
        self.enter(Method::Pop);
        self.jobs.pop_front()
    }

    fn len(&self) -> usize {
        self.enter(Method::Len);
        self.jobs.len()
    }

    fn shrink_to(&mut self, _: usize) {
        self.enter(Method::ShrinkTo);
    }

    fn salvage(&mut self) -> Vec<Job> {
        (self.salvage == Salvage::Panics).then(|| fail("salvage"));
        let tasks = if self.salvage == Salvage::Everything { self.jobs.len() } else { 0 };
        self.jobs.drain(..tasks).collect()
    }
}

/// Runs a script on a pool whose queue panics in its nth call of a method, and checks the reports.
/// Returns whether there were that many calls.
fn with_a_fault(
    builder: Builder,
    (method, salvage): (Method, Salvage),
    nth: isize,
    script: impl FnOnce(&Arc<Pool<Job, Faulty>>),
) -> bool {
    let (later, panics) = (Later::<Job, Faulty>::default(), Log::<&str>::new());
    let (own, log) = (later.clone(), panics.clone());
    let builder = builder.on_panic(move |payload| {
        let _no_lock_is_held = own.pool().stats();
        log.push(*payload.downcast().unwrap());
    });
    let fuse = Arc::new(AtomicIsize::new(isize::MAX));
    let faulty = Faulty { jobs: VecDeque::new(), method, salvage, fuse: fuse.clone() };
    let pool = start_with(builder, faulty);
    later.set(&pool);
    fuse.store(nth, SeqCst);
    script(&pool);
    terminate(&pool);
    let struck = fuse.swap(-1, SeqCst) < 0;
    let expected = usize::from(struck) * if salvage == Salvage::Panics { 2 } else { 1 };
    assert_eq!(panics.entries(), ["queue", "salvage"][..expected], "G12: the panics reported");
    struck
}

/// Has the pool push, sweep, withdraw for a join, and pop past a shell.
fn use_every_path(pool: &Arc<Pool<Job, Faulty>>, salvage: Salvage, ending: Ending) {
    on_worker(pool, |pool| on_worker(pool, |_| ()));
    let (gate, ran) = (hold(pool, 1), Log::new());
    let submit = |n| pool.try_submit(ran.task(n)).unwrap();
    let cancel = |handle: Handle<()>| assert!(handle.cancel() && is_cancelled(handle));
    let [a, b, c, d, e] = [0, 1, 2, 3, 4].map(submit);
    [a, c, e].into_iter().for_each(cancel);
    let [f, g, h] = [5, 6, 7].map(submit);
    cancel(f);
    assert_eq!(gauges(pool), (1, 1, 4), "G12: a panic has changed a count");
    if let Ending::ShutdownNow = ending {
        pool.shutdown_now().into_iter().for_each(Task::run);
    }
    gate.open();
    [b, d, g, h].into_iter().for_each(|handle| handle.join().unwrap());
    // Salvaged tasks run next, even ahead of those that a sweep had already taken out.
    let order = if salvage == Salvage::Everything { ran.sorted() } else { ran.entries() };
    assert_eq!(order, [1, 3, 6, 7], "G10: a queue's panic has lost or reordered tasks");
    assert_unharmed(pool);
}

/// G1, G10, G12, G13: whichever call panics, tasks, order and counts survive, and `on_panic` holds
/// no lock.
#[test]
fn any_call_of_a_queue_can_panic() {
    let faults = product([Method::Push, Method::Pop, Method::Len], SALVAGES);
    check_each(product(faults, [Ending::Drain, Ending::ShutdownNow]), |(fault, ending)| {
        let strikes = |&nth: &isize| {
            with_a_fault(fixed(1, 5), fault, nth, |pool| use_every_path(pool, fault.1, ending))
        };
        assert!((0..).take_while(strikes).count() > 8);
    });
}

/// G12: the pool asks a queue to shrink after a spike.
#[test]
fn shrink_to_can_panic() {
    check_each(product([Method::ShrinkTo], SALVAGES), |fault| {
        assert!(with_a_fault(fixed(1, 5), fault, 0, |pool| {
            on_worker(pool, |pool| (0..20_000).for_each(|_| pool.execute(|| ()).unwrap()));
            assert_unharmed(pool);
        }));
    });
}

/// An id, and the two ids that cannot be compared.
struct Key(usize, [usize; 2], Log<()>);

impl Ord for Key {
    fn cmp(&self, other: &Self) -> Ordering {
        if [[self.0, other.0], [other.0, self.0]].contains(&self.1) {
            self.2.push(());
            fail("key");
        }
        (self.0 % 3).cmp(&(other.0 % 3))
    }
}

impl PartialOrd for Key {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Key {}

/// G1, G10, G12: a ranked pool loses no task, whichever two keys have no order, in a sweep too. The
/// tasks that it took between two panics keep their order.
#[test]
fn any_comparison_of_keys_can_panic() {
    let pairs = product(1..=7, 1..=7).into_iter().filter(|(a, b)| a < b);
    check_each(product(pairs, [0, 4]), |((a, b), cancels)| {
        let ((builder, reported), thrown) = (reporting(fixed(1, 7)), Log::new());
        let (pool, gate) = (builder.build_ranked().unwrap(), Gate::new());
        let key = |id| Key(id, [a, b], thrown.clone());
        pool.execute(Ranked::new(key(0), gate.pass())).unwrap();
        gate.wait_for(1);
        let (ran, mut ranks) = (Log::new(), Vec::new());
        let mut handles = Vec::from_iter((1..=7).map(|id| {
            let panics = thrown.entries().len();
            let handle = pool.submit_ranked(key(id), ran.task(id));
            if id > cancels && thrown.entries().len() == panics {
                ranks.push((panics, Reverse(id % 3), id));
            }
            handle
        }));
        assert!(handles.drain(..cancels).all(|handle| handle.unwrap().cancel()));
        gate.open();
        handles.into_iter().for_each(|handle| handle.unwrap().join().unwrap());
        terminate(&pool);
        ranks.sort();
        let expected = Vec::from_iter(ranks.into_iter().map(|(_, _, id)| id));
        let order = Vec::from_iter(ran.entries().into_iter().filter(|id| expected.contains(id)));
        assert_eq!(order, expected, "G10: a key's panic has reordered the other tasks");
        assert_eq!(totals(&pool), [8 - cancels as u64, 0, cancels as u64, 0]);
        assert_eq!(reported.entries().len(), thrown.entries().len(), "G12: the panics reported");
    });
}

/// A thread can read a pool's state, whatever holds its lock.
#[test]
fn the_state_is_read_without_the_lock() {
    let _watchdog = watchdog();
    let (pushing, in_task, answers) = (Gate::new(), Gate::new(), Log::new());
    let pass = pushing.pass();
    let queue = Watched::<VecDeque<Job>>::by(move |method, _| {
        (method == custom::Method::Push).then(&pass);
    });
    // The first task goes to a new worker, and not through the queue.
    let pool = start_with(fixed(1, 1).prestart(false), queue);
    let (own, pass, log) = (pool.clone(), in_task.pass(), answers.hook());
    pool.execute(move || {
        pass();
        log((own.state(), stop_requested()));
    })
    .unwrap();
    let submitter = blocked(&pool, |pool| pool.execute(|| ()).unwrap());
    pushing.wait_for(1);
    in_task.open();
    assert_eq!(pool.state(), State::Running);
    assert_eq!(answers.wait_for(1), [(State::Running, false)]);
    pushing.open();
    submitter.join().unwrap();
}
