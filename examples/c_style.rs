//! A pool in the style of C's ring-buffer pools: fixed threads, a preallocated ring of plain
//! values, distinct errors for full and closed, and a destructor that drains and joins.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use selvedge::{Latch, Pool, Reason, Task};

const WORKERS: usize = 8;
const RING: usize = 256;

static GATE: LazyLock<Latch> = LazyLock::new(|| Latch::new(1));
static TOTAL: AtomicU64 = AtomicU64::new(0);

/// The ring holds these by value: eight bytes each, and no boxes.
#[derive(Debug, PartialEq)]
struct Add(u64);

impl Task for Add {
    fn run(self) {
        GATE.wait();
        TOTAL.fetch_add(self.0, Relaxed);
    }
}

fn main() -> anyhow::Result<()> {
    let pool = Pool::builder().workers(WORKERS).queue_capacity(RING).build_for::<Add>()?;

    // While the gate is shut, each worker holds one task and the ring takes the rest.
    let room = (WORKERS + RING) as u64;
    for n in 1..=room {
        pool.try_execute(Add(n))?;
    }
    let when_full = pool.try_execute(Add(1000));
    pool.shutdown();
    let when_closed = pool.try_execute(Add(2000));
    let queued = pool.stats().queued;

    GATE.count_down();
    drop(pool);

    for (answer, reason, task) in
        [(when_full, Reason::Full, Add(1000)), (when_closed, Reason::ShutDown, Add(2000))]
    {
        let rejected = answer.expect_err("the pool had to refuse");
        println!("{task:?} came back: {}", rejected.reason());
        assert_eq!((rejected.reason(), rejected.into_task()), (reason, task));
    }

    // The drop waited for every task, so a relaxed load sees all that they did (G11).
    let total = TOTAL.load(Relaxed);
    println!("the ring of {queued} was drained, and 1 + 2 + ... + {room} = {total}");
    assert_eq!((queued, total), (RING, (1..=room).sum()));
    Ok(())
}
