//! The back end of generated programs: the harness, with an OS that a program can stand in for.
//!
//! The specification must know of every thread that a pool asks for. `spawn_with` would tell it,
//! but a pool that has none takes other paths, and those need judging too.
//! It must also know what the pool allocates, and `meter` tells it.

#![deny(unsafe_code)]

pub mod meter;
mod unmetered;

use std::io;
use std::sync::OnceLock;

#[doc(hidden)]
pub use harness::thread_local as plain_thread_local;
pub use harness::*;
pub use unmetered::{AtomicU32, Condvar, Guard, Instant, JoinHandle, LocalKey, Mutex, lock_nested};

/// All that a thread does.
pub type Body = Box<dyn FnOnce() + Send>;
type Spawn = Box<dyn Fn(&str, Body) -> io::Result<JoinHandle<()>> + Send + Sync>;

/// Has `spawn` make every thread of this execution that a [`Builder`] asks for, given its name.
pub fn stand_in_for_the_os(
    spawn: impl Fn(&str, Body) -> io::Result<JoinHandle<()>> + Send + Sync + 'static,
) {
    shared::<OnceLock<Spawn>>().get_or_init(|| Box::new(spawn));
}

/// Starts a worker, with no fault and no stand-in.
pub fn start_worker(body: impl FnOnce() + Send + 'static) -> io::Result<JoinHandle<()>> {
    harness::Builder::new().spawn(body).map(JoinHandle)
}

/// A thread's settings, of which a checker has use only for the name.
#[derive(Debug, Default)]
pub struct Builder(String);

impl Builder {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn name(self, name: String) -> Self {
        Self(name)
    }

    pub fn stack_size(self, _: usize) -> Self {
        self
    }

    pub fn spawn(self, body: impl FnOnce() + Send + 'static) -> io::Result<JoinHandle<()>> {
        let _paused = meter::pause();
        let os = shared::<OnceLock<Spawn>>();
        os.get().expect("a program stands in for the OS")(&self.0, Box::new(body))
    }
}
