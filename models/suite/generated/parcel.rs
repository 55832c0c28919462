//! A job on its way into a pool or out of one, whatever that pool's type of task.

use crate::history::TaskId;
use crate::label::Label;
use crate::queues::{Bulk, Key, Keyed};
use selvedge::{Job, Ranked, Task};

pub struct Parcel {
    pub job: Job,
    pub key: Key,
    pub label: Label,
}

/// A job that has come back to a caller.
pub struct Returned {
    pub job: Job,
    pub task: Option<TaskId>,
}

/// A pool's type of task.
pub trait Wrapper: Task {
    fn wrap(parcel: Parcel) -> Self;
    fn unwrap(self) -> Returned;

    /// Which task it is, if anything says so. A `Job` does not.
    fn task(&self) -> Option<TaskId> {
        None
    }
}

/// Large tasks are slow to move, so most kinds of pool have `()` for their bulk.
pub type Labelled<B = Bulk> = Keyed<Label, B>;

impl Wrapper for Job {
    fn wrap(parcel: Parcel) -> Self {
        parcel.label.peel();
        parcel.job
    }

    fn unwrap(self) -> Returned {
        Returned { job: self, task: None }
    }
}

impl<B: Default + Send + 'static> Wrapper for Labelled<B> {
    fn wrap(Parcel { job, key, label }: Parcel) -> Self {
        Self { key, job, runner: label, _bulk: B::default() }
    }

    fn unwrap(self) -> Returned {
        Returned { job: self.job, task: Some(self.runner.peel()) }
    }

    fn task(&self) -> Option<TaskId> {
        Some(self.runner.task)
    }
}

impl<K: From<Key> + Send + 'static> Wrapper for Ranked<K> {
    fn wrap(parcel: Parcel) -> Self {
        Self::new(parcel.key.into(), Job::wrap(parcel))
    }

    fn unwrap(self) -> Returned {
        self.job.unwrap()
    }
}
