//! Wherever a job has been, and whoever is watching its handle, it ends as a new job would.
//!
//! Only one thing depends on its past: its panics go to the pool that had it last, unless that
//! refused it.

use std::collections::VecDeque;
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use selvedge::{Handle, Job, JoinError, Pool, Queue, Task};

use crate::cases::{check_each, product};
use crate::custom::Errand;
use crate::fixtures::*;
use crate::handles::poll;
use crate::refusals::{Picky, at_next_check};
use crate::sequences::sequences;

/// Each leaves the job unrun, in its owner's hands. A pool elsewhere is gone once its step is over.
#[derive(Clone, Copy, Debug)]
enum Step {
    /// The handle is asked whether the job has ended.
    Asked,
    RefusedAsFull,
    RefusedByTheQueue,
    RefusedElsewhere,
    /// A worker runs its wrapper, which sends the job back.
    Kept,
    KeptElsewhere,
    DisplacedElsewhere,
}

#[derive(Clone, Copy, Debug)]
enum Ending {
    RunByHand,
    Dropped,
    CancelledInHand,
    RunByTheWorker,
    CancelledInTheQueue,
    JoinedInTheQueue,
    /// The pool is full, and stays so until its only worker has joined the job.
    JoinedDuringItsSubmit,
}

/// Who waits on the handle, from before the first step.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Watcher {
    /// The handle has been dropped.
    Detached,
    Nobody,
    Waker,
    PanickingWaker,
    Thread,
    /// The waker returns only when the thread has.
    ThreadAndWaker,
}

/// Whether the job panics when it is run, and its captures when it is not.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Body {
    Sound,
    Faulty,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Host {
    Here,
    Elsewhere,
}

impl Ending {
    fn runs(self) -> bool {
        !matches!(self, Self::Dropped | Self::CancelledInHand | Self::CancelledInTheQueue)
    }

    fn is_open_to(self, watcher: Watcher) -> bool {
        let joins = matches!(self, Self::JoinedInTheQueue | Self::JoinedDuringItsSubmit);
        let cancels = matches!(self, Self::CancelledInHand | Self::CancelledInTheQueue);
        match watcher {
            Watcher::Detached => !joins && !cancels,
            Watcher::Thread | Watcher::ThreadAndWaker => !joins,
            _ => true,
        }
    }
}

type Reports = Log<(Host, &'static str)>;

/// A pool with one worker and one place.
fn host<Q: Queue<Errand>>(name: Host, reports: &Reports, queue: Q) -> Arc<Pool<Errand, Q>> {
    let report = reports.hook();
    let builder = fixed(1, 1).on_panic(move |payload| report((name, *payload.downcast().unwrap())));
    start_with(builder, queue)
}

fn keep<Q: Queue<Errand>>(pool: &Pool<Errand, Q>, job: Job) -> Job {
    let (sender, kept) = mpsc::channel();
    pool.execute(Errand(job, Box::new(move |job| sender.send(job).unwrap()))).unwrap();
    kept.recv().unwrap()
}

fn nothing() -> Job {
    Job::from(|| ())
}

struct Journey {
    pool: Arc<Pool<Errand, Picky<Errand>>>,
    reports: Reports,
    /// The pool that hears of the job's panics.
    home: Option<Host>,
    handle: Option<Arc<Handle<()>>>,
}

impl Journey {
    fn step(&mut self, job: Job, step: Step) -> Job {
        let pool = &self.pool;
        let elsewhere = || host(Host::Elsewhere, &self.reports, VecDeque::new());
        let (job, home) = match step {
            Step::Asked => {
                if let Some(handle) = &self.handle {
                    assert!(handle.wait_timeout(Duration::from_nanos(1)).is_err());
                    assert!(!handle.is_finished(), "G14: a handle resolves before its job's fate");
                }
                (job, self.home)
            }
            Step::RefusedAsFull => {
                let _gate = hold(pool, 1);
                pool.execute(nothing()).unwrap();
                (pool.try_execute(job).unwrap_err().into_task().0, None)
            }
            Step::RefusedByTheQueue => {
                at_next_check(|| fail("check"));
                (pool.execute(job).unwrap_err().into_task().0, None)
            }
            Step::RefusedElsewhere => {
                let other = elsewhere();
                other.shutdown();
                (other.force_execute(job).err().unwrap().into_task().0, None)
            }
            Step::Kept => (keep(pool, job), Some(Host::Here)),
            Step::KeptElsewhere => (keep(&elsewhere(), job), Some(Host::Elsewhere)),
            Step::DisplacedElsewhere => {
                let other = elsewhere();
                let _gate = hold(&other, 1);
                other.execute(job).unwrap();
                (other.force_execute(nothing()).unwrap().unwrap().0, Some(Host::Elsewhere))
            }
        };
        pool.wait_idle().unwrap();
        self.home = home;
        job
    }

    /// Returns what a join gave, if there was one.
    fn end(&mut self, job: Job, ending: Ending) -> Option<Result<(), JoinError>> {
        let cancel = || assert!(self.handle.as_ref().unwrap().cancel());
        match ending {
            Ending::RunByHand => job.run(),
            Ending::Dropped => drop(job),
            Ending::CancelledInHand => {
                cancel();
                job.run();
            }
            Ending::RunByTheWorker => {
                self.pool.execute(job).unwrap();
                self.home = Some(Host::Here);
            }
            Ending::CancelledInTheQueue => {
                let _gate = hold(&self.pool, 1);
                self.pool.execute(job).unwrap();
                cancel();
                assert_eq!(self.pool.stats().queued, 0, "G14: a cancelled task keeps its place");
                self.home = Some(Host::Here);
            }
            Ending::JoinedInTheQueue | Ending::JoinedDuringItsSubmit => {
                self.home = Some(Host::Here);
                return Some(self.join_on_the_worker(job, ending));
            }
        }
        None
    }

    fn join_on_the_worker(&mut self, job: Job, ending: Ending) -> Result<(), JoinError> {
        let (pool, handle) = (&self.pool, self.handle.take().and_then(Arc::into_inner).unwrap());
        let (gate, begun) = (Gate::new(), Log::new());
        let pass = gate.pass();
        let (parent, joined) = Job::with_handle(move || (pass(), handle.join()).1);
        pool.execute(parent).unwrap();
        gate.wait_for(1);
        thread::scope(|scope| {
            if let Ending::JoinedDuringItsSubmit = ending {
                pool.execute(nothing()).unwrap();
                scope.spawn(|| {
                    at_next_check(begun.task(()));
                    pool.execute(job).unwrap();
                });
                begun.wait_for(1);
            } else {
                pool.execute(job).unwrap();
            }
            gate.open();
        });
        joined.join().unwrap()
    }
}

fn logging_job(body: Body, events: &Log<&'static str>) -> (Job, Handle<()>) {
    let (log, record) = (events.clone(), events.hook());
    let captures = on_drop(move || {
        log.push("dropped");
        (body == Body::Faulty && !log.entries().contains(&"ran")).then(|| fail("captures"));
    });
    Job::with_handle(move || {
        let _captures = captures;
        record("ran");
        (body == Body::Faulty).then(|| fail("job"));
    })
}

impl Watcher {
    fn has_waker(self) -> bool {
        matches!(self, Self::Waker | Self::PanickingWaker | Self::ThreadAndWaker)
    }

    fn watch(
        self,
        mut handle: Handle<()>,
        events: &Log<&'static str>,
    ) -> (Option<Arc<Handle<()>>>, Option<JoinHandle<()>>) {
        let (returned, record) = (Log::new(), events.hook());
        let announce = returned.task(());
        let wake = move || {
            (self == Self::ThreadAndWaker).then(|| returned.wait_for(1));
            record("woken");
            (self == Self::PanickingWaker).then(|| fail("waker"));
        };
        assert!(!self.has_waker() || poll(&mut handle, wake).is_pending());
        let handle = Arc::new(handle);
        let sleeper = matches!(self, Self::Thread | Self::ThreadAndWaker).then(|| {
            let handle = handle.clone();
            let sleeper = thread::spawn(move || {
                handle.wait_timeout(HOUR).unwrap();
                announce();
            });
            thread::sleep(MOMENT / 20);
            sleeper
        });
        ((self != Self::Detached).then_some(handle), sleeper)
    }
}

type Case = ((Vec<Step>, Body), (Ending, Watcher));

fn check(((steps, body), (ending, watcher)): Case) {
    let (events, reports) = (Log::new(), Log::new());
    let (job, handle) = logging_job(body, &events);
    let (handle, sleeper) = watcher.watch(handle, &events);
    let pool = host(Host::Here, &reports, Picky(Vec::new()));
    let mut journey = Journey { pool, reports, home: None, handle };
    let job = steps.into_iter().fold(job, |job, step| journey.step(job, step));
    assert_eq!(events.entries(), [""; 0], "G14: a job ends on its way");

    let mut joined = None;
    assert!(!unwinds(|| joined = journey.end(job, ending)), "G12: the end of a job unwinds");
    terminate(&journey.pool);
    sleeper.into_iter().for_each(|sleeper| sleeper.join().unwrap());

    let (ran, is_faulty) = (ending.runs(), body == Body::Faulty);
    let expected = [ran.then_some("ran"), Some("dropped"), watcher.has_waker().then_some("woken")];
    let expected = Vec::from_iter(expected.into_iter().flatten());
    assert_eq!(events.entries(), expected, "G2, G14: what becomes of a job and its waker");
    match joined.or(journey.handle.and_then(Arc::into_inner).map(Handle::join)) {
        None => assert_eq!(watcher, Watcher::Detached),
        Some(Ok(())) => assert!(ran && !is_faulty),
        Some(Err(JoinError::Panicked(_))) => assert!(ran && is_faulty),
        Some(Err(error)) => assert!(!ran && matches!(error, JoinError::Cancelled)),
    }

    let panics = [
        (is_faulty && !ran).then_some("captures"),
        (is_faulty && ran && watcher == Watcher::Detached).then_some("job"),
        (watcher == Watcher::PanickingWaker).then_some("waker"),
    ];
    let mut reported = journey.reports.entries();
    reported.retain(|&(_, message)| message != "check");
    let expected = product(journey.home, panics.into_iter().flatten());
    assert_eq!(reported, expected, "G12: who hears of a job's panics");
}

/// G2, G12, G13, G14
#[test]
fn a_jobs_past_does_not_change_its_end() {
    use {Ending::*, Step::*, Watcher::*};
    let refusals = [RefusedAsFull, RefusedByTheQueue, RefusedElsewhere];
    let steps = [&refusals[..], &[Asked, Kept, KeptElsewhere, DisplacedElsewhere]].concat();
    let ends = |watchers: &[Watcher]| {
        let in_hand = [RunByHand, Dropped, CancelledInHand];
        let in_the_pool =
            [RunByTheWorker, CancelledInTheQueue, JoinedInTheQueue, JoinedDuringItsSubmit];
        let ends = product(in_hand.into_iter().chain(in_the_pool), watchers.iter().copied());
        ends.into_iter().filter(|&(ending, watcher)| ending.is_open_to(watcher))
    };
    let short = product(sequences(&steps, 1), [Body::Sound, Body::Faulty]);
    let watchers = [Detached, Nobody, Waker, PanickingWaker, Thread, ThreadAndWaker];
    check_each(product(short, ends(&watchers)), check);
    let pairs = product(steps.clone(), steps).into_iter();
    let long = pairs.map(|(first, second)| (vec![first, second], Body::Faulty));
    check_each(product(long, ends(&[PanickingWaker, Thread])), check);
}
