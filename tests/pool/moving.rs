//! A job that leaves a pool unrun and enters one again. Its handle follows it, whichever way it goes.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use selvedge::{Handle, Job, JoinError, Pool, Task};

use crate::cases::{check_each, product};
use crate::custom::Errand;
use crate::fixtures::*;
use crate::handles::is_cancelled;

/// How the job leaves its first pool.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Exit {
    /// Only a job from `with_handle` can be refused, and have a handle.
    Refused,
    Displaced,
    ShutdownNow,
}

/// Whose `on_panic` the job has.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Origin {
    /// That of its first pool, for good.
    Submit,
    /// That of the pool which runs it.
    WithHandle,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Target {
    Same,
    Other,
    /// The first pool has been dropped by then.
    Successor,
}

/// How the job enters its second pool.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Entry {
    Execute,
    Try,
    Timed,
    Force,
    OrRun,
    /// In the queue that the pool is built with.
    Prefilled,
}

/// What then becomes of it.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Ending {
    Runs,
    PanicsDetached,
    Cancelled,
    /// The second pool's only worker joins it.
    Joined,
    /// The first pool's worker joins it, and must leave it to the second pool.
    JoinedFromTheFirst,
    HandedBackAndRun,
    HandedBackAndDropped,
}

/// A pool with one worker and one place, and what it has reported.
struct Host {
    pool: Arc<Pool>,
    panics: Log<&'static str>,
    /// The worker waits here, and then runs the errand.
    gate: Gate,
    errand: std::sync::mpsc::Sender<Job>,
}

impl Host {
    /// The pool is built with a task that holds its worker, and `queued` behind that.
    fn new(name: &str, queued: Option<Job>) -> Self {
        let (builder, panics) = reporting(fixed(1, 1).name(name));
        let (gate, (errand, errands)) = (Gate::new(), std::sync::mpsc::channel());
        let pass = gate.pass();
        let holder = Job::from(move || _ = (pass(), errands.try_iter().for_each(Job::run)));
        let pool = start_with(builder, VecDeque::from_iter([holder].into_iter().chain(queued)));
        gate.wait_for(1);
        Self { pool, panics, gate, errand }
    }

    /// Has the worker join a handle, once the gate is open.
    fn join<R: Send + 'static>(&self, handle: Handle<R>) -> Handle<Result<R, JoinError>> {
        let (job, joined) = Job::with_handle(|| handle.join());
        self.errand.send(job).unwrap();
        joined
    }

    /// Lets the worker go, and returns the panics reported and the tasks cancelled.
    fn finish(self) -> (usize, u64) {
        self.gate.open();
        assert_unharmed(&self.pool);
        terminate(&self.pool);
        (self.panics.entries().len(), self.pool.stats().cancelled)
    }
}

/// Has a task enter a pool and leave it again, with the pool's one place free in the end.
fn hand_back(
    pool: &Pool,
    (origin, exit): (Origin, Exit),
    task: impl FnOnce() -> String + Send + 'static,
) -> (Job, Handle<String>) {
    if exit == Exit::Refused {
        let (filler, (job, handle)) = (pool.submit(|| ()).unwrap(), Job::with_handle(task));
        let job = pool.try_execute(job).unwrap_err().into_task();
        assert!(filler.cancel());
        return (job, handle);
    }
    let handle = if origin == Origin::Submit {
        pool.submit(task).unwrap()
    } else {
        let (job, handle) = Job::with_handle(task);
        pool.execute(job).unwrap();
        handle
    };
    if exit == Exit::ShutdownNow {
        return (pool.shutdown_now().remove(0), handle);
    }
    let (filler, filling) = Job::with_handle(|| ());
    let job = pool.force_execute(filler).unwrap().unwrap();
    assert!(filling.cancel());
    (job, handle)
}

fn enter(pool: &Pool, entry: Entry, job: Job) {
    match entry {
        Entry::Execute => pool.execute(job).unwrap(),
        Entry::Try => pool.try_execute(job).unwrap(),
        Entry::Timed => pool.execute_timeout(job, HOUR).unwrap(),
        Entry::Force => assert!(pool.force_execute(job).unwrap().is_none()),
        Entry::OrRun => pool.execute_or_run(job).unwrap(),
        Entry::Prefilled => unreachable!("that takes a new pool"),
    }
}

type Case = (((Origin, Exit), (Target, Entry)), Ending);

fn is_possible(&(((origin, exit), (target, entry)), ending): &Case) -> bool {
    let needs_another = exit == Exit::ShutdownNow || entry == Entry::Prefilled;
    (origin, exit) != (Origin::Submit, Exit::Refused)
        && !(target == Target::Same && needs_another)
        && (ending != Ending::JoinedFromTheFirst || target == Target::Other)
}

fn check((((origin, exit), (target, entry)), ending): Case) {
    let first = Host::new("first", None);
    let first_panics = first.panics.clone();
    let (job, handle) = hand_back(&first.pool, (origin, exit), move || {
        (ending == Ending::PanicsDetached).then(|| fail("task"));
        thread_name()
    });
    let cancelled_before = first.pool.stats().cancelled;
    let mut first = Some(first);
    first.take_if(|_| target == Target::Successor).map(Host::finish);
    let second = if entry == Entry::Prefilled {
        Host::new("second", Some(job))
    } else {
        let same = first.take_if(|_| target == Target::Same);
        let second = same.unwrap_or_else(|| Host::new("second", None));
        enter(&second.pool, entry, job);
        second
    };
    assert_eq!((gauges(&second.pool), handle.is_finished()), ((1, 1, 1), false));

    let worker = if target == Target::Same { "first-0" } else { "second-0" };
    let (mut to_run, mut joined) = (None, None);
    match ending {
        Ending::Runs => to_run = Some(handle),
        Ending::PanicsDetached => drop(handle),
        Ending::Cancelled => {
            assert!(handle.cancel() && is_cancelled(handle));
            assert_eq!(gauges(&second.pool), (1, 1, 0), "G14: a cancelled task keeps its place");
        }
        Ending::Joined => joined = Some(second.join(handle)),
        Ending::JoinedFromTheFirst => {
            let host = first.as_mut().unwrap();
            let waiting = joined.insert(host.join(handle));
            std::mem::replace(&mut host.gate, Gate::new()).open();
            assert!(waiting.wait_timeout(MOMENT).is_err(), "G13: a stranger's join runs a task");
        }
        Ending::HandedBackAndRun => {
            second.pool.shutdown_now().remove(0).run();
            assert_eq!(handle.join().unwrap(), thread_name());
        }
        Ending::HandedBackAndDropped => {
            second.pool.shutdown_now();
            assert!(is_cancelled(handle));
        }
    }

    let (second_panics, cancelled) = second.finish();
    let result = to_run.map(Handle::join).or(joined.map(|joined| joined.join().unwrap()));
    result.inspect(|name| assert_eq!(name.as_ref().unwrap(), worker));
    first.map(Host::finish).inspect(|(_, now)| assert_eq!(*now, cancelled_before));
    let before = if target == Target::Same { cancelled_before } else { 0 };
    assert_eq!(cancelled - before, u64::from(ending == Ending::Cancelled));
    let reports = match (ending, target) {
        (Ending::PanicsDetached, Target::Same) => [1, 1],
        (Ending::PanicsDetached, _) => [0, 1],
        _ => [0, 0],
    };
    assert_eq!([first_panics.entries().len(), second_panics], reports, "G12: who hears of it");
}

/// G1, G12, G13, G14
#[test]
fn a_job_can_be_submitted_again() {
    use {Ending::*, Entry::*};
    let exits = [Exit::Refused, Exit::Displaced, Exit::ShutdownNow];
    let ways_out = product([Origin::Submit, Origin::WithHandle], exits);
    let targets = [Target::Same, Target::Other, Target::Successor];
    let ways_in = product(targets, [Execute, Try, Timed, Force, OrRun, Prefilled]);
    let endings = [
        Runs,
        PanicsDetached,
        Cancelled,
        Joined,
        JoinedFromTheFirst,
        HandedBackAndRun,
        HandedBackAndDropped,
    ];
    check_each(product(product(ways_out, ways_in), endings).into_iter().filter(is_possible), check);
}

/// A task with a function that the pool calls, under its lock, whenever it asks for the job.
struct Slow(Job, Box<dyn Fn() + Send>);

impl From<Job> for Slow {
    fn from(job: Job) -> Self {
        Self(job, Box::new(|| ()))
    }
}

impl Task for Slow {
    fn run(self) {
        self.0.run();
    }

    fn job(&self) -> Option<&Job> {
        self.1();
        Some(&self.0)
    }
}

/// G14: a cancel or a join may find the job's pool, and get its lock only when the job is in another
/// pool's queue. It must not take that queue for its own.
#[test]
fn a_late_call_leaves_the_first_pool_alone() {
    check_each([Ending::Cancelled, Ending::JoinedFromTheFirst], |ending| {
        let (first, second) = (start_with(fixed(1, 1), VecDeque::new()), Host::new("second", None));
        let (calling, locked, is_slow) =
            (Gate::new(), Gate::new(), Arc::new(AtomicBool::new(false)));
        let ((job, handle), pass) = (Job::with_handle(thread_name), calling.pass());
        let (late_call, answer) = Job::with_handle(move || {
            pass();
            (ending == Ending::Cancelled).then(|| handle.cancel());
            handle.join().ok()
        });
        first.execute(late_call).unwrap();
        calling.wait_for(1);
        first.execute(job).unwrap();
        let (pass, flag) = (locked.pass(), is_slow.clone());
        let slow = Slow(Job::from(|| ()), Box::new(move || _ = flag.load(SeqCst).then(&pass)));
        let Slow(job, _) = first.force_execute(slow).unwrap().unwrap();

        is_slow.store(true, SeqCst);
        let holder = blocked(&first, |pool| pool.force_execute(Job::from(|| ())).is_ok());
        locked.wait_for(1);
        calling.open();
        std::thread::sleep(MOMENT);
        second.pool.execute(job).unwrap();
        locked.open();
        assert!(holder.join().unwrap());
        _ = answer.wait_timeout(MOMENT);

        assert_eq!(second.finish(), (0, u64::from(ending == Ending::Cancelled)));
        let ran_on = (ending != Ending::Cancelled).then(|| "second-0".to_owned());
        assert_eq!(answer.join().unwrap(), ran_on);
        terminate(&first);
        assert_eq!(totals(&first), [2, 0, 0, 0], "G14: a call took another task's place");
    });
}

/// A task that passes its job on to another pool.
struct Forward(Job, Arc<Pool>);

impl Task for Forward {
    fn run(self) {
        self.1.execute(self.0).unwrap();
    }

    fn job(&self) -> Option<&Job> {
        Some(&self.0)
    }
}

/// G13: the first pool's worker is held up in forwarding the job to the second, whose only worker
/// joins it.
#[test]
fn a_join_runs_a_job_that_is_being_forwarded() {
    let (_watchdog, forwarding) = (watchdog(), Gate::new());
    let pass = forwarding.pass();
    let second = start(elastic(1, 2).spawn_with(move |index, thread, body| {
        (index > 0).then(&pass);
        thread.spawn(body)
    }));
    let first = fixed(1, 1).build_for::<Forward>().unwrap();
    let answer = on_worker(&second, move |second| {
        let (job, handle) = Job::with_handle(|| 6 * 7);
        first.execute(Forward(job, second.clone())).unwrap();
        forwarding.wait_for(1);
        let answer = handle.join().unwrap();
        forwarding.open();
        answer
    });
    assert_eq!(answer, 42);
    terminate(&second);
}

/// G1: a start hook cancels or joins the job that its thread carries. The wrapper runs all the same, and
/// submits what is left of the job in another, to this pool or a second.
#[test]
fn a_job_that_was_withdrawn_on_its_way_can_be_passed_on() {
    let calls: [fn(Handle<()>); 2] = [|it| assert!(it.cancel()), |it| it.join().unwrap()];
    check_each(product(0..calls.len(), [0, 1]), |(call, next)| {
        let ((job, handle), ran) = (Job::with_handle(|| ()), Log::new());
        let withdraw = once(move || calls[call](handle));
        let first = elastic(1, 2).on_worker_start(move |index| _ = (index > 0).then(&withdraw));
        let pools = [first, fixed(1, 1)].map(|it| start_with(it, VecDeque::<Errand>::new()));
        let (gate, passed_on) = (hold(&pools[0], 1), Log::new());
        let (pool, run, announce) = (pools[next].clone(), ran.task(()), passed_on.task(()));
        let pass_on = move |job| {
            pool.execute(Errand(job, Box::new(|_| run()))).unwrap();
            announce();
        };
        pools[0].execute(Errand(job, Box::new(pass_on))).unwrap();
        passed_on.wait_for(1);
        gate.open();
        pools[next].wait_idle().unwrap();
        assert_eq!(ran.entries(), [()], "G1: an accepted task does not run");
    });
}
