//! Only `Task::job` says whether a task has a job. Its size, alignment and destructor do not.

use std::collections::VecDeque;
use std::mem::ManuallyDrop;

use selvedge::{Job, Pool, Task};

use crate::cases::check_each;
use crate::fixtures::*;

/// A way to own a job.
trait Layout: Send + 'static {
    fn new(job: Job) -> Self;
    fn get(&self) -> &Job;
    fn into_job(self) -> Job;
}

/// Smaller than a job.
impl Layout for Box<Job> {
    fn new(job: Job) -> Self {
        Self::new(job)
    }

    fn get(&self) -> &Job {
        self
    }

    fn into_job(self) -> Job {
        *self
    }
}

/// With no destructor.
impl Layout for ManuallyDrop<Job> {
    fn new(job: Job) -> Self {
        Self::new(job)
    }

    fn get(&self) -> &Job {
        self
    }

    fn into_job(self) -> Job {
        Self::into_inner(self)
    }
}

#[repr(align(4096))]
struct Large(Job);

impl Layout for Large {
    fn new(job: Job) -> Self {
        Self(job)
    }

    fn get(&self) -> &Job {
        &self.0
    }

    fn into_job(self) -> Job {
        self.0
    }
}

struct Owner<L>(L);

impl<L: Layout> From<Job> for Owner<L> {
    fn from(job: Job) -> Self {
        Self(L::new(job))
    }
}

impl<L: Layout> Task for Owner<L> {
    fn run(self) {
        self.0.into_job().run();
    }

    fn job(&self) -> Option<&Job> {
        Some(self.0.get())
    }
}

/// Each fate that takes the pool's knowledge of the job.
#[derive(Clone, Copy, Debug)]
enum Fate {
    Cancelled,
    CancelledBeforeItsSubmit,
    Joined,
    /// It is run by hand, and its panic goes to the pool that had it.
    Displaced,
    /// It is run by hand, and its panic does not.
    Refused,
}

/// What the only worker does, in a pool with one place.
fn meet<L: Layout>(pool: &Pool<Owner<L>>, fate: Fate) {
    let (job, handle) = Job::with_handle(|| fail("job"));
    match fate {
        Fate::Cancelled => {
            pool.execute(job).unwrap();
            assert!(handle.cancel());
            assert_eq!(gauges(pool), (1, 1, 0), "G14: a cancelled task keeps its place");
        }
        Fate::CancelledBeforeItsSubmit => {
            assert!(handle.cancel());
            pool.execute(job).unwrap();
        }
        Fate::Joined => {
            pool.execute(job).unwrap();
            assert_eq!(handle.join().unwrap_err().to_string(), "the task panicked: job");
        }
        Fate::Displaced => {
            pool.execute(job).unwrap();
            run_outside(pool.force_execute(Job::from(|| ())).unwrap().unwrap());
        }
        Fate::Refused => {
            pool.execute(Job::from(|| ())).unwrap();
            run_outside(pool.try_execute(job).unwrap_err().into_task());
        }
    }
}

/// Runs a task on a thread that serves no pool.
fn run_outside(task: impl Task) {
    std::thread::spawn(|| task.run()).join().unwrap();
}

fn check<L: Layout>() {
    let cases = [
        (Fate::Cancelled, [1, 0, 1, 0], 0),
        (Fate::CancelledBeforeItsSubmit, [1, 0, 1, 0], 0),
        (Fate::Joined, [2, 1, 0, 0], 0),
        (Fate::Displaced, [2, 0, 0, 0], 1),
        (Fate::Refused, [2, 0, 0, 1], 0),
    ];
    check_each(cases, |(fate, expected_totals, reports)| {
        // An unoptimised worker keeps hundreds of copies of a large task.
        let (builder, panics) = reporting(fixed(1, 1).stack_size(16 << 20));
        let pool = start_with(builder, VecDeque::<Owner<L>>::new());
        let own = pool.clone();
        let (parent, handle) = Job::with_handle(move || meet(&own, fate));
        pool.execute(parent).unwrap();
        handle.join().unwrap();
        terminate(&pool);
        assert_eq!((totals(&pool), panics.entries().len()), (expected_totals, reports));
    });
}

/// G12, G13, G14
#[test]
fn a_task_of_any_layout_can_have_a_job() {
    check::<Box<Job>>();
    check::<ManuallyDrop<Job>>();
    check::<Large>();
}
