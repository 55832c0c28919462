//! The threads that a call can be made on, and what such a thread can be in the middle of.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Mutex, mpsc};
use std::time::Duration;

use selvedge::{Job, Task};

use crate::fixtures::*;

/// What the calling thread is to a host, which is not the pool under test.
#[derive(Clone, Copy, Debug)]
pub enum Thread {
    Outside,
    Worker,
    StartHook,
    StopHook,
    WrapperBeforeTheBody,
    WrapperAfterTheBody,
    LocalsDestructor,
    /// It runs once the host's own thread-locals are gone.
    WrappersDestructor,
}

/// What is on the calling thread's stack.
#[derive(Clone, Copy, Debug)]
pub enum Frame {
    Plain,
    /// A destructor that a panic is running.
    Unwinding,
    /// A task of an inline pool that has had `shutdown_now`.
    StoppedPoolsTask,
    /// A task that a pool's failed spawn has left to its submitter.
    StrandedTask,
}

impl Thread {
    pub const ALL: [Self; 8] = [
        Self::Outside,
        Self::Worker,
        Self::StartHook,
        Self::StopHook,
        Self::WrapperBeforeTheBody,
        Self::WrapperAfterTheBody,
        Self::LocalsDestructor,
        Self::WrappersDestructor,
    ];

    /// Makes a call on such a thread, and checks that the host hears nothing of it.
    pub fn run(self, call: impl FnOnce() + Send + 'static) {
        let (job, outcome) = relay(call);
        let job = Mutex::new(Some(job));
        let call = move || job.lock().unwrap().take().unwrap();
        let (builder, strays) = reporting(fixed(1, 1));
        let host = match self {
            Self::Outside => {
                call().run();
                return outcome();
            }
            Self::Worker => {
                // It retires while its pool runs, and so looks for threads to join.
                let host = start(builder.core_workers(0).keep_alive(Duration::ZERO));
                let (job, (last, ended)) = (call(), mpsc::channel::<()>());
                host.execute(|| _ = (at_thread_exit(|| drop(last)), job.run())).unwrap();
                _ = ended.recv();
                host
            }
            Self::LocalsDestructor => {
                let host = start(builder);
                host.execute(|| at_thread_exit(move || call().run())).unwrap();
                host
            }
            Self::StartHook => start(builder.on_worker_start(move |_| call().run())),
            Self::StopHook => start(builder.on_worker_stop(move |_| call().run())),
            Self::WrapperBeforeTheBody => start(builder.spawn_with(move |_, thread, body| {
                let job = call();
                thread.spawn(|| _ = (job.run(), body()))
            })),
            Self::WrapperAfterTheBody => start(builder.spawn_with(move |_, thread, body| {
                let job = call();
                thread.spawn(|| _ = (body(), job.run()))
            })),
            Self::WrappersDestructor => start(builder.spawn_with(move |_, thread, body| {
                let job = call();
                thread.spawn(|| _ = (at_thread_exit(|| job.run()), body()))
            })),
        };
        terminate(&host);
        outcome();
        assert_eq!(strays.entries(), [""; 0], "G12: a panic is reported to another pool");
        assert_eq!(host.stats().panicked, 0, "G12: a panic is counted by another pool");
    }
}

impl Frame {
    pub const ALL: [Self; 4] =
        [Self::Plain, Self::Unwinding, Self::StoppedPoolsTask, Self::StrandedTask];

    /// Makes a call in such a frame, on this thread.
    pub fn run(self, call: impl FnOnce() + Send + 'static) {
        let (job, outcome) = relay(call);
        match self {
            Self::Plain => job.run(),
            Self::Unwinding => assert!(unwinds(|| {
                let _guard = on_drop(|| job.run());
                fail("frame");
            })),
            Self::StoppedPoolsTask => {
                let (builder, strays) = reporting(fixed(0, 0).inline());
                let pool = start(builder);
                let own = pool.clone();
                pool.execute(move || _ = (own.shutdown_now(), job.run())).unwrap();
                assert_eq!(strays.entries(), [""; 0], "G12: a panic is reported to another pool");
                assert_eq!(totals(&pool), [1, 0, 0, 0], "G12: another pool counts a task");
            }
            Self::StrandedTask => {
                strand(VecDeque::<Job>::new(), |pool| pool.execute(job).unwrap());
            }
        }
        outcome();
    }
}

/// A job that makes the call and never unwinds, and a function that resumes the call's panic.
fn relay(call: impl FnOnce() + Send + 'static) -> (Job, impl FnOnce()) {
    let (sender, outcome) = mpsc::channel();
    let job = Job::from(move || _ = sender.send(catch_unwind(AssertUnwindSafe(call))));
    (job, move || outcome.try_recv().unwrap().unwrap_or_else(|panic| resume_unwind(panic)))
}
