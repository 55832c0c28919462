//! A job on its way into a pool or out of one, whatever that pool's type of task.

use crate::history::TaskId;
use crate::queues::{Bulk, Key, Keyed};
use crate::world::assert_unlocked;
use selvedge::{Job, Ranked, Task};

pub struct Parcel {
    pub job: Job,
    pub key: Key,
    pub task: TaskId,
}

/// A job that has come back to a caller.
pub struct Returned {
    pub job: Job,
    /// Which task it was, if anything says so. A `Job` does not.
    pub task: Option<TaskId>,
}

/// A pool's type of task.
pub trait Wrapper: Task {
    fn wrap(parcel: Parcel) -> Self;
    fn unwrap(self) -> Returned;
}

pub type Labelled = Keyed<(Label, Bulk)>;

/// The part of a task that is left in the queue when its job is cancelled or joined.
pub struct Label(TaskId);

impl Drop for Label {
    fn drop(&mut self) {
        assert_unlocked();
    }
}

impl Wrapper for Job {
    fn wrap(parcel: Parcel) -> Self {
        parcel.job
    }

    fn unwrap(self) -> Returned {
        Returned { job: self, task: None }
    }
}

impl Wrapper for Labelled {
    fn wrap(Parcel { job, key, task }: Parcel) -> Self {
        Self { key, job, label: (Label(task), Bulk::default()) }
    }

    fn unwrap(self) -> Returned {
        let (Label(task), _) = self.label;
        Returned { job: self.job, task: Some(task) }
    }
}

impl Wrapper for Ranked<Key> {
    fn wrap(parcel: Parcel) -> Self {
        Self::new(parcel.key, parcel.job)
    }

    fn unwrap(self) -> Returned {
        self.job.unwrap()
    }
}
