//! What is asked of the model and of the real pool, and what they answer.

use selvedge::{Growth, Reason, State, Stats};

#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    pub core: usize,
    pub max: usize,
    pub capacity: Option<usize>,
    pub growth: Growth,
    pub prestart: bool,
    /// Keep-alive is zero, or else for ever.
    pub retire: bool,
    pub inline: bool,
    pub by_rank: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Execute,
    TryExecute,
    ExecuteTimeout,
    ExecuteOrRun,
    ForceExecute,
    Submit,
    TrySubmit,
    SubmitTimeout,
}

#[derive(Clone, Copy, Debug)]
pub struct Spec {
    pub priority: usize,
    pub panics: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Op {
    Offer(Form, Spec),
    /// Lets one of the running tasks end.
    Finish(usize),
    /// Cancels the task that was offered this many offers ago.
    Cancel(usize),
    Resize {
        core: usize,
        max: usize,
    },
    /// This many more spawns succeed.
    AllowSpawns(usize),
    Shutdown,
    ShutdownNow,
}

#[derive(Debug, PartialEq)]
pub enum Answer {
    Done,
    Refused(Reason),
    HandedBack(usize),
    Succeeded(bool),
}

#[derive(Debug, PartialEq)]
pub enum Outcome {
    Value(usize),
    Panicked,
    Cancelled,
}

/// All that can be seen of a pool at rest.
#[derive(Debug, PartialEq)]
pub struct View {
    pub state: State,
    pub stats: Stats,
    pub idle: bool,
    /// The tasks that have started on a worker, sorted.
    pub on_workers: Vec<usize>,
    /// The tasks that the caller ran, in order. It runs each one that comes back, to identify it.
    pub in_caller: Vec<usize>,
    /// The tasks whose handles have not resolved.
    pub unfinished: Vec<usize>,
}
