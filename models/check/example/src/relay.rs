//! Two bounded pools that feed each other.

use std::sync::Arc;

use selvedge::{Job, Latch, Pool};

/// Has each pool pass a message to the other, and waits until both have arrived.
pub fn exchange(pools: &Arc<[Pool; 2]>, pass: fn(&Pool, Job)) {
    let arrived = Arc::new(Latch::new(2));
    for (from, to) in [(0, 1), (1, 0)] {
        let (theirs, arrived) = (pools.clone(), arrived.clone());
        let message = Job::from(move || arrived.count_down());
        pools[from].execute(move || pass(&theirs[to], message)).expect("the pool is running");
    }
    arrived.wait();
}

/// Broken: the workers of each pool can all be waiting for room in the other.
pub fn wait_for_room(pool: &Pool, message: Job) {
    pool.execute(message).expect("the pool is running");
}

/// Fixed: a worker that finds no room does the work itself.
pub fn run_it_if_full(pool: &Pool, message: Job) {
    pool.execute_or_run(message).expect("the pool is running");
}

#[cfg(test)]
mod tests {
    use selvedge_check::{check, set_up};

    use super::*;

    fn both_arrive(pass: fn(&Pool, Job)) {
        check(move || {
            let pool = || Pool::builder().workers(1).queue_capacity(0).build().unwrap();
            let pools = set_up(|| Arc::new([pool(), pool()]));
            exchange(&pools, pass);
            set_up(|| drop(pools));
        });
    }

    #[test]
    #[should_panic(expected = "deadlock")]
    fn broken() {
        both_arrive(wait_for_room);
    }

    #[test]
    fn fixed() {
        both_arrive(run_it_if_full);
    }
}
