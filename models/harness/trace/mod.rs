//! What each thread has done in this execution. It is put into words only if the execution fails.

mod rows;
mod table;
mod words;

use std::borrow::Cow;
use std::panic::Location;
use std::time::Duration;

use crate::actor::{Ending, Status, Wait};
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
    /// Each blocked thread, what it waits for, and who holds that if it is a lock.
    blocked: Vec<(usize, Wait, Option<usize>)>,
    /// The thread that failed and any that wait for a lock or a join, or else all that are blocked.
    culprits: Vec<usize>,
}

impl History {
    pub fn take(execution: &mut Execution) -> Self {
        let with_holder = |(thread, wait)| match wait {
            Wait::Lock(mutex) => (thread, wait, execution.holder(mutex)),
            _ => (thread, wait, None),
        };
        let blocked: Vec<_> = execution.waits().map(with_holder).collect();
        let culprits = if execution::is_under_way() && execution.me().status == Status::Runnable {
            let waits_for_a_thread =
                |it: &&(_, Wait, _)| matches!(it.1, Wait::Lock(_) | Wait::Join(_));
            blocked
                .iter()
                .filter(waits_for_a_thread)
                .map(|it| it.0)
                .chain([execution::me()])
                .collect()
        } else {
            blocked.iter().map(|&(thread, ..)| thread).collect()
        };
        let steps = std::mem::take(&mut execution.trace);
        Self { steps, names: Names::of(execution), blocked, culprits }
    }

    /// Who waits for what, with a line break before each.
    pub fn waits(&self) -> String {
        let line = |&(thread, wait, holder): &(usize, Wait, Option<usize>)| {
            let why = match (wait, holder) {
                (_, Some(holder)) => Some(format!("which {} holds", self.names.threads[holder])),
                (Wait::Condvar { mutex, .. }, _) => self.last_words(thread, mutex),
                _ => None,
            };
            let why = why.map(|why| format!(", {why}")).unwrap_or_default();
            format!("\n  {} {}{why}", self.names.threads[thread], self.names.wait(wait))
        };
        self.blocked.iter().map(line).collect()
    }

    /// The last event of a thread since it took a lock, which tells why it then waited.
    fn last_words(&self, thread: usize, mutex: Object) -> Option<String> {
        let steps = self.steps.iter().rev().filter(|(other, _)| *other == thread);
        let mut under_lock =
            steps.take_while(|(_, step)| !matches!(step, Step::Locks(it, _) if *it == mutex));
        under_lock.find_map(|(_, step)| match step {
            Step::Event(event) => Some(format!("where it {}", event.lines().first()?)),
            _ => None,
        })
    }

    pub fn draw(&self) -> String {
        table::draw(rows::of(&self.steps, &self.names), &self.names, &self.culprits)
    }
}
