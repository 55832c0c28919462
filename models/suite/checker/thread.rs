//! The checker's threads, with a count of those that nobody has joined (G8).

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::driver;

pub static UNJOINED: AtomicUsize = AtomicUsize::new(0);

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
        self.0.join().inspect(|_| _ = UNJOINED.fetch_sub(1, Relaxed))
    }
}
