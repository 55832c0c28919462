//! A queue that panics costs the pool no worker and no count, and the panic is reported.

use std::cmp::Ordering;
use std::collections::{BinaryHeap, VecDeque};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, mpsc};

use selvedge::{Handle, Job, Pool, Queue, Ranked, Reason, Task};

use crate::cases::{check_each, product};
use crate::custom::{Method, Scored, Stack, Watched};
use crate::fixtures::*;
use crate::handles::is_cancelled;

/// A pool of one worker, whose stack of tasks panics on demand.
struct Faulty {
    pool: Arc<Pool<Job, Watched<Stack>>>,
    /// How many more calls of the faulty method panic.
    faults: Arc<AtomicUsize>,
    panics: Log<&'static str>,
}

impl Faulty {
    fn new(faulty: Method) -> Self {
        let faults = Arc::new(AtomicUsize::new(0));
        let left = faults.clone();
        let queue = Watched::by(move |method, _| {
            if method == faulty && left.try_update(SeqCst, SeqCst, |n| n.checked_sub(1)).is_ok() {
                fail("queue");
            }
        });
        let (builder, panics) = reporting(fixed(1, 4));
        Self { pool: start_with(builder, queue), faults, panics }
    }
}

/// G1, G12: a NaN is refused before it can spoil the heap, and the good tasks run in order.
#[test]
fn a_nan_comes_back() {
    let _watchdog = watchdog();
    let (builder, panics) = reporting(fixed(1, 8));
    let (pool, gate, ran) =
        (start_with(builder, BinaryHeap::<Scored>::new()), Gate::new(), Log::new());
    pool.execute(Scored(0.0, gate.pass().into())).unwrap();
    gate.wait_for(1);
    for (n, score) in [f64::NAN, 1.0, 3.0, f64::NAN, 2.0].into_iter().enumerate() {
        if let Err(rejected) = pool.execute(Scored(score, ran.task(n).into())) {
            assert_eq!(rejected.reason(), Reason::QueuePanicked);
            rejected.into_task().run();
        }
    }
    gate.open();
    pool.wait_idle().unwrap();
    assert_eq!((ran.entries(), panics.entries()), (vec![0, 3, 2, 4, 1], vec!["NaN"; 2]));
    assert_eq!((gauges(&pool), totals(&pool)), ((1, 0, 0), [4, 0, 0, 2]));
}

/// A task that panics in one of its two comparisons.
#[derive(PartialEq, Eq)]
enum PanicsIn {
    Cmp,
    PartialCmp,
}

impl Task for PanicsIn {
    fn run(self) {}
}

impl Ord for PanicsIn {
    fn cmp(&self, _: &Self) -> Ordering {
        (*self == Self::Cmp).then(|| fail("cmp"));
        Ordering::Equal
    }
}

#[expect(clippy::non_canonical_partial_ord_impl, reason = "a derived one does not call `cmp`")]
impl PartialOrd for PanicsIn {
    fn partial_cmp(&self, _: &Self) -> Option<Ordering> {
        (*self == Self::PartialCmp).then(|| fail("partial_cmp"));
        Some(Ordering::Equal)
    }
}

/// G12: a NaN may show in only one of them, as when the other is derived.
#[test]
fn either_comparison_can_refuse_a_task() {
    let _watchdog = watchdog();
    let pool = start_with(fixed(1, 2), BinaryHeap::<PanicsIn>::new());
    assert_eq!(
        [PanicsIn::Cmp, PanicsIn::PartialCmp].map(|task| refusal(pool.execute(task))),
        [Some(Reason::QueuePanicked); 2],
        "G12: a task that cannot be compared is not refused"
    );
    let ranked = fixed(1, 2).build_ranked().unwrap();
    assert_eq!(refusal(ranked.submit_ranked(PanicsIn::Cmp, || ())), Some(Reason::QueuePanicked));
}

/// Panics once, when it first holds two tasks, and then gives them up.
#[derive(Default)]
struct Salvaging {
    jobs: VecDeque<Job>,
    salvaged: bool,
}

impl Queue<Job> for Salvaging {
    fn push(&mut self, job: Job) {
        self.jobs.push_back(job);
        (self.jobs.len() == 2 && !self.salvaged).then(|| fail("push"));
    }

    fn pop(&mut self) -> Option<Job> {
        self.jobs.pop_front()
    }

    fn len(&self) -> usize {
        self.jobs.len()
    }

    fn salvage(&mut self) -> Vec<Job> {
        self.salvaged = true;
        self.jobs.drain(..).collect()
    }
}

/// G10, G12: they keep their order, ahead of what the queue has taken since.
#[test]
fn salvaged_tasks_run_next() {
    let _watchdog = watchdog();
    let (builder, panics) = reporting(fixed(1, 4));
    let (pool, ran) = (start_with(builder, Salvaging::default()), Log::new());
    let gate = hold(&pool, 1);
    (0..4).for_each(|n| pool.execute(ran.task(n)).unwrap());
    gate.open();
    pool.wait_idle().unwrap();
    assert_eq!(ran.entries(), [0, 1, 2, 3], "G10: salvaged tasks are overtaken");
    assert_eq!(panics.entries(), ["push"]);
}

/// G12, G14: a `push` that panics has dropped its task, and the handle says so.
#[test]
fn a_failed_push_costs_only_its_task() {
    let _watchdog = watchdog();
    let faulty = Faulty::new(Method::Push);
    let gate = hold(&faulty.pool, 1);
    let before = faulty.pool.submit(|| 1).unwrap();
    faulty.faults.store(1, SeqCst);
    assert!(is_cancelled(faulty.pool.submit(|| 2).unwrap()));
    let after = faulty.pool.submit(|| 3).unwrap();
    gate.open();
    assert_eq!([before, after].map(|handle| handle.join().unwrap()), [1, 3]);
    assert_unharmed(&faulty.pool);
    assert_eq!(faulty.panics.entries(), ["queue"]);
}

/// Who is first to call `pop`.
#[derive(Clone, Copy, Debug)]
enum Popper {
    Worker,
    Sweep,
    ShutdownNow,
}

/// The only worker queues tasks far beyond the capacity. It cancels or joins each, newest first.
fn withdraw_from_every_depth<Q: Queue<Job>>(pool: &Pool<Job, Q>) {
    let tasks = 10 * pool.stats().capacity.unwrap();
    let handles = Vec::from_iter((0..tasks).map(|n| pool.submit(move || n).unwrap()));
    for (ahead, handle) in handles.into_iter().enumerate().rev() {
        if ahead % 2 == 1 {
            assert!(handle.cancel());
        } else {
            assert_eq!(handle.join().unwrap(), ahead);
        }
        assert_eq!(pool.stats().queued, ahead, "G14: a withdrawn task keeps its place");
    }
}

/// G10, G12, G14: seven panics in a row lose nothing. With no end to them the queue is dropped, and
/// the pool goes on without it, oldest first. A worker's join still runs what no other will (G13).
#[test]
fn a_broken_queue_is_replaced() {
    let poppers = [Popper::Worker, Popper::Sweep, Popper::ShutdownNow];
    check_each(product(poppers, [7, usize::MAX]), |(popper, faults)| {
        let faulty = Faulty::new(Method::Pop);
        let gate = hold(&faulty.pool, 1);
        let mut handles = Vec::from_iter((0..4).map(|_| faulty.pool.submit(|| ()).unwrap()));
        faulty.faults.store(faults, SeqCst);
        match popper {
            Popper::Worker => {}
            Popper::Sweep => assert!(handles.drain(..3).all(|handle| handle.cancel())),
            Popper::ShutdownNow => faulty.pool.shutdown_now().into_iter().for_each(Task::run),
        }
        gate.open();
        assert_unharmed(&faulty.pool);
        assert!(handles.into_iter().all(|handle| is_cancelled(handle) == (faults > 7)));
        if let Popper::Sweep = popper {
            assert_eq!(faulty.panics.entries().len(), faults - faulty.faults.load(SeqCst));
        } else {
            assert_eq!(faulty.panics.entries().len(), faults.min(8));
        }
        if !matches!(popper, Popper::ShutdownNow) {
            let (gate, ran) = (hold(&faulty.pool, 1), Log::new());
            (0..3).for_each(|n| faulty.pool.execute(ran.task(n)).unwrap());
            gate.open();
            assert_eq!(ran.wait_for(3), if faults > 7 { [0, 1, 2] } else { [2, 1, 0] });
            on_worker(&faulty.pool, |pool| {
                withdraw_from_every_depth(pool);
                let handed_back = pool.submit(|| 2).unwrap();
                let _jobs = pool.shutdown_now();
                assert_eq!(handed_back.join().unwrap(), 2);
            });
        }
    });
}

/// G13, G14: whichever `pop` is the first of those that cost the pool its queue, a task can join the
/// tasks that were behind it. That includes a `pop` of the sweep that follows the task's own.
#[test]
fn a_task_can_join_those_that_a_broken_queue_has_lost() {
    check_each(product(0..=2, 0..8), |(shells, good_pops)| {
        let pops = AtomicUsize::new(0);
        let queue = Watched::<VecDeque<Job>>::by(move |method, _| {
            (method == Method::Pop && pops.fetch_add(1, SeqCst) >= good_pops).then(|| fail("pop"));
        });
        // The worker's first task does not go through the queue.
        let pool = start_with(fixed(1, 4).prestart(false), queue);
        let (gate, (job, last)) = (hold(&pool, 1), Job::with_handle(|| ()));
        let first = pool.submit(|| _ = last.join()).unwrap();
        let cancelled = Vec::from_iter((0..shells).map(|_| pool.submit(|| ()).unwrap()));
        pool.execute(job).unwrap();
        assert!(cancelled.iter().all(Handle::cancel));
        gate.open();
        assert_eq!(first.join().is_ok(), good_pops > 0, "G14: the first task's fate");
        pool.wait_idle().unwrap();
        assert_eq!(gauges(&pool), (1, 0, 0), "G12: a broken queue changes a count");
    });
}

/// G3, G12, G14: until the broken queue has been dropped, a worker can cancel or join its tasks, and
/// new ones can be cancelled. Neither takes the place of another.
#[test]
fn a_withdrawal_during_the_replacement_strands_no_task() {
    check_each([true, false], |cancels| {
        let dropping = Gate::new();
        let guard = on_drop(dropping.pass());
        let queue = Watched::<VecDeque<Job>>::by(move |method, _| {
            let _owned = &guard;
            (method == Method::Pop).then(|| fail("pop"));
        });
        // Each worker's first task does not go through the queue.
        let pool = start_with(fixed(2, 4).prestart(false), queue);
        let (dropping, staying, joining) = (dropping, Gate::new(), Log::new());
        let (sender, handles) = mpsc::channel::<Handle<()>>();
        let (stay, announce) = (staying.pass(), joining.task(()));
        let withdraw = move || {
            let lost = handles.recv().unwrap();
            assert!(!cancels || lost.cancel());
            announce();
            _ = lost.join();
            stay();
        };
        pool.execute(withdraw).unwrap();
        let (popper, lost) = (hold(&pool, 1), pool.submit(|| ()).unwrap());
        popper.open();
        dropping.wait_for(1);

        let [kept, cancelled] = [1, 2].map(|n| pool.submit(move || n).unwrap());
        sender.send(lost).unwrap();
        joining.wait_for(1);
        std::thread::sleep(MOMENT);
        assert!(cancelled.cancel());
        assert_eq!(gauges(&pool), (2, 2, 1), "G12: a lost task takes another's place");
        dropping.open();
        assert_eq!(kept.join().unwrap(), 1);
    });
}

/// An id and a score. It equals itself whatever its score, so no check can find a NaN early.
#[derive(PartialEq)]
struct Sly(usize, f64);

impl Eq for Sly {}

impl Ord for Sly {
    fn cmp(&self, other: &Self) -> Ordering {
        if self.0 != other.0 && (self.1 + other.1).is_nan() {
            fail("NaN");
        }
        self.1.total_cmp(&other.1)
    }
}

impl PartialOrd for Sly {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Counted(Sly);

static RAN: AtomicUsize = AtomicUsize::new(0);
static GATE: Mutex<()> = Mutex::new(());

impl Task for Counted {
    fn run(self) {
        drop(GATE.lock());
        RAN.fetch_add(1, SeqCst);
    }
}

/// G1, G12: both shipped priority queues run every task, wherever a NaN that passed the check is.
#[test]
fn a_hidden_nan_loses_no_task() {
    let _watchdog = watchdog();
    for nan in 0..20 {
        let key = |id| Sly(id, if id == nan { f64::NAN } else { (id * 7 % 20) as f64 });
        let ranked = fixed(1, 20).build_ranked::<Sly>().unwrap();
        let heap = fixed(1, 20).build_with_queue(BinaryHeap::<Counted>::new()).unwrap();
        let gate = GATE.lock();
        for id in 0..20 {
            let task = Counted(key(id));
            ranked.execute(Ranked::new(key(id), || task.run())).unwrap();
            heap.execute(Counted(key(id))).unwrap();
        }
        drop((gate, ranked, heap));
        assert_eq!(RAN.swap(0, SeqCst), 40, "with the NaN at {nan}");
    }
}
