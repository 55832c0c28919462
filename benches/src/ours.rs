//! selvedge as a contender.

use std::cmp::Ordering;

use crate::work::Work;

/// A task type that can hold a piece of work.
pub trait Carrier<const N: usize> {
    fn carrying(work: Work<N>) -> Self;
}

impl<const N: usize> Carrier<N> for Work<N> {
    fn carrying(work: Self) -> Self {
        work
    }
}

/// A task with a priority.
pub struct Ranked<T>(u64, T);

impl<const N: usize, T: Carrier<N>> Carrier<N> for Ranked<T> {
    fn carrying(work: Work<N>) -> Self {
        Self(work.rank(), T::carrying(work))
    }
}

impl<T> Ord for Ranked<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.cmp(&other.0)
    }
}

impl<T> PartialOrd for Ranked<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> PartialEq for Ranked<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Ranked<T> {}

/// The two builds are two crates, with no type in common.
macro_rules! contend {
    ($build:ident) => {
        const _: () = {
            use $build::{Job, Pool, Queue, Reason, Task};
            use $crate::contender::{Contender, Results, Shape, TIMEOUT};

            impl<const N: usize> Carrier<N> for Job {
                fn carrying(work: Work<N>) -> Self {
                    Self::from(move || work.record())
                }
            }

            impl<const N: usize> Task for Work<N> {
                fn run(self) {
                    self.record();
                }
            }

            impl<T: Task> Task for Ranked<T> {
                fn run(self) {
                    self.1.run();
                }
            }

            impl<const N: usize, T, Q> Contender<N> for Pool<T, Q>
            where
                T: Task + Carrier<N>,
                Q: Queue<T> + Default,
            {
                fn build(shape: Shape) -> Self {
                    let builder = Pool::builder()
                        .core_workers(shape.core())
                        .max_workers(shape.workers)
                        .keep_alive(shape.keep_alive());
                    let builder = match shape.capacity {
                        Some(capacity) => builder.queue_capacity(capacity),
                        None => builder.unbounded_queue(),
                    };
                    builder.build_with_queue(Q::default()).unwrap()
                }

                fn execute(&self, work: Work<N>) {
                    Pool::execute(self, T::carrying(work)).unwrap();
                }

                fn execute_trying(&self, work: Work<N>) {
                    let mut task = T::carrying(work);
                    while let Err(rejected) = self.try_execute(task) {
                        assert_eq!(rejected.reason(), Reason::Full);
                        task = rejected.into_task();
                        std::thread::yield_now();
                    }
                }

                fn execute_timed(&self, work: Work<N>) {
                    self.execute_timeout(T::carrying(work), TIMEOUT).unwrap();
                }
            }

            impl Results for Pool {
                type Handle = $build::Handle<u64>;

                fn submit(&self, work: Work) -> Self::Handle {
                    Pool::submit(self, move || work.compute()).unwrap()
                }

                fn join(&self, handles: impl IntoIterator<Item = Self::Handle>) -> u64 {
                    $crate::work::sum(handles.into_iter().map(|handle| handle.join().unwrap()))
                }

                fn map(&self, items: impl Iterator<Item = Work>) -> u64 {
                    let results = Pool::map(self, items, |work| work.compute());
                    $crate::work::sum(results.map(Result::unwrap))
                }
            }
        };
    };
}

contend!(selvedge);
contend!(selvedge_plain);
