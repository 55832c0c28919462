//! Run, cancel, join, poll, drop and hand-back, against each other (G14).

use std::future::Future;
use std::panic::resume_unwind;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, RawWaker, RawWakerVTable, Wake, Waker};

use super::prelude::*;
use crate::{Handle, Job, JoinError, Task};

pub fn scenarios() -> Vec<Scenario> {
    let (soon, late) = (Use::Wait(AlwaysTimesOut), Use::Wait(MayTimeOut));
    let uses = [Use::Join, Use::CancelAndJoin, Use::Await, soon, late, Use::Drop];
    let endings = [Ending::Run, Ending::Dropped];
    let hand_backs = [HandBack::Displaced, HandBack::Stopped];
    let last_uses = product(&[Use::Join, Use::CancelAndJoin, Use::Await, Use::Drop], &endings);
    let last_uses = product(&last_uses, &[Body::Returns, Body::Panics]);
    vec![
        Scenario::each("job-and-handle", "G14 G2 G9 G13", product(&endings, &uses), job_and_handle)
            .waits(2),
        Scenario::each("shared-handle", "G14 G2", endings, shared_handle),
        Scenario::each("last-owner", "G13 G14", last_uses, last_owner).waits(0),
        Scenario::new("waker-clone", "G13", waker_clone),
        Scenario::each("handed-back", "G14 G1", product(&hand_backs, &uses), handed_back),
        Scenario::each("resubmitted", "G14 G1", [Use::Join, Use::CancelAndJoin], resubmitted)
            .waits(0)
            .deep(1),
    ]
}

/// What a handle's owner does with it.
#[derive(Clone, Copy, Debug)]
enum Use {
    Join,
    CancelAndJoin,
    Await,
    Wait(Limit),
    Drop,
}

impl Use {
    fn apply(self, accepted: Accepted) {
        let handle = accepted.handle.as_ref().unwrap();
        match self {
            Self::Join => {}
            Self::CancelAndJoin => _ = accepted.cancel(),
            Self::Await => return accepted.resolve(block_on),
            Self::Wait(limit) => {
                let waited = limit.wait(|limit| handle.wait_timeout(limit));
                assert!(
                    waited.is_err() || handle.is_finished(),
                    "G14: a wait ends before the task"
                );
            }
            Self::Drop => return,
        }
        accepted.join();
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
fn block_on<R>(mut handle: Handle<R>) -> Result<R, JoinError> {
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

/// An `Arc` hides its clones and all but the last drop, so this waker is made by hand, as an
/// executor's often is. Each poll may come before the job's end or after it.
fn waker_clone() {
    fn call(_: *const ()) {
        assert_unlocked();
    }
    fn clone(data: *const ()) -> RawWaker {
        assert_unlocked();
        RawWaker::new(data, &RawWakerVTable::new(clone, call, call, call))
    }
    // SAFETY: none of the waker's functions reads its data.
    let waker = unsafe { Waker::from_raw(clone(std::ptr::null())) };
    let (job, mut handle) = Job::with_handle(|| ());
    let other = spawn(|| job.run());
    for _ in 0..2 {
        _ = Pin::new(&mut handle).poll(&mut Context::from_waker(&waker));
    }
    other();
}

fn pair() -> (Job, Accepted) {
    let (task, run) = task(|| ());
    let (job, handle) = Job::with_handle(move || {
        run();
        task
    });
    (job, Accepted { task, handle: Some(handle) })
}

/// What becomes of a job that is in no pool.
#[derive(Clone, Copy, Debug)]
enum Ending {
    Run,
    Dropped,
}

impl Ending {
    fn apply(self, job: Job) {
        match self {
            Self::Run => job.run(),
            Self::Dropped => disposing(Fate::HandedBack, || drop(job)),
        }
    }
}

fn job_and_handle((ending, usage): (Ending, Use)) {
    let (job, accepted) = pair();
    let other = spawn(move || ending.apply(job));
    usage.apply(accepted);
    other();
}

/// Two threads cancel and wait. At most one cancel wins, and both are woken.
fn shared_handle(ending: Ending) {
    let (job, accepted) = pair();
    let accepted = Arc::new(accepted);
    let owners = [accepted.clone(), accepted.clone()].map(|accepted| {
        spawn(move || {
            let cancelled = accepted.cancel();
            accepted.handle.as_ref().unwrap().wait_timeout(Forever.duration()).unwrap();
            cancelled
        })
    });
    ending.apply(job);
    assert_ne!(owners.map(|owner| owner()), [true; 2], "G14: two cancels succeed");
    Arc::into_inner(accepted).unwrap().join();
}

#[derive(Clone, Copy, Debug)]
enum Body {
    Returns,
    Panics,
}

/// A value of the user's, with a destructor.
struct Owned;

impl Drop for Owned {
    fn drop(&mut self) {
        assert_unlocked();
    }
}

/// The pool is gone, so the job or its handle drops all that is left: the captures, the value or the
/// payload, and `on_panic`.
fn last_owner(((usage, ending), body): ((Use, Ending), Body)) {
    let (hook, captures) = (Owned, Owned);
    let work = move || match (&captures, body) {
        (_, Body::Returns) => Owned,
        (_, Body::Panics) => resume_unwind(Box::new(Owned)),
    };
    let (job, handle) = set_up(|| {
        let (pool, gate) = (fixed(1, 1).on_panic(move |_| _ = &hook).build().unwrap(), Gate::new());
        pool.execute(move || gate.wait()).unwrap();
        let handle = pool.submit(work).unwrap();
        let job = pool.shutdown_now().remove(0);
        gate.open();
        (job, handle)
    });
    let other = spawn(move || ending.apply(job));
    match usage {
        Use::Join => drop(handle.join()),
        Use::CancelAndJoin => drop((handle.cancel(), handle.join())),
        Use::Await => drop(block_on(handle)),
        Use::Wait(_) | Use::Drop => drop(handle),
    }
    other();
}

#[derive(Clone, Copy, Debug)]
enum HandBack {
    Displaced,
    Stopped,
}

/// The handle of a displaced or handed-back task is no orphan.
fn handed_back((how, usage): (HandBack, Use)) {
    let (rig, gate) = Rig::busy(fixed(1, 1), 1, 0);
    let accepted = rig.submit(Form::Submit, || ()).unwrap();
    let owner = spawn(move || usage.apply(accepted));
    match how {
        HandBack::Displaced => _ = rig.submit(Form::Force, || ()).unwrap(),
        HandBack::Stopped => _ = rig.shut_down(Shutdown::Now),
    }
    owner();
    gate.open();
    rig.settle();
}

/// The job is displaced and then displaces its replacement, while its handle is in use.
fn resubmitted(usage: Use) {
    let (rig, gate) = Rig::busy(fixed(1, 1), 1, 0);
    let accepted = set_up(|| rig.submit(Form::Submit, || ()).unwrap());
    let owner = spawn(move || usage.apply(accepted));
    if let Some(job) = rig.pool.force_execute(|| ()).unwrap() {
        drop(rig.pool.force_execute(job).unwrap());
    }
    gate.open();
    owner();
    until(World::settled);
    let stats = rig.pool.stats();
    assert_eq!((stats.active, stats.queued), (0, 0), "G14: a job that moved keeps a place");
    rig.close();
}
