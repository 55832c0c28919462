//! selvedge as a contender.

use crate::work::{ByRank, Work};

/// A task type that can hold a piece of work.
pub trait Carrier<const N: usize> {
    fn carrying(work: Work<N>) -> Self;
}

impl<const N: usize> Carrier<N> for Work<N> {
    fn carrying(work: Self) -> Self {
        work
    }
}

impl<const N: usize, T: Carrier<N>> Carrier<N> for ByRank<T> {
    fn carrying(work: Work<N>) -> Self {
        Self { rank: work.rank(), task: T::carrying(work) }
    }
}

/// A pool that is given each task's priority as a key.
pub struct Keyed<P>(P);

/// The two builds are two crates, with no type in common.
macro_rules! contend {
    ($build:ident) => {
        const _: () = {
            use $build::{Builder, Growth, Job, Pool, Queue, Ranked, RankedPool, Reason, Task};
            use $crate::cases::Window;
            use $crate::contender::{Contender, Results, Shape, Sizing, Spawn, TIMEOUT};

            fn builder(shape: Shape) -> Builder {
                let growth = match shape.sizing {
                    Sizing::QueueFirst => Growth::QueueFirst,
                    _ => Growth::WorkersFirst,
                };
                let builder = Pool::builder()
                    .core_workers(shape.core())
                    .max_workers(shape.max())
                    .growth(growth)
                    .keep_alive(shape.keep_alive());
                match shape.capacity {
                    Some(capacity) => builder.queue_capacity(capacity),
                    None => builder.unbounded_queue(),
                }
            }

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

            impl<T: Task> Task for ByRank<T> {
                fn run(self) {
                    self.task.run();
                }
            }

            impl<const N: usize, T, Q> Contender<N> for Pool<T, Q>
            where
                T: Task + Carrier<N>,
                Q: Queue<T> + Default,
            {
                fn build(shape: Shape) -> Self {
                    builder(shape).build_with_queue(Q::default()).unwrap()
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

            impl Contender for Keyed<RankedPool<u64>> {
                fn build(shape: Shape) -> Self {
                    Self(builder(shape).build_ranked().unwrap())
                }

                fn execute(&self, work: Work) {
                    let task = Ranked::new(work.rank(), Job::carrying(work));
                    self.0.execute(task).unwrap();
                }
            }

            impl Spawn for Pool {
                fn run(&self, f: impl FnOnce() + Send + 'static) {
                    Pool::execute(self, f).unwrap();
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

                fn map(&self, items: impl Iterator<Item = Work>, window: Window) -> u64 {
                    let results = Pool::map(self, items, |work| work.compute());
                    let results = match window {
                        Window::Default => results,
                        Window::Of(items) => results.window(items),
                    };
                    $crate::work::sum(results.map(Result::unwrap))
                }
            }
        };
    };
}

contend!(selvedge);
contend!(selvedge_plain);
