//! A pool that grows as Java's `ThreadPoolExecutor` does: first the core workers, then the queue,
//! then the workers up to max, and then it refuses.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use selvedge::{Growth, Latch, Pool, Reason};

fn main() -> anyhow::Result<()> {
    let five_retired = Arc::new(Latch::new(5));
    let retired = five_retired.clone();
    let pool = Pool::builder()
        .core_workers(5)
        .max_workers(10)
        .queue_capacity(200)
        .keep_alive(Duration::from_millis(50))
        .growth(Growth::QueueFirst)
        .prestart(false)
        .on_worker_stop(move |_| retired.count_down())
        .build()?;
    assert_eq!(pool.stats().workers, 0);

    // No task can end before the gate opens, so the pool only fills.
    let gate = Arc::new(Latch::new(1));
    let mut history = Vec::new();
    for _ in 0..300 {
        let gate = gate.clone();
        let answer = pool.try_execute(move || gate.wait()).map_err(|rejected| rejected.reason());
        let stats = pool.stats();
        history.push((answer, stats.workers, stats.queued));
    }
    gate.count_down();
    for (task, expected) in [
        (5, (Ok(()), 5, 0)),
        (205, (Ok(()), 5, 200)),
        (210, (Ok(()), 10, 200)),
        (211, (Err(Reason::Full), 10, 200)),
    ] {
        let (answer, workers, queued) = history[task - 1];
        println!("task {task}: {answer:?}, with {workers} workers and {queued} queued");
        assert_eq!((answer, workers, queued), expected);
    }

    pool.wait_idle()?;
    five_retired.wait();
    let stats = pool.stats();
    println!("{} tasks ran and {} were refused", stats.completed, stats.rejected);
    println!("the pool reached {} workers and fell back to {}", stats.peak_workers, stats.workers);
    assert_eq!((stats.completed, stats.rejected), (210, 90));
    assert_eq!((stats.peak_workers, stats.workers), (10, 5));

    // `shutdown_now` asks the five active tasks to stop, and hands the queued ones back.
    for _ in 0..25 {
        pool.try_execute(work_until_stopped)?;
    }
    let unrun = pool.shutdown_now();
    pool.wait_terminated()?;
    println!("shutdown_now handed back {} of 25 tasks", unrun.len());
    assert_eq!((unrun.len(), pool.stats().completed), (20, 215));
    Ok(())
}

fn work_until_stopped() {
    while !selvedge::stop_requested() {
        thread::yield_now();
    }
}
