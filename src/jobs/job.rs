//! What a pool runs.

use std::fmt;
use std::sync::Arc;

use super::promise::Work;
use crate::api::context::record_outcome;
use crate::kernel::{Location, Outcome};

/// A unit of work. Implement it to queue plain values, with no boxing.
///
/// ```
/// use selvedge::{Pool, Task};
///
/// struct Greet(&'static str);
///
/// impl Task for Greet {
///     fn run(self) {
///         println!("hello, {}", self.0);
///     }
/// }
///
/// let pool = Pool::builder().build_for::<Greet>()?;
/// pool.execute(Greet("world"))?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait Task: Send + 'static {
    /// Does the work.
    fn run(self);

    /// The job that this task is a wrapper for, if it is one.
    ///
    /// Cancelling that job's [`Handle`](crate::Handle) then frees the task's place in the queue,
    /// and a worker that joins the handle can run the job itself (G13). Either way the wrapper is
    /// dropped unrun, unless a thread has it already. This is called under the pool's lock, and must
    /// give the same answer each time, as a getter does.
    fn job(&self) -> Option<&Job> {
        None
    }
}

/// The default task, made from any `FnOnce() + Send + 'static`.
///
/// With the `smallbox` feature, a closure that captures up to five words is stored in the job
/// itself. Any other closure that captures something takes one allocation, and so does one
/// whose captures are aligned to more than a word, as a `u128` is.
///
/// ```
/// use selvedge::{Job, Task};
///
/// let job = Job::from(|| println!("hello"));
/// job.run();
/// ```
// Every copy of it is then cut into the same pieces, which the CPU can forward from store to load.
#[cfg_attr(feature = "smallbox", repr(align(16)))]
pub struct Job(Kind);

enum Kind {
    Plain(Closure),
    Promised(Promised),
}

/// Work that has a handle. Dropping it unrun cancels it (G14).
struct Promised(Option<Arc<dyn Work>>);

// Nothing pins the closure, wherever it is stored.
impl Unpin for Job {}

// With the pointer, a job fills one 64-byte cache line.
#[cfg(feature = "smallbox")]
type Closure = smallbox::SmallBox<dyn FnMut() + Send, [usize; 6]>;
#[cfg(not(feature = "smallbox"))]
type Closure = Box<dyn FnOnce() + Send>;

impl<F: FnOnce() + Send + 'static> From<F> for Job {
    #[cfg(feature = "smallbox")]
    #[inline(always)]
    fn from(f: F) -> Self {
        // Only a `Box` can call a `dyn FnOnce`, so the closure takes itself out of an `Option`.
        let mut f = Some(f);
        Self(Kind::Plain(smallbox::smallbox!(move || f.take().map_or((), |f| f()))))
    }

    #[cfg(not(feature = "smallbox"))]
    #[inline(always)]
    fn from(f: F) -> Self {
        Self(Kind::Plain(Box::new(f)))
    }
}

impl Task for Job {
    #[inline]
    fn run(mut self) {
        record_outcome(|| {
            match self.0 {
                // In place, since moving it would stall on the copy that has just been made.
                #[cfg(feature = "smallbox")]
                Kind::Plain(ref mut closure) => closure(),
                #[cfg(not(feature = "smallbox"))]
                Kind::Plain(closure) => closure(),
                Kind::Promised(ref mut promised) => {
                    return promised.0.take().map_or(Outcome::Cancelled, |work| work.run());
                }
            }
            Outcome::Returned
        });
    }

    #[inline]
    fn job(&self) -> Option<&Job> {
        Some(self)
    }
}

impl Job {
    pub(super) fn promised(work: Arc<dyn Work>) -> Self {
        Self(Kind::Promised(Promised(Some(work))))
    }

    #[inline]
    pub(crate) fn work(&self) -> Option<&dyn Work> {
        let Kind::Promised(Promised(work)) = &self.0 else { return None };
        work.as_deref()
    }
}

impl Drop for Promised {
    #[inline]
    fn drop(&mut self) {
        // A withdrawn job's work belongs to whoever withdrew it.
        if let Some(work) = self.0.take()
            && work.move_to(Location::Outside)
        {
            work.cancel();
        }
    }
}

impl fmt::Debug for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Job").finish_non_exhaustive()
    }
}
