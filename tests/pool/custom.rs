//! Task types and queues as a user would write them.

use std::cmp::Ordering;
use std::panic::resume_unwind;
use std::sync::Mutex;

use selvedge::{Job, Queue, Task};

use crate::fixtures::OnDrop;

/// A job, and a value that stays in the queue if the job is cancelled or joined.
pub struct Wrapper(
    pub Job,
    #[expect(dead_code, reason = "it is there to be dropped")] pub Option<OnDrop>,
);

impl From<Job> for Wrapper {
    fn from(job: Job) -> Self {
        Self(job, None)
    }
}

impl Task for Wrapper {
    fn run(self) {
        self.0.run();
    }

    fn job(&self) -> Option<&Job> {
        Some(&self.0)
    }
}

/// A job, and what running the task does with it.
pub struct Errand(pub Job, pub Box<dyn FnOnce(Job) + Send>);

impl From<Job> for Errand {
    fn from(job: Job) -> Self {
        Self(job, Box::new(Job::run))
    }
}

impl Task for Errand {
    fn run(self) {
        self.1(self.0);
    }

    fn job(&self) -> Option<&Job> {
        Some(&self.0)
    }
}

/// A task of any size, even 0.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Bytes<const N: usize>(pub [u8; N]);

/// Every [`Bytes`] task waits for this.
pub static HOLD: Mutex<()> = Mutex::new(());

impl<const N: usize> Task for Bytes<N> {
    fn run(self) {
        drop(HOLD.lock());
    }
}

/// Newest first.
#[derive(Default)]
pub struct Stack(Vec<Job>);

impl Queue<Job> for Stack {
    fn push(&mut self, job: Job) {
        self.0.push(job);
    }

    fn pop(&mut self) -> Option<Job> {
        self.0.pop()
    }

    fn len(&self) -> usize {
        self.0.len()
    }
}

/// What a [`Watched`] queue is about to do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Method {
    Push,
    Pop,
    Len,
}

/// A queue that first tells a closure of each call, and of how many tasks it holds. That closure is
/// dropped before the tasks.
pub struct Watched<Q>(Box<dyn Fn(Method, usize) + Send>, Q);

impl<Q: Default> Watched<Q> {
    pub fn by(watcher: impl Fn(Method, usize) + Send + 'static) -> Self {
        Self(Box::new(watcher), Q::default())
    }
}

impl<Q: Queue<Job>> Queue<Job> for Watched<Q> {
    fn push(&mut self, job: Job) {
        self.0(Method::Push, self.1.len());
        self.1.push(job);
    }

    fn pop(&mut self) -> Option<Job> {
        self.0(Method::Pop, self.1.len());
        self.1.pop()
    }

    fn len(&self) -> usize {
        self.0(Method::Len, self.1.len());
        self.1.len()
    }
}

/// A job for a `BinaryHeap`. Comparing one whose score is NaN panics.
pub struct Scored(pub f64, pub Job);

impl Task for Scored {
    fn run(self) {
        self.1.run();
    }

    fn job(&self) -> Option<&Job> {
        Some(&self.1)
    }
}

impl Ord for Scored {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.partial_cmp(&other.0).unwrap_or_else(|| resume_unwind(Box::new("NaN")))
    }
}

impl PartialOrd for Scored {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Scored {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl Eq for Scored {}
