//! The protocol's vocabulary: what a thread tells it, and what it answers.

use super::count::Count;

/// What a thread tells the protocol, with the pool's lock held.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Call {
    /// A submitter has a task.
    Submit(Request),
    /// A reserved thread has finished its set-up, and is a worker.
    Started { with_task: bool },
    /// `reserved` threads will never be workers. One carried an accepted task, if `with_task`, and
    /// that goes into the queue.
    Failed { reserved: Count, with_task: bool },
    /// A worker has ended a task, and takes the next if the queue has one. This is the only call
    /// that is made without collecting the inbox.
    TakeQueued,
    /// A worker asks what to do.
    FindWork(Origin),
    /// A former worker's stop hook has returned.
    Exit,
    /// A caller would take a queued task out: to cancel it or, if `to_run`, to run it. The second
    /// must wait while any worker is free, since that one may take the task (G13).
    Withdraw { to_run: bool },
    /// A caller has run a task that it took out of the queue.
    Helped,
    /// A new pool wants its core workers.
    Prestart,
    /// The bounds change.
    Resize { core: Count, max: Count },
    /// The second half of a shutdown call, whose first half has advanced the word to Shutdown.
    ShutDown { stop: bool },
    /// A caller will sleep unless this holds.
    Watch(Event),
    /// A caller wants the counters up to date, and any spare room lent.
    Inspect,
}

/// One attempt to submit a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Request {
    pub when_full: WhenFull,
    pub caller: Caller,
    /// Whether this submit has used up its one try at starting a worker.
    pub start_tried: bool,
    /// The round in which the submitter is blocked, if it is.
    pub round: Option<Round>,
}

/// What a submitter wants if the pool is full.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WhenFull {
    /// To have its task back.
    Refuse,
    /// To wait for room.
    Wait,
    /// To queue its task beyond the capacity.
    Overflow,
    /// To take the place of the oldest queued task.
    Displace,
}

/// What a calling thread is to the pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Caller {
    Outside,
    /// A worker, a former one, or a thread that is running the tasks which a failed start has stranded.
    Own,
    /// A thread that is spawning a worker or being set up, and so holds a reservation.
    Starting,
}

/// Blocked submitters are served in rounds. Those that block during one round make up the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Round {
    Current,
    Next,
}

/// Where a worker comes from when it asks what to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// A task. If it `polls`, it would stay awake for a moment rather than sleep at once.
    Task { polls: bool },
    /// Its set-up, a poll, or a sleep from which the pool woke it.
    Awake,
    /// A sleep that lasted its whole keep-alive, from which nobody woke it.
    Timeout,
}

/// What a caller can wait for, other than room.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Event {
    /// A submitter that will not wait for room can be admitted or refused.
    Admission,
    /// No queued task has a free worker on its way.
    NoneDispatched,
    /// No task is left, and no thread is starting.
    Idle,
    Terminated,
}

impl Event {
    pub const ALL: [Self; 4] =
        [Self::Admission, Self::NoneDispatched, Self::Idle, Self::Terminated];
}

/// What the protocol tells the thread to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Verdict {
    /// Accepted: push the task.
    Queue,
    /// Accepted: take out the oldest task that has no free worker, and push this one.
    Displace,
    /// A worker is reserved: spawn it, carrying the task. If `awaited`, no other worker could run
    /// the task, so it is accepted only once this one's set-up has succeeded.
    Start {
        awaited: bool,
    },
    /// This many workers are reserved: spawn them with no task. A submitter then tries again.
    Grow(Count),
    /// Sleep in a round of blocked submitters, then try again.
    Block,
    /// Sleep until this event, then call again.
    Wait(Event),
    Full,
    ShutDown,
    /// The submitter's start failed, and there is no other worker.
    NoWorker,
    /// Pop a task and run it.
    Run,
    /// Stay awake for a moment, as an idle worker, and then ask again.
    Poll,
    /// Sleep until woken or, if `timed`, until the keep-alive has passed.
    Sleep {
        timed: bool,
    },
    /// Run the stop hook and exit.
    Leave,
    /// Take this many tasks out of the queue: those that have no free worker. A stop hands them back,
    /// and the last start to fail runs them.
    Take(Count),
    /// Nothing more.
    Done,
}

/// Which callers to wake before unlocking. Workers are woken by lowering `Protocol::asleep`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Wakes {
    /// The next round has become the current one.
    pub new_round: bool,
    /// One submitter of the current round.
    pub submitter: bool,
    /// All who wait for each of [`Event::ALL`].
    pub events: [bool; 4],
}
