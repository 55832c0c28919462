//! A record of what became of every task.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use selvedge::{Job, Task};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    Returned,
    Panicked,
    Refused,
    HandedBack,
    Cancelled,
}

pub const FATES: [Fate; 5] =
    [Fate::Returned, Fate::Panicked, Fate::Refused, Fate::HandedBack, Fate::Cancelled];

/// A count for each of [`FATES`].
pub type Tally = [usize; FATES.len()];

thread_local! {
    /// Set while a task that came back is run, which is the only way to learn which one it is.
    static CAME_BACK: Cell<Option<Fate>> = const { Cell::new(None) };
}

/// Every access is relaxed, so an audit is ordered after the tasks by the pool alone (G11).
#[derive(Clone)]
pub struct Ledger(Arc<[Entry]>);

#[derive(Default)]
struct Entry {
    records: AtomicU8,
    fate: AtomicU8,
}

impl Ledger {
    pub fn new(tasks: usize) -> Self {
        Self((0..tasks).map(|_| Entry::default()).collect())
    }

    pub fn record(&self, id: usize, fate: Fate) {
        self.0[id].fate.store(fate as u8, Relaxed);
        self.0[id].records.fetch_add(1, Relaxed);
    }

    /// The task with this id, which returns it or panics.
    pub fn task(&self, id: usize, panics: bool) -> impl FnOnce() -> usize + Send + 'static {
        let ledger = self.clone();
        move || {
            let ran = if panics { Fate::Panicked } else { Fate::Returned };
            let fate = CAME_BACK.get().unwrap_or(ran);
            ledger.record(id, fate);
            if fate == Fate::Panicked {
                crate::support::fail("as planned");
            }
            id
        }
    }

    pub fn fate(&self, id: usize) -> Fate {
        assert_eq!(self.0[id].records.load(Relaxed), 1, "the number of fates of task {id}");
        FATES[usize::from(self.0[id].fate.load(Relaxed))]
    }

    /// Checks that each task had exactly one fate, and that none is still held anywhere.
    pub fn audit(self) -> Tally {
        let mut tally = Tally::default();
        (0..self.0.len()).for_each(|id| tally[self.fate(id) as usize] += 1);
        assert_eq!(Arc::strong_count(&self.0), 1, "a task was leaked");
        tally
    }
}

pub fn job(task: impl FnOnce() -> usize + Send + 'static) -> Job {
    Job::from(|| _ = task())
}

/// Records the fate of a task that the pool gave back.
pub fn take_back(task: impl Task, fate: Fate) {
    CAME_BACK.set(Some(fate));
    task.run();
    CAME_BACK.set(None);
}
