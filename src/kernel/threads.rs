//! Which thread is which: their indices, the order in which they sleep, and those yet to be reaped.
//! The protocol only counts them.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::sync::Arc;

use super::sync::{Condvar, JoinHandle, Mark, Mutex, ThreadId, current_thread};

/// One of the pool's threads.
pub struct Thread {
    pub index: usize,
    pub id: ThreadId,
    /// Whether it was spawned with a task.
    pub carries: bool,
    /// Where it sleeps.
    pub condvar: Condvar,
    /// Locked while it is being joined, so that a second joiner waits for the first (G8).
    pub handle: Mutex<Option<JoinHandle>>,
    ended: Ended,
}

/// Where a thread leaves its mark as it ends. That keeps it marked for any later destructor.
pub type Ended = Arc<Mutex<Option<Mark>>>;

impl Thread {
    pub fn new(index: usize, handle: JoinHandle, carries: bool, ended: Ended) -> Self {
        let (id, condvar) = (handle.thread().id(), Condvar::default());
        Self { index, id, carries, condvar, handle: Mutex::new(Some(handle)), ended }
    }

    /// Whether the thread-locals that its body first used are gone. A wrapper's may remain.
    pub fn has_ended(&self) -> bool {
        self.ended.lock().is_some()
    }
}

#[derive(Default)]
pub struct Threads {
    /// How many indices have ever been used, and which of them are free again.
    indices: usize,
    free: BinaryHeap<Reverse<usize>>,
    /// Each sleeper has a number, and they rise from front to back.
    pub sleepers: VecDeque<(u64, Arc<Thread>)>,
    last_sleeper: u64,
    /// The threads whose spawn has returned, and whose set-up has not.
    pub starting: List,
    /// Former workers and failed starts that nobody has finished reaping.
    pub unreaped: List,
    /// How often a caller has finished reaping one.
    pub reaps: u64,
    /// Whether any set-up has ever failed.
    pub set_up_failed: bool,
}

impl Threads {
    /// Takes the lowest free index.
    pub fn claim_index(&mut self) -> usize {
        let index = self.free.pop().map_or(self.indices, |lowest| lowest.0);
        self.indices = self.indices.max(index.saturating_add(1));
        // Now, so that neither going to sleep nor leaving allocates (G15).
        self.free.reserve(self.indices.saturating_sub(self.free.len()));
        self.sleepers.reserve(self.indices.saturating_sub(self.sleepers.len()));
        self.unreaped.0.reserve(self.indices);
        index
    }

    pub fn free_index(&mut self, index: usize) {
        self.free.push(Reverse(index));
    }

    /// Lists a worker as asleep, and returns its number.
    pub fn add_sleeper(&mut self, thread: &Arc<Thread>) -> u64 {
        self.last_sleeper = self.last_sleeper.wrapping_add(1);
        self.sleepers.push_back((self.last_sleeper, thread.clone()));
        self.last_sleeper
    }

    /// Where a sleeper is in the list, unless it has been woken.
    pub fn find_sleeper(&self, number: u64) -> Option<usize> {
        self.sleepers.binary_search_by_key(&number, |sleeper| sleeper.0).ok()
    }

    /// Wakes all but `asleep` workers, newest first, so that the others can retire (G5).
    pub fn wake_down_to(&mut self, asleep: usize) {
        let woken = self.sleepers.drain(asleep..).rev();
        woken.for_each(|(_, thread)| thread.condvar.notify_one());
    }
}

/// Some threads, oldest first.
#[derive(Default)]
pub struct List(pub VecDeque<Arc<Thread>>);

impl List {
    pub fn remove(&mut self, thread: &Arc<Thread>) {
        if let Some(at) = self.0.iter().position(|other| Arc::ptr_eq(other, thread)) {
            self.0.remove(at);
        }
    }

    pub fn has_caller(&self) -> bool {
        // Only if there are any: a thread's first look at its id can allocate (G15).
        let caller = (!self.0.is_empty()).then(current_thread);
        self.0.iter().any(|thread| Some(thread.id) == caller)
    }
}
