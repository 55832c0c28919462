//! Trees of tasks that submit, join, cancel and detach their subtasks, on random pools.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use fastrand::Rng;
use selvedge::{BuildError, Builder, Handle, Job, Pool, Queue, Ranked, Task};

use crate::random_pool::{self, bounds, count};
use crate::support::watchdog;
use crate::{alone, size};

const DEPTH: u32 = 6;

struct Tree<T: Task, Q: Queue<T>> {
    pool: Pool<T, Q>,
    /// Makes the pool's kind of task from a priority and a job.
    wrap: fn(u8, Job) -> T,
    accepted: AtomicUsize,
    ran: AtomicUsize,
    cancelled: AtomicUsize,
}

impl<T: Task, Q: Queue<T>> Tree<T, Q> {
    /// Submits a node, unless the pool has no worker and cannot start one.
    fn fork(self: &Arc<Self>, rng: &mut Rng, depth: u32) -> Option<Handle<()>> {
        let (tree, own_rng) = (self.clone(), rng.fork());
        let (job, handle) = Job::with_handle(move || tree.visit(own_rng, depth));
        self.pool.execute((self.wrap)(rng.u8(..4), job)).ok()?;
        count(&self.accepted);
        Some(handle)
    }

    fn visit(self: &Arc<Self>, mut rng: Rng, depth: u32) {
        count(&self.ran);
        if rng.u8(..100) == 0 {
            let (core, max) = bounds(&mut rng);
            self.pool.resize(core, max).unwrap();
        }
        let Some(depth) = depth.checked_sub(1) else { return };
        let mut children = [(); 3].map(|()| self.fork(&mut rng, depth).unwrap());
        rng.shuffle(&mut children);
        for child in children {
            match rng.u8(..6) {
                0 if child.cancel() => count(&self.cancelled),
                1 => drop(child),
                _ => child.join().unwrap(),
            }
        }
    }
}

fn grow<T: Task, Q: Queue<T>>(
    seed: u64,
    build: fn(Builder) -> Result<Pool<T, Q>, BuildError>,
    wrap: fn(u8, Job) -> T,
) {
    let mut rng = Rng::with_seed(seed);
    let (pool, events) = random_pool::build(&mut rng, build);
    let (accepted, ran, cancelled) = Default::default();
    let tree = Arc::new(Tree { pool, wrap, accepted, ran, cancelled });
    let root = std::iter::repeat_with(|| tree.fork(&mut rng, DEPTH)).flatten().next();
    root.unwrap().join().unwrap();
    tree.pool.wait_idle().unwrap();

    let Tree { pool, accepted, ran, cancelled, .. } = Arc::into_inner(tree).unwrap();
    let [accepted, ran, cancelled] = [accepted, ran, cancelled].map(|n| n.into_inner() as u64);
    let stats = pool.stats();
    assert_eq!(accepted, ran + cancelled, "seed {seed}");
    assert_eq!((stats.completed, stats.cancelled), (ran, cancelled), "seed {seed}");
    assert_eq!((stats.panicked, stats.active, stats.queued), (0, 0, 0), "seed {seed}");
    drop(pool);
    events.audit();
}

/// G1, G2, G3, G13, G14: no join hangs, and every task runs or is cancelled, and is counted so.
#[test]
fn every_tree_is_finished() {
    let (_turn, watchdog) = (alone(), watchdog());
    for seed in 0..size(30, 3000) as u64 {
        watchdog.feed(format!("The seed is {seed}."));
        grow(seed, Builder::build, |_, job| job);
        grow(seed, Builder::build_ranked, Ranked::new);
    }
}
