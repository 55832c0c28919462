//! Tasks that tell the ledger what becomes of them.

use std::cell::Cell;

use super::assert_unlocked;
use super::ledger::Fate;
use super::world::update;
use crate::trace;

/// A task's number, and a closure that does `work` and tells the ledger what becomes of it.
pub fn task<R>(work: impl FnOnce() -> R) -> (usize, impl FnOnce() -> R) {
    let id = update(|world| {
        world.ledger.fates.push(None);
        world.ledger.len() - 1
    });
    let token = Token(id);
    (id, move || {
        let id = token.redeem();
        harness::pause();
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
        update(|world| world.ledger.fates[id] = Some(Fate::Ran));
        outcome.unwrap_or_else(|payload| std::panic::resume_unwind(payload))
    })
}

harness::thread_local!(static DISPOSING: Cell<Option<Fate>> = const { Cell::new(None) });

/// Gives this fate to any task that `f` drops. A task that is dropped anywhere else is lost.
pub fn disposing<R>(fate: Fate, f: impl FnOnce() -> R) -> R {
    DISPOSING.with(|cell| cell.set(Some(fate)));
    let result = f();
    DISPOSING.with(|cell| cell.set(None));
    result
}

/// It cannot be copied, so no task can have two fates.
struct Token(usize);

impl Token {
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

impl Drop for Token {
    fn drop(&mut self) {
        trace::note(format!("drops task {}", self.0));
        assert_unlocked();
        let fate = DISPOSING.with(Cell::get);
        assert!(fate.is_some(), "G1: the pool drops task {} in silence", self.0);
        update(|world| world.ledger.fates[self.0] = fate);
    }
}
