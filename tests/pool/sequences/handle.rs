//! A handle is empty until its job's fate is decided, and then gives the outcome once.

use std::future::Future;
use std::mem::replace;
use std::panic::resume_unwind;
use std::pin::Pin;
use std::ptr;
use std::task::{Context, Poll, RawWaker, RawWakerVTable, Waker};
use std::time::Duration;

use selvedge::{Job, JoinError, Task};

use super::sequences;
use crate::cases::{check_each, product};
use crate::fixtures::*;
use crate::handles::{poll_cloning, waker};

#[derive(Clone, Copy, Debug)]
enum Call {
    /// With one of two wakers.
    Poll(usize),
    /// The waker's `clone` panics, which changes nothing. A finished handle does not call it.
    FailedPoll,
    TimedWait,
    IsFinished,
    Cancel,
    RunTheJob,
    DropTheJob,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Outcome {
    Value,
    Panic,
    Cancelled,
}

#[derive(Clone, Copy, Debug)]
enum Ending {
    /// Only if it would return.
    Join,
    Drop,
}

fn outcome(result: Result<(), JoinError>) -> Outcome {
    match result {
        Ok(()) => Outcome::Value,
        Err(JoinError::Panicked(_)) => Outcome::Panic,
        Err(JoinError::Cancelled) => Outcome::Cancelled,
        Err(other) => panic!("G14: a handle gives {other:?}"),
    }
}

fn check((calls, (of_a_run, ending)): (Vec<Call>, (Outcome, Ending))) {
    let (builder, panics) = reporting(fixed(0, 0).inline());
    let (pool, woken) = (start(builder), Log::new());
    let (job, mut handle) =
        Job::with_handle(move || _ = (of_a_run == Outcome::Panic).then(|| fail("job")));
    let (mut job, mut held, mut last_waker) = (Some(job), None, None);
    let take = |held: &mut Outcome| replace(held, Outcome::Cancelled);
    let wakers = [0, 1].map(|nth| (nth, woken.hook())).map(|(nth, log)| waker(move || log(nth)));
    for call in calls {
        match call {
            Call::Poll(nth) => {
                let context = &mut Context::from_waker(&wakers[nth]);
                let polled = Pin::new(&mut handle).poll(context).map(outcome);
                assert_eq!(polled, held.as_mut().map(take).map_or(Poll::Pending, Poll::Ready));
                last_waker = polled.is_pending().then_some(nth).or(last_waker);
            }
            Call::FailedPoll => {
                let (clone, mut polled) = (|| resume_unwind(Box::new("clone")), Poll::Pending);
                let unwound = unwinds(|| polled = poll_cloning(&mut handle, &clone).map(outcome));
                assert_eq!(unwound, held.is_none(), "G12: whether a poll clones its waker");
                assert_eq!(polled, held.as_mut().map(take).map_or(Poll::Pending, Poll::Ready));
            }
            Call::TimedWait => {
                assert_eq!(handle.wait_timeout(Duration::ZERO).is_ok(), held.is_some())
            }
            Call::IsFinished => {
                assert_eq!(handle.is_finished(), held.is_some());
                assert_eq!(
                    format!("{handle:?}"),
                    format!("Handle {{ finished: {} }}", held.is_some())
                );
            }
            Call::Cancel => {
                assert_eq!(handle.cancel(), held.is_none(), "G14: whether a cancel is in time");
                held.get_or_insert(Outcome::Cancelled);
            }
            Call::RunTheJob => {
                job.take().into_iter().for_each(|job| pool.execute(job).unwrap());
                held.get_or_insert(of_a_run);
            }
            Call::DropTheJob => {
                job = None;
                held.get_or_insert(Outcome::Cancelled);
            }
        }
        assert_eq!(woken.entries(), Vec::from_iter(held.and(last_waker)), "G2: the wakers woken");
    }
    match (ending, &mut held) {
        (Ending::Join, Some(held)) => assert_eq!(outcome(handle.join()), take(held)),
        _ => drop(handle),
    }
    let unclaimed = usize::from(held == Some(Outcome::Panic));
    assert_eq!(panics.entries().len(), unclaimed, "G12: the panics reported");
}

/// G2, G12, G14: the first fate stands, the latest waker is woken, and a panic is told once.
#[test]
fn any_order_of_calls() {
    use Call::*;
    let calls = sequences(
        &[Poll(0), Poll(1), FailedPoll, TimedWait, IsFinished, Cancel, RunTheJob, DropTheJob],
        4,
    );
    let fates = product([Outcome::Value, Outcome::Panic], [Ending::Join, Ending::Drop]);
    check_each(product(calls, fates), check);
}

/// A waker that adds its `VTABLE` to the log that is its data.
fn logging_waker<const VTABLE: usize>(log: *const ()) -> RawWaker {
    unsafe fn wake<const VTABLE: usize>(log: *const ()) {
        unsafe { &*log.cast::<Log<usize>>() }.push(VTABLE);
    }
    let vtable = const {
        &RawWakerVTable::new(logging_waker::<VTABLE>, wake::<VTABLE>, wake::<VTABLE>, drop)
    };
    RawWaker::new(log, vtable)
}

/// G2: two wakers that share their data, or their vtable, are still two wakers.
#[test]
fn the_latest_of_similar_wakers_is_woken() {
    check_each(sequences(&product([0, 1], [0, 1]), 3), |polls| {
        let logs = [(); 2].map(|()| Log::<usize>::new());
        let (job, mut handle) = Job::with_handle(|| ());
        for &(data, vtable) in &polls {
            let raw = [logging_waker::<0>, logging_waker::<1>][vtable];
            // SAFETY: any thread may use a log, and they outlive the job and its handle.
            let waker = unsafe { Waker::from_raw(raw(ptr::from_ref(&logs[data]).cast())) };
            assert!(Pin::new(&mut handle).poll(&mut Context::from_waker(&waker)).is_pending());
        }
        job.run();
        let woken = [0, 1].map(|data| product([data], logs[data].entries())).concat();
        assert_eq!(woken, Vec::from_iter(polls.last().copied()), "G2: the wakers woken");
    });
}
