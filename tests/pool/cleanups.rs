//! A thread that has a task in hand first runs its start hook, or drops any shells and reports any
//! panics. That code may join the task, which no other thread will run (G13).

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::thread;

use selvedge::{Builder, Handle, Job, JoinError, Pool, Queue, Reason, Task, stop_requested};

use crate::cases::{check_each, product};
use crate::contexts::Frame;
use crate::custom::{Errand, Method, Watched, Wrapper};
use crate::fixtures::*;

/// Whose code makes the join.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Cleanup {
    /// The destructor of a shell that was ahead of the task.
    PassedShell,
    /// That of a shell which was behind it, and is all that is left.
    SweptShell,
    /// That of a shell which was stranded with it, by a spawn that an outside caller made.
    StrandedShell,
    /// `on_panic`, for a first `pop` that panicked.
    PopsPanic,
    /// `on_panic`, for a `shrink_to` that another worker called as it left.
    ShrinksPanic,
    /// The destructor of a task in a queue that is given up, during the sweep that follows a pop.
    LostTask,
    /// The thread is new, and carries the task.
    StartHook,
    StartHooksPanic,
    StopHookOfAFailedStart,
}

/// A queue that panics as a cleanup needs it to.
struct Touchy(VecDeque<Wrapper>, Option<Cleanup>, Log<()>);

impl Touchy {
    fn fail_once(&mut self, cleanup: Cleanup) {
        self.1.take_if(|own| *own == cleanup).inspect(|_| _ = (self.2.push(()), fail("queue")));
    }
}

impl Queue<Wrapper> for Touchy {
    fn push(&mut self, task: Wrapper) {
        self.0.push_back(task);
    }

    fn pop(&mut self) -> Option<Wrapper> {
        self.fail_once(Cleanup::PopsPanic);
        (self.1 == Some(Cleanup::LostTask) && self.0.len() == 3).then(|| fail("queue"));
        self.0.pop_front()
    }

    fn len(&self) -> usize {
        self.0.len()
    }

    fn shrink_to(&mut self, _slots: usize) {
        self.fail_once(Cleanup::ShrinksPanic);
    }
}

type TouchyPool = Arc<Pool<Wrapper, Touchy>>;

/// Queues a job beside a shell, whose destructor calls `join`.
fn queue_with_a_shell<Q: Queue<Wrapper>>(
    pool: &Pool<Wrapper, Q>,
    job: Job,
    join: Job,
    shell_is_first: bool,
) {
    let (doomed, handle) = Job::with_handle(|| ());
    let mut tasks = [Wrapper::from(job), Wrapper(doomed, Some(on_drop(|| join.run())))];
    shell_is_first.then(|| tasks.reverse());
    tasks.into_iter().for_each(|task| pool.execute(task).unwrap());
    assert!(handle.cancel());
}

/// Has one of two workers overflow the queue, cancel those tasks and leave, so that the queue shrinks
/// while `job` is in it. The other is then let go.
fn shrink_around(pool: &TouchyPool, job: Job, panics: &Log<()>) {
    const SPIKE: usize = 300 * 1024 / size_of::<Wrapper>();
    let (staying, leaving) = (hold(pool, 1), Gate::new());
    let (own, pass) = (pool.clone(), leaving.pass());
    let overflow = move || {
        let (jobs, handles): (Vec<_>, Vec<_>) = (0..SPIKE).map(|_| Job::with_handle(|| ())).unzip();
        jobs.into_iter().for_each(|job| own.execute(job).unwrap());
        assert!(handles.iter().all(Handle::cancel));
        own.execute(job).unwrap();
        own.resize(1, 1).unwrap();
        pass();
    };
    pool.execute(Job::from(overflow)).unwrap();
    leaving.wait_for(1);
    leaving.open();
    panics.wait_for(1);
    staying.open();
}

/// Returns a pool that has been given `job`, and that calls `join` once it has taken that job.
fn arrange(cleanup: Cleanup, job: Job, join: Job) -> TouchyPool {
    let panics = Log::new();
    let queue = || Touchy(VecDeque::new(), Some(cleanup), panics.clone());
    let reporting = |builder: Builder, join: Job| {
        let join = once(|| join.run());
        start_with(builder.on_panic(move |_| join()), queue())
    };
    match cleanup {
        Cleanup::PassedShell | Cleanup::SweptShell => {
            let pool = start_with(fixed(1, 2), queue());
            let _gate = hold(&pool, 1);
            queue_with_a_shell(&pool, job, join, cleanup == Cleanup::PassedShell);
            pool
        }
        Cleanup::StrandedShell => strand(queue(), |pool| queue_with_a_shell(pool, job, join, true)),
        Cleanup::PopsPanic => {
            let pool = reporting(fixed(1, 1), join);
            pool.execute(job).unwrap();
            pool
        }
        Cleanup::ShrinksPanic => {
            let pool = reporting(fixed(2, 2), join);
            shrink_around(&pool, job, &panics);
            pool
        }
        Cleanup::LostTask => {
            let pool = start_with(fixed(1, 4), queue());
            let _gate = hold(&pool, 1);
            let [(first, a), (second, b)] = [(); 2].map(|()| Job::with_handle(|| ()));
            [job, first, second].into_iter().for_each(|job| pool.execute(job).unwrap());
            pool.execute(Wrapper(Job::from(|| ()), Some(on_drop(|| join.run())))).unwrap();
            assert!(a.cancel() && b.cancel());
            pool
        }
        Cleanup::StartHook | Cleanup::StartHooksPanic | Cleanup::StopHookOfAFailedStart => {
            let join = once(|| join.run());
            let failing =
                elastic(1, 2).on_worker_start(|index| _ = (index > 0).then(|| fail("start")));
            let builder = match cleanup {
                Cleanup::StartHook => {
                    failing.on_worker_start(move |index| _ = (index > 0).then(&join))
                }
                Cleanup::StartHooksPanic => failing.on_panic(move |_| join()),
                _ => failing.on_worker_stop(move |_| join()),
            };
            let pool = start_with(builder, queue());
            let _gate = hold(&pool, 1);
            pool.execute(job).unwrap();
            pool
        }
    }
}

/// Makes a call from a second cleanup on this thread, in which a cancel sweeps another pool's queue.
fn in_another_cleanup(call: impl FnOnce() + Send + 'static) {
    let (pool, (job, handle)) =
        (start_with(fixed(1, 1), VecDeque::<Wrapper>::new()), Job::with_handle(|| ()));
    let _gate = hold(&pool, 1);
    pool.execute(Wrapper(job, Some(on_drop(call)))).unwrap();
    assert!(handle.cancel());
}

/// G13, G14: the join runs it as its own pool's task, in any frame, and it counts by how it ends.
#[test]
fn a_cleanup_can_join_the_task_in_hand() {
    use Cleanup::*;
    let of_the_queue = [PassedShell, SweptShell, StrandedShell, PopsPanic, ShrinksPanic, LostTask];
    let of_a_start = [StartHook, StartHooksPanic, StopHookOfAFailedStart];
    let cleanups = of_the_queue.into_iter().chain(of_a_start);
    let frames = Frame::ALL.map(Some).into_iter().chain([None]);
    check_each(product(product(cleanups, frames), [false, true]), |((cleanup, frame), panics)| {
        let (stopped, answers) = (Log::new(), Log::new());
        let (see, answer) = (stopped.hook(), answers.hook());
        let (job, handle) = Job::with_handle(move || {
            see(stop_requested());
            panics.then(|| fail("task"));
        });
        let join = move || answer(handle.join().is_err());
        let join = move || match frame {
            // One cleanup has come and gone.
            Some(frame) => _ = (in_another_cleanup(|| ()), frame.run(join)),
            None => in_another_cleanup(join),
        };
        let pool = arrange(cleanup, job, join.into());
        pool.wait_idle().unwrap();
        assert_eq!(answers.entries(), [panics], "G14: whether the join finds a panic");
        assert_eq!(stopped.entries(), [false], "G7: it runs as another pool's task");
        assert_eq!(pool.stats().panicked, u64::from(panics), "G12: the panicked tasks");
    });
}

/// G13: so can that of a worker which takes the task out to hand it back.
#[test]
fn a_cleanup_can_join_a_task_on_its_way_back() {
    let calls: [fn(&Pool<Wrapper>); 2] =
        [|pool| _ = pool.force_execute(Job::from(|| ())), |pool| _ = pool.shutdown_now()];
    check_each(calls, |call| {
        let (pool, answers) = (start_with(fixed(1, 1), VecDeque::new()), Log::new());
        let (own, answer, (job, handle)) = (pool.clone(), answers.hook(), Job::with_handle(|| 42));
        let join = Job::from(move || answer(handle.join().ok()));
        let task = move || _ = (queue_with_a_shell(&own, job, join, true), call(&own));
        pool.execute(Job::from(task)).unwrap();
        assert_eq!(answers.wait_for(1), [Some(42)]);
    });
}

/// When a worker joins a job that another has taken.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Joins {
    /// It has another task in hand.
    InACleanup,
    /// It has had this very job in hand, and has then submitted it again.
    AfterACleanup,
}

/// G13: a job that another worker has taken is left to that one, though it has yet to start.
#[test]
fn a_join_runs_no_other_workers_job() {
    check_each([Joins::InACleanup, Joins::AfterACleanup], |joins| {
        let pool = start_with(fixed(1, 2), VecDeque::<Errand>::new());
        let (gate, slow, joining, threads) = (hold(&pool, 1), Gate::new(), Log::new(), Log::new());
        let (pass, [before, during]) = (slow.pass(), [threads.hook(), threads.hook()]);
        let (job, handle) = Job::with_handle(move || during(thread::current().id()));
        let (own, log, announce) = (pool.clone(), threads.clone(), joining.task(()));
        let pass_on_and_join = move |job| {
            own.resize(2, 2).unwrap();
            let late = move |job: Job| _ = (before(thread::current().id()), pass(), job.run());
            own.execute(Errand(job, Box::new(late))).unwrap();
            log.wait_for(1);
            _ = (announce(), handle.join());
        };
        let (doomed, shell) = Job::with_handle(|| ());
        let tasks = if joins == Joins::InACleanup {
            let guard = on_drop(|| pass_on_and_join(job));
            [Errand(doomed, Box::new(|_| drop(guard))), Job::with_handle(|| ()).0.into()]
        } else {
            [doomed.into(), Errand(job, Box::new(pass_on_and_join))]
        };
        tasks.into_iter().for_each(|task| pool.execute(task).unwrap());
        assert!(shell.cancel());
        gate.open();
        joining.wait_for(1);
        thread::sleep(MOMENT);
        slow.open();
        let threads = threads.wait_for(2);
        assert_eq!(threads[0], threads[1], "G13: a join runs another worker's job");
    });
}

/// G12, G14: the jobs of a queue that is given up are cancelled before its panics are reported.
#[test]
fn on_panic_can_join_a_job_that_is_lost() {
    let _watchdog = watchdog();
    let ((job, handle), answers) = (Job::with_handle(|| ()), Log::new());
    let (handle, answer) = (Mutex::new(Some(handle)), answers.hook());
    let builder = fixed(1, 1).on_panic(move |_| {
        let outcome = handle.lock().unwrap().take().map(Handle::join);
        outcome.inspect(|outcome| answer(matches!(outcome, Err(JoinError::Cancelled))));
    });
    let watcher = |method, len| _ = (method == Method::Pop && len > 0).then(|| fail("pop"));
    let pool = start_with(builder, Watched::<VecDeque<Job>>::by(watcher));
    pool.execute(job).unwrap();
    assert_eq!(answers.wait_for(1), [true]);
}

/// G3: a failed start's cleanup holds no reservation, so nothing would run a task that it queued.
#[test]
fn a_submit_beside_stranded_tasks_needs_a_worker() {
    let _watchdog = watchdog();
    let answers = Log::new();
    let answer = answers.hook();
    strand(VecDeque::new(), |pool| {
        let own = pool.clone();
        let submit = move || answer(refusal(own.execute(Job::from(|| ()))));
        queue_with_a_shell(pool, Job::from(|| ()), submit.into(), true);
    });
    let refused = Some(Reason::SpawnFailed(NO_THREADS));
    assert_eq!(answers.entries(), [refused], "G3: a task is accepted with no worker");
}
