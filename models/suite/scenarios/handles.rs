//! Run, cancel, join, poll, drop and hand-back, against each other (G14).

use std::future::Future;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

use super::prelude::*;
use crate::{Handle, Job, JoinError, Task};

pub fn scenarios() -> Vec<Scenario> {
    let uses =
        [Use::Join, Use::CancelAndJoin, Use::Await, Use::Wait(SHORT), Use::Wait(LONG), Use::Drop];
    vec![
        Scenario::each("job-and-handle", "G14 G2 G9 G13", product(&BOTH, &uses), job_and_handle)
            .waits(2),
        Scenario::each("shared-handle", "G14 G2", BOTH, shared_handle),
        Scenario::each("handed-back", "G14 G1", product(&BOTH, &uses), handed_back),
        Scenario::each("join-in-a-task", "G13 G14", [1, 2], join_in_a_task),
        Scenario::each("map", "G14 G10 G7", [1, 2], map).waits(0),
    ]
}

/// What a handle's owner does with it.
#[derive(Clone, Copy, Debug)]
enum Use {
    Join,
    CancelAndJoin,
    Await,
    Wait(Duration),
    Drop,
}

impl Use {
    fn apply(self, ticket: Ticket) {
        let handle = ticket.handle.as_ref().unwrap();
        match self {
            Self::Join => {}
            Self::CancelAndJoin => _ = ticket.cancel(),
            Self::Await => return ticket.resolve(block_on),
            Self::Wait(limit) => {
                let start = Instant::now();
                match handle.wait_timeout(limit) {
                    Ok(()) => assert!(handle.is_finished(), "G14: a wait ends before the task"),
                    Err(_) => assert!(start.elapsed() >= limit, "G9: a wait times out early"),
                }
            }
            Self::Drop => return,
        }
        ticket.join();
    }
}

struct Alarm(Gate);

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        assert_unlocked();
        self.0.open();
    }
}

impl Drop for Alarm {
    fn drop(&mut self) {
        assert_unlocked();
    }
}

/// Polls first with a waker that it then abandons, as a future that moves to another task does.
fn block_on(mut handle: Handle<usize>) -> Result<usize, JoinError> {
    for wait in [false, true, false] {
        let alarm = Gate::new();
        let waker = Waker::from(Arc::new(Alarm(alarm)));
        match Pin::new(&mut handle).poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(outcome) => return outcome,
            Poll::Pending if wait => alarm.wait(),
            Poll::Pending => {}
        }
    }
    panic!("G14: a future is woken before it is ready")
}

fn pair() -> (Job, Ticket) {
    let (task, run) = task(|| ());
    let (job, handle) = Job::with_handle(move || (run(), task).1);
    (job, Ticket { task, handle: Some(handle) })
}

fn run_or_drop(run: bool, job: Job) {
    if run {
        job.run();
    } else {
        disposing(Fate::HandedBack, || drop(job));
    }
}

fn job_and_handle((run, usage): (bool, Use)) {
    let (job, ticket) = pair();
    let other = spawn(move || run_or_drop(run, job));
    usage.apply(ticket);
    other();
}

/// Two threads cancel and wait. At most one cancel wins, and both are woken.
fn shared_handle(run: bool) {
    let (job, ticket) = pair();
    let ticket = Arc::new(ticket);
    let owners = [ticket.clone(), ticket.clone()].map(|ticket| {
        spawn(move || (ticket.cancel(), ticket.handle.as_ref().unwrap().wait_timeout(FOREVER)).0)
    });
    run_or_drop(run, job);
    assert_ne!(owners.map(|owner| owner()), [true; 2], "G14: two cancels succeed");
    Arc::into_inner(ticket).unwrap().join();
}

/// The handle of a displaced or handed-back task is no orphan.
fn handed_back((displaced, usage): (bool, Use)) {
    let (rig, gate) = Rig::busy(fixed(1, 1), 1, 0);
    let ticket = rig.offer(Form::Submit, || ()).unwrap();
    let owner = spawn(move || usage.apply(ticket));
    if displaced {
        rig.offer(Form::Force, || ()).unwrap();
    } else {
        rig.shut_down(true);
    }
    owner();
    gate.open();
    rig.settle();
}

/// With one worker only the join can run the subtask. With two it races the other worker.
fn join_in_a_task(workers: usize) {
    let rig = Rig::idle(fixed(workers, 0));
    let inner = rig.clone();
    rig.execute(move || inner.offer(Form::Submit, || ()).unwrap().join());
    rig.settle();
}

/// Takes this many of two results. Dropping the iterator cancels the rest.
fn map(take: usize) {
    let rig = Rig::idle(fixed(1, 1));
    for (item, result) in rig.0.map(0..2, |item| item).take(take).enumerate() {
        assert_eq!(result.ok(), Some(item), "G10: map's results are out of order");
    }
    rig.shut_down(false);
    let refused = rig.0.map([0], |item| item).next();
    assert!(matches!(refused, Some(Err(JoinError::Cancelled))), "G7: map gives {refused:?}");
    rig.release();
}
