//! A queue and a task type such as a user would write.

use std::cmp::Ordering;
use std::panic::resume_unwind;

use crate::program::Key;
use crate::world::assert_unlocked;
use selvedge::{Job, Queue, Task};

/// Last in, first out.
#[derive(Default)]
pub struct Stack {
    jobs: Vec<Job>,
    /// How often `pop` has been called, if every other call is to panic.
    pops: Option<usize>,
}

impl Stack {
    pub fn flaky() -> Self {
        Self { jobs: Vec::new(), pops: Some(0) }
    }
}

impl Queue<Job> for Stack {
    fn push(&mut self, job: Job) {
        self.jobs.push(job);
    }

    fn pop(&mut self) -> Option<Job> {
        self.pops = self.pops.map(|pops| pops + 1);
        if self.pops.is_some_and(|pops| pops % 2 == 1) {
            resume_unwind(Box::new("the queue panics"));
        }
        self.jobs.pop()
    }

    fn len(&self) -> usize {
        self.jobs.len()
    }
}

/// A job that is ordered by its key.
pub struct Keyed(pub Key, pub Job, pub Destructor);

/// The part of a task that is left in the queue when its job is cancelled or joined.
pub struct Destructor;

impl Drop for Destructor {
    fn drop(&mut self) {
        assert_unlocked();
    }
}

impl Task for Keyed {
    fn run(self) {
        self.1.run();
    }

    fn job(&self) -> Option<&Job> {
        Some(&self.1)
    }
}

impl Ord for Keyed {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.cmp(&other.0)
    }
}

impl PartialOrd for Keyed {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Keyed {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl Eq for Keyed {}

impl Ord for Key {
    fn cmp(&self, other: &Self) -> Ordering {
        match self.0.zip(other.0) {
            Some((ours, theirs)) => ours.cmp(&theirs),
            None => resume_unwind(Box::new("a key has no order")),
        }
    }
}

impl PartialOrd for Key {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
