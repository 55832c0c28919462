//! The other pools, each used as its own documentation suggests.

use std::sync::LazyLock;

use crossbeam_channel::{Receiver, Sender, unbounded};
use tokio::runtime::Runtime;

use crate::contender::{Contender, Results, Shape, Spawn};
use crate::work::{Work, sum};

static RESULTS: LazyLock<(Sender<u64>, Receiver<u64>)> = LazyLock::new(unbounded);

/// A pool with no handles, whose results come back through one channel, in any order.
pub trait NoHandles: Spawn {}

impl<P: NoHandles> Results for P {
    type Handle = ();

    fn submit(&self, work: Work) {
        self.run(move || RESULTS.0.send(work.compute()).unwrap());
    }

    fn join(&self, handles: impl IntoIterator<Item = ()>) -> u64 {
        sum(handles.into_iter().map(|()| RESULTS.1.recv().unwrap()))
    }
}

impl NoHandles for threadpool::ThreadPool {}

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

impl NoHandles for rayon::ThreadPool {}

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
        let pool = Self::new(shape.core(), shape.eager_max(), shape.keep_alive());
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
            .max_blocking_threads(shape.eager_max())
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
