//! The checker's threads, with a count of those that nobody has joined (G8).

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use crate::driver::{self, sync};

static UNJOINED: AtomicUsize = AtomicUsize::new(0);
/// Notifying it is a step that orders nothing. Without one, a thread would join in the same step as
/// it takes the handle, and no other could count in between.
static TICKS: Mutex<Option<Arc<sync::Condvar>>> = Mutex::new(None);

/// Begins an execution.
pub fn forget_threads() {
    UNJOINED.store(0, Relaxed);
    *TICKS.lock().unwrap() = Some(Arc::default());
}

pub fn unjoined() -> usize {
    tick();
    UNJOINED.load(Relaxed)
}

fn tick() {
    let ticks = TICKS.lock().unwrap().clone();
    ticks.expect("an execution is under way").notify_all();
}

/// Names and stack sizes are for the tests on real threads.
#[derive(Default)]
pub struct Builder;

impl Builder {
    pub fn new() -> Self {
        Self
    }

    pub fn name(self, _: String) -> Self {
        self
    }

    pub fn stack_size(self, _: usize) -> Self {
        self
    }

    pub fn spawn(self, body: impl FnOnce() + Send + 'static) -> io::Result<JoinHandle<()>> {
        UNJOINED.fetch_add(1, Relaxed);
        Ok(JoinHandle(driver::spawn(body)))
    }
}

pub struct JoinHandle<T>(driver::JoinHandle<T>);

impl<T> JoinHandle<T> {
    pub fn join(self) -> std::thread::Result<T> {
        tick();
        self.0.join().inspect(|_| _ = UNJOINED.fetch_sub(1, Relaxed))
    }
}
