//! What a pool runs.

use std::fmt;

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
}

/// The default task, made from any `FnOnce() + Send + 'static`.
///
/// With the `smallbox` feature, a closure that captures up to five words is stored in the job
/// itself. Any other closure that captures something takes one allocation.
///
/// ```
/// use selvedge::{Job, Task};
///
/// let job = Job::from(|| println!("hello"));
/// job.run();
/// ```
pub struct Job(Closure);

// With the pointer, a job fills one 64-byte cache line.
#[cfg(feature = "smallbox")]
type Closure = smallbox::SmallBox<dyn FnMut() + Send, [usize; 6]>;
#[cfg(not(feature = "smallbox"))]
type Closure = Box<dyn FnOnce() + Send>;

impl<F: FnOnce() + Send + 'static> From<F> for Job {
    #[cfg(feature = "smallbox")]
    fn from(f: F) -> Self {
        // Only a `Box` can call a `dyn FnOnce`, so the closure takes itself out of an `Option`.
        let mut f = Some(f);
        Self(smallbox::smallbox!(move || f.take().map_or((), |f| f())))
    }

    #[cfg(not(feature = "smallbox"))]
    fn from(f: F) -> Self {
        Self(Box::new(f))
    }
}

impl Task for Job {
    #[inline]
    fn run(self) {
        #[cfg_attr(not(feature = "smallbox"), expect(unused_mut, reason = "a box is consumed"))]
        let Self(mut closure) = self;
        closure();
    }
}

impl fmt::Debug for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Job").finish_non_exhaustive()
    }
}
