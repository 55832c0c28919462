//! A mishandled `SpawnFailed`.

use std::sync::Arc;

use selvedge::{Job, Latch, Pool, Rejected, Task};

/// Runs a batch of tasks, and waits for them all.
pub fn run_batch(pool: &Pool, size: usize, on_refusal: fn(Rejected<Job>)) {
    let done = Arc::new(Latch::new(size));
    for _ in 0..size {
        let done = done.clone();
        pool.execute(move || done.count_down()).unwrap_or_else(on_refusal);
    }
    done.wait();
}

/// Broken: it takes a refusal to mean a shutdown, but a running pool can fail to start a worker.
pub fn ignore_it(_: Rejected<Job>) {}

/// Fixed.
pub fn run_it_here(refusal: Rejected<Job>) {
    refusal.into_task().run();
}

#[cfg(test)]
mod tests {
    use selvedge_check::{check, set_up};

    use super::*;

    fn batch_ends(on_refusal: fn(Rejected<Job>)) {
        check(move || {
            let pool = Pool::builder().core_workers(0).max_workers(1).build().unwrap();
            run_batch(&pool, 2, on_refusal);
            set_up(|| drop(pool));
        });
    }

    #[test]
    #[should_panic(expected = "fails to spawn")]
    fn broken() {
        batch_ends(ignore_it);
    }

    #[test]
    fn fixed() {
        batch_ends(run_it_here);
    }
}
