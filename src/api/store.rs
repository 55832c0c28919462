//! A user's queue as the kernel's storage: it skips shells, contains panics and shrinks.
//!
//! A withdrawn job cannot be taken from the middle of a queue, so its shell stays. Shells are swept
//! out once they outnumber the tasks, which costs a few queue operations for each.

use std::any::TypeId;
use std::collections::{TryReserveError, VecDeque};

use super::context::{AnyPool, OnPanic, address, holding};
use super::queue::Queue;
use crate::jobs::{job::Task, promise::Work};
use crate::kernel::{Location, Outcome, Storage, catch, report};

/// A queue whose `pop` panics this many times in a row is given up.
const POP_TRIES: usize = 8;
/// Storage up to this size is kept, so that a queue which often empties does not often allocate.
const KEPT_BYTES: usize = 256 * 1024;

pub struct Store<T, Q> {
    /// The user's queue, unless it is the default one or has been given up.
    custom: Option<Q>,
    /// The tasks when there is no such queue, and those salvaged from it. They go first.
    fifo: VecDeque<T>,
    shells: usize,
    /// The slots reserved at build, and the most that the queue has had since it last shrank.
    reserved: usize,
    peak: usize,
    /// Shells and panics, which must be dropped with the lock free (G13).
    litter: Vec<Box<dyn Send>>,
    on_panic: OnPanic,
}

/// The promise of the job that a task stands for, if that has a handle.
#[inline]
pub fn work_of(task: &impl Task) -> Option<&dyn Work> {
    // If it panics, it did so at the submit too, and that was reported.
    let job = catch(|| task.job()).map_err(|payload| report(|| drop(payload)));
    job.ok().flatten().and_then(|job| job.work())
}

/// Tells a task's promise where it is. Returns false for a shell.
#[inline]
fn move_to(task: &impl Task, location: Location) -> bool {
    work_of(task).is_none_or(|work| work.move_to(location))
}

impl<T: Task, Q: Queue<T>> Store<T, Q> {
    /// Also returns a buffer for the inbox.
    pub fn new(
        queue: Q,
        reserved: usize,
        on_panic: OnPanic,
    ) -> Result<(Self, Vec<T>), TryReserveError> {
        let mut custom = (!Self::is_fifo()).then_some(queue);
        let (mut fifo, mut inbox) = (VecDeque::new(), Vec::new());
        match &mut custom {
            Some(queue) => queue.reserve(reserved)?,
            None => fifo.try_reserve_exact(reserved).and(inbox.try_reserve_exact(reserved))?,
        }
        Ok((
            Self { custom, fifo, shells: 0, reserved, peak: 0, litter: Vec::new(), on_panic },
            inbox,
        ))
    }

    #[inline]
    fn is_fifo() -> bool {
        TypeId::of::<Q>() == TypeId::of::<VecDeque<T>>()
    }

    /// Where a job is in `pool`. One in a queue that has been given up is as good as taken:
    /// withdrawing it would take another task's count, and strand that task (G12).
    pub fn find(&self, work: &dyn Work, pool: &dyn AnyPool) -> Location {
        let given_up = !Self::is_fifo() && self.custom.is_none();
        let kept = || self.fifo.iter().filter_map(work_of).any(|own| address(own) == address(work));
        match work.location_in(pool) {
            Location::Queued if given_up && !kept() => Location::Taken,
            location => location,
        }
    }

    /// Turns a queued job into a shell.
    pub fn withdraw(&mut self, work: &dyn Work) {
        work.move_to(Location::Withdrawn);
        self.shells = self.shells.saturating_add(1);
        self.sweep();
    }

    /// Calls the user's queue. There is no result if it panics, or if there is none.
    #[inline]
    fn custom<R>(&mut self, f: impl FnOnce(&mut Q) -> R) -> Option<R> {
        let queue = self.custom.as_mut().filter(|_| !Self::is_fifo())?;
        let panic = match catch(|| f(queue)) {
            Ok(result) => return Some(result),
            Err(panic) => panic,
        };
        self.litter.push(self.on_panic.unclaimed(panic));
        match catch(|| queue.salvage()) {
            Ok(tasks) => self.fifo.extend(tasks),
            Err(panic) => self.litter.push(self.on_panic.unclaimed(panic)),
        }
        None
    }

    fn len(&mut self) -> usize {
        self.custom(|queue| queue.len()).unwrap_or(0).saturating_add(self.fifo.len())
    }

    /// The next task or shell.
    #[inline]
    fn pop_any(&mut self) -> Option<T> {
        for _ in 0..POP_TRIES {
            if Self::is_fifo() || self.custom.is_none() || !self.fifo.is_empty() {
                return self.fifo.pop_front();
            } else if let Some(popped) = self.custom(Q::pop) {
                return popped;
            }
        }
        self.give_up();
        self.fifo.pop_front()
    }

    /// The next task or shell of the user's queue, whatever has been salvaged.
    fn pop_custom(&mut self) -> Option<T> {
        let popped = (0..POP_TRIES).find_map(|_| self.custom(Q::pop));
        if popped.is_none() {
            self.give_up();
        }
        popped.flatten()
    }

    #[cold]
    fn give_up(&mut self) {
        // First, since that cancels its jobs, and the rest of the litter may wait for one of them.
        let rest = std::mem::replace(&mut self.litter, vec![Box::new(self.custom.take())]);
        self.litter.extend(rest);
    }

    /// Lets a task go to `location`, and keeps a shell as litter.
    #[inline(always)]
    fn release(&mut self, task: T, location: Location) -> Option<T> {
        if move_to(&task, location) {
            return Some(task);
        }
        self.shells = self.shells.saturating_sub(1);
        self.litter.push(Box::new(task));
        None
    }

    fn sweep(&mut self) {
        if self.shells <= self.len() / 2 {
            return;
        }
        for _ in 0..self.fifo.len() {
            let task = self.fifo.pop_front().and_then(|task| self.release(task, Location::Queued));
            self.fifo.extend(task);
        }
        // Popping and pushing back reverses a stack, and doing it twice restores it. So a panic in
        // `len` must stop both passes or neither.
        let mut len = self.custom(|queue| queue.len()).unwrap_or(0);
        for _ in 0..2_usize {
            let all: Vec<T> = (0..len).map_while(|_| self.pop_custom()).collect();
            len = 0;
            for task in all {
                if let Some(task) = self.release(task, Location::Queued) {
                    self.push(task);
                    len = len.saturating_add(1);
                }
            }
        }
        self.shells = 0;
    }
}

impl<T: Task, Q: Queue<T>> Storage<T> for Store<T, Q> {
    #[inline]
    fn push(&mut self, task: T) {
        // A failed start queues the task that it carried, even if that has been withdrawn.
        if !move_to(&task, Location::Queued) {
            self.shells = self.shells.saturating_add(1);
        }
        match self.custom {
            Some(_) => _ = self.custom(|queue| queue.push(task)),
            None => self.fifo.push_back(task),
        }
        self.peak = self.peak.max(self.len());
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<T> {
        loop {
            let task = self.pop_any()?;
            let Some(task) = self.release(task, Location::Taken) else { continue };
            if self.shells > 0 {
                self.sweep();
            }
            return Some(task);
        }
    }

    fn remove(&mut self, skip: usize) -> Option<T> {
        let mut at = 0;
        loop {
            if at < skip && move_to(self.fifo.get(at)?, Location::Queued) {
                at = at.saturating_add(1);
                continue;
            }
            let task = self.fifo.remove(at)?;
            if let Some(task) = self.release(task, Location::Outside) {
                return Some(task);
            }
        }
    }

    #[inline]
    fn as_fifo(&mut self) -> Option<&mut VecDeque<T>> {
        self.peak = self.peak.max(self.fifo.capacity());
        Self::is_fifo().then_some(&mut self.fifo)
    }

    fn shrink(&mut self) -> Option<usize> {
        let (slots, peak) = (self.reserved, self.peak.max(self.fifo.capacity()));
        if peak.saturating_sub(slots).saturating_mul(size_of::<T>()) <= KEPT_BYTES
            || self.len() > slots
        {
            return None;
        }
        self.peak = 0;
        self.custom(|queue| queue.shrink_to(slots));
        self.fifo.shrink_to(slots);
        Some(slots)
    }

    #[inline(always)]
    fn take_cleanup(&mut self) -> Option<Box<dyn FnOnce()>> {
        if self.litter.is_empty() {
            return None;
        }
        let (litter, on_panic) = (std::mem::take(&mut self.litter), self.on_panic.clone());
        Some(Box::new(move || litter.into_iter().for_each(|item| on_panic.contain(|| drop(item)))))
    }

    fn holding<R>(task: Option<&T>, f: impl FnOnce() -> R) -> R {
        holding(task.and_then(work_of).map(address), f)
    }

    #[inline]
    fn set_location(task: &T, location: Location) -> bool {
        move_to(task, location)
    }

    fn outcome(task: &T) -> Outcome {
        work_of(task).map_or(Outcome::Cancelled, Work::counts_as)
    }
}
