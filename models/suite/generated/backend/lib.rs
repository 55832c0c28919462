//! The back end of generated programs: the harness, with an OS that a program can stand in for.
//!
//! The specification must know of every thread that a pool asks for. `spawn_with` would tell it,
//! but a pool that has none takes other paths, and those need judging too.
//! It must also know who joins each thread, and what the pool allocates, which `meter` tells it.

#![deny(unsafe_code)]

pub mod meter;
mod unmetered;

use std::cell::Cell;
use std::io;
use std::sync::OnceLock;

#[doc(hidden)]
pub use harness::thread_local as plain_thread_local;
pub use harness::*;
pub use unmetered::{AtomicU32, Condvar, Guard, Instant, JoinHandle, LocalKey, Mutex, lock_nested};

/// All that a thread does.
pub type Body = Box<dyn FnOnce() + Send>;
type Spawn = Box<dyn Fn(&Builder, Body) -> io::Result<JoinHandle<()>> + Send + Sync>;

/// Has `spawn` make every thread of this execution that a [`Builder`] asks for.
pub fn stand_in_for_the_os(
    spawn: impl Fn(&Builder, Body) -> io::Result<JoinHandle<()>> + Send + Sync + 'static,
) {
    shared::<OnceLock<Spawn>>().get_or_init(|| Box::new(spawn));
}

/// Starts a worker, with no fault and no stand-in. A join of it begins by calling `on_join`.
pub fn start_worker(
    body: impl FnOnce() + Send + 'static,
    on_join: impl FnOnce() + Send + Sync + 'static,
) -> io::Result<JoinHandle<()>> {
    let body = || {
        IS_FROM_STD.with(|is| is.set(true));
        body();
    };
    Ok(JoinHandle { handle: harness::Builder::new().spawn(body)?, on_join: Box::new(on_join) })
}

harness::thread_local! {
    static IS_FROM_STD: Cell<bool> = const { Cell::new(false) };
}

/// Any thread but a worker may be one that C started, where std allocates for the first such call.
pub fn current() -> Thread {
    let outer = meter::pause();
    if let Some(payer) = outer.0
        && !IS_FROM_STD.with(Cell::get)
    {
        meter::charge(payer, unmetered::allocate);
    }
    harness::current()
}

/// A thread's settings.
#[derive(Debug, Default)]
pub struct Builder {
    pub name: String,
    pub stack_size: Option<usize>,
}

impl Builder {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn name(self, name: String) -> Self {
        Self { name, ..self }
    }

    pub fn stack_size(self, bytes: usize) -> Self {
        Self { stack_size: Some(bytes), ..self }
    }

    pub fn spawn(self, body: impl FnOnce() + Send + 'static) -> io::Result<JoinHandle<()>> {
        let _paused = meter::pause();
        let os = shared::<OnceLock<Spawn>>();
        os.get().expect("a program stands in for the OS")(&self, Box::new(body))
    }
}
