//! A pool made from the kernel alone.

#[path = "../../support/mod.rs"]
mod support;

use std::collections::VecDeque;
use std::sync::mpsc;
use std::time::Duration;

use kernel::{Hooks, Limits, Outcome, Pool, Reason, WhenFull};

/// Sends on the square of each number.
struct Squares(mpsc::Sender<u32>);

impl Hooks for Squares {
    type Task = u32;
    type Queue = VecDeque<u32>;

    fn run(&self, number: u32) -> Outcome {
        self.0.send(number * number).unwrap();
        Outcome::Returned
    }
}

#[test]
fn each_accepted_task_runs_once() {
    let _watchdog = support::watchdog();
    let (sender, squares) = mpsc::channel();
    let limits = Limits { core: 1, max: 3, capacity: 4, ..Limits::default() };
    let pool = Pool::new(Squares(sender), VecDeque::new(), VecDeque::new(), limits, Duration::ZERO)
        .unwrap();
    let submit = |number| pool.0.submit(number, WhenFull::Wait, None, &mut None);
    for number in 0..100 {
        assert_eq!(submit(number), Ok(()));
    }
    pool.0.shut_down(false);
    assert_eq!(submit(100), Err((Reason::ShutDown, 100)));
    drop(pool);

    let mut squares: Vec<u32> = squares.try_iter().collect();
    squares.sort_unstable();
    assert!(squares.into_iter().eq((0..100).map(|number| number * number)));
}
