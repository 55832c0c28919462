//! Which steps can race, as far as the executions so far have shown.
//!
//! Two uses of an object are rivals if different threads make them, they are not both reads, and no
//! lock is held at both. Only rivals need trying in both orders. Loom does not know that a lock
//! orders the steps under it, so it is told of no other pair.
//!
//! A search that meets a new pair of rivals begins again. One that ends has missed none: up to the
//! first use that is not known here, every execution is equivalent to one that it tried.

use std::collections::BTreeMap;

use crate::actor::Name;
use crate::engine::Access;
use crate::object::Object;

/// One thread's way of using one object.
struct Use {
    thread: Name,
    object: Name,
    access: Access,
    locks: Vec<Name>,
    /// The number of each pair of rivals that it is in.
    pairs: Vec<usize>,
    /// Whether it takes a lock against the order in which some other thread takes it.
    may_deadlock: bool,
}

#[derive(Default)]
pub(super) struct Rivals {
    uses: Vec<Use>,
    by_object: BTreeMap<Name, Vec<usize>>,
    pairs: usize,
    /// Whether anything has been learned that the search under way did not allow for.
    pub news: bool,
}

/// A use's place in the table.
#[derive(Clone, Copy)]
pub(super) struct UseId(usize);

impl Rivals {
    /// Finds a use, and learns it if it is new.
    pub fn find(&mut self, thread: Name, object: Name, access: Access, held: &[Object]) -> UseId {
        let locks = || held.iter().map(|lock| lock.name);
        let known = self.by_object.get(&object).into_iter().flatten().copied().find(|&id| {
            let other = &self.uses[id];
            (other.thread, other.access) == (thread, access)
                && locks().eq(other.locks.iter().copied())
        });
        UseId(known.unwrap_or_else(|| {
            let locks = locks().collect();
            self.learn(Use { thread, object, access, locks, pairs: vec![], may_deadlock: false })
        }))
    }

    pub fn pairs(&self, id: UseId) -> &[usize] {
        &self.uses[id.0].pairs
    }

    pub fn may_deadlock(&self, id: UseId) -> bool {
        self.uses[id.0].may_deadlock
    }

    fn learn(&mut self, mut new: Use) -> usize {
        let (id, same_object) = (self.uses.len(), self.by_object.entry(new.object).or_default());
        for &other in same_object.iter() {
            let other = &mut self.uses[other];
            let both_read = new.access == Access::Read && other.access == Access::Read;
            let share_a_lock = new.locks.iter().any(|lock| other.locks.contains(lock));
            if new.thread != other.thread && !both_read && !share_a_lock {
                new.pairs.push(self.pairs);
                other.pairs.push(self.pairs);
                self.pairs += 1;
                self.news = true;
            }
        }
        same_object.push(id);
        self.uses.push(new);
        self.mark_cycles();
        id
    }

    fn mark_cycles(&mut self) {
        for id in 0..self.uses.len() {
            let Use { object, access, ref locks, may_deadlock, .. } = self.uses[id];
            if access == Access::Lock && !may_deadlock && !locks.is_empty() {
                let closes_a_cycle = self.taken_under(object).iter().any(|it| locks.contains(it));
                self.uses[id].may_deadlock = closes_a_cycle;
                self.news |= closes_a_cycle;
            }
        }
    }

    /// The locks that are taken under this one, or under one of those, and so on.
    fn taken_under(&self, lock: Name) -> Vec<Name> {
        let (mut found, mut next) = (vec![lock], 0);
        while let Some(&outer) = found.get(next) {
            for inner in self.uses.iter().filter(|inner| inner.access == Access::Lock) {
                if inner.locks.contains(&outer) && !found.contains(&inner.object) {
                    found.push(inner.object);
                }
            }
            next += 1;
        }
        found
    }
}
