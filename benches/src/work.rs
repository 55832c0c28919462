//! The task that every pool runs, and the tally that shows when all of a run's tasks have.

use std::cmp::Ordering;
use std::hint::black_box;
use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_utils::CachePadded;

/// Words of data in an ordinary task, which makes a capture of 32 bytes.
pub const SMALL: usize = 3;
/// Words of data in a large task, which makes a capture of 256 bytes.
pub const LARGE: usize = 31;

/// What a closure captures.
pub struct Work<const N: usize = SMALL> {
    data: [u64; N],
    steps: u64,
}

impl<const N: usize> Work<N> {
    pub fn new(id: u64, steps: u64) -> Self {
        let seed = (id + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        Self { data: std::array::from_fn(|word| seed.rotate_left(word as u32)), steps }
    }

    /// Spins for its steps, and returns a digest of its data.
    pub fn compute(&self) -> u64 {
        if self.steps > 0 {
            spin(self.steps);
        }
        self.data.iter().fold(0, |digest, word| digest ^ word)
    }

    /// Computes, and adds the digest to the tally.
    pub fn record(self) {
        SHARDS[SHARD.with(|shard| *shard)].fetch_add(self.compute(), Release);
    }

    /// A scattered priority.
    pub fn rank(&self) -> u64 {
        self.data[0] >> 56
    }

    /// What the digests of these tasks add up to.
    pub fn checksum(ids: Range<u64>) -> u64 {
        sum(ids.map(|id| Self::new(id, 0).compute()))
    }
}

/// A task that compares by its priority alone.
pub struct ByRank<T> {
    pub rank: u64,
    pub task: T,
}

impl<T> Ord for ByRank<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.rank.cmp(&other.rank)
    }
}

impl<T> PartialOrd for ByRank<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> PartialEq for ByRank<T> {
    fn eq(&self, other: &Self) -> bool {
        self.rank == other.rank
    }
}

impl<T> Eq for ByRank<T> {}

pub fn sum(digests: impl IntoIterator<Item = u64>) -> u64 {
    digests.into_iter().fold(0, u64::wrapping_add)
}

// Inlined, each pool would get a copy of its own, with a speed of its own.
#[inline(never)]
fn spin(steps: u64) {
    black_box((0..steps).fold(black_box(1_u64), |x, _| (x ^ (x >> 7)).wrapping_mul(0x2545_F491)));
}

/// The steps that take this long on one undisturbed core.
pub fn steps_for(micros: u64) -> u64 {
    const STEPS: u64 = 500_000;
    static PER_MICRO: LazyLock<f64> = LazyLock::new(|| {
        let rate = |_| STEPS as f64 / (timed(|| spin(black_box(STEPS))).as_secs_f64() * 1e6);
        (0..30).map(rate).fold(0.0, f64::max)
    });
    (micros as f64 * *PER_MICRO).round() as u64
}

pub fn timed(f: impl FnOnce()) -> Duration {
    let start = Instant::now();
    f();
    start.elapsed()
}

// One shared counter would cost more than the fastest pools do, so each thread has a cache line.
static SHARDS: [CachePadded<AtomicU64>; 64] = [const { CachePadded::new(AtomicU64::new(0)) }; 64];
static THREADS: AtomicUsize = AtomicUsize::new(0);

thread_local!(static SHARD: usize = THREADS.fetch_add(1, Relaxed) % SHARDS.len());

/// The sum that the tally reaches when certain tasks have each run once.
pub struct Goal(u64);

impl Goal {
    /// For tasks that are yet to be submitted, while no other is under way.
    pub fn new<const N: usize>(ids: Range<u64>) -> Self {
        Self(tally().wrapping_add(Work::<N>::checksum(ids)))
    }

    pub fn is_reached(&self) -> bool {
        tally() == self.0
    }

    /// Sleeps between looks, since spinning would take a core from the pool.
    pub fn wait(&self) {
        let start = Instant::now();
        while !self.is_reached() {
            assert!(start.elapsed() < Duration::from_secs(30), "a task was lost, or ran twice");
            thread::sleep(Duration::from_micros(20));
        }
    }
}

fn tally() -> u64 {
    sum(SHARDS.iter().map(|shard| shard.load(Acquire)))
}

#[test]
fn a_goal_is_reached_only_when_each_task_has_run_once() {
    let run = |id| Work::<SMALL>::new(id, 0).record();
    for (ids, reached) in
        [(&[2, 0, 1][..], true), (&[0, 1], false), (&[0, 1, 1], false), (&[0, 1, 2, 2], false)]
    {
        let goal = Goal::new::<SMALL>(0..3);
        ids.iter().copied().for_each(run);
        assert_eq!(goal.is_reached(), reached, "{ids:?}");
    }
}
