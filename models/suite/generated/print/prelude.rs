//! What a printed program needs to compile, and to run on real threads.
//!
//! It is no module of the generator. Real time stands in for the checker's rests and the OS picks
//! the schedule, so a printed program is the start of a test, and need not fail as the model did.

#![allow(dead_code, unused_imports, reason = "no program uses all of it")]

#[path = "../queues.rs"]
mod queues;

use std::cell::{Cell, RefCell};
use std::future::Future;
use std::pin::Pin;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::task::{Context, Wake, Waker};

pub use std::collections::{BinaryHeap, VecDeque};
pub use std::io::ErrorKind;
pub use std::sync::LazyLock;
pub use std::thread::{sleep as pass_time, spawn};
pub use std::time::Duration;

pub use queues::*;
pub use selvedge::*;

pub const SHORT: Duration = Duration::from_micros(200);
pub const LONG: Duration = Duration::from_secs(1);

pub fn until_quiet() {
    pass_time(LONG / 20);
}

thread_local! {
    static NTH_THREAD: Cell<Option<usize>> = const { Cell::new(None) };
    pub static HOOKS_LOCAL: RefCell<Option<OnDrop>> = const { RefCell::new(None) };
    pub static WRAPPERS_LOCAL: RefCell<Option<OnDrop>> = const { RefCell::new(None) };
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

    pub fn with<R>(&self, call: impl FnOnce(&P) -> R) -> Option<R> {
        let pool = self.pool.lock().unwrap().clone();
        pool.map(|pool| call(&pool))
    }

    /// The jobs that a call refuses or hands back.
    pub fn returned<R: Jobs>(&self, call: impl FnOnce(&P) -> R) -> Vec<Job> {
        self.with(call).jobs()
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

pub struct OnDrop(pub fn());

impl Drop for OnDrop {
    fn drop(&mut self) {
        self.0();
    }
}

pub fn spawn_unwinding(calls: fn()) {
    spawn(move || {
        let _guard = OnDrop(calls);
        panic!();
    });
}

pub fn run_or_dropped(task: fn(), if_dropped: fn()) -> impl FnOnce() {
    let guard = OnDrop(if_dropped);
    move || {
        std::mem::forget(guard);
        task();
    }
}

/// A map's input. All but the items at multiples of `stride` are empty.
pub fn items<F: Into<Job>>(
    count: usize,
    stride: usize,
    task: impl Fn() -> F,
) -> impl Iterator<Item = Job> {
    (0..count).map(move |nth| if nth % stride == 0 { task().into() } else { Job::from(|| ()) })
}

/// Oldest first.
static HANDLES: Mutex<Vec<Arc<Handle<()>>>> = Mutex::new(Vec::new());

fn keep_handle(handle: Handle<()>) {
    HANDLES.lock().unwrap().push(Arc::new(handle));
}

/// Keeps a submit's handle, or returns its closure.
pub fn keep(submitted: Result<Handle<()>, Rejected<impl Into<Job>>>) -> Option<Job> {
    submitted.map(keep_handle).err().map(|rejected| rejected.into_task().into())
}

pub fn with_kept_handle(task: impl FnOnce() + Send + 'static) -> Job {
    let (job, handle) = Job::with_handle(task);
    keep_handle(handle);
    job
}

pub fn cancelled(task: impl FnOnce() + Send + 'static) -> Job {
    let job = with_kept_handle(task);
    use_handle(0, Handle::cancel);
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

pub fn poll(mut handle: Handle<()>, on_wake: fn()) {
    let waker = Waker::from(Arc::new(OnWake(on_wake)));
    if Pin::new(&mut handle).poll(&mut Context::from_waker(&waker)).is_pending() {
        keep_handle(handle);
    }
}

struct OnWake(fn());

impl Wake for OnWake {
    fn wake(self: Arc<Self>) {
        self.0();
    }
}

pub fn show(value: &impl std::fmt::Debug) {
    println!("{value:?}");
}

pub fn keyed(key: Key, job: impl Into<Job>) -> Keyed<()> {
    Keyed { key, job: job.into(), runner: (), _bulk: Bulk::default() }
}

/// An answer that may have jobs in it.
pub trait Jobs {
    fn jobs(self) -> Vec<Job>;
}

impl Jobs for () {
    fn jobs(self) -> Vec<Job> {
        Vec::new()
    }
}

impl Jobs for Job {
    fn jobs(self) -> Vec<Job> {
        vec![self]
    }
}

impl Jobs for Keyed<()> {
    fn jobs(self) -> Vec<Job> {
        vec![self.job]
    }
}

impl<K> Jobs for Ranked<K> {
    fn jobs(self) -> Vec<Job> {
        vec![self.job]
    }
}

impl<T: Jobs> Jobs for Vec<T> {
    fn jobs(self) -> Vec<Job> {
        self.into_iter().flat_map(T::jobs).collect()
    }
}

impl<T: Jobs> Jobs for Option<T> {
    fn jobs(self) -> Vec<Job> {
        self.map(T::jobs).unwrap_or_default()
    }
}

impl<A: Jobs, T: Jobs> Jobs for Result<A, Rejected<T>> {
    fn jobs(self) -> Vec<Job> {
        self.map_or_else(|rejected| rejected.into_task().jobs(), A::jobs)
    }
}
