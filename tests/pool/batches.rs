//! Whichever call comes next finds every task that is in the inbox, at sizes that no model reaches.

use std::time::Duration;

use selvedge::{Handle, Pool, Reason, Task, WaitError};

use crate::cases::{check_each, product};
use crate::fixtures::*;

/// The first step after the inbox has filled. Any call of `stats` would hide the others.
#[derive(Clone, Copy, Debug)]
enum Step {
    TaskEnds,
    Refusal,
    Displacement,
    CancelOfTheLast,
    Resize,
    Wait,
    Shutdown,
    ShutdownNow,
}

/// Makes the step on a full pool, and returns the number of a task that it has taken out.
fn make(step: Step, pool: &Pool, handles: &[Handle<()>]) -> Option<usize> {
    match step {
        Step::TaskEnds => {}
        Step::Refusal => assert_eq!(refusal(pool.try_execute(|| ())), Some(Reason::Full)),
        Step::Displacement => {
            assert!(pool.force_execute(|| ()).unwrap().is_some(), "G5: a full pool has room");
            return Some(0);
        }
        Step::CancelOfTheLast => {
            assert!(handles.last().unwrap().cancel());
            pool.try_execute(|| ()).expect("G14: a cancelled task keeps its place");
            return Some(handles.len() - 1);
        }
        Step::Resize => pool.resize(0, 1).unwrap(),
        Step::Wait => assert_eq!(pool.wait_idle_timeout(Duration::ZERO), Err(WaitError::TimedOut)),
        Step::Shutdown => pool.shutdown(),
        Step::ShutdownNow => {
            let tasks = pool.shutdown_now();
            assert_eq!(tasks.len(), handles.len(), "G1: the tasks handed back");
            tasks.into_iter().for_each(Task::run);
        }
    }
    None
}

/// G1, G5, G10: behind an empty queue or older tasks.
#[test]
fn every_step_collects_a_whole_batch() {
    use Step::*;
    let steps =
        [TaskEnds, Refusal, Displacement, CancelOfTheLast, Resize, Wait, Shutdown, ShutdownNow];
    check_each(product(steps, product([0, 3], [200, 5_000])), |(step, (older, batch))| {
        let (pool, ran) = (start(fixed(1, older + batch)), Log::new());
        let gate = hold(&pool, 1);
        let submit = |n| pool.try_submit(ran.task(n)).unwrap();
        let mut handles = Vec::from_iter((0..older).map(submit));
        assert_eq!(pool.stats().queued, older);
        handles.extend((older..older + batch).map(submit));
        let removed = make(step, &pool, &handles);
        gate.open();
        handles.last().unwrap().wait_timeout(HOUR).unwrap();
        terminate(&pool);
        let expected = (0..older + batch).filter(|&n| Some(n) != removed);
        assert!(ran.entries().into_iter().eq(expected), "G10: lost, or out of order");
    });
}
