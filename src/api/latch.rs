//! A count that threads can wait on.

use std::fmt;
use std::time::Duration;

use crate::kernel::sync::{Condvar, Mutex};
use crate::kernel::{Deadline, FOREVER, WaitError};

/// A gate that opens, for good, when its count reaches zero.
///
/// What a thread did before [`count_down`](Self::count_down) happens before the return of a wait.
/// No method allocates, and only the waits block.
///
/// ```
/// use selvedge::{Latch, Pool};
/// use std::sync::Arc;
///
/// let pool = Pool::new(2)?;
/// let done = Arc::new(Latch::new(3));
/// for _ in 0..3 {
///     let done = done.clone();
///     pool.execute(move || done.count_down())?;
/// }
/// done.wait();
/// assert_eq!(done.count(), 0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Latch {
    count: Mutex<usize>,
    opened: Condvar,
}

impl Latch {
    /// A latch that opens after `count` calls to [`count_down`](Self::count_down).
    ///
    /// ```
    /// selvedge::Latch::new(0).wait(); // already open
    /// ```
    pub fn new(count: usize) -> Self {
        Self { count: Mutex::new(count), opened: Condvar::default() }
    }

    /// Lowers the count by one, unless it is zero already.
    ///
    /// ```
    /// let latch = selvedge::Latch::new(1);
    /// latch.count_down();
    /// latch.count_down();
    /// assert_eq!(latch.count(), 0);
    /// ```
    pub fn count_down(&self) {
        let mut count = self.count.lock();
        if *count == 1 {
            self.opened.notify_all();
        }
        *count = count.saturating_sub(1);
    }

    /// The current count.
    ///
    /// ```
    /// assert_eq!(selvedge::Latch::new(3).count(), 3);
    /// ```
    pub fn count(&self) -> usize {
        *self.count.lock()
    }

    /// Blocks until the count is zero. [`Latch`] has an example.
    pub fn wait(&self) {
        let _never_times_out = self.wait_timeout(FOREVER);
    }

    /// Blocks until the count is zero, for at most `timeout`.
    ///
    /// # Errors
    ///
    /// [`WaitError::TimedOut`].
    ///
    /// ```
    /// use selvedge::{Latch, WaitError};
    /// use std::time::Duration;
    ///
    /// assert_eq!(Latch::new(1).wait_timeout(Duration::from_millis(1)), Err(WaitError::TimedOut));
    /// ```
    pub fn wait_timeout(&self, timeout: Duration) -> Result<(), WaitError> {
        let is_open = |count: &usize| *count == 0;
        let count = Deadline::after(timeout).sleep_until(&self.opened, self.count.lock(), is_open);
        is_open(&count).ok_or(WaitError::TimedOut)
    }
}

impl fmt::Debug for Latch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Latch").field("count", &self.count()).finish()
    }
}

// No panic can interrupt a change of the count, whichever locks the back end has.
impl std::panic::RefUnwindSafe for Latch {}
impl std::panic::UnwindSafe for Latch {}
