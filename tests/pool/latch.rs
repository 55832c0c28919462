//! The latch.

use std::sync::Arc;
use std::time::Duration;

use selvedge::{Latch, WaitError};

use crate::fixtures::*;

/// G2: the last count wakes every waiter, and no earlier one does.
#[test]
fn it_opens_for_all_at_zero() {
    let _watchdog = watchdog();
    let latch = Arc::new(Latch::new(3));
    let waiters = [(); 2].map(|()| blocked(&latch, Latch::wait));
    for count in [3, 2, 1] {
        assert_eq!(latch.count(), count);
        assert_eq!(latch.wait_timeout(Duration::ZERO), Err(WaitError::TimedOut));
        assert!(!waiters.iter().any(|waiter| waiter.is_finished()));
        latch.count_down();
    }
    waiters.into_iter().for_each(|waiter| waiter.join().unwrap());
}

/// G2: an open latch stays open.
#[test]
fn it_stays_at_zero() {
    let _watchdog = watchdog();
    let latch = Latch::new(0);
    latch.count_down();
    latch.wait();
    assert_eq!((latch.count(), latch.wait_timeout(Duration::ZERO)), (0, Ok(())));
}
