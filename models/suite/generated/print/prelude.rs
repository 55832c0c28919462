//! What a printed program needs to compile, and to run on real threads.
//!
//! It is no module of the generator. Real time stands in for the checker's rests and the OS picks
//! the schedule, so a printed program is the start of a test, and need not fail as the model did.

#![allow(dead_code, unused_imports, reason = "no program uses all of it")]

use std::cell::{Cell, RefCell};
use std::cmp::Ordering;
use std::future::Future;
use std::pin::Pin;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::task::{Context, Waker};

pub use std::collections::BinaryHeap;
pub use std::io::ErrorKind::WouldBlock;
pub use std::sync::LazyLock;
pub use std::thread::{sleep as pass_time, spawn};
pub use std::time::Duration;

pub use selvedge::*;

pub const SHORT: Duration = Duration::from_micros(200);
pub const LONG: Duration = Duration::from_secs(1);

pub fn until_quiet() {
    pass_time(LONG / 20);
}

thread_local! {
    static NTH_THREAD: Cell<Option<usize>> = const { Cell::new(None) };
    static ON_EXIT: RefCell<Option<OnDrop>> = const { RefCell::new(None) };
}

/// A pool that every thread can reach. Before it is built and once it is dropped, calls do nothing.
pub struct Shared<P> {
    pool: Mutex<Option<Arc<P>>>,
    threads: AtomicUsize,
    reports: AtomicUsize,
}

impl<P> Shared<P> {
    pub const fn new() -> Self {
        Self { pool: Mutex::new(None), threads: AtomicUsize::new(0), reports: AtomicUsize::new(0) }
    }

    /// Tries until it succeeds.
    pub fn build<E>(&self, build: impl Fn() -> Result<P, E>) {
        let pool = std::iter::repeat_with(build).find_map(Result::ok);
        *self.pool.lock().unwrap() = pool.map(Arc::new);
    }

    pub fn with<R>(&self, call: impl FnOnce(&P) -> R) {
        let pool = self.pool.lock().unwrap().clone();
        pool.map(|pool| call(&pool));
    }

    pub fn release(&self) {
        let pool = self.pool.lock().unwrap().take();
        drop(pool);
    }

    /// Numbers a thread that is about to be spawned.
    pub fn next_thread(&self) -> usize {
        self.threads.fetch_add(1, SeqCst)
    }

    /// The calling worker's number. With no `spawn_with`, it gets one when it first asks.
    pub fn nth_thread(&self) -> usize {
        let nth = NTH_THREAD.get().unwrap_or_else(|| self.next_thread());
        NTH_THREAD.set(Some(nth));
        nth
    }

    pub fn is_first_report(&self) -> bool {
        self.reports.fetch_add(1, SeqCst) == 0
    }
}

pub fn numbered(nth: usize, body: impl FnOnce()) -> impl FnOnce() {
    move || {
        NTH_THREAD.set(Some(nth));
        body();
    }
}

struct OnDrop(fn());

impl Drop for OnDrop {
    fn drop(&mut self) {
        self.0();
    }
}

pub fn on_thread_exit(calls: fn()) {
    ON_EXIT.set(Some(OnDrop(calls)));
}

pub fn panics_if_dropped(task: fn()) -> impl FnOnce() {
    let guard = OnDrop(|| panic!());
    move || {
        std::mem::forget(guard);
        task();
    }
}

/// Oldest first.
static HANDLES: Mutex<Vec<Arc<Handle<()>>>> = Mutex::new(Vec::new());

pub fn keep<E>(submitted: Result<Handle<()>, E>) {
    let handle = submitted.ok().map(Arc::new);
    HANDLES.lock().unwrap().extend(handle);
}

pub fn with_kept_handle(task: impl FnOnce() + Send + 'static) -> Job {
    let (job, handle) = Job::with_handle(task);
    keep::<()>(Ok(handle));
    job
}

/// Uses the nth newest handle, or the oldest.
pub fn use_handle<R>(nth: usize, call: impl FnOnce(&Handle<()>) -> R) {
    let handle = HANDLES.lock().unwrap().iter().rev().take(nth + 1).last().cloned();
    handle.map(|handle| call(&handle));
}

/// The same, among those that no other thread is using.
pub fn take_handle<R>(nth: usize, call: impl FnOnce(Handle<()>) -> R) {
    let mut handles = HANDLES.lock().unwrap();
    let unused = (0..handles.len()).rev().filter(|&at| Arc::strong_count(&handles[at]) == 1);
    let handle = unused.take(nth + 1).last().map(|at| handles.remove(at));
    drop(handles);
    handle.and_then(Arc::into_inner).map(call);
}

pub fn poll(mut handle: Handle<()>) {
    if Pin::new(&mut handle).poll(&mut Context::from_waker(Waker::noop())).is_pending() {
        keep::<()>(Ok(handle));
    }
}

/// Newest first. In a flaky one, every other `pop` panics.
#[derive(Default)]
pub struct Stack {
    jobs: Vec<Job>,
    pops: Option<usize>,
}

impl Stack {
    pub fn flaky() -> Self {
        Self { jobs: Vec::new(), pops: Some(0) }
    }
}

impl Queue<Job> for Stack {
    fn push(&mut self, job: Job) {
        self.jobs.push(job);
    }

    fn pop(&mut self) -> Option<Job> {
        self.pops = self.pops.map(|pops| pops + 1);
        assert!(self.pops.is_none_or(|pops| pops % 2 == 0));
        self.jobs.pop()
    }

    fn len(&self) -> usize {
        self.jobs.len()
    }
}

/// Comparing a NaN panics.
#[derive(PartialEq, PartialOrd)]
pub struct Key(pub f64);

impl Eq for Key {}

impl Ord for Key {
    fn cmp(&self, other: &Self) -> Ordering {
        self.partial_cmp(other).unwrap()
    }
}

/// A heap's task, ordered by its key.
pub struct Keyed(Ranked<Key>);

impl Keyed {
    pub fn new(key: Key, job: impl Into<Job>) -> Self {
        Self(Ranked::new(key, job))
    }
}

impl Task for Keyed {
    fn run(self) {
        self.0.run();
    }

    fn job(&self) -> Option<&Job> {
        self.0.job()
    }
}

impl Ord for Keyed {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.key.cmp(&other.0.key)
    }
}

impl PartialOrd for Keyed {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Keyed {
    fn eq(&self, other: &Self) -> bool {
        self.0.key == other.0.key
    }
}

impl Eq for Keyed {}
