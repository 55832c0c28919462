//! A queue and a task type such as a user would write. Printed programs use this file too, so it
//! knows nothing of the generator.

use std::cell::Cell;
use std::cmp::Ordering;
use std::mem::MaybeUninit;
use std::panic::resume_unwind;

use selvedge::{Job, Queue, Task};

/// Last in, first out.
pub struct Stack {
    jobs: Vec<Job>,
    flaw: Flaw,
    pushes: usize,
    pops: usize,
    lens: Cell<usize>,
    /// The job whose `push` has panicked.
    fumbled: Vec<Job>,
    watcher: Box<dyn Fn(Mishap) + Send>,
}

/// What a stack tells its watcher.
pub enum Mishap {
    Panics,
    /// It will never give these back. They are the watcher's to drop.
    Discards(Vec<Job>),
}

/// The payload of a stack's panic.
pub struct StackPanicked;

/// What is wrong with a stack. A `pop` that panics has changed nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flaw {
    None,
    /// Every other `pop` panics.
    Flaky,
    /// Every other `push` panics, and leaves its job for `salvage`.
    Fumbles,
    /// Every third `len` panics.
    Miscounts,
    /// After this many calls, `push` drops one job.
    LosesAfter(usize),
    /// After this many calls, `pop` panics for good.
    SticksAfter(usize),
}

impl Stack {
    /// The jobs are in the order in which they will come out.
    pub fn new(mut jobs: Vec<Job>, flaw: Flaw, watcher: impl Fn(Mishap) + Send + 'static) -> Self {
        jobs.reverse();
        let (lens, watcher) = (Cell::new(0), Box::new(watcher));
        Self { jobs, flaw, pushes: 0, pops: 0, lens, fumbled: Vec::new(), watcher }
    }

    fn panic(&self) {
        (self.watcher)(Mishap::Panics);
        resume_unwind(Box::new(StackPanicked));
    }

    fn is_stuck(&self) -> bool {
        matches!(self.flaw, Flaw::SticksAfter(pops) if self.pops > pops)
    }
}

impl Queue<Job> for Stack {
    fn push(&mut self, job: Job) {
        self.pushes += 1;
        if self.flaw == Flaw::LosesAfter(self.pushes - 1) {
            (self.watcher)(Mishap::Discards(vec![job]));
        } else if self.flaw == Flaw::Fumbles && self.pushes.is_multiple_of(2) {
            self.fumbled.push(job);
            self.panic();
        } else {
            self.jobs.push(job);
        }
    }

    fn pop(&mut self) -> Option<Job> {
        assert!(self.flaw != Flaw::None || !self.jobs.is_empty(), "G10: a pop of an empty queue");
        self.pops += 1;
        if self.is_stuck() || self.flaw == Flaw::Flaky && self.pops % 2 == 1 {
            self.panic();
        }
        self.jobs.pop()
    }

    fn len(&self) -> usize {
        self.lens.update(|lens| lens + 1);
        if self.flaw == Flaw::Miscounts && self.lens.get().is_multiple_of(3) {
            self.panic();
        }
        self.jobs.len()
    }

    fn salvage(&mut self) -> Vec<Job> {
        std::mem::take(&mut self.fumbled)
    }
}

impl Drop for Stack {
    fn drop(&mut self) {
        if self.is_stuck() {
            (self.watcher)(Mishap::Discards(std::mem::take(&mut self.jobs)));
        }
    }
}

/// A priority. Comparing `None` panics, as a NaN does under `partial_cmp().unwrap()`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key(pub Option<u8>);

impl Default for Key {
    fn default() -> Self {
        Self(Some(0))
    }
}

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

/// A job that is ordered by its key, with a label of any type.
pub struct Keyed<L> {
    pub key: Key,
    pub job: Job,
    pub label: L,
}

/// Makes a task so large that a dozen too many are a spike, after which the queue shrinks.
pub struct Bulk {
    _bytes: MaybeUninit<[u8; 24 * 1024]>,
}

impl Default for Bulk {
    fn default() -> Self {
        Self { _bytes: MaybeUninit::uninit() }
    }
}

impl<L: Send + 'static> Task for Keyed<L> {
    fn run(self) {
        self.job.run();
    }

    fn job(&self) -> Option<&Job> {
        Some(&self.job)
    }
}

impl<L> Ord for Keyed<L> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.key.cmp(&other.key)
    }
}

impl<L> PartialOrd for Keyed<L> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<L> PartialEq for Keyed<L> {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl<L> Eq for Keyed<L> {}
