//! `Task::job`, which the pool calls wherever a task goes, with and without its lock.

use std::collections::VecDeque;
use std::panic::resume_unwind;
use std::sync::Arc;

use selvedge::{Builder, Job, Pool, Task};

use crate::cases::{check_each, product};
use crate::fixtures::*;

enum Getter {
    Returns(Job),
    Panics(Job),
    /// With a payload whose destructor panics too.
    PanicsTwice(Job),
    /// With one whose destructor panics with another like it.
    PanicsWithoutEnd(Job),
}

impl From<Job> for Getter {
    fn from(job: Job) -> Self {
        Self::Returns(job)
    }
}

impl Task for Getter {
    fn run(self) {
        let (Self::Returns(job)
        | Self::Panics(job)
        | Self::PanicsTwice(job)
        | Self::PanicsWithoutEnd(job)) = self;
        job.run();
    }

    fn job(&self) -> Option<&Job> {
        match self {
            Self::Returns(job) => return Some(job),
            Self::Panics(_) => fail("job"),
            Self::PanicsTwice(_) => resume_unwind(Box::new(on_drop(|| fail("payload")))),
            Self::PanicsWithoutEnd(_) => resume_unwind(Box::new(Endless)),
        }
        None
    }
}

/// Where the task goes. The test runs one that comes back.
#[derive(Clone, Copy, Debug)]
enum Path {
    IdleWorker,
    NewWorker,
    FailedStart,
    Inline,
    Queued,
    Swept,
    CallerRuns,
    Refused,
    Displaced,
    HandedBack,
}

fn send(builder: Builder, path: Path, task: Getter) -> Arc<Pool<Getter>> {
    let builder = match path {
        Path::NewWorker | Path::FailedStart => builder.core_workers(1).max_workers(2),
        Path::Inline => builder.inline(),
        _ => builder,
    };
    let fails = move |index| matches!((path, index), (Path::FailedStart, 1));
    let builder = builder.on_worker_start(move |index| _ = fails(index).then(|| fail("start")));
    let pool = start_with(builder, VecDeque::<Getter>::new());
    let _gate = hold(&pool, usize::from(!matches!(path, Path::IdleWorker | Path::Inline)));
    let fill = || while pool.try_execute(Job::from(|| ())).is_ok() {};
    match path {
        Path::CallerRuns => _ = (fill(), pool.execute_or_run(task).unwrap()),
        Path::Refused => _ = (fill(), pool.try_execute(task).unwrap_err().into_task().run()),
        _ => pool.execute(task).unwrap(),
    }
    match path {
        Path::Swept => (0..3).for_each(|_| {
            let (job, handle) = Job::with_handle(|| ());
            pool.execute(job).unwrap();
            assert!(handle.cancel());
        }),
        Path::Displaced => {
            fill();
            pool.force_execute(Job::from(|| ())).unwrap().unwrap().run();
        }
        Path::HandedBack => pool.shutdown_now().into_iter().for_each(Task::run),
        _ => {}
    }
    pool
}

/// G1, G12: one that always panics is reported once, and its task is taken to have no job.
#[test]
fn it_can_panic_wherever_the_task_goes() {
    use Path::*;
    let accepted = [IdleWorker, NewWorker, FailedStart, Inline, Queued, Swept, CallerRuns];
    let paths = accepted.into_iter().chain([Refused, Displaced, HandedBack]);
    let getters = [
        (Getter::Panics as fn(_) -> _, "job"),
        (Getter::PanicsTwice, "other"),
        (Getter::PanicsWithoutEnd, "other"),
    ];
    check_each(product(paths, getters), |(path, (getter, message))| {
        let ((builder, panics), ran) = (reporting(fixed(1, 2)), Log::new());
        let (task, mut pool) = (getter(ran.task(()).into()), None);
        let unwound = unwinds(|| pool = Some(send(builder, path, task)));
        assert!(!unwound, "G12: a getter's panic leaves the pool");
        let pool = pool.unwrap();
        terminate(&pool);
        assert_eq!(
            (ran.entries().len(), pool.stats().panicked),
            (1, 0),
            "G12: a getter costs a task"
        );
        let reports = panics.entries().into_iter().filter(|&panic| panic != "start");
        assert_eq!(Vec::from_iter(reports), [message], "G12: a getter's reports");
    });
}
