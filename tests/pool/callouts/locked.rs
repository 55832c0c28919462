//! The code that runs under the pool's lock: a queue's methods and its keys' comparisons. Each call
//! of a fixed script panics in turn.

use std::cell::Cell;
use std::cmp::{Ordering, Reverse};
use std::collections::VecDeque;
use std::sync::atomic::{AtomicIsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, mpsc};

use selvedge::{Builder, Handle, Job, Pool, Ranked, State, Task, stop_requested};

use super::faulty::{Exit, Faulty, Method, Numbered, Order};
use crate::cases::{check_each, product};
use crate::custom::{self, Watched, Wrapper};
use crate::fixtures::*;
use crate::handles::is_cancelled;

/// A `pop` that panics so many times in a row costs the pool its queue.
const TOO_MANY: isize = 8;

/// So many tasks take more storage than a pool keeps.
const SPIKE: usize = 300 * 1024 / size_of::<Numbered>();

/// What the queue gives up after the last of its panics.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Salvage {
    Nothing,
    TheNext,
    Everything,
    Panics,
}

const SALVAGES: [Salvage; 4] =
    [Salvage::Nothing, Salvage::TheNext, Salvage::Everything, Salvage::Panics];

/// A method, how many times in a row it panics, and what follows.
type Fault = ((Method, isize), Salvage);

/// How the queue is emptied.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Ending {
    Drain,
    ShutdownNow,
    /// A start hook has filled it, and then fails.
    Stranded,
}

/// A pool with a faulty queue, and what has happened to it.
#[derive(Clone)]
struct Trial {
    later: Later<Numbered, Faulty>,
    /// How many calls of the faulty method come before it panics. It is negative afterwards.
    fuse: Arc<AtomicIsize>,
    thrown: Log<&'static str>,
    reported: Log<&'static str>,
    /// If this is set, each report first submits and joins a task, which adds to it.
    follow_ups: Option<Log<()>>,
    ran: Log<usize>,
    exits: Log<(usize, Exit)>,
    dropped: Log<()>,
}

impl Trial {
    fn new() -> Self {
        Self {
            later: Later::default(),
            fuse: Arc::new(AtomicIsize::new(isize::MAX)),
            thrown: Log::new(),
            reported: Log::new(),
            follow_ups: None,
            ran: Log::new(),
            exits: Log::new(),
            dropped: Log::new(),
        }
    }

    fn start(&self, builder: Builder, order: Order, fault: Fault) -> Arc<Pool<Numbered, Faulty>> {
        let ((faulty, times), salvage) = fault;
        let Self { later, fuse, thrown, reported, follow_ups, dropped, .. } = self.clone();
        let mut queue = Faulty::new(order, move |method, _| {
            let message = match method {
                Method::Drop => return dropped.push(()),
                Method::Salvage if salvage == Salvage::Panics => "salvage",
                _ if method == faulty && (1 - times..=0).contains(&fuse.fetch_sub(1, SeqCst)) => {
                    "queue"
                }
                _ => return,
            };
            thrown.push(message);
            fail(message);
        });
        let fuse = self.fuse.clone();
        queue.exits = self.exits.clone();
        queue.salvages = Box::new(move || match salvage {
            _ if fuse.load(SeqCst) > -times => 0,
            Salvage::Nothing | Salvage::Panics => 0,
            Salvage::TheNext => 1,
            Salvage::Everything => usize::MAX,
        });
        let builder = builder.on_panic(move |payload| {
            let _no_lock_is_held = later.pool().stats();
            if let Some(log) = &follow_ups {
                let (job, handle) = Job::with_handle(log.task(()));
                later.pool().execute(job).unwrap();
                handle.join().unwrap();
            }
            reported.push(*payload.downcast().unwrap());
        });
        let pool = start_with(builder, queue);
        self.later.set(&pool);
        pool
    }

    /// The task's destructor takes the pool's lock, so a shell must not be dropped under it.
    fn submit(&self, number: usize) -> Handle<()> {
        let (pool, (job, handle)) = (self.later.pool(), Job::with_handle(self.ran.task(number)));
        let weak = Arc::downgrade(&pool);
        let guard = on_drop(move || _ = weak.upgrade().map(|pool| pool.stats()));
        pool.try_execute(Numbered(Some(number), Wrapper(job, Some(guard)))).unwrap();
        handle
    }

    fn has_left(&self, number: usize, exit: Exit) -> bool {
        self.exits.entries().contains(&(number, exit))
    }

    fn has_lost_its_queue(&self) -> bool {
        !self.dropped.entries().is_empty()
    }

    /// Has the pool push, withdraw for a join and sweep, and leaves [`KEPT`] and a shell in the queue.
    fn fill(&self) -> [Handle<()>; KEPT.len()] {
        let cancel = |handle: Handle<()>| {
            assert!(handle.cancel() || self.has_lost_its_queue());
            assert!(is_cancelled(handle));
        };
        let [a, b, c, d, e] = [0, 1, 2, 3, 4].map(|number| self.submit(number));
        assert!(a.join().is_ok());
        [c, e].into_iter().for_each(cancel);
        let [f, g, h] = [5, 6, 7].map(|number| self.submit(number));
        cancel(f);
        let queued = self.later.pool().stats().queued;
        assert!(queued == KEPT.len() || self.has_lost_its_queue(), "G12: a panic changes a count");
        [b, d, g, h]
    }

    /// Tasks run in the order in which they last left the queue. Unless they were salvaged, that is
    /// the queue's own order, however often they were popped and pushed back.
    fn assert_order(&self, order: Order) {
        let ran = Vec::from_iter(self.ran.entries().into_iter().filter(|n| KEPT.contains(n)));
        let exits = self.exits.entries();
        let mut expected = KEPT.to_vec();
        expected.sort_by_key(|&number| exits.iter().rposition(|exit| exit.0 == number));
        assert_eq!(ran, expected, "G10: salvaged tasks do not run next, in their order");
        expected.retain(|&number| !self.has_left(number, Exit::Salvaged));
        (order == Order::NewestFirst).then(|| expected.reverse());
        assert!(expected.is_sorted(), "G10: a queue's panic has reordered tasks: {ran:?}");
    }

    /// Ends the pool, and returns whether its queue has panicked.
    fn finish(self) -> bool {
        let pool = self.later.pool();
        pool.wait_idle().unwrap();
        self.fuse.store(isize::MAX, SeqCst);
        assert_unharmed(&pool);
        terminate(&pool);
        let mut reported = self.reported.entries();
        reported.retain(|&message| message != "start");
        assert_eq!(reported, self.thrown.entries(), "G12: the panics reported");
        !reported.is_empty()
    }
}

/// The tasks that are neither cancelled nor joined.
const KEPT: [usize; 4] = [1, 3, 6, 7];

/// Has the pool's only thread fill the queue, whose panics begin at the nth call of the faulty method.
/// Returns whether there were that many calls.
fn use_every_path(order: Order, fault: Fault, ending: Ending, nth: isize) -> bool {
    let (trial, (sender, handles)) = (Trial::new(), mpsc::channel());
    let own = trial.clone();
    let script = Job::from(move || {
        own.fuse.store(nth, SeqCst);
        let handles = own.fill();
        if ending == Ending::ShutdownNow {
            own.later.pool().shutdown_now().into_iter().for_each(Task::run);
        }
        sender.send(handles).unwrap();
        (ending == Ending::Stranded).then(|| fail("start"));
    });
    let (in_hook, task) = match ending {
        Ending::Stranded => (Mutex::new(Some(script)), Job::from(|| ())),
        _ => (Mutex::new(None), script),
    };
    let builder = fixed(1, 5).prestart(false).on_worker_start(move |_| {
        let script = in_hook.lock().unwrap().take();
        script.into_iter().for_each(Job::run);
    });
    let pool = trial.start(builder, order, fault);
    assert_eq!(pool.execute(task).is_err(), ending == Ending::Stranded);
    let handles = handles.recv().unwrap();
    pool.wait_idle().unwrap();

    for (number, handle) in KEPT.into_iter().zip(handles) {
        assert!(handle.is_finished(), "G1: an idle pool still has task {number}");
        let is_lost = trial.has_left(number, Exit::Dropped);
        assert_eq!(is_cancelled(handle), is_lost, "G1: a queue's panic has lost task {number}");
    }
    if trial.has_lost_its_queue() {
        assert_eq!(fault.0, (Method::Pop, TOO_MANY), "G12: a queue is given up too soon");
    } else {
        trial.assert_order(order);
    }
    trial.finish()
}

/// G1, G10, G12, G13: whichever call panics, tasks, order and counts survive, and neither `on_panic`
/// nor a shell's destructor holds a lock.
#[test]
fn any_call_of_a_queue_can_panic() {
    use {Ending::*, Method::*};
    let faults = product([(Push, 1), (Len, 1), (Pop, 1), (Pop, TOO_MANY)], SALVAGES);
    let queues = product([Order::OldestFirst, Order::NewestFirst], faults);
    check_each(product(queues, [Drain, ShutdownNow, Stranded]), |((order, fault), ending)| {
        let strikes = |&nth: &isize| use_every_path(order, fault, ending, nth);
        assert!((0..).take_while(strikes).count() > 7);
    });
}

/// G2, G12: after a spike, a worker on its way to sleep asks a queue how much it holds, and then to
/// shrink. Whenever a panic there is reported, a task that arrives meanwhile is run.
#[test]
fn any_call_after_a_spike_can_panic() {
    let methods = [(Method::Len, 1), (Method::Len, 2), (Method::ShrinkTo, 1)];
    check_each(product(methods, SALVAGES), |fault| {
        let follow_ups = Log::new();
        let trial = Trial { follow_ups: Some(follow_ups.clone()), ..Trial::new() };
        let pool = trial.start(fixed(1, 5), Order::OldestFirst, fault);
        let fuse = trial.fuse.clone();
        let own = pool.clone();
        let spike = move || {
            (0..SPIKE).for_each(|_| own.execute(Job::from(|| ())).unwrap());
            own.execute(Job::from(move || fuse.store(0, SeqCst))).unwrap();
        };
        pool.execute(Job::from(spike)).unwrap();
        // Any call on the pool could make up for a lost wake-up, so none comes before this wait.
        trial.thrown.wait_for(1);
        std::thread::sleep(MOMENT);
        follow_ups.wait_for(trial.reported.entries().len());
        pool.wait_idle().unwrap();
        let later = trial.submit(0);
        pool.wait_idle().unwrap();
        assert!(later.is_finished(), "G12: a queue is not salvaged after its panic");
        assert!(trial.finish());
    });
}

/// G12: once the pool is being dropped, no later call will come by to report what its queue throws.
#[test]
fn a_queues_last_calls_can_panic() {
    check_each([Method::Pop, Method::Len, Method::ShrinkTo], |faulty| {
        let (builder, reported) = reporting(fixed(1, 0).unbounded_queue());
        let (ran, has_thrown) = (Log::new(), Cell::new(false));
        let progress = ran.clone();
        // The last `pop` comes before the last task, and the other calls after it.
        let due = if faulty == Method::Pop { 1 } else { 2 };
        let queue = Faulty::new(Order::OldestFirst, move |method, _| {
            if method == faulty && progress.entries().len() == due && !has_thrown.replace(true) {
                fail("queue");
            }
        });
        let pool = start_with(builder, queue);
        let gate = hold(&pool, 1);
        (0..SPIKE).for_each(|_| pool.execute(Job::from(|| ())).unwrap());
        (0..2).for_each(|_| pool.execute(Job::from(ran.task(()))).unwrap());
        let dropping = blocked(&Arc::new(()), |()| drop(pool));
        gate.open();
        dropping.join().unwrap();
        assert_eq!(reported.entries(), ["queue"], "G12: a queue's last panic is not reported");
    });
}

/// How the keys' ranks follow from their ids.
#[derive(Clone, Copy, Debug)]
enum Ranks {
    Cycle,
    Rise,
    Fall,
    Tie,
}

impl Ranks {
    fn of(self, id: usize) -> usize {
        match self {
            Self::Cycle => id % 3,
            Self::Rise => id,
            Self::Fall => usize::MAX - id,
            Self::Tie => 0,
        }
    }
}

/// An id, and the two ids that cannot be compared.
struct Key(usize, [usize; 2], Log<()>, Ranks);

impl Ord for Key {
    fn cmp(&self, other: &Self) -> Ordering {
        if [[self.0, other.0], [other.0, self.0]].contains(&self.1) {
            self.2.push(());
            fail("key");
        }
        self.3.of(self.0).cmp(&self.3.of(other.0))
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
    /// More than one node of a `BTreeMap` holds.
    const JOBS: usize = 15;
    let pairs = product(1..=JOBS, 1..=JOBS).into_iter().filter(|(a, b)| a < b);
    let shapes = product([Ranks::Cycle, Ranks::Rise, Ranks::Fall, Ranks::Tie], [0, JOBS / 2 + 1]);
    check_each(product(pairs, shapes), |((a, b), (shape, cancels))| {
        let ((builder, reported), thrown) = (reporting(fixed(1, JOBS)), Log::new());
        let (pool, gate) = (builder.build_ranked().unwrap(), Gate::new());
        let key = |id| Key(id, [a, b], thrown.clone(), shape);
        pool.execute(Ranked::new(key(0), gate.pass())).unwrap();
        gate.wait_for(1);
        let (ran, mut ranks) = (Log::new(), Vec::new());
        let mut handles = Vec::from_iter((1..=JOBS).map(|id| {
            let panics = thrown.entries().len();
            let handle = pool.submit_ranked(key(id), ran.task(id));
            if id > cancels && thrown.entries().len() == panics {
                ranks.push((panics, Reverse(shape.of(id)), id));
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
        assert_eq!(totals(&pool), [(1 + JOBS - cancels) as u64, 0, cancels as u64, 0]);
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
