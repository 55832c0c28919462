//! A cached pool: it grows whenever no worker is idle, and shrinks when the burst is over. While
//! it is full, a submitter waits a little and then does the work itself.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use selvedge::{Growth, Latch, Pool, Reason};

fn main() -> anyhow::Result<()> {
    let three_retired = Arc::new(Latch::new(3));
    let retired = three_retired.clone();
    let pool = Pool::builder()
        .core_workers(1)
        .max_workers(4)
        .queue_capacity(0)
        .keep_alive(Duration::from_millis(50))
        .growth(Growth::WorkersFirst)
        .on_worker_stop(move |_| retired.count_down())
        .build()?;
    assert_eq!(pool.stats().workers, 1);

    // A burst. Each task keeps its worker until the gate opens.
    let gate = Arc::new(Latch::new(1));
    let mut handles = Vec::new();
    for n in 1..=4 {
        let gate = gate.clone();
        handles.push(pool.submit(move || {
            gate.wait();
            n * n
        })?);
    }
    let grown = pool.stats().workers;

    let fifth = || (5 * 5, thread::current().id());
    let (square, ran_on) = match pool.submit_timeout(fifth, Duration::from_millis(20)) {
        Ok(handle) => handle.join()?,
        Err(rejected) if rejected.reason() == Reason::TimedOut => rejected.into_task()(),
        Err(rejected) => return Err(rejected.into()),
    };
    gate.count_down();

    println!("the burst grew the pool to {grown} workers");
    assert_eq!(grown, 4);
    println!("the fifth task timed out, and its caller worked out {square}");
    assert_eq!((square, ran_on), (25, thread::current().id()));

    let squares = handles.into_iter().map(|handle| handle.join()).collect::<Result<Vec<_>, _>>()?;
    println!("the handles gave {squares:?}");
    assert_eq!(squares, [1, 4, 9, 16]);

    three_retired.wait();
    println!("the pool shrank to {} worker", pool.stats().workers);
    assert_eq!(pool.stats().workers, 1);
    Ok(())
}
