//! Each kind of queue keeps its tasks and their order, through long random runs and through a shrink.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, VecDeque};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, mpsc};

use selvedge::{Builder, Handle, Job, Pool, Queue, Ranked, Rejected, Task};

use crate::cases::{check_each, product};
use crate::fixtures::*;
use crate::handles::is_cancelled;

/// A rank, and a reference whose count says how many tasks and shells exist.
type Item = Ranked<(u8, Arc<()>)>;
type Offer<Q> = fn(&Pool<Item, Q>, Item) -> Result<Option<Item>, Rejected<Item>>;

/// So many tasks take more storage than a pool keeps, which is its largest threshold.
const SPIKE: usize = 300 * 1024 / size_of::<Item>();

/// The share of the steps that are submits, and the share of the others that are cancels.
const PHASES: [(f64, f64); 5] = [(0.85, 0.5), (0.2, 0.5), (0.85, 0.5), (0.4, 1.0), (0.1, 0.0)];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Default,
    Ranked,
    Heap,
    OldestFirst,
    NewestFirst,
    /// Its `pop` always panics, so the pool has gone on without it.
    GivenUp,
}

impl Kind {
    const ALL: [Self; 6] = [
        Self::Default,
        Self::Ranked,
        Self::Heap,
        Self::OldestFirst,
        Self::NewestFirst,
        Self::GivenUp,
    ];
}

/// A user's queue. When told to fumble, its next `push` panics, and every task is salvaged.
struct Own(VecDeque<Item>, Kind, Arc<AtomicBool>);

impl Queue<Item> for Own {
    fn push(&mut self, task: Item) {
        self.0.insert(if self.1 == Kind::NewestFirst { 0 } else { self.0.len() }, task);
        self.2.swap(false, SeqCst).then(|| fail("push"));
    }

    fn pop(&mut self) -> Option<Item> {
        (self.1 == Kind::GivenUp).then(|| fail("pop"));
        self.0.pop_front()
    }

    fn len(&self) -> usize {
        self.0.len()
    }

    fn salvage(&mut self) -> Vec<Item> {
        self.0.drain(..if self.1 == Kind::GivenUp { 0 } else { self.0.len() }).collect()
    }
}

/// The shipped heap chooses the order. It holds each task's rank, and its arrival to break ties.
#[derive(Default)]
struct Heap {
    order: BinaryHeap<(u8, Reverse<usize>)>,
    tasks: BTreeMap<usize, Item>,
    arrivals: usize,
}

impl Queue<Item> for Heap {
    fn push(&mut self, task: Item) {
        self.arrivals += 1;
        Queue::push(&mut self.order, (task.key.0, Reverse(self.arrivals)));
        self.tasks.insert(self.arrivals, task);
    }

    fn pop(&mut self) -> Option<Item> {
        let (_, Reverse(arrival)) = Queue::pop(&mut self.order)?;
        self.tasks.remove(&arrival)
    }

    fn len(&self) -> usize {
        Queue::len(&self.order)
    }

    fn shrink_to(&mut self, slots: usize) {
        Queue::shrink_to(&mut self.order, slots);
    }
}

fn with_a_heap(builder: Builder) -> Pool<Item, Heap> {
    builder.build_with_queue(Heap::default()).unwrap()
}

fn unranked(job: Job) -> Item {
    Ranked::new(Default::default(), job)
}

/// It has run a task, and so has given up a queue that cannot pop.
fn with_own_queue(builder: Builder, kind: Kind, fumble: &Arc<AtomicBool>) -> Pool<Item, Own> {
    let pool = builder.build_with_queue(Own(VecDeque::new(), kind, fumble.clone())).unwrap();
    pool.execute(unranked(Job::from(|| ()))).unwrap();
    pool.wait_idle().unwrap();
    pool
}

struct Waiting {
    id: usize,
    rank: u8,
    is_salvaged: bool,
    handle: Handle<()>,
}

/// Has a second thread carry a task, which is cancelled. That start then fails, and queues the shell.
fn strand_a_shell<Q: Queue<Item>>(
    pool: &Pool<Item, Q>,
    set_ups: &SetUps,
    (item, waiting): (Item, Waiting),
) {
    pool.resize(1, 2).unwrap();
    pool.execute(item).unwrap();
    assert!(waiting.handle.cancel());
    pool.resize(1, 1).unwrap();
    set_ups.send(()).unwrap();
    until(|| pool.stats().workers == 1);
}

/// Each message lets one set-up of a second thread go on, and fail.
type SetUps = mpsc::Sender<()>;

fn check<Q: Queue<Item>>(
    pool: Pool<Item, Q>,
    offer: Offer<Q>,
    kind: Kind,
    (fumble, set_ups): (&AtomicBool, &SetUps),
) {
    let capacity = pool.stats().capacity.unwrap();
    let (mut rng, alive) = (fastrand::Rng::with_seed(capacity as u64), Arc::new(()));
    let ((start, started), (end, ends)) = (mpsc::channel(), mpsc::channel());
    let ends = Arc::new(Mutex::new(ends));
    let task = |id, rank| {
        let (start, ends) = (start.clone(), ends.clone());
        let (job, handle) = Job::with_handle(move || {
            start.send(id).unwrap();
            _ = ends.lock().unwrap().recv();
        });
        (Ranked::new((rank, alive.clone()), job), Waiting { id, rank, is_salvaged: false, handle })
    };
    pool.execute(task(0, 0).0).unwrap();
    assert_eq!(started.recv(), Ok(0));

    // In the order in which they should run.
    let mut list = Vec::<Waiting>::new();
    for id in 1..500 + 20 * capacity {
        // By turns the queue fills, and is emptied mostly by the worker or mostly by cancels.
        let (submits, cancels) = PHASES[id / (2 * capacity) % PHASES.len()];
        // With a backlog, the resize would start the thread, and that would carry nothing.
        if list.is_empty() && rng.u8(..4) == 0 {
            strand_a_shell(&pool, set_ups, task(id, 0));
        } else if list.is_empty() || rng.f64() < submits {
            let ((item, new), is_full) = (task(id, rng.u8(..4)), list.len() == capacity);
            let can_fumble = matches!(kind, Kind::OldestFirst | Kind::NewestFirst);
            let fumbles = can_fumble && !is_full && rng.usize(..capacity + 10) == 0;
            fumble.store(fumbles, SeqCst);
            let Ok(displaced) = offer(&pool, item) else {
                assert!(is_full, "G9: a pool with room refuses a task");
                continue;
            };
            assert_eq!(displaced.map(drop).is_some(), is_full, "G5: the queue's capacity");
            assert!(!is_full || is_cancelled(list.remove(0).handle), "G10: who is displaced");
            let place = list.partition_point(|other| match kind {
                Kind::Ranked | Kind::Heap => other.rank >= new.rank,
                Kind::NewestFirst => other.is_salvaged,
                _ => true,
            });
            list.insert(place, new);
            list.iter_mut().for_each(|waiting| waiting.is_salvaged |= fumbles);
        } else if rng.f64() < cancels {
            // Cancels at either end leave rows of shells.
            let places = [0, rng.usize(..list.len()), list.len() - 1];
            assert!(list.remove(rng.choice(places).unwrap()).handle.cancel());
        } else {
            end.send(()).unwrap();
            assert_eq!(started.recv(), Ok(list.remove(0).id), "G10: who runs next");
        }
        // `stats` empties the inbox, which should not always be empty.
        assert!(rng.bool() || pool.stats().queued == list.len(), "G14: the tasks queued");
        let shells = Arc::strong_count(&alive) - list.len() - 2;
        assert!(shells <= list.len() + 1, "G5: {shells} shells for {} tasks", list.len());
    }
    let mut handed_back = pool.shutdown_now().into_iter();
    for waiting in list {
        drop(handed_back.next());
        assert!(is_cancelled(waiting.handle), "G10: the order of the tasks handed back");
    }
    assert!(handed_back.next().is_none(), "G1: a cancelled task is handed back");
}

/// G1, G5, G10, G12, G14: the order is the queue's, salvaged tasks first, and shells stay few.
#[test]
fn every_queue_follows_a_plain_list() {
    check_each(product(Kind::ALL, [2, 5, 13, 40, 150]), |(kind, capacity)| {
        let (fumble, (set_ups, turns)) = (Arc::new(AtomicBool::new(false)), mpsc::channel());
        let (levers, turns) = ((&*fumble, &set_ups), Mutex::new(turns));
        let builder = fixed(1, capacity).on_worker_start(move |index| {
            if index > 0 {
                _ = turns.lock().unwrap().recv();
                fail("set-up");
            }
        });
        fn refusing<Q: Queue<Item>>() -> Offer<Q> {
            |pool, item| pool.try_execute(item).map(|()| None)
        }
        match kind {
            Kind::Default => check(builder.build_for().unwrap(), Pool::force_execute, kind, levers),
            Kind::Ranked => check(builder.build_ranked().unwrap(), refusing(), kind, levers),
            Kind::Heap => check(with_a_heap(builder), refusing(), kind, levers),
            _ => check(with_own_queue(builder, kind, &fumble), refusing(), kind, levers),
        }
    });
}

/// Fills a queue, and cancels so many that it is swept. Then it is drained, or else handed back.
fn check_a_long_queue<Q: Queue<Item>>(pool: Pool<Item, Q>, kind: Kind, is_handed_back: bool) {
    let (gate, ran) = (hold_with(&pool, unranked, 1), Log::new());
    let (rank, is_kept) = (|id: usize| (id % 4) as u8, |id: &usize| id.is_multiple_of(3));
    let handles = Vec::from_iter((0..SPIKE).map(|id| {
        let (job, handle) = Job::with_handle(ran.task(id));
        pool.try_execute(Ranked::new((rank(id), Arc::default()), job)).unwrap();
        handle
    }));
    assert!((0..SPIKE).all(|id| is_kept(&id) || handles[id].cancel()));
    if is_handed_back {
        pool.shutdown_now().into_iter().for_each(Task::run);
    }
    gate.open();
    pool.wait_idle().unwrap();

    let mut expected = Vec::from_iter((0..SPIKE).filter(is_kept));
    match kind {
        Kind::Ranked | Kind::Heap => expected.sort_by_key(|&id| Reverse(rank(id))),
        Kind::NewestFirst => expected.reverse(),
        _ => {}
    }
    assert!(ran.entries() == expected, "G10: a long queue's order has changed");
}

/// G1, G10: what goes through the whole queue does so at any length.
#[test]
fn every_queue_keeps_its_order_when_it_is_long() {
    check_each(product(Kind::ALL, [false, true]), |(kind, back)| {
        let builder = fixed(1, SPIKE);
        match kind {
            Kind::Default => check_a_long_queue(builder.build_for().unwrap(), kind, back),
            Kind::Ranked => check_a_long_queue(builder.build_ranked().unwrap(), kind, back),
            Kind::Heap => check_a_long_queue(with_a_heap(builder), kind, back),
            _ => check_a_long_queue(with_own_queue(builder, kind, &Arc::default()), kind, back),
        }
    });
}

/// One of two workers overflows the queue by `spike` tasks, and cancels them. The other leaves, which
/// shrinks the queue while it holds tasks, a shell and what was salvaged. More tasks follow. Returns
/// the order of the runs.
fn order_after<Q: Queue<Item>>(spike: usize, pool: Pool<Item, Q>, fumble: &AtomicBool) -> Vec<u8> {
    let (pool, ran, staying) = (Arc::new(pool), Log::new(), Gate::new());
    let submit = |pool: &Pool<Item, Q>, rank, task: Job| {
        let (job, handle) = Job::with_handle(|| task.run());
        pool.execute(Ranked::new((rank, Arc::default()), job)).unwrap();
        handle
    };
    let (leaving, own, pass) = (hold_with(&pool, unranked, 1), pool.clone(), staying.pass());
    let overflow = move || {
        let handles = Vec::from_iter((0..spike).map(|_| submit(&own, 0, Job::from(|| ()))));
        handles.iter().for_each(|handle| _ = handle.cancel());
        pass();
    };
    submit(&pool, 0, overflow.into());
    staying.wait_for(1);
    let handles = [0, 1, 2, 3, 4, 5].map(|id| {
        fumble.store(id == 2, SeqCst);
        submit(&pool, id % 2, ran.task(id).into())
    });
    assert!(handles[1].cancel());
    pool.resize(1, 1).unwrap();
    leaving.open();
    until(|| pool.stats().workers == 1);
    (6..9).for_each(|id| _ = submit(&pool, id % 2, ran.task(id).into()));
    staying.open();
    pool.wait_idle().unwrap();
    assert_eq!(ran.sorted(), [0, 2, 3, 4, 5, 6, 7, 8], "G1: a queue loses tasks as it shrinks");
    ran.entries()
}

/// G1, G10: giving back a spike's storage changes nothing for the tasks that are waiting, or for later ones.
#[test]
fn every_queue_can_shrink_around_its_tasks() {
    check_each(Kind::ALL, |kind| {
        let [usual, shrunk] = [0, SPIKE].map(|spike| {
            let (builder, fumble) = (fixed(2, 8), Arc::new(AtomicBool::new(false)));
            match kind {
                Kind::Default => order_after(spike, builder.build_for().unwrap(), &fumble),
                Kind::Ranked => order_after(spike, builder.build_ranked().unwrap(), &fumble),
                Kind::Heap => order_after(spike, with_a_heap(builder), &fumble),
                _ => order_after(spike, with_own_queue(builder, kind, &fumble), &fumble),
            }
        });
        assert_eq!(shrunk, usual, "G10: a queue's order changes as it shrinks");
    });
}
