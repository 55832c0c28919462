//! The pools that people write for themselves: a few threads on a queue.

use std::collections::BinaryHeap;
use std::sync::{Arc, Condvar, Mutex, mpsc};
use std::thread::{self, JoinHandle};

use crossbeam_channel::{Sender, bounded, unbounded};

use crate::contender::{Contender, Shape, Spawn, TIMEOUT};
use crate::peers::NoHandles;
use crate::work::{ByRank, Work};

type Boxed = Box<dyn FnOnce() + Send>;

struct Threads(Vec<JoinHandle<()>>);

impl Drop for Threads {
    fn drop(&mut self) {
        self.0.drain(..).for_each(|thread| thread.join().unwrap());
    }
}

impl Threads {
    fn spawn(shape: Shape, work: impl FnOnce() + Clone + Send + 'static) -> Self {
        Self(std::iter::repeat_n(work, shape.workers).map(thread::spawn).collect())
    }
}

/// Threads on a crossbeam channel of boxed closures.
pub struct Crossbeam {
    sender: Sender<Boxed>,
    // Fields drop in order, so the channel is closed before the threads are joined.
    _threads: Threads,
}

impl NoHandles for Crossbeam {}

impl Spawn for Crossbeam {
    fn run(&self, f: impl FnOnce() + Send + 'static) {
        self.sender.send(Box::new(f)).unwrap();
    }
}

impl<const N: usize> Contender<N> for Crossbeam {
    fn build(shape: Shape) -> Self {
        let (sender, receiver) = shape.capacity.map_or_else(unbounded::<Boxed>, bounded);
        let work = move || receiver.iter().for_each(|job| job());
        Self { sender, _threads: Threads::spawn(shape, work) }
    }

    fn execute(&self, work: Work<N>) {
        self.run(move || work.record());
    }

    fn execute_trying(&self, work: Work<N>) {
        let mut job: Boxed = Box::new(move || work.record());
        while let Err(refusal) = self.sender.try_send(job) {
            assert!(refusal.is_full());
            job = refusal.into_inner();
            thread::yield_now();
        }
    }

    fn execute_timed(&self, work: Work<N>) {
        self.sender.send_timeout(Box::new(move || work.record()), TIMEOUT).unwrap();
    }
}

/// Threads that share the receiver of std's `sync_channel`.
pub struct SyncChannel {
    sender: mpsc::SyncSender<Boxed>,
    _threads: Threads,
}

impl Spawn for SyncChannel {
    fn run(&self, f: impl FnOnce() + Send + 'static) {
        self.sender.send(Box::new(f)).unwrap();
    }
}

impl Contender for SyncChannel {
    fn build(shape: Shape) -> Self {
        let (sender, receiver) = mpsc::sync_channel::<Boxed>(shape.capacity.unwrap());
        let receiver = Arc::new(Mutex::new(receiver));
        let next = move || receiver.lock().unwrap().recv().ok();
        let work = move || std::iter::from_fn(next).for_each(|job| job());
        Self { sender, _threads: Threads::spawn(shape, work) }
    }

    fn execute(&self, work: Work) {
        self.run(move || work.record());
    }
}

/// Threads on a bounded `BinaryHeap`, under a mutex, with a condvar for each side.
pub struct LockedHeap {
    monitor: Arc<Monitor>,
    capacity: usize,
    _threads: Threads,
}

#[derive(Default)]
struct Monitor {
    state: Mutex<State>,
    not_empty: Condvar,
    not_full: Condvar,
}

/// It counts the sleepers not yet notified, since std's condvar makes a system call even for none.
#[derive(Default)]
struct State {
    heap: BinaryHeap<ByRank<Boxed>>,
    sleeping_workers: usize,
    sleeping_submitters: usize,
    is_closed: bool,
}

fn take_one(sleepers: &mut usize) -> bool {
    std::mem::replace(sleepers, sleepers.saturating_sub(1)) > 0
}

impl Monitor {
    fn pop(&self) -> Option<Boxed> {
        let mut state = self.state.lock().unwrap();
        while state.heap.is_empty() && !state.is_closed {
            state.sleeping_workers += 1;
            state = self.not_empty.wait(state).unwrap();
        }
        let next = state.heap.pop()?;
        let must_wake = take_one(&mut state.sleeping_submitters);
        drop(state);
        if must_wake {
            self.not_full.notify_one();
        }
        Some(next.task)
    }

    fn push(&self, job: ByRank<Boxed>, capacity: usize) {
        let mut state = self.state.lock().unwrap();
        while state.heap.len() == capacity {
            state.sleeping_submitters += 1;
            state = self.not_full.wait(state).unwrap();
        }
        state.heap.push(job);
        let must_wake = take_one(&mut state.sleeping_workers);
        drop(state);
        if must_wake {
            self.not_empty.notify_one();
        }
    }
}

impl Contender for LockedHeap {
    fn build(shape: Shape) -> Self {
        let monitor = Arc::new(Monitor::default());
        let shared = Arc::clone(&monitor);
        let work = move || std::iter::from_fn(|| shared.pop()).for_each(|job| job());
        Self { monitor, capacity: shape.capacity.unwrap(), _threads: Threads::spawn(shape, work) }
    }

    fn execute(&self, work: Work) {
        let job = ByRank::<Boxed> { rank: work.rank(), task: Box::new(move || work.record()) };
        self.monitor.push(job, self.capacity);
    }
}

impl Drop for LockedHeap {
    fn drop(&mut self) {
        self.monitor.state.lock().unwrap().is_closed = true;
        self.monitor.not_empty.notify_all();
    }
}
