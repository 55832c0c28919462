//! Sixteen submitters use every operation at once, on one random pool after another.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use fastrand::Rng;
use selvedge::{Builder, Handle, Job, JoinError, Pool, Reason, Rejected, State};

use crate::ledger::{FATES, Fate, Ledger, Tally, job, take_back};
use crate::random_pool::{self, Events, MAX_WORKERS, bounds, count};
use crate::support::watchdog;
use crate::{alone, size};

const SUBMITTERS: usize = 16;
const TASKS_EACH: usize = 500;
const TASKS: usize = SUBMITTERS * TASKS_EACH;

/// What the submitters count in one round.
#[derive(Default)]
struct Counts {
    offered: AtomicUsize,
    resizes: AtomicUsize,
    handed_back: AtomicUsize,
    /// Panics that reached a handle.
    panics_joined: AtomicUsize,
}

struct Round {
    pool: Pool,
    ledger: Ledger,
    counts: Arc<Counts>,
    events: Arc<Events>,
}

impl Round {
    /// Near the end of the round, submitters shut the pool down under each other.
    fn submitter(&self, mut rng: Rng, first_id: usize) -> Vec<(usize, Handle<usize>)> {
        let mut handles = Vec::new();
        for id in first_id..first_id + TASKS_EACH {
            let was_shut_down = self.pool.state() != State::Running;
            match self.offer(&mut rng, id) {
                Ok(handle) => {
                    assert!(!was_shut_down, "task {id} was accepted after a shutdown");
                    handles.extend(handle.map(|handle| (id, handle)));
                }
                Err(reason) => assert!(reason == Reason::ShutDown || !was_shut_down),
            }
            self.interfere(&mut rng, &mut handles);
            let left = TASKS - 1 - self.counts.offered.fetch_add(1, Relaxed);
            let shuts_down = left == 0 || (left < TASKS / 20 && rng.u8(..50) == 0);
            if shuts_down && rng.bool() {
                self.pool.shutdown();
            } else if shuts_down {
                self.pool.shutdown_now().into_iter().for_each(|job| self.handed_back(job));
            }
        }
        handles
    }

    fn offer(&self, rng: &mut Rng, id: usize) -> Result<Option<Handle<usize>>, Reason> {
        let (pool, task) = (&self.pool, self.ledger.task(id, rng.u8(..100) == 0));
        let patience = Duration::from_micros(rng.u64(..200));
        match rng.u8(..12) {
            0..=3 => pool.execute(job(task)).map(|()| None).map_err(refused),
            4 => pool.try_execute(job(task)).map(|()| None).map_err(refused),
            5 => pool.execute_timeout(job(task), patience).map(|()| None).map_err(refused),
            6 => pool.execute_or_run(job(task)).map(|()| None).map_err(refused),
            7 => {
                let oldest = pool.force_execute(job(task)).map_err(refused)?;
                oldest.into_iter().for_each(|job| self.handed_back(job));
                Ok(None)
            }
            8 | 9 => pool.submit(task).map(Some).map_err(refused_closure),
            10 => pool.try_submit(task).map(Some).map_err(refused_closure),
            _ => pool.submit_timeout(task, patience).map(Some).map_err(refused_closure),
        }
    }

    fn interfere(&self, rng: &mut Rng, handles: &mut Vec<(usize, Handle<usize>)>) {
        match rng.u16(..1000) {
            0..50 => {
                if let Some((id, _)) = handles.last().filter(|(_, handle)| handle.cancel()) {
                    self.ledger.record(*id, Fate::Cancelled);
                }
            }
            50..70 => drop(handles.pop()),
            70..75 => handles.pop().into_iter().for_each(|(id, handle)| self.join(id, handle)),
            75..77 => {
                let (core, max) = bounds(rng);
                match self.pool.resize(core, max) {
                    Ok(()) => count(&self.counts.resizes),
                    Err(error) => assert_ne!(self.pool.state(), State::Running, "{error}"),
                }
            }
            77..79 => _ = self.pool.wait_idle_timeout(Duration::from_micros(100)),
            79..100 => {
                let stats = self.pool.stats();
                assert!(stats.active <= stats.workers && stats.workers <= MAX_WORKERS, "{stats:?}");
            }
            _ => {}
        }
    }

    fn handed_back(&self, job: Job) {
        count(&self.counts.handed_back);
        take_back(job, Fate::HandedBack);
    }

    fn join(&self, id: usize, handle: Handle<usize>) {
        match (handle.join(), self.ledger.fate(id)) {
            (Ok(value), Fate::Returned | Fate::HandedBack) => assert_eq!(value, id),
            (Err(JoinError::Panicked(_)), Fate::Panicked) => count(&self.counts.panics_joined),
            (Err(JoinError::Cancelled), Fate::Cancelled) => {}
            mismatch => panic!("the handle and the fate of task {id} differ: {mismatch:?}"),
        }
    }

    fn run(self, rng: &mut Rng) -> Tally {
        thread::scope(|scope| {
            for first_id in (0..SUBMITTERS).map(|n| n * TASKS_EACH) {
                let (round, rng) = (&self, rng.fork());
                scope.spawn(move || {
                    let handles = round.submitter(rng, first_id);
                    round.pool.wait_terminated().unwrap();
                    handles.into_iter().for_each(|(id, handle)| round.join(id, handle));
                });
            }
        });
        let (stats, counts, tally) = (self.pool.stats(), self.counts, self.ledger.audit());
        let [returned, panicked, refused, _, cancelled] = tally.map(|n| n as u64);
        assert_eq!((stats.workers, stats.active, stats.queued), (0, 0, 0));
        assert!(stats.peak_workers <= MAX_WORKERS);
        assert_eq!(stats.completed, returned + panicked);
        assert_eq!((stats.panicked, stats.rejected), (panicked, refused));
        // A task can also be cancelled on its way back, when the pool no longer has it.
        let handed_back = counts.handed_back.load(Relaxed) as u64;
        assert!(stats.cancelled <= cancelled);
        assert_eq!(stats.completed + stats.cancelled + refused + handed_back, TASKS as u64);
        let heard = counts.panics_joined.load(Relaxed) + self.events.task_panics.load(Relaxed);
        assert_eq!(heard as u64, panicked);
        self.events.audit();
        tally
    }
}

fn refused(rejected: Rejected<Job>) -> Reason {
    let reason = rejected.reason();
    take_back(rejected.into_task(), Fate::Refused);
    reason
}

fn refused_closure(rejected: Rejected<impl FnOnce() -> usize + Send + 'static>) -> Reason {
    let reason = rejected.reason();
    take_back(job(rejected.into_task()), Fate::Refused);
    reason
}

/// G1, G2, G3, G5, G7, G8, G12, G14: nothing is lost, run twice or left hanging, and the pool's
/// counts agree with the ledger. It goes on until enough tasks have run; refusals are extra.
#[test]
fn every_task_has_one_fate() {
    let (_turn, watchdog, began) = (alone(), watchdog(), Instant::now());
    let (mut total, mut events, mut pools) = (Tally::default(), [0; 4], 0);
    while total[Fate::Returned as usize] + total[Fate::Panicked as usize]
        < size(100_000, 10_000_000)
    {
        watchdog.feed(format!("The seed is {pools}."));
        let (mut rng, counts) = (Rng::with_seed(pools), Arc::<Counts>::default());
        let (pool, seen) = random_pool::build(&mut rng, Builder::build);
        let ledger = Ledger::new(TASKS);
        let round = Round { pool, ledger, counts: counts.clone(), events: seen.clone() };
        let tally = catch_unwind(AssertUnwindSafe(|| round.run(&mut rng)));
        add(&mut total, tally.unwrap_or_else(|_| panic!("The seed is {pools}.")));
        let counted = [&seen.spawns, &seen.failed_spawns, &seen.failed_hooks, &counts.resizes];
        add(&mut events, counted.map(|count| count.load(Relaxed)));
        pools += 1;
    }
    let (fates, [spawns, failed, hooks, resizes]) =
        (Vec::from_iter(FATES.iter().zip(total)), events);
    println!(
        "{fates:?} in {pools} pools, with {spawns} spawns, {failed} failed spawns, {hooks} failed \
         start hooks and {resizes} resizes, in {:.1?}",
        began.elapsed()
    );
    assert!(!total.contains(&0) && !events.contains(&0), "the run left something untried");
}

fn add<const N: usize>(totals: &mut [usize; N], counts: [usize; N]) {
    totals.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
}
