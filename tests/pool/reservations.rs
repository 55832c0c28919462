//! A queue keeps the storage that `build` reserved, whatever it has been through.

use std::cmp::Ordering;
use std::collections::{BinaryHeap, VecDeque};
use std::time::Duration;

use selvedge::{Handle, Job, Pool, Queue, Task};

use crate::allocations::allocations;
use crate::cases::{check_each, product};
use crate::fixtures::*;

const CAPACITY: usize = 40;
/// So many tasks take more storage than a pool keeps.
const SPIKE: usize = 400;

/// All are equal, but comparing an odd one with another kind panics.
#[repr(align(1024))]
struct Entry {
    job: Job,
    is_odd: bool,
}

impl From<Job> for Entry {
    fn from(job: Job) -> Self {
        Self { job, is_odd: false }
    }
}

impl Task for Entry {
    fn run(self) {
        self.job.run();
    }

    fn job(&self) -> Option<&Job> {
        Some(&self.job)
    }
}

impl Ord for Entry {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.is_odd != other.is_odd).then(|| fail("odd"));
        Ordering::Equal
    }
}

impl PartialOrd for Entry {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Entry {}

/// What the only worker does, once it has queued so many tasks.
#[derive(Clone, Copy, Debug)]
enum Past {
    Nothing,
    CancelsTheFirst,
    CancelsMost,
    CancelsAll,
    Joins,
    IsRefused,
    /// A heap is salvaged.
    SubmitsAnOddOne,
    Resizes,
}

fn submit<Q: Queue<Entry>>(pool: &Pool<Entry, Q>, task: Job) -> Handle<()> {
    let (job, handle) = Job::with_handle(|| task.run());
    pool.execute(job).unwrap();
    handle
}

fn live_through<Q: Queue<Entry>>(pool: &Pool<Entry, Q>, past: Past, tasks: usize) {
    let handles = Vec::from_iter((0..tasks).map(|_| submit(pool, Job::from(|| ()))));
    match past {
        Past::Nothing => {}
        Past::CancelsTheFirst => assert!(handles[0].cancel()),
        Past::CancelsMost => assert!(handles[1..].iter().all(Handle::cancel)),
        Past::CancelsAll => assert!(handles.iter().all(Handle::cancel)),
        Past::Joins => handles.into_iter().for_each(|handle| handle.join().unwrap()),
        Past::IsRefused => while pool.execute_timeout(Job::from(|| ()), Duration::ZERO).is_ok() {},
        Past::SubmitsAnOddOne => {
            pool.execute(Entry { job: Job::from(|| ()), is_odd: true }).unwrap();
        }
        Past::Resizes => {
            pool.resize(0, 3).unwrap();
            pool.resize(1, 1).unwrap();
        }
    }
}

/// How often filling the queue allocates. Each `stats` moves the inbox's tasks to the queue.
fn cost_of_filling<Q: Queue<Entry>>(pool: &Pool<Entry, Q>) -> usize {
    pool.wait_idle().unwrap();
    let _gate = hold(pool, 1);
    allocations(|| {
        for batch in [1, CAPACITY - 1] {
            (0..batch).for_each(|_| pool.try_execute(Job::from(|| ())).unwrap());
            pool.stats();
        }
    })
}

/// A queue may come to the build with storage of its own: none, too little, or more than enough. It
/// may hold tasks too.
fn check<Q: Queue<Entry>>(with_capacity: fn(usize) -> Q) {
    use Past::*;
    let cancels = [CancelsTheFirst, CancelsMost, CancelsAll];
    let pasts = cancels.into_iter().chain([Nothing, Joins, IsRefused, SubmitsAnOddOne, Resizes]);
    let arrivals = product([0, CAPACITY / 2, 2 * CAPACITY], [0, 3]);
    check_each(product(product(pasts, [5, SPIKE]), arrivals), |((past, tasks), (slots, held))| {
        let is_free = |_| {
            let mut queue = with_capacity(slots);
            (0..held).for_each(|_| queue.push(Job::from(|| ()).into()));
            let pool = start_with(fixed(1, CAPACITY), queue);
            let own = pool.clone();
            submit(&pool, Job::from(move || live_through(&own, past, tasks))).join().unwrap();
            // The queue's buffer and the inbox's change places.
            (0..2).all(|_| cost_of_filling(&pool) == 0)
        };
        // parking_lot allocates when a thread first parks.
        assert!((0..3).any(is_free), "G15: a submit allocates within the capacity");
    });
}

/// G15
#[test]
fn the_default_queue_keeps_its_storage() {
    check(VecDeque::with_capacity);
}

/// G15
#[test]
fn a_heap_keeps_its_storage() {
    check(BinaryHeap::with_capacity);
}
