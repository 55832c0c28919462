//! Threads whose spawning can fail, with a count of the workers that nobody has joined.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use super::local;
use crate::Probe;
use crate::actor::{Role, Status, Wait};
use crate::engine::{self, threads};
use crate::execution::{self, lock};
use crate::failure::{Cause, fail};
use crate::faults::Fault;
use crate::schedule::{self, with_engine};
use crate::trace::Step;

/// The number of CPUs. Under a checker it is two: the fewest that can race.
pub fn cpus() -> usize {
    match engine::current() {
        Some(_) => 2,
        None => std::thread::available_parallelism().map_or(1, usize::from),
    }
}

/// Tells a thread from all others, in any execution.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ThreadId(Id);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Id {
    Checked { execution: u64, thread: usize },
    Real(std::thread::ThreadId),
}

impl Id {
    fn checked(thread: usize) -> Self {
        Self::Checked { execution: execution::with(|execution| execution.serial), thread }
    }
}

/// A thread.
#[derive(Clone, Debug)]
pub struct Thread(Id);

impl Thread {
    /// Its identity.
    pub fn id(&self) -> ThreadId {
        ThreadId(self.0)
    }
}

/// The calling thread.
pub fn current() -> Thread {
    Thread(match engine::current() {
        Some(_) => Id::checked(execution::me()),
        None => Id::Real(std::thread::current().id()),
    })
}

/// Starts workers. Names and stack sizes apply to real threads only.
#[derive(Debug)]
pub struct Builder(std::thread::Builder);

impl Default for Builder {
    fn default() -> Self {
        Self::new()
    }
}

impl Builder {
    /// The settings for a thread with no name.
    pub fn new() -> Self {
        Self(std::thread::Builder::new())
    }

    /// Names the thread.
    #[must_use]
    pub fn name(self, name: String) -> Self {
        Self(self.0.name(name))
    }

    /// Sets the size of its stack, in bytes.
    #[must_use]
    pub fn stack_size(self, size: usize) -> Self {
        Self(self.0.stack_size(size))
    }

    /// Starts a worker.
    ///
    /// # Errors
    /// If the OS is out of threads, or a fault says that it is.
    pub fn spawn<T: Send + 'static>(
        self,
        body: impl FnOnce() -> T + Send + 'static,
    ) -> io::Result<JoinHandle<T>> {
        spawn_fault()?;
        start(self.0, Role::Worker, Box::new(body))
    }
}

/// Starts a caller's thread. No fault makes this fail.
pub fn spawn<T: Send + 'static>(body: impl FnOnce() -> T + Send + 'static) -> JoinHandle<T> {
    start(std::thread::Builder::new(), Role::Caller, Box::new(body)).expect("a thread starts")
}

/// Has `spawn` start a worker with some back end's builder. If that is not this crate's, the spawn
/// can fail by a fault all the same, and the thread is part of the execution.
///
/// # Errors
/// The fault, or whatever `spawn` returns.
pub fn spawn_worker<H>(
    body: impl FnOnce() + Send + 'static,
    spawn: impl FnOnce(Box<dyn FnOnce() + Send>) -> io::Result<H>,
) -> io::Result<H> {
    if engine::current().is_some() {
        return spawn(Box::new(body));
    }
    spawn_fault()?;
    spawn(threads::adopt(Role::Worker, Box::new(body)))
}

fn spawn_fault() -> io::Result<()> {
    if execution::try_with(|execution| execution.strikes(Fault::Spawn)) == Some(true) {
        execution::with(|execution| execution.record(Step::FailsToSpawn));
        return Err(io::Error::new(io::ErrorKind::WouldBlock, "out of threads"));
    }
    Ok(())
}

/// The right to join a thread.
pub struct JoinHandle<T> {
    thread: Thread,
    real: Option<std::thread::JoinHandle<()>>,
    result: Arc<Mutex<Option<std::thread::Result<T>>>>,
}

fn start<T: Send + 'static>(
    builder: std::thread::Builder,
    role: Role,
    body: Box<dyn FnOnce() -> T + Send>,
) -> io::Result<JoinHandle<T>> {
    let result = Arc::new(Mutex::new(None));
    let theirs = result.clone();
    let body = Box::new(move || {
        let outcome = catch_unwind(AssertUnwindSafe(body));
        *lock(&theirs) = Some(outcome);
    });
    if engine::current().is_some() {
        return Ok(JoinHandle { thread: start_checked(role, body), real: None, result });
    }
    let real = builder.spawn(threads::adopt(role, body))?;
    Ok(JoinHandle { thread: Thread(Id::Real(real.thread().id())), real: Some(real), result })
}

fn start_checked(role: Role, body: Box<dyn FnOnce() + Send>) -> Thread {
    let child = execution::with(|execution| {
        let child = execution.add_actor(role);
        execution.record(Step::Spawns(child));
        child
    });
    with_engine(|engine, me| engine.spawn(me, child, Box::new(move || live(child, body))));
    Thread(Id::checked(child))
}

/// The whole life of one of a checker's threads.
pub(crate) fn live(thread: usize, body: impl FnOnce()) {
    execution::set_me(Some(thread));
    if catch_unwind(AssertUnwindSafe(|| (body(), local::destroy()))).is_err() {
        fail(Cause::Panic, "nothing catches a panic".into());
    }
    local::forget();
    schedule::end();
    with_engine(|engine, me| engine.ended(me));
    execution::set_me(None);
}

/// Destroys the calling thread's locals, as its end would. What it does next stands for a C
/// library's destructor, for which only a join waits.
pub fn destroy_locals() {
    local::destroy();
}

impl<T> JoinHandle<T> {
    /// The thread.
    pub fn thread(&self) -> &Thread {
        &self.thread
    }

    /// Blocks until the thread has ended and its locals are destroyed.
    ///
    /// # Errors
    /// The payload, if it panicked.
    pub fn join(self) -> std::thread::Result<T> {
        if let Some(real) = self.real {
            real.join()?;
        } else if let Id::Checked { thread, .. } = self.thread.0 {
            join_checked(thread);
        }
        let result = lock(&self.result).take();
        result.expect("the thread has ended")
    }
}

fn join_checked(thread: usize) {
    assert_ne!(thread, execution::me(), "a thread joins itself");
    let (status, role) = execution::with(|execution| {
        (execution.actors[thread].status, execution.actors[thread].role)
    });
    if status != Status::Ended {
        schedule::block(Wait::Join(thread));
    }
    with_engine(|engine, me| engine.order(thread, me));
    if role == Role::Worker {
        // Joins commute with each other but not with a count, just as reads do with a write.
        joins().read();
    }
    with_engine(|engine, _| engine.joined(thread));
    execution::with(|execution| {
        execution.actors[thread].status = Status::Joined;
        execution.record(Step::Joins(thread));
    });
}

/// How many workers have been spawned and not joined. Only a checker counts them.
pub fn unjoined() -> usize {
    if engine::current().is_none() {
        return 0;
    }
    joins().write();
    execution::with(|execution| {
        let workers = execution.actors.iter().filter(|actor| actor.role == Role::Worker);
        workers.filter(|worker| worker.status != Status::Joined).count()
    })
}

fn joins() -> Probe {
    execution::with(|execution| execution.joins).expect("main makes it first of all")
}
