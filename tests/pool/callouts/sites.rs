//! The places where the pool calls users' code with no lock held, and how to reach each.

use std::collections::VecDeque;
use std::fmt;
use std::panic::resume_unwind;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::task::Waker;
use std::time::Duration;

use selvedge::{Builder, Handle, Job, Pool, Queue, RankedPool, Task};

use super::failures;
use super::scene::Scene;
use super::shapes::{Empty, Key, Large, Shape, Small, unguarded};
use crate::custom::{Method, Watched, Wrapper};
use crate::fixtures::*;
use crate::handles::{poll, poll_cloning};

#[derive(Clone, Copy)]
pub struct Site {
    name: &'static str,
    pub thread: Thread,
    pub catcher: Catcher,
    /// The tasks that count as panicked if the code returns, and if it panics.
    pub panicked: [u64; 2],
    /// Has the pool call the scene's code. That may shut the pool down, so it comes last.
    pub reach: fn(&Arc<Scene>),
}

impl fmt::Debug for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// Where the code runs.
#[derive(Clone, Copy, PartialEq)]
pub enum Thread {
    Own,
    /// One that is the pool's own while it spawns a worker, and cannot wait for that worker.
    Spawner,
    /// The pool's own, but the code's panic is reported by the caller that joins it.
    Wrapper,
    /// Any other.
    Caller,
}

/// Who gets the code's panic.
#[derive(Clone, Copy, PartialEq)]
pub enum Catcher {
    Pool,
    Handle,
    Caller,
    /// It is the outcome of another panic, and is only contained.
    Nobody,
    /// Rust aborts.
    Abort,
}

const IN_A_TASK: [u64; 2] = [0, 1];
const IN_NO_TASK: [u64; 2] = [0, 0];
const AFTER_A_PANIC: [u64; 2] = [1, 1];

macro_rules! sites {
    ($($reach:path: $thread:ident, $catcher:ident, $panicked:ident;)*) => {
        pub const SITES: &[Site] = &[$(Site {
            name: stringify!($reach),
            thread: Thread::$thread,
            catcher: Catcher::$catcher,
            panicked: $panicked,
            reach: $reach,
        }),*];
    };
}

sites! {
    task: Own, Pool, IN_A_TASK;
    first_task_of_a_worker: Own, Pool, IN_A_TASK;
    detached_task: Own, Pool, IN_A_TASK;
    detached_job: Own, Pool, IN_A_TASK;
    joined_task: Own, Handle, IN_A_TASK;
    task_run_by_join: Own, Handle, IN_A_TASK;
    task_left_by_a_failed_start: Own, Pool, IN_A_TASK;
    caller_run_task: Caller, Pool, IN_A_TASK;
    inline_task: Caller, Pool, IN_A_TASK;
    detached_inline_job: Caller, Pool, IN_A_TASK;
    handed_back_task: Caller, Pool, IN_NO_TASK;

    captures_after_the_run: Own, Pool, IN_A_TASK;
    captures_at_a_cancel::<Empty>: Caller, Pool, IN_NO_TASK;
    captures_at_a_cancel::<Small>: Caller, Pool, IN_NO_TASK;
    captures_at_a_cancel::<Large>: Caller, Pool, IN_NO_TASK;
    captures_of_a_handed_back_task: Caller, Pool, IN_NO_TASK;
    unwanted_result::<Empty>: Own, Pool, IN_A_TASK;
    unwanted_result::<Small>: Own, Pool, IN_A_TASK;
    unwanted_result::<Large>: Own, Pool, IN_A_TASK;
    payload_on_a_worker: Own, Nobody, AFTER_A_PANIC;
    payload_in_a_dropped_handle: Caller, Nobody, AFTER_A_PANIC;

    failures::payload_of_a_push: Caller, Nobody, IN_NO_TASK;
    failures::payload_of_a_len: Caller, Nobody, IN_NO_TASK;
    failures::payload_of_a_pop: Own, Nobody, IN_NO_TASK;
    failures::payload_of_a_salvage: Caller, Nobody, IN_NO_TASK;
    failures::error_of_a_first_spawn: Caller, Pool, IN_NO_TASK;
    failures::error_of_a_second_spawn: Caller, Pool, IN_NO_TASK;
    failures::error_of_a_retried_spawn: Caller, Pool, IN_NO_TASK;
    failures::error_of_a_spawn_with_no_task: Caller, Pool, IN_NO_TASK;
    failures::error_of_a_resizes_spawn: Caller, Pool, IN_NO_TASK;

    shell_at_a_pop: Own, Pool, IN_NO_TASK;
    shell_at_a_join: Own, Pool, IN_NO_TASK;
    shell_at_a_sweep: Caller, Pool, IN_NO_TASK;
    shell_at_a_displacement: Caller, Pool, IN_NO_TASK;
    shell_at_shutdown_now: Caller, Pool, IN_NO_TASK;
    shell_at_a_failed_start: Own, Pool, IN_NO_TASK;
    shell_carried_by_a_start: Own, Pool, IN_A_TASK;
    shell_carried_by_a_failed_start: Own, Pool, IN_NO_TASK;
    queue_check: Caller, Pool, IN_NO_TASK;
    broken_queues_destructor: Own, Pool, IN_NO_TASK;
    broken_queues_destructor_at_a_failed_spawn: Caller, Pool, IN_NO_TASK;

    key_after_the_run: Own, Pool, IN_A_TASK;
    key_at_a_refusal: Caller, Pool, IN_NO_TASK;
    key_at_a_timeout: Caller, Pool, IN_NO_TASK;
    key_at_a_failed_spawn: Caller, Pool, IN_NO_TASK;
    key_after_a_shutdown: Caller, Pool, IN_NO_TASK;
    key_at_a_pop: Own, Pool, IN_NO_TASK;
    key_at_a_join::<Empty>: Own, Pool, IN_NO_TASK;
    key_at_a_join::<Small>: Own, Pool, IN_NO_TASK;
    key_at_a_sweep::<Empty>: Caller, Pool, IN_NO_TASK;
    key_at_a_sweep::<Small>: Caller, Pool, IN_NO_TASK;
    key_at_a_sweep::<Large>: Caller, Pool, IN_NO_TASK;
    key_at_shutdown_now::<Empty>: Caller, Pool, IN_NO_TASK;
    key_at_shutdown_now::<Small>: Caller, Pool, IN_NO_TASK;

    former_on_panic_at_a_run: Caller, Caller, IN_NO_TASK;
    former_on_panic_at_a_cancel: Caller, Caller, IN_NO_TASK;
    former_on_panic_at_a_submit: Caller, Caller, IN_NO_TASK;

    wakers_clone: Caller, Caller, IN_NO_TASK;
    waker_at_a_run: Own, Pool, IN_NO_TASK;
    waker_at_a_cancel: Caller, Pool, IN_NO_TASK;
    waker_of_a_handed_back_task: Caller, Pool, IN_NO_TASK;
    woken_wakers_destructor: Own, Pool, IN_NO_TASK;
    wakers_destructor_at_a_join: Own, Pool, IN_NO_TASK;
    wakers_destructor_at_a_cancel: Caller, Pool, IN_NO_TASK;
    wakers_destructor_after_a_detach: Own, Pool, IN_NO_TASK;
    replaced_wakers_destructor: Caller, Pool, IN_NO_TASK;
    waker_of_a_job_in_a_task: Own, Pool, IN_NO_TASK;
    wakers_destructor_of_a_job_in_a_task: Own, Pool, IN_NO_TASK;
    replaced_wakers_destructor_in_a_task: Own, Pool, IN_NO_TASK;

    map_input: Caller, Caller, IN_NO_TASK;
    map_function: Own, Handle, IN_A_TASK;
    item_of_a_dropped_map: Caller, Pool, IN_NO_TASK;
    running_item_of_a_dropped_map: Own, Pool, IN_A_TASK;

    spawn_with: Spawner, Pool, IN_NO_TASK;
    wrapper_after_the_body: Wrapper, Pool, IN_NO_TASK;
    first_start_hook: Own, Pool, IN_NO_TASK;
    second_start_hook: Own, Pool, IN_NO_TASK;
    stop_hook_at_retirement: Own, Pool, IN_NO_TASK;
    stop_hook_at_shutdown: Own, Pool, IN_NO_TASK;
    stop_hook_after_a_failed_start: Own, Pool, IN_NO_TASK;
    thread_local: Own, Abort, IN_NO_TASK;
}

pub fn one_worker() -> Builder {
    fixed(1, 4)
}

pub fn lazy() -> Builder {
    one_worker().prestart(false)
}

pub fn retiring() -> Builder {
    elastic(0, 1).queue_capacity(4).keep_alive(Duration::ZERO)
}

fn busy(scene: &Arc<Scene>) -> (Arc<Pool>, Gate) {
    let pool = scene.start(one_worker());
    let gate = hold(&pool, 1);
    (pool, gate)
}

/// A hook that calls `f` the first time.
fn once(f: impl FnOnce() + Send + 'static) -> impl Fn(usize) + Send + Sync + 'static {
    let f = crate::fixtures::once(f);
    move |_| f()
}

fn task(scene: &Arc<Scene>) {
    scene.start(one_worker()).execute(scene.code()).unwrap();
}

fn first_task_of_a_worker(scene: &Arc<Scene>) {
    scene.start(lazy()).execute(scene.code()).unwrap();
}

fn detached_task(scene: &Arc<Scene>) {
    let (pool, _gate) = busy(scene);
    pool.submit(scene.code()).unwrap();
}

fn detached_job(scene: &Arc<Scene>) {
    let job = Job::with_handle(scene.code()).0;
    scene.start(one_worker()).execute(job).unwrap();
}

fn joined_task(scene: &Arc<Scene>) {
    _ = scene.start(one_worker()).submit(scene.code()).unwrap().join();
}

fn task_run_by_join(scene: &Arc<Scene>) {
    let code = scene.code();
    on_worker(&scene.start(one_worker()), |pool| _ = pool.submit(code).unwrap().join());
}

fn task_left_by_a_failed_start(scene: &Arc<Scene>) {
    let (later, code) = (<Later>::default(), scene.code());
    let own = later.clone();
    let pool = scene.start(lazy().on_worker_start(once(move || {
        own.pool().execute(code).unwrap();
        fail("start");
    })));
    later.set(&pool);
    _ = pool.execute(|| ());
}

fn caller_run_task(scene: &Arc<Scene>) {
    let (pool, _gate) = busy(scene);
    (0..4).for_each(|_| pool.execute(|| ()).unwrap());
    pool.execute_or_run(scene.code()).unwrap();
}

fn inline_task(scene: &Arc<Scene>) {
    scene.start(fixed(0, 0).inline()).execute(scene.code()).unwrap();
}

fn detached_inline_job(scene: &Arc<Scene>) {
    scene.start(fixed(0, 0).inline()).execute(Job::with_handle(scene.code()).0).unwrap();
}

fn handed_back_task(scene: &Arc<Scene>) {
    let (pool, _gate) = busy(scene);
    pool.submit(scene.code()).unwrap();
    pool.shutdown_now().into_iter().for_each(Task::run);
}

fn captures_after_the_run(scene: &Arc<Scene>) {
    let guard = scene.guard();
    scene.start(one_worker()).execute(move || _ = &guard).unwrap();
}

fn captures_at_a_cancel<S: Shape>(scene: &Arc<Scene>) {
    let ((pool, _gate), captures) = (busy(scene), S::owning(scene.guard()));
    let handle = scene.watch(pool.submit(move || drop(captures)).unwrap());
    assert!(handle.cancel() && handle.is_finished());
}

fn captures_of_a_handed_back_task(scene: &Arc<Scene>) {
    let (pool, _gate) = busy(scene);
    let handle = scene.watch(pool.submit(scene.guard().captured()).unwrap());
    pool.shutdown_now();
    assert!(handle.is_finished());
}

fn unwanted_result<S: Shape>(scene: &Arc<Scene>) {
    let ((pool, _gate), guard) = (busy(scene), scene.guard());
    pool.submit(|| S::owning(guard)).unwrap();
}

fn payload_on_a_worker(scene: &Arc<Scene>) {
    let guard = scene.guard();
    scene.start(one_worker()).execute(|| resume_unwind(Box::new(guard))).unwrap();
}

fn payload_in_a_dropped_handle(scene: &Arc<Scene>) {
    let (pool, guard) = (scene.start(one_worker()), scene.guard());
    let _handle: Handle<()> = pool.submit(|| resume_unwind(Box::new(guard))).unwrap();
    pool.wait_idle().unwrap();
}

/// Queues a job whose wrapper's destructor is the code.
fn wrapped(scene: &Arc<Scene>, pool: &Pool<Wrapper>) -> Handle<()> {
    let (job, handle) = Job::with_handle(|| ());
    pool.execute(Wrapper(job, Some(scene.guard()))).unwrap();
    handle
}

/// A busy pool with a cancelled task at the head of its queue, and too many behind it for a sweep.
fn with_a_shell(scene: &Arc<Scene>) -> (Arc<Pool<Wrapper>>, Gate) {
    let pool = scene.start_with(one_worker(), VecDeque::new());
    let (gate, handle) = (hold(&pool, 1), wrapped(scene, &pool));
    (0..3).for_each(|_| pool.execute(Job::from(|| ())).unwrap());
    assert!(handle.cancel());
    (pool, gate)
}

fn shell_at_a_pop(scene: &Arc<Scene>) {
    with_a_shell(scene);
}

fn shell_at_a_join(scene: &Arc<Scene>) {
    let pool = scene.start_with(one_worker(), VecDeque::new());
    let (scene, own) = (scene.clone(), pool.clone());
    let (parent, handle) = Job::with_handle(move || wrapped(&scene, &own).join().unwrap());
    pool.execute(parent).unwrap();
    handle.join().unwrap();
}

fn shell_at_a_sweep(scene: &Arc<Scene>) {
    let pool = scene.start_with(one_worker(), VecDeque::new());
    let _gate = hold(&pool, 1);
    let handle = scene.watch(wrapped(scene, &pool));
    assert!(handle.cancel() && handle.is_finished());
}

fn shell_at_a_displacement(scene: &Arc<Scene>) {
    let (pool, _gate) = with_a_shell(scene);
    let displaced = [(); 2].map(|()| pool.force_execute(Job::from(|| ())).unwrap().is_some());
    assert_eq!(displaced, [false, true]);
}

fn shell_at_shutdown_now(scene: &Arc<Scene>) {
    let (pool, _gate) = with_a_shell(scene);
    assert_eq!(pool.shutdown_now().len(), 3);
}

/// A start hook leaves a shell and three tasks in the queue, and fails.
fn shell_at_a_failed_start(scene: &Arc<Scene>) {
    let later = Later::<Wrapper>::default();
    let (own, shared) = (later.clone(), scene.clone());
    let builder = lazy().on_worker_start(once(move || {
        let (pool, handle) = (own.pool(), wrapped(&shared, &own.pool()));
        (0..3).for_each(|_| pool.execute(Job::from(|| ())).unwrap());
        assert!(handle.cancel());
        fail("start");
    }));
    let pool = scene.start_with(builder, VecDeque::new());
    later.set(&pool);
    _ = pool.execute(Job::from(|| ()));
}

/// Cancels a job while the second worker, which carries it, is in its start hook.
fn cancel_a_carried_job(scene: &Arc<Scene>, end_of_the_hook: fn()) {
    let setting_up = Gate::new();
    let (pass, hook) = (setting_up.pass(), once(end_of_the_hook));
    let builder = one_worker().max_workers(2).on_worker_start(move |index| {
        if index == 1 {
            pass();
            hook(index);
        }
    });
    let pool = scene.start_with(builder, VecDeque::new());
    let _gate = hold(&pool, 1);
    assert!(wrapped(scene, &pool).cancel());
    pool.resize(1, 1).unwrap();
    setting_up.open();
    until(|| pool.stats().cancelled > 0 || pool.stats().panicked > 0);
    // A shell that has gone to the queue stays there until a task is queued behind it.
    _ = pool.execute(Job::from(|| ()));
}

fn shell_carried_by_a_start(scene: &Arc<Scene>) {
    cancel_a_carried_job(scene, || ());
}

fn shell_carried_by_a_failed_start(scene: &Arc<Scene>) {
    cancel_a_carried_job(scene, || fail("start"));
}

/// Whatever the key's destructor does, the job has run.
fn key_after_the_run(scene: &Arc<Scene>) {
    keyed::<Small>(scene, &scene.start_ranked(one_worker())).join().unwrap();
}

/// Queues a job whose key's destructor is the code.
fn keyed<S: Shape>(scene: &Arc<Scene>, pool: &RankedPool<Key<S>>) -> Handle<()> {
    pool.submit_ranked(Key(S::owning(scene.guard())), || ()).unwrap()
}

/// A busy pool with a cancelled task at the head of its queue, and this many behind it.
fn with_a_cancelled_key<S: Shape>(
    scene: &Arc<Scene>,
    others: usize,
) -> (Arc<RankedPool<Key<S>>>, Gate) {
    let pool = scene.start_ranked(one_worker());
    let (gate, handle) = (hold_with(&pool, unguarded, 1), keyed(scene, &pool));
    (0..others).for_each(|_| pool.execute(unguarded(Job::from(|| ()))).unwrap());
    assert!(scene.watch(handle).cancel());
    (pool, gate)
}

fn key_at_a_refusal(scene: &Arc<Scene>) {
    let pool = scene.start_ranked(one_worker().queue_capacity(0));
    let _gate = hold_with(&pool, unguarded, 1);
    assert!(pool.try_submit_ranked(Key(Small::owning(scene.guard())), || ()).is_err());
}

fn key_at_a_timeout(scene: &Arc<Scene>) {
    let pool = scene.start_ranked(one_worker().queue_capacity(0));
    let (_gate, key) = (hold_with(&pool, unguarded, 1), Key(Small::owning(scene.guard())));
    assert!(pool.submit_ranked_timeout(key, || (), Duration::ZERO).is_err());
}

fn key_at_a_failed_spawn(scene: &Arc<Scene>) {
    let (builder, spawns) = Spawns::limit(lazy(), 0);
    let pool = scene.start_ranked(builder);
    assert!(pool.submit_ranked(Key(Small::owning(scene.guard())), || ()).is_err());
    spawns.allow(usize::MAX);
}

fn key_after_a_shutdown(scene: &Arc<Scene>) {
    let pool = scene.start_ranked(one_worker());
    pool.shutdown();
    assert!(pool.submit_ranked(Key(Small::owning(scene.guard())), || ()).is_err());
}

fn key_at_a_pop(scene: &Arc<Scene>) {
    with_a_cancelled_key::<Small>(scene, 3);
}

fn key_at_a_join<S: Shape>(scene: &Arc<Scene>) {
    let pool = scene.start_ranked::<S>(one_worker());
    let (scene, own) = (scene.clone(), pool.clone());
    let parent = move || keyed(&scene, &own).join().unwrap();
    pool.submit_ranked(Key::default(), parent).unwrap().join().unwrap();
}

fn key_at_a_sweep<S: Shape>(scene: &Arc<Scene>) {
    with_a_cancelled_key::<S>(scene, 0);
}

fn key_at_shutdown_now<S: Shape>(scene: &Arc<Scene>) {
    let (pool, _gate) = with_a_cancelled_key::<S>(scene, 3);
    assert_eq!(pool.shutdown_now().len(), 3);
}

/// A job that has outlived its pool. It alone keeps that pool's `on_panic`, whose destructor is the code.
fn orphan(scene: &Arc<Scene>) -> (Job, Arc<Handle<()>>) {
    let guard = Mutex::new(scene.guard());
    let former = start(one_worker().on_panic(move |_| _ = &guard));
    let _gate = hold(&former, 1);
    let handle = scene.watch(former.submit(|| ()).unwrap());
    (former.shutdown_now().remove(0), handle)
}

fn former_on_panic_at_a_run(scene: &Arc<Scene>) {
    scene.start(one_worker());
    orphan(scene).0.run();
}

fn former_on_panic_at_a_cancel(scene: &Arc<Scene>) {
    scene.start(one_worker());
    let (_job, handle) = orphan(scene);
    assert!(handle.cancel());
}

fn former_on_panic_at_a_submit(scene: &Arc<Scene>) {
    _ = scene.start(one_worker()).execute(orphan(scene).0);
}

/// A task that carries the code to [`Checking`].
struct Checked(Job, Box<dyn Fn() + Send>);

impl From<Job> for Checked {
    fn from(job: Job) -> Self {
        Self(job, Box::new(|| ()))
    }
}

impl Task for Checked {
    fn run(self) {
        self.0.run();
    }
}

struct Checking(Vec<Checked>);

impl Queue<Checked> for Checking {
    fn push(&mut self, task: Checked) {
        self.0.push(task);
    }

    fn pop(&mut self) -> Option<Checked> {
        self.0.pop()
    }

    fn len(&self) -> usize {
        self.0.len()
    }

    fn check(task: &Checked) {
        task.1();
    }
}

fn queue_check(scene: &Arc<Scene>) {
    let pool = scene.start_with(one_worker(), Checking(Vec::new()));
    _ = pool.execute(Checked(Job::from(|| ()), Box::new(scene.code())));
}

/// A queue that the pool gives up at the first pop. Its destructor is the code.
fn broken_queue(scene: &Arc<Scene>) -> Watched<VecDeque<Job>> {
    let guard = scene.guard();
    Watched::by(move |method, _| {
        let _owned_by_the_queue = &guard;
        (method == Method::Pop).then(|| fail("pop"));
    })
}

fn broken_queues_destructor(scene: &Arc<Scene>) {
    scene.start_with(one_worker(), broken_queue(scene)).execute(|| ()).unwrap();
}

/// `spawn_with` queues a task and fails, and the queue loses that task.
fn broken_queues_destructor_at_a_failed_spawn(scene: &Arc<Scene>) {
    let (later, is_first) =
        (Later::<Job, Watched<VecDeque<Job>>>::default(), AtomicBool::new(true));
    let own = later.clone();
    let builder = lazy().spawn_with(move |_, thread, body| {
        if !is_first.swap(false, SeqCst) {
            return thread.spawn(body);
        }
        own.pool().execute(|| ()).unwrap();
        Err(NO_THREADS.into())
    });
    let pool = scene.start_with(builder, broken_queue(scene));
    later.set(&pool);
    _ = pool.execute(|| ());
}

/// A busy pool, and the handle of a queued task that has been polled with this waker.
fn polled(
    scene: &Arc<Scene>,
    on_wake: impl Fn() + Send + Sync + 'static,
) -> (Arc<Pool>, Gate, Handle<()>) {
    let (pool, gate) = busy(scene);
    let mut handle = pool.submit(|| ()).unwrap();
    assert!(poll(&mut handle, on_wake).is_pending());
    (pool, gate, handle)
}

/// A waker whose destructor is the code.
fn guarded_waker(scene: &Arc<Scene>) -> impl Fn() + Send + Sync + 'static {
    let guard = Mutex::new(scene.guard());
    move || _ = &guard
}

fn wakers_clone(scene: &Arc<Scene>) {
    let (_pool, _gate, mut handle) = polled(scene, || ());
    let code = scene.code();
    _ = poll_cloning(&mut handle, &|| (code(), Waker::noop().clone()).1);
}

fn waker_at_a_run(scene: &Arc<Scene>) {
    let (_pool, _gate, handle) = polled(scene, scene.code());
    scene.watch(handle);
}

fn waker_at_a_cancel(scene: &Arc<Scene>) {
    let (_pool, _gate, handle) = polled(scene, scene.code());
    assert!(scene.watch(handle).cancel());
}

fn waker_of_a_handed_back_task(scene: &Arc<Scene>) {
    let (pool, _gate, handle) = polled(scene, scene.code());
    scene.watch(handle);
    pool.shutdown_now();
}

fn woken_wakers_destructor(scene: &Arc<Scene>) {
    let (_pool, _gate, handle) = polled(scene, guarded_waker(scene));
    scene.watch(handle);
}

fn wakers_destructor_at_a_join(scene: &Arc<Scene>) {
    let on_wake = guarded_waker(scene);
    on_worker(&scene.start(one_worker()), |pool| {
        let mut handle = pool.submit(|| ()).unwrap();
        assert!(poll(&mut handle, on_wake).is_pending());
        handle.join().unwrap();
    });
}

fn wakers_destructor_at_a_cancel(scene: &Arc<Scene>) {
    let (_pool, _gate, handle) = polled(scene, guarded_waker(scene));
    assert!(scene.watch(handle).cancel());
}

fn wakers_destructor_after_a_detach(scene: &Arc<Scene>) {
    let (_pool, _gate, handle) = polled(scene, guarded_waker(scene));
    drop(handle);
}

/// `shutdown_now` from here drops the job, which takes the handle's lock.
fn replaced_wakers_destructor(scene: &Arc<Scene>) {
    let (_pool, _gate, mut handle) = polled(scene, guarded_waker(scene));
    _ = poll(&mut handle, || ());
}

/// A task makes a job of its own, which no pool is given, polls its handle with these and runs it.
fn poll_in_a_task(
    scene: &Arc<Scene>,
    first: impl Fn() + Send + Sync + 'static,
    second: impl Fn() + Send + Sync + 'static,
) {
    on_worker(&scene.start(one_worker()), |_| {
        let (job, mut handle) = Job::with_handle(|| ());
        assert!(poll(&mut handle, first).is_pending() && poll(&mut handle, second).is_pending());
        job.run();
    });
}

fn waker_of_a_job_in_a_task(scene: &Arc<Scene>) {
    poll_in_a_task(scene, || (), scene.code());
}

fn wakers_destructor_of_a_job_in_a_task(scene: &Arc<Scene>) {
    poll_in_a_task(scene, || (), guarded_waker(scene));
}

fn replaced_wakers_destructor_in_a_task(scene: &Arc<Scene>) {
    poll_in_a_task(scene, guarded_waker(scene), || ());
}

fn map_input(scene: &Arc<Scene>) {
    let (pool, code) = (scene.start(one_worker()), scene.code());
    pool.map((0..3).inspect(|&n| _ = (n == 1).then(&code)), |n| n).for_each(drop);
}

fn map_function(scene: &Arc<Scene>) {
    let code = scene.code();
    scene.start(one_worker()).map(0..3, move |_| code()).for_each(drop);
}

/// Takes the first result of a map, and drops it while the second item runs and the third waits.
fn drop_a_map(scene: &Arc<Scene>, second: Job, third: Job) {
    let ((pool, first), running) = (busy(scene), Gate::new());
    let (pass, mut first) = (running.pass(), Some(first));
    let items = [Job::from(|| ()), Job::from(move || _ = (pass(), second.run())), third];
    let items = items.into_iter().enumerate().inspect(|item| drop(first.take_if(|_| item.0 == 2)));
    let mut results = pool.map(items, |(_, job)| job.run());
    results.next().unwrap().unwrap();
    running.wait_for(1);
    drop(results);
}

fn item_of_a_dropped_map(scene: &Arc<Scene>) {
    drop_a_map(scene, Job::from(|| ()), scene.guard().captured().into());
}

fn running_item_of_a_dropped_map(scene: &Arc<Scene>) {
    drop_a_map(scene, scene.code().into(), Job::from(|| ()));
}

fn spawn_with(scene: &Arc<Scene>) {
    let code = scene.code();
    let pool = scene.start(lazy().spawn_with(move |_, thread, body| {
        code();
        thread.spawn(body)
    }));
    _ = pool.execute(|| ());
}

fn wrapper_after_the_body(scene: &Arc<Scene>) {
    let code = scene.code();
    terminate(&scene.start(one_worker().spawn_with(move |_, thread, body| {
        let code = code.clone();
        thread.spawn(move || _ = (body(), code()))
    })));
}

fn first_start_hook(scene: &Arc<Scene>) {
    _ = scene.start(lazy().on_worker_start(once(scene.code()))).execute(|| ());
}

fn second_start_hook(scene: &Arc<Scene>) {
    let code = scene.code();
    let builder = elastic(1, 2).on_worker_start(move |index| _ = (index == 1).then(&code));
    let pool = scene.start(builder.queue_capacity(4));
    let _gate = hold(&pool, 1);
    pool.execute(|| ()).unwrap();
}

fn stop_hook_at_retirement(scene: &Arc<Scene>) {
    scene.start(retiring().on_worker_stop(once(scene.code()))).execute(|| ()).unwrap();
}

fn stop_hook_at_shutdown(scene: &Arc<Scene>) {
    scene.start(one_worker().on_worker_stop(once(scene.code()))).shutdown();
}

fn stop_hook_after_a_failed_start(scene: &Arc<Scene>) {
    let builder = lazy().on_worker_start(once(|| fail("start")));
    _ = scene.start(builder.on_worker_stop(once(scene.code()))).execute(|| ());
}

fn thread_local(scene: &Arc<Scene>) {
    let code = scene.code();
    scene.start(retiring()).execute(|| at_thread_exit(code)).unwrap();
}
