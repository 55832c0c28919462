//! A pool whose every answer is checked, and the few words that scenarios are written in.

mod calls;
mod cases;
mod destructors;
mod handles;
mod settings;
mod spikes;
mod states;

pub use calls::Rig;
pub use cases::{Capacity, Form, Limit, Shutdown, Startup, Workers, product};
pub use destructors::at_thread_end;
pub use handles::Accepted;
pub use settings::{SetUpFailure, fail_set_ups, fixed, pool, start_hook, unwrapped};
pub use spikes::{Bulky, SPIKE, bulky};

/// Starts a caller's thread, and returns the way to join it.
pub fn spawn<R: Send + 'static>(f: impl FnOnce() -> R + Send + 'static) -> impl FnOnce() -> R {
    let thread = harness::spawn(f);
    || thread.join().unwrap()
}

/// A panic that the scenario means to happen.
pub fn crash() {
    crate::trace::note("panics");
    std::panic::resume_unwind(Box::new("on purpose"));
}
