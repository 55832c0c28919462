//! A lost update between two tasks.

#[cfg(not(test))]
use std::sync::{Arc, Mutex};

use selvedge::Pool;
#[cfg(test)]
use selvedge_check::mock::sync::{Arc, Mutex};

/// Adds up the amounts, with a task for each.
pub fn tally(pool: &Pool, amounts: &[u32], add: fn(&Mutex<u32>, u32)) -> u32 {
    let total = Arc::new(Mutex::new(0));
    for &amount in amounts {
        let total = total.clone();
        pool.execute(move || add(&total, amount)).expect("the pool is running");
    }
    pool.wait_idle().expect("this is not one of its workers");
    *total.lock().unwrap()
}

/// Broken: another task can add between the two locks.
pub fn read_then_write(total: &Mutex<u32>, amount: u32) {
    let before = *total.lock().unwrap();
    *total.lock().unwrap() = before + amount;
}

/// Fixed.
pub fn add_under_one_lock(total: &Mutex<u32>, amount: u32) {
    *total.lock().unwrap() += amount;
}

#[cfg(test)]
mod tests {
    use selvedge_check::{check, set_up};

    use super::*;

    fn adds_up(add: fn(&Mutex<u32>, u32)) {
        check(move || {
            // A set-up has no faults and one interleaving, which keeps the search small.
            let pool = set_up(|| Pool::new(2).unwrap());
            assert_eq!(tally(&pool, &[1, 2], add), 3, "an update is lost");
            set_up(|| drop(pool));
        });
    }

    #[test]
    #[should_panic(expected = "an update is lost")]
    fn broken() {
        adds_up(read_then_write);
    }

    #[test]
    fn fixed() {
        adds_up(add_under_one_lock);
    }

    #[test]
    fn an_ordinary_test_runs_on_real_threads() {
        assert_eq!(tally(&Pool::new(4).unwrap(), &[1; 1000], add_under_one_lock), 1000);
    }
}
