//! A queue and a task type such as a user would write. Printed programs use this file too, so it
//! knows nothing of the generator.

use std::cell::Cell;
use std::cmp::Ordering;
use std::collections::TryReserveError;
use std::mem::MaybeUninit;
use std::panic::resume_unwind;

use selvedge::{Job, Queue, Task};

/// Last in, first out.
pub struct Stack<T = Job> {
    tasks: Vec<T>,
    flaw: Flaw,
    /// How often each [`Method`] has been called.
    calls: [Cell<usize>; 5],
    watcher: Watcher<T>,
}

type Watcher<T> = Box<dyn Fn(Event<T>) + Send>;

/// What a stack tells its watcher.
pub enum Event<'a, T> {
    Pops(&'a T),
    Panics(Method),
    Salvages(&'a T),
    /// It will never give these back. They are the watcher's to drop.
    Discards(Vec<T>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Method {
    Push,
    Pop,
    Len,
    ShrinkTo,
    Salvage,
}

/// The payload of a panic in a stack's method, or else in the destructor of a queued task.
pub struct QueuePanicked(pub Option<Method>);

/// What is wrong with a stack.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flaw {
    None,
    /// A `push` that panics has added its task, and any other call has changed nothing.
    Panics {
        /// For each [`Method`], one bit for each of its calls. After eight, they repeat.
        calls: [u8; 5],
        /// How many of the newest tasks `salvage` gives up, oldest first.
        salvages: usize,
    },
    /// After this many calls, `push` drops one task.
    LosesAfter(usize),
    /// After this many calls, `pop` panics for good.
    SticksAfter(usize),
}

impl<T> Stack<T> {
    /// The tasks are in the order in which they will come out.
    pub fn new(mut tasks: Vec<T>, flaw: Flaw, watcher: impl Fn(Event<T>) + Send + 'static) -> Self {
        tasks.reverse();
        Self { tasks, flaw, calls: Default::default(), watcher: Box::new(watcher) }
    }

    fn count(&self, method: Method) -> usize {
        self.calls[method as usize].get()
    }

    /// Counts a call, and panics if the flaw says so.
    fn call(&self, method: Method) {
        let nth = self.count(method);
        self.calls[method as usize].set(nth + 1);
        let panics = match self.flaw {
            // The first `len` is the build's.
            Flaw::Panics { .. } if (method, nth) == (Method::Len, 0) => false,
            Flaw::Panics { calls, .. } => calls[method as usize] >> (nth % 8) & 1 == 1,
            _ => method == Method::Pop && self.is_stuck(),
        };
        if panics {
            (self.watcher)(Event::Panics(method));
            resume_unwind(Box::new(QueuePanicked(Some(method))));
        }
    }

    fn is_stuck(&self) -> bool {
        matches!(self.flaw, Flaw::SticksAfter(pops) if self.count(Method::Pop) > pops)
    }
}

impl<T: Send + 'static> Queue<T> for Stack<T> {
    fn push(&mut self, task: T) {
        if self.flaw == Flaw::LosesAfter(self.count(Method::Push)) {
            (self.watcher)(Event::Discards(vec![task]));
        } else {
            self.tasks.push(task);
        }
        self.call(Method::Push);
    }

    fn pop(&mut self) -> Option<T> {
        assert!(self.flaw != Flaw::None || !self.tasks.is_empty(), "G10: a pop of an empty queue");
        self.call(Method::Pop);
        self.tasks.pop().inspect(|task| (self.watcher)(Event::Pops(task)))
    }

    fn len(&self) -> usize {
        self.call(Method::Len);
        self.tasks.len()
    }

    fn reserve(&mut self, additional: usize) -> Result<(), TryReserveError> {
        self.tasks.try_reserve_exact(additional)
    }

    fn shrink_to(&mut self, slots: usize) {
        self.call(Method::ShrinkTo);
        self.tasks.shrink_to(slots);
    }

    fn salvage(&mut self) -> Vec<T> {
        self.call(Method::Salvage);
        let Flaw::Panics { salvages, .. } = self.flaw else { return Vec::new() };
        let tasks = self.tasks.split_off(self.tasks.len().saturating_sub(salvages));
        tasks.iter().for_each(|task| (self.watcher)(Event::Salvages(task)));
        tasks
    }
}

impl<T> Drop for Stack<T> {
    fn drop(&mut self) {
        if self.is_stuck() {
            (self.watcher)(Event::Discards(std::mem::take(&mut self.tasks)));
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

/// Two keys that a [`Rank`] can compare with any but each other.
pub const CLASHING: [Key; 2] = [Key(Some(4)), Key(Some(5))];

/// A priority whose comparisons can panic once it is in a queue.
pub struct Rank<B = ()> {
    key: Key,
    _bulk: B,
}

impl<B: Default> From<Key> for Rank<B> {
    fn from(key: Key) -> Self {
        Self { key, _bulk: B::default() }
    }
}

impl<B> Ord for Rank<B> {
    fn cmp(&self, other: &Self) -> Ordering {
        if CLASHING.iter().all(|key| [self.key, other.key].contains(key)) {
            resume_unwind(Box::new("two keys have no order"));
        }
        self.key.cmp(&other.key)
    }
}

impl<B> PartialOrd for Rank<B> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<B> PartialEq for Rank<B> {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl<B> Eq for Rank<B> {}

/// A job that is ordered by its key. To run it is to give the job to its runner.
pub struct Keyed<R, B = Bulk> {
    pub key: Key,
    pub job: Job,
    pub runner: R,
    pub _bulk: B,
}

pub trait Runner: Send + 'static {
    fn run(self, job: Job);

    /// Called by `Task::job`.
    fn show_job(&self) {}
}

impl Runner for () {
    fn run(self, job: Job) {
        job.run();
    }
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

impl<R: Runner, B: Send + 'static> Task for Keyed<R, B> {
    fn run(self) {
        self.runner.run(self.job);
    }

    fn job(&self) -> Option<&Job> {
        self.runner.show_job();
        Some(&self.job)
    }
}

impl<R, B> Ord for Keyed<R, B> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.key.cmp(&other.key)
    }
}

impl<R, B> PartialOrd for Keyed<R, B> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<R, B> PartialEq for Keyed<R, B> {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl<R, B> Eq for Keyed<R, B> {}
