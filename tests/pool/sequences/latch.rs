//! A latch is a number that stops at zero.

use std::time::Duration;

use selvedge::Latch;

use super::sequences;
use crate::cases::{check_each, product};

#[derive(Clone, Copy, Debug)]
enum Call {
    CountDown,
    Count,
    TimedWait,
    /// Only if it would return.
    Wait,
}

/// G9: only a count changes it, and a wait succeeds exactly at zero.
#[test]
fn any_order_of_calls() {
    let calls = sequences(&[Call::CountDown, Call::Count, Call::TimedWait, Call::Wait], 4);
    check_each(product(calls, [0, 1, 2, usize::MAX]), |(calls, mut count)| {
        let latch = Latch::new(count);
        for call in calls {
            match call {
                Call::CountDown => {
                    latch.count_down();
                    count = count.saturating_sub(1);
                }
                Call::Count => assert_eq!(latch.count(), count),
                Call::TimedWait => {
                    assert_eq!(latch.wait_timeout(Duration::ZERO).is_ok(), count == 0)
                }
                Call::Wait => _ = (count == 0).then(|| latch.wait()),
            }
        }
    });
}
