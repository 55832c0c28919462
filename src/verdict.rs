//! The protocol's vocabulary: what a thread tells it, and what it answers.

use std::ops::{Index, IndexMut};

/// What a submitter wants if the pool is full.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum WhenFull {
    Refuse,
    Wait,
    /// Queue beyond the capacity: one of the pool's own threads must not wait for room (G13).
    Overflow,
    Displace,
    RunInCaller,
}

/// One attempt to submit a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Offer {
    pub(crate) when_full: WhenFull,
    /// False once a spawn has failed for this task, so that a submit spawns at most once.
    pub(crate) may_spawn: bool,
    /// The line that the submitter has just come back from.
    pub(crate) waited: Option<Event>,
}

/// What becomes of an offer.
#[must_use]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Admission {
    /// Accepted: push the task.
    Queue,
    /// Accepted: push the task, and take out the oldest one that is not promised.
    Displace,
    /// A worker is reserved: spawn it with the task, then report how that went.
    Start,
    RunInCaller,
    /// Sleep in this line, then offer again.
    Wait(Event),
    Full,
    ShutDown,
    /// The submitter's spawn failed, and there is no other worker.
    NoWorker,
}

/// Where a worker comes from when it asks for its next step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Origin {
    /// Its start hook, having been spawned with no task.
    Start,
    Task,
    /// A poll, or a sleep from which the pool woke it.
    Awake,
    /// A sleep that lasted its whole keep-alive, from which nobody woke it.
    Timeout,
}

/// A worker's next step.
#[must_use]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Next {
    /// Pop a task and run it.
    Run,
    /// Unlock, pause and ask again. Meanwhile no sleeper needs waking.
    Poll,
    /// Sleep until woken or, if `timed`, until the keep-alive has passed.
    Sleep { timed: bool },
    /// Run the stop hook and exit.
    Leave,
}

/// What a resize leaves to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Resized {
    /// Sleeping workers to wake.
    pub(crate) wake: usize,
    /// Workers reserved for the backlog, to be spawned.
    pub(crate) start: usize,
}

/// Whom to wake before unlocking.
#[must_use]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Wakes {
    /// The worker that went to sleep last.
    pub(crate) worker: bool,
    /// One caller in each of these lines, or all that wait for [`Event::Idle`].
    pub(crate) lines: PerEvent<bool>,
}

/// What a caller can wait for. Each has its own line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Event {
    /// Room for a task: a free worker, a place in the queue, or leave to start a worker.
    Room,
    /// The same for a submitter whose spawn failed, which has no use for the last.
    QueueRoom,
    /// The outcome of someone else's spawn, while the pool has no worker.
    Spawn,
    /// No task and no start hook is left. Unlike the others, it ends a wait even if it has passed
    /// by the time the waiter looks.
    Idle,
    Terminated,
}

impl Event {
    pub(crate) const ALL: [Self; 5] =
        [Self::Room, Self::QueueRoom, Self::Spawn, Self::Idle, Self::Terminated];
}

/// One `T` for each [`Event`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct PerEvent<T>([T; Event::ALL.len()]);

#[expect(clippy::indexing_slicing, reason = "the array has a place for every event")]
impl<T> Index<Event> for PerEvent<T> {
    type Output = T;

    fn index(&self, event: Event) -> &T {
        &self.0[event as usize]
    }
}

#[expect(clippy::indexing_slicing, reason = "the array has a place for every event")]
impl<T> IndexMut<Event> for PerEvent<T> {
    fn index_mut(&mut self, event: Event) -> &mut T {
        &mut self.0[event as usize]
    }
}
