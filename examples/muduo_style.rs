//! A pool in muduo's style: fixed, named threads with an init callback, and a small queue that
//! blocks its producers.

use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use selvedge::{Latch, Pool, Reason};

const WORKERS: usize = 2;
const CAPACITY: usize = 3;
const PRODUCERS: usize = 2;

fn main() -> Result<()> {
    let (sender, started) = mpsc::channel();
    let pool = Pool::builder()
        .name("logger")
        .workers(WORKERS)
        .queue_capacity(CAPACITY)
        .on_worker_start(move |_| sender.send(thread::current()).expect("main is listening"))
        .build()?;

    // `build` has waited for every init callback.
    let mut names: Vec<_> = started.try_iter().flat_map(|t| t.name().map(String::from)).collect();
    names.sort();
    println!("started {names:?}");
    assert_eq!(names, ["logger-0", "logger-1"]);

    room_frees_blocked_producers(&pool)?;
    a_stop_frees_blocked_producers(&pool)
}

fn room_frees_blocked_producers(pool: &Pool) -> Result<()> {
    let gate = fill(pool)?;
    let answers = block_producers(pool, || gate.count_down());
    println!("once there was room, the producers got {answers:?}");
    assert_eq!(answers, [Ok(()); PRODUCERS]);

    pool.wait_idle()?;
    assert_eq!(pool.stats().completed, (WORKERS + CAPACITY + PRODUCERS) as u64);
    Ok(())
}

fn a_stop_frees_blocked_producers(pool: &Pool) -> Result<()> {
    let gate = fill(pool)?;
    let mut unrun = Vec::new();
    let answers = block_producers(pool, || unrun = pool.shutdown_now());
    // The producers came back while both workers were still held.
    gate.count_down();
    println!("after a stop they got {answers:?}, and {} queued tasks came back", unrun.len());
    assert_eq!(answers, [Err(Reason::ShutDown); PRODUCERS]);
    assert_eq!(unrun.len(), CAPACITY);
    Ok(pool.wait_terminated()?)
}

/// Fills the workers and the queue with tasks that wait for the returned gate.
fn fill(pool: &Pool) -> Result<Arc<Latch>> {
    let gate = Arc::new(Latch::new(1));
    for _ in 0..WORKERS + CAPACITY {
        let gate = gate.clone();
        pool.execute(move || gate.wait())?;
    }
    Ok(gate)
}

/// Sends the producers at a full pool, and returns the answers that they get after `release`.
fn block_producers(pool: &Pool, release: impl FnOnce()) -> [Result<(), Reason>; PRODUCERS] {
    let (all_set_out, one_came_back) = (Latch::new(PRODUCERS), Latch::new(1));
    let produce = || {
        all_set_out.count_down();
        let answer = pool.execute(|| println!("a producer's task ran"));
        one_came_back.count_down();
        answer.map_err(|rejected| rejected.reason())
    };
    thread::scope(|scope| {
        let producers = [(); PRODUCERS].map(|()| scope.spawn(produce));
        all_set_out.wait();
        let blocked = one_came_back.wait_timeout(Duration::from_millis(50)).is_err();
        release();
        assert!(blocked, "a producer got past a full queue");
        producers.map(|producer| producer.join().expect("a producer panicked"))
    })
}
