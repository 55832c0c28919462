//! The other pools, each used as its own documentation suggests.

use std::sync::LazyLock;
use std::thread::{self, JoinHandle};

use crossbeam_channel::{bounded, unbounded, Receiver, Sender};
use tokio::runtime::Runtime;

use crate::contender::{Contender, Results, Shape, TIMEOUT};
use crate::work::{sum, Work};

static RESULTS: LazyLock<(Sender<u64>, Receiver<u64>)> = LazyLock::new(unbounded);

/// A pool with no handles, whose results come back through one channel, in any order.
trait Spawn: Contender {
    fn run(&self, f: impl FnOnce() + Send + 'static);
}

impl<P: Spawn> Results for P {
    type Handle = ();

    fn submit(&self, work: Work) {
        self.run(move || RESULTS.0.send(work.compute()).unwrap());
    }

    fn join(&self, handles: impl IntoIterator<Item = ()>) -> u64 {
        sum(handles.into_iter().map(|()| RESULTS.1.recv().unwrap()))
    }
}

impl Spawn for threadpool::ThreadPool {
    fn run(&self, f: impl FnOnce() + Send + 'static) {
        self.execute(f);
    }
}

impl<const N: usize> Contender<N> for threadpool::ThreadPool {
    fn build(shape: Shape) -> Self {
        Self::new(shape.workers)
    }

    fn execute(&self, work: Work<N>) {
        self.run(move || work.record());
    }
}

impl Spawn for rayon::ThreadPool {
    fn run(&self, f: impl FnOnce() + Send + 'static) {
        self.spawn(f);
    }
}

impl<const N: usize> Contender<N> for rayon::ThreadPool {
    fn build(shape: Shape) -> Self {
        rayon::ThreadPoolBuilder::new().num_threads(shape.workers).build().unwrap()
    }

    fn execute(&self, work: Work<N>) {
        self.run(move || work.record());
    }
}

impl<const N: usize> Contender<N> for rusty_pool::ThreadPool {
    fn build(shape: Shape) -> Self {
        let pool = Self::new(shape.core(), shape.workers, shape.keep_alive());
        pool.start_core_threads();
        pool
    }

    fn execute(&self, work: Work<N>) {
        Self::execute(self, move || work.record());
    }
}

impl Results for rusty_pool::ThreadPool {
    type Handle = rusty_pool::JoinHandle<u64>;

    fn submit(&self, work: Work) -> Self::Handle {
        self.evaluate(move || work.compute())
    }

    fn join(&self, handles: impl IntoIterator<Item = Self::Handle>) -> u64 {
        sum(handles.into_iter().map(Self::Handle::await_complete))
    }
}

impl<const N: usize> Contender<N> for Runtime {
    fn build(shape: Shape) -> Self {
        tokio::runtime::Builder::new_current_thread()
            .max_blocking_threads(shape.workers)
            .thread_keep_alive(shape.keep_alive())
            .build()
            .unwrap()
    }

    fn execute(&self, work: Work<N>) {
        self.spawn_blocking(move || work.record());
    }
}

impl Results for Runtime {
    type Handle = tokio::task::JoinHandle<u64>;

    fn submit(&self, work: Work) -> Self::Handle {
        self.spawn_blocking(move || work.compute())
    }

    fn join(&self, handles: impl IntoIterator<Item = Self::Handle>) -> u64 {
        self.handle().block_on(async {
            let mut total = 0_u64;
            for handle in handles {
                total = total.wrapping_add(handle.await.unwrap());
            }
            total
        })
    }
}

type Boxed = Box<dyn FnOnce() + Send>;

/// Threads on a crossbeam channel of boxed closures.
pub struct HandMade {
    sender: Sender<Boxed>,
    // Fields drop in order, so the channel is closed before the threads are joined.
    _threads: Threads,
}

struct Threads(Vec<JoinHandle<()>>);

impl Drop for Threads {
    fn drop(&mut self) {
        self.0.drain(..).for_each(|thread| thread.join().unwrap());
    }
}

impl Spawn for HandMade {
    fn run(&self, f: impl FnOnce() + Send + 'static) {
        self.sender.send(Box::new(f)).unwrap();
    }
}

impl<const N: usize> Contender<N> for HandMade {
    fn build(shape: Shape) -> Self {
        let (sender, receiver) = shape.capacity.map_or_else(unbounded::<Boxed>, bounded);
        let threads = std::iter::repeat_n(receiver, shape.workers)
            .map(|jobs| thread::spawn(move || jobs.into_iter().for_each(|job| job())));
        Self { sender, _threads: Threads(threads.collect()) }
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
