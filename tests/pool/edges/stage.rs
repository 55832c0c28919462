//! A pool whose threads can be held at any place in their lives.

use std::cell::{Cell, RefCell};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use selvedge::{Builder, Job, Pool, Task};

use crate::fixtures::*;

/// More workers than any test needs, and than may pile up unjoined.
pub const MAX: usize = 1000;
/// Room for every task whose start fails.
pub const CAPACITY: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    /// `spawn_with` itself, on the thread that submits.
    Spawner,
    BeforeTheBody,
    StartHook,
    Task,
    StopHook,
    StopHookOfAFailedStart,
    AfterTheBody,
    AfterTheBodyOfAFailedStart,
    AfterDroppingTheBody,
    /// The same, but `spawn_with` has waited for that drop before it returns.
    AfterDroppingItEarly,
    /// `spawn_with` has dropped the body itself, and returned this thread.
    WithoutTheBody,
    /// That of a thread-local which the start hook used.
    Destructor,
    DestructorOfAFailedStart,
}

impl Place {
    pub const ALL: [Self; 13] = [
        Self::Spawner,
        Self::BeforeTheBody,
        Self::StartHook,
        Self::Task,
        Self::StopHook,
        Self::StopHookOfAFailedStart,
        Self::AfterTheBody,
        Self::AfterTheBodyOfAFailedStart,
        Self::AfterDroppingTheBody,
        Self::AfterDroppingItEarly,
        Self::WithoutTheBody,
        Self::Destructor,
        Self::DestructorOfAFailedStart,
    ];

    /// Those that a pool has with no `spawn_with`.
    pub const PLAIN: [Self; 6] = [
        Self::StartHook,
        Self::Task,
        Self::StopHook,
        Self::StopHookOfAFailedStart,
        Self::Destructor,
        Self::DestructorOfAFailedStart,
    ];
}

/// A job, and where a thread is to run it.
type Part = Option<(Place, Job)>;

thread_local! {
    static PART: RefCell<Part> = const { RefCell::new(None) };
    static LOCAL: Cell<Option<OnDrop>> = const { Cell::new(None) };
    /// How many spawns this thread has tried.
    static SPAWNS: Cell<usize> = const { Cell::new(0) };
    static SPAWNS_FAIL: Cell<bool> = const { Cell::new(false) };
}

fn job_for(place: Place) -> Option<Job> {
    PART.with_borrow_mut(|part| part.take_if(|part| part.0 == place)).map(|part| part.1)
}

fn reach(place: Place) {
    job_for(place).into_iter().for_each(Job::run);
}

fn is_bound_for(place: Place) -> bool {
    PART.with_borrow(|part| part.as_ref().is_some_and(|part| part.0 == place))
}

/// After an early drop of the body, it calls `let_the_spawn_return`.
fn wrapper(body: Option<impl FnOnce()>, let_the_spawn_return: impl FnOnce()) {
    let Some(body) = body else { return reach(Place::WithoutTheBody) };
    reach(Place::BeforeTheBody);
    if is_bound_for(Place::AfterDroppingTheBody) {
        drop(body);
        return reach(Place::AfterDroppingTheBody);
    }
    if is_bound_for(Place::AfterDroppingItEarly) {
        drop(body);
        let_the_spawn_return();
        return reach(Place::AfterDroppingItEarly);
    }
    body();
    reach(Place::AfterTheBody);
    reach(Place::AfterTheBodyOfAFailedStart);
}

fn start_hook(_index: usize) {
    use Place::*;
    reach(StartHook);
    let late = [StopHookOfAFailedStart, AfterTheBodyOfAFailedStart, DestructorOfAFailedStart];
    let fails = late.into_iter().any(is_bound_for);
    let job = job_for(Destructor).or_else(|| job_for(DestructorOfAFailedStart));
    LOCAL.set(job.map(|job| on_drop(|| job.run())));
    fails.then(|| fail("set-up"));
}

/// One core worker, and others that retire at once.
fn with_hooks(capacity: usize) -> Builder {
    let builder = elastic(1, MAX).queue_capacity(capacity).keep_alive(Duration::ZERO);
    builder.on_worker_start(start_hook).on_worker_stop(|_| {
        reach(Place::StopHook);
        reach(Place::StopHookOfAFailedStart);
    })
}

/// Returns a pool with no `spawn_with`, and the gate of its busy worker, once a second thread has come to
/// `place`. It makes the call there.
pub fn put_in_a_plain_pool(
    capacity: usize,
    place: Place,
    call: impl FnOnce(&Pool) + Send + 'static,
) -> (Arc<Pool>, Gate) {
    let (part, arrived) = (Arc::new(Mutex::new(None)), Log::new());
    let next = part.clone();
    let pool = start(with_hooks(capacity).on_worker_start(move |index| {
        PART.set(next.lock().unwrap().take());
        start_hook(index);
    }));
    let (busy, own, arrive) = (hold(&pool, 1), pool.clone(), arrived.task(()));
    *part.lock().unwrap() = Some((place, Job::from(move || _ = (arrive(), call(&own)))));
    pool.execute(|| reach(Place::Task)).unwrap();
    arrived.wait_for(1);
    (pool, busy)
}

/// Submits until that takes a spawn. It may not at first, while a worker is on its way to retire.
fn cause_a_spawn(pool: &Pool) {
    let before = SPAWNS.get();
    until(|| (pool.try_execute(|| reach(Place::Task)), SPAWNS.get() > before).1);
}

/// The same, and the new thread runs `job` at `place`.
pub fn spawn_bound_for(pool: &Pool, place: Place, job: impl Into<Job>) {
    PART.set(Some((place, job.into())));
    cause_a_spawn(pool);
}

/// Makes a call in which every spawn fails, and returns how many did.
pub fn with_failing_spawns(call: impl FnOnce()) -> usize {
    let before = SPAWNS.get();
    SPAWNS_FAIL.set(true);
    call();
    SPAWNS_FAIL.set(false);
    SPAWNS.get() - before
}

pub fn cause_a_failed_spawn(pool: &Pool) {
    with_failing_spawns(|| cause_a_spawn(pool));
}

/// One worker is busy throughout, and any other retires as soon as it is idle.
pub struct Stage {
    busy: Gate,
    pub pool: Arc<Pool>,
    /// Of the threads that were given a job, those whose thread-locals are gone.
    pub ended: Log<()>,
    panics: Log<&'static str>,
}

impl Stage {
    pub fn new(capacity: usize) -> Self {
        let ((builder, panics), ended) = (reporting(with_hooks(capacity)), Log::new());
        let log = ended.clone();
        let pool = start(builder.spawn_with(move |_, thread, body| {
            SPAWNS.set(SPAWNS.get() + 1);
            if SPAWNS_FAIL.get() {
                return Err(NO_THREADS.into());
            }
            reach(Place::Spawner);
            let (Some(part), end) = (PART.take(), log.task(())) else { return thread.spawn(body) };
            let body = (part.0 != Place::WithoutTheBody).then_some(body);
            let (drops_early, dropped) = (part.0 == Place::AfterDroppingItEarly, Log::new());
            let announce = dropped.task(());
            let spawned = thread.spawn(|| {
                at_thread_exit(end);
                PART.set(Some(part));
                wrapper(body, announce);
                // Only a join can find this panic.
                fail("joined");
            })?;
            dropped.wait_for(drops_early.into());
            Ok(spawned)
        }));
        Self { busy: hold(&pool, 1), pool, ended, panics }
    }

    /// Returns once a new thread has come to `place`. It runs `job` there.
    pub fn put(&self, place: Place, job: impl FnOnce() + Send + 'static) {
        self.put_from(None, place, job.into());
    }

    /// The same, for a submit from one of the pool's threads in the place `spawner`, or from outside.
    pub fn put_from(&self, spawner: Option<Place>, place: Place, job: Job) {
        let (pool, arrived, returned) = (self.pool.clone(), Log::new(), Log::new());
        let (arrive, announce) = (arrived.task(()), returned.task(()));
        let submit = move || {
            spawn_bound_for(&pool, place, || _ = (arrive(), job.run()));
            drop(pool);
            announce();
        };
        match spawner {
            Some(spawner) => self.put(spawner, submit),
            None => _ = thread::spawn(submit),
        }
        arrived.wait_for(1);
        returned.wait_for(usize::from(place != Place::Spawner));
    }

    /// Gives up this share of the pool. Returns the busy worker's gate, and the panics reported.
    pub fn let_go(self) -> (Gate, Log<&'static str>) {
        (self.busy, self.panics)
    }

    /// Counts how many of the threads that were given a job have been joined.
    pub fn joins(&self) -> impl Fn() -> usize + Send + 'static {
        let panics = self.panics.clone();
        move || panics.entries().into_iter().filter(|&panic| panic == "joined").count()
    }
}
