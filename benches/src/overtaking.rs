//! How many later tasks get ahead of a submitter that is blocked on a full queue.
//!
//! The submitter shares a core with the only worker, so it wakes late. A rival has another core to
//! itself, and takes each place as it comes free.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use core_affinity::{CoreId, get_core_ids, set_for_current};
use crossbeam_utils::CachePadded;

use crate::cases::Case;
use crate::contender::Spawn;
use crate::stats::{median, quantile};
use crate::work::{SMALL, Work, steps_for};

/// Slower than a submit, so that the rival keeps the queue full.
const TASK_MICROS: u64 = 2;
/// Time for the rival to fill the queue again.
const PAUSE: Duration = Duration::from_micros(100);

/// The rival's calls that have begun, and its tasks that have run.
static CALLED: CachePadded<AtomicU64> = CachePadded::new(AtomicU64::new(0));
static RUN: CachePadded<AtomicU64> = CachePadded::new(AtomicU64::new(0));

/// The median and p99 of the submitter's place: 1 if no later task ran before its own.
pub fn overtaking<P: Spawn>(case: &Case) -> Vec<f64> {
    let cores = get_core_ids().expect("the OS lists its cores");
    let (own_core, rival_core) = (cores[0], cores[cores.len() - 1]);
    let measure = || {
        // The worker inherits this thread's core.
        pin(own_core);
        let (pool, is_over) = (P::build(case.shape), AtomicBool::new(false));
        thread::scope(|scope| {
            scope.spawn(|| {
                pin(rival_core);
                compete(&pool, &is_over);
            });
            let places: Vec<f64> = (0..case.size).map(|_| place(&pool)).collect();
            is_over.store(true, Relaxed);
            places
        })
    };
    // On a thread of its own, so that later cases are not pinned.
    let places = thread::scope(|scope| scope.spawn(measure).join().unwrap());
    vec![median(&places), quantile(&places, 0.99)]
}

fn pin(core: CoreId) {
    if !set_for_current(core) {
        eprintln!("warning: cannot pin a thread, so `overtaking` leaves the cores to the OS");
    }
}

fn compete(pool: &impl Spawn, is_over: &AtomicBool) {
    let steps = steps_for(TASK_MICROS);
    while !is_over.load(Relaxed) {
        CALLED.fetch_add(1, Relaxed);
        pool.run(move || {
            Work::<SMALL>::new(0, steps).compute();
            RUN.fetch_add(1, Relaxed);
        });
    }
}

fn place(pool: &impl Spawn) -> f64 {
    thread::sleep(PAUSE);
    let (sender, receiver) = mpsc::channel();
    let earlier = CALLED.load(Relaxed);
    pool.run(move || sender.send(RUN.load(Relaxed)).unwrap());
    let later = receiver.recv().unwrap().saturating_sub(earlier);
    (later + 1) as f64
}
