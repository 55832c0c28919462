//! A thread that has taken a task from the queue first drops any shells and reports any panics. That
//! code may join the task, which no other thread will run (G13).

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use selvedge::{Builder, Handle, Job, Pool, Queue, Task, stop_requested};

use crate::cases::{check_each, product};
use crate::contexts::Frame;
use crate::custom::Wrapper;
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
}

/// A queue in which the method that a cleanup is named for panics once.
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
fn queue_with_a_shell(pool: &TouchyPool, job: Job, join: Job, shell_is_first: bool) {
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
    let build = |builder: Builder| {
        start_with(builder, Touchy(VecDeque::new(), Some(cleanup), panics.clone()))
    };
    let reporting = |builder: Builder, join| {
        let join = Mutex::new(Some(join));
        build(builder.on_panic(move |_| join.lock().unwrap().take().into_iter().for_each(Job::run)))
    };
    match cleanup {
        Cleanup::PassedShell | Cleanup::SweptShell => {
            let pool = build(fixed(1, 2));
            let _gate = hold(&pool, 1);
            queue_with_a_shell(&pool, job, join, cleanup == Cleanup::PassedShell);
            pool
        }
        Cleanup::StrandedShell => {
            let (later, jobs) = (Later::default(), Mutex::new(Some((job, join))));
            let own = later.clone();
            let pool = build(elastic(0, 1).spawn_with(move |_, _, _| {
                let (job, join) = jobs.lock().unwrap().take().unwrap();
                queue_with_a_shell(&own.pool(), job, join, true);
                Err(NO_THREADS.into())
            }));
            later.set(&pool);
            assert!(pool.try_execute(Job::from(|| ())).is_err());
            pool
        }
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
    }
}

/// G13, G14: the join runs it as its own pool's task, in any frame, and it counts by how it ends.
#[test]
fn a_cleanup_can_join_the_task_in_hand() {
    use Cleanup::*;
    let cleanups = [PassedShell, SweptShell, StrandedShell, PopsPanic, ShrinksPanic];
    let cases = product(product(cleanups, Frame::ALL), [false, true]);
    check_each(cases, |((cleanup, frame), panics)| {
        let (stopped, answers) = (Log::new(), Log::new());
        let (see, answer) = (stopped.hook(), answers.hook());
        let (job, handle) = Job::with_handle(move || {
            see(stop_requested());
            panics.then(|| fail("task"));
        });
        let join = move || frame.run(move || answer(handle.join().is_err()));
        let pool = arrange(cleanup, job, join.into());
        pool.wait_idle().unwrap();
        assert_eq!(answers.entries(), [panics], "G14: whether the join finds a panic");
        assert_eq!(stopped.entries(), [false], "G7: it runs as another pool's task");
        assert_eq!(pool.stats().panicked, u64::from(panics), "G12: the panicked tasks");
    });
}
