//! What each thread has done in this execution. It is put into words only if the execution fails.

mod rows;
mod table;
mod words;

use std::borrow::Cow;
use std::panic::Location;
use std::time::Duration;

pub(crate) use words::deadlock;

use crate::actor::{Ending, Wait};
use crate::execution::{self, Execution};
use crate::object::Object;
use words::Names;

/// A step that the checked code describes for itself.
pub trait Event: Send + 'static {
    /// What the thread did, a row for each line.
    fn lines(&self) -> Vec<String>;

    /// Headings, and the state under each that the step left. A value is shown when it changes.
    fn columns(&self) -> Vec<(&'static str, String)> {
        Vec::new()
    }
}

/// Adds an event to the calling thread's column. Outside a check it does nothing.
pub fn record(event: impl Event) {
    push(Step::Event(Box::new(event)));
}

/// Adds a line to the calling thread's column.
pub fn note(text: impl Into<Cow<'static, str>>) {
    push(Step::Note(text.into()));
}

/// Adds a line that is shown only if another thread gets in before this one's next.
pub fn aside(text: &'static str) {
    push(Step::Aside(text));
}

fn push(step: Step) {
    execution::try_with(|execution| execution.record(step));
}

/// One thing that a thread did.
pub(crate) enum Step {
    Event(Box<dyn Event>),
    Note(Cow<'static, str>),
    Aside(&'static str),
    /// The end of a set-up, which began at this place in the trace.
    SetUp {
        start: usize,
    },
    Locks(Object, &'static Location<'static>),
    Unlocks(Object),
    Loads {
        atomic: Object,
        value: u64,
        latest: u64,
    },
    Updates {
        atomic: Object,
        old: u64,
        new: Option<u64>,
    },
    Blocks(Wait),
    Wakes(Ending),
    Notifies(usize),
    NotifiesNobody,
    Sleeps(Duration),
    PassesTime(Duration),
    Stalls,
    Spawns(usize),
    FailsToSpawn,
    Joins(usize),
    Ends,
}

/// All that is needed to draw a failed execution.
pub(crate) struct History {
    steps: Vec<(usize, Step)>,
    names: Names,
    /// The thread that failed, or in a deadlock those that are blocked.
    culprits: Vec<usize>,
}

impl History {
    pub fn take(execution: &mut Execution) -> Self {
        let culprits = if execution.me().status == crate::actor::Status::Runnable {
            vec![execution::me()]
        } else {
            execution.waits().map(|(thread, _)| thread).collect()
        };
        Self { steps: std::mem::take(&mut execution.trace), names: Names::of(execution), culprits }
    }

    pub fn draw(self) -> String {
        table::draw(rows::of(&self.steps, &self.names), &self.names, &self.culprits)
    }
}
