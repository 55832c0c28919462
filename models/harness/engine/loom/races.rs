//! Shows loom the races between transactions.
//!
//! Each pair of rivals has an object of loom's, which both touch. Loom sees a race, and goes back to
//! try the later thread at the start of the earlier transaction. If that thread was blocked there,
//! it tries all the others instead, and it does not know that a wake-up or a join orders anything.
//! So vector clocks pick out the rivals that are ordered already, and those get a new object.

use std::cmp::Reverse;

use loom::MAX_THREADS;
use loom::sync::Condvar;

/// For each thread, how many of its transactions come before.
type Clock = [usize; MAX_THREADS];

/// The latest use by either of a pair of rivals.
struct Touch {
    /// Notifying a condvar is a step that orders no memory.
    object: Condvar,
    thread: usize,
    transaction: usize,
    /// Its place among all the execution's touches.
    time: usize,
}

pub(super) struct Races {
    /// The clock of each thread's each transaction. The last is under way, or is its next.
    clocks: [Vec<Clock>; MAX_THREADS],
    touches: Vec<Option<Touch>>,
    time: usize,
}

impl Default for Races {
    fn default() -> Self {
        let clocks = [(); MAX_THREADS].map(|()| vec![Clock::default()]);
        let mut races = Self { clocks, touches: Vec::new(), time: 0 };
        (0..MAX_THREADS).for_each(|thread| races.clocks[thread][0][thread] = 1);
        races
    }
}

impl Races {
    pub fn end_transaction(&mut self, thread: usize) {
        let mut next = *self.clock(thread);
        next[thread] += 1;
        self.clocks[thread].push(next);
    }

    /// In no execution could `later` have gone on before what `earlier` has done so far.
    pub fn order(&mut self, earlier: usize, later: usize) {
        let clock = *self.clock(earlier);
        self.merge(later, clock);
    }

    /// The running thread makes a use that is in these pairs.
    pub fn touch(&mut self, me: usize, pairs: &[usize]) {
        let needed = pairs.last().map_or(0, |last| last + 1);
        self.touches.resize_with(self.touches.len().max(needed), || None);
        // The latest rival may itself come after the others.
        let mut pairs = pairs.to_vec();
        pairs.sort_by_key(|&pair| Reverse(self.touches[pair].as_ref().map(|touch| touch.time)));
        self.time += 1;
        for pair in pairs {
            let object = match self.touches[pair].take() {
                Some(Touch { object, thread, transaction, .. })
                    if self.clock(me)[thread] < transaction =>
                {
                    self.merge(me, self.clocks[thread][transaction - 1]);
                    object
                }
                _ => Condvar::new(),
            };
            object.notify_all();
            let transaction = self.clock(me)[me];
            self.touches[pair] = Some(Touch { object, thread: me, transaction, time: self.time });
        }
    }

    fn clock(&mut self, thread: usize) -> &mut Clock {
        self.clocks[thread].last_mut().expect("each thread starts with one")
    }

    fn merge(&mut self, thread: usize, other: Clock) {
        self.clock(thread).iter_mut().zip(other).for_each(|(ours, other)| *ours = other.max(*ours));
    }
}
