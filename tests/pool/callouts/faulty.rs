//! A queue whose methods panic on demand, and which logs how each task leaves it.

use std::cell::Cell;
use std::collections::VecDeque;

use selvedge::{Job, Queue, Task};

use crate::custom::Wrapper;
use crate::fixtures::Log;

/// A task with a number, or with none if no test follows it.
pub struct Numbered(pub Option<usize>, pub Wrapper);

impl From<Job> for Numbered {
    fn from(job: Job) -> Self {
        Self(None, job.into())
    }
}

impl Task for Numbered {
    fn run(self) {
        self.1.run();
    }

    fn job(&self) -> Option<&Job> {
        self.1.job()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Method {
    /// It panics once it has stored the task.
    Push,
    Pop,
    Len,
    ShrinkTo,
    Salvage,
    Drop,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    OldestFirst,
    NewestFirst,
}

/// How a task has left the queue.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    Popped,
    Salvaged,
    /// With the queue itself.
    Dropped,
}

/// After a panic it seems empty, until `salvage` is called.
pub struct Faulty {
    /// The next is in front.
    tasks: VecDeque<Numbered>,
    order: Order,
    /// Hears of each call and of how many tasks there are, and may panic.
    watcher: Box<dyn Fn(Method, usize) + Send>,
    /// The most tasks that `salvage` gives up.
    pub salvages: Box<dyn Fn() -> usize + Send>,
    is_broken: Cell<bool>,
    pub exits: Log<(usize, Exit)>,
}

impl Faulty {
    pub fn new(order: Order, watcher: impl Fn(Method, usize) + Send + 'static) -> Self {
        Self {
            tasks: VecDeque::new(),
            order,
            watcher: Box::new(watcher),
            salvages: Box::new(|| 0),
            is_broken: Cell::new(false),
            exits: Log::new(),
        }
    }

    /// Returns how many tasks are within reach.
    fn enter(&self, method: Method) -> usize {
        let was_broken = self.is_broken.replace(true);
        (self.watcher)(method, self.tasks.len());
        self.is_broken.set(was_broken);
        if was_broken { 0 } else { self.tasks.len() }
    }

    fn remove(&mut self, most: usize, exit: Exit) -> Vec<Numbered> {
        let tasks = Vec::from_iter(self.tasks.drain(..most.min(self.tasks.len())));
        tasks.iter().filter_map(|task| task.0).for_each(|number| self.exits.push((number, exit)));
        tasks
    }
}

impl Queue<Numbered> for Faulty {
    fn push(&mut self, task: Numbered) {
        match self.order {
            Order::OldestFirst => self.tasks.push_back(task),
            Order::NewestFirst => self.tasks.push_front(task),
        }
        self.enter(Method::Push);
    }

    fn pop(&mut self) -> Option<Numbered> {
        let within_reach = self.enter(Method::Pop);
        self.remove(within_reach.min(1), Exit::Popped).pop()
    }

    fn len(&self) -> usize {
        self.enter(Method::Len)
    }

    fn shrink_to(&mut self, _: usize) {
        self.enter(Method::ShrinkTo);
    }

    fn salvage(&mut self) -> Vec<Numbered> {
        self.is_broken.set(false);
        (self.watcher)(Method::Salvage, self.tasks.len());
        self.remove((self.salvages)(), Exit::Salvaged)
    }
}

impl Drop for Faulty {
    fn drop(&mut self) {
        (self.watcher)(Method::Drop, self.tasks.len());
        self.remove(usize::MAX, Exit::Dropped);
    }
}
