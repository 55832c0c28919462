//! Each task's fate (G1).

use std::cell::Cell;

use super::update;
use crate::actor::assert_unlocked;
use crate::driver::plain_thread_local;
use crate::trace;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Running,
    Ran,
    Refused,
    HandedBack,
    Cancelled,
}

#[derive(Default)]
pub struct Ledger {
    fates: Vec<Option<Fate>>,
    /// The tasks that have started, in that order.
    pub order: Vec<usize>,
}

impl Ledger {
    pub fn len(&self) -> usize {
        self.fates.len()
    }

    pub fn fate(&self, task: usize) -> Option<Fate> {
        self.fates[task]
    }

    pub fn count(&self, fate: Fate) -> usize {
        self.fates.iter().filter(|&&other| other == Some(fate)).count()
    }

    pub(super) fn assert_settled(&self) {
        let lost = self.fates.iter().position(|fate| matches!(fate, None | Some(Fate::Running)));
        assert_eq!(lost, None, "G1: a task neither ran nor came back");
    }
}

/// A task's number, and a closure that does `work` and tells the ledger what becomes of it.
pub fn task<R>(work: impl FnOnce() -> R) -> (usize, impl FnOnce() -> R) {
    let id = update(|world| {
        world.ledger.fates.push(None);
        world.ledger.len() - 1
    });
    let ticket = Ticket(id);
    (id, move || {
        let id = ticket.redeem();
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
        // Only now: a step that is taken while unwinding crashes the checkers.
        update(|world| world.ledger.fates[id] = Some(Fate::Ran));
        outcome.unwrap_or_else(|payload| std::panic::resume_unwind(payload))
    })
}

plain_thread_local!(static DISPOSING: Cell<Option<Fate>> = Cell::new(None));

/// Gives this fate to any task that `f` drops. A task that is dropped anywhere else is lost.
pub fn disposing<R>(fate: Fate, f: impl FnOnce() -> R) -> R {
    DISPOSING.with(|cell| cell.set(Some(fate)));
    let result = f();
    DISPOSING.with(|cell| cell.set(None));
    result
}

/// It cannot be copied, so no task can have two fates.
struct Ticket(usize);

impl Ticket {
    fn redeem(self) -> usize {
        let id = std::mem::ManuallyDrop::new(self).0;
        trace::note(format!("runs task {id}"));
        assert_unlocked();
        update(|world| {
            world.ledger.fates[id] = Some(Fate::Running);
            world.ledger.order.push(id);
        });
        id
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        trace::note(format!("drops task {}", self.0));
        assert_unlocked();
        let fate = DISPOSING.with(Cell::get);
        assert!(fate.is_some(), "G1: the pool drops task {} in silence", self.0);
        update(|world| world.ledger.fates[self.0] = fate);
    }
}
