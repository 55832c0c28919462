//! What can go wrong. Every error is `Debug + Send + Sync`, whatever it carries.

use std::any::Any;
use std::collections::TryReserveError;
use std::error::Error;
use std::{fmt, io};

use crate::kernel::{BadLimits, Payload, Reason, WaitError};
use crate::sync::Sealed;

/// Why a pool could not be built.
#[derive(Debug)]
#[non_exhaustive]
pub enum BuildError {
    /// `max_workers` is 0.
    NoWorkers,
    /// `core_workers` is above `max_workers`.
    CoreAboveMax {
        /// The core size asked for.
        core: usize,
        /// The maximum asked for.
        max: usize,
    },
    /// `max_workers`, given here, is above 2^29 − 1.
    MaxTooLarge(usize),
    /// `Growth::QueueFirst` grows only when the queue is full, and an unbounded one never is.
    UnreachableMax,
    /// The queue's storage could not be reserved.
    QueueTooLarge(TryReserveError),
    /// The thread name contains a NUL.
    NulInName,
    /// A thread could not be spawned.
    SpawnFailed(io::Error),
    /// The start hook panicked, with this message.
    StartHookPanicked(String),
    /// A task that the queue came with was refused.
    TaskRefused(Reason),
}

impl fmt::Display for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoWorkers => f.write_str(
                "a pool needs at least one worker; to run tasks in the caller, use `inline()`",
            ),
            Self::CoreAboveMax { core, max } => {
                write!(f, "core_workers ({core}) is above max_workers ({max})")
            }
            Self::MaxTooLarge(max) => {
                write!(f, "max_workers ({max}) is too large; the limit is 2^29 - 1")
            }
            Self::UnreachableMax => f.write_str(
                "Growth::QueueFirst never reaches max_workers with an unbounded queue; \
                 bound the queue, lower max_workers or use Growth::WorkersFirst",
            ),
            Self::QueueTooLarge(cause) => write!(f, "cannot reserve the queue's capacity: {cause}"),
            Self::NulInName => f.write_str("the thread name contains a NUL"),
            Self::SpawnFailed(cause) => write!(f, "cannot spawn a worker thread: {cause}"),
            Self::StartHookPanicked(message) => write!(f, "the start hook panicked: {message}"),
            Self::TaskRefused(reason) => write!(f, "a task in the queue was refused: {reason}"),
        }
    }
}

impl Error for BuildError {}

impl BuildError {
    pub(crate) fn bounds(problem: BadLimits, core: usize, max: usize) -> Self {
        match problem {
            BadLimits::NoWorkers => Self::NoWorkers,
            BadLimits::MaxTooLarge => Self::MaxTooLarge(max),
            BadLimits::CoreAboveMax => Self::CoreAboveMax { core, max },
            BadLimits::UnreachableMax => Self::UnreachableMax,
        }
    }
}

/// Drops the tasks.
impl<T> From<Rejected<T, Self>> for BuildError {
    fn from(rejected: Rejected<T, Self>) -> Self {
        rejected.reason
    }
}

/// Why a pool could not be resized.
#[derive(Debug)]
#[non_exhaustive]
pub enum ResizeError {
    /// `build` would refuse these bounds, for this reason.
    Bounds(BuildError),
    /// The pool is shut down.
    ShutDown,
}

impl fmt::Display for ResizeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bounds(cause) => cause.fmt(f),
            Self::ShutDown => Reason::ShutDown.fmt(f),
        }
    }
}

impl Error for ResizeError {}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Full => f.write_str("the pool is full"),
            Self::TimedOut => f.write_str("timed out waiting for room in the pool"),
            Self::ShutDown => f.write_str("the pool is shut down"),
            Self::SpawnFailed(io::ErrorKind::Other) => {
                f.write_str("cannot start a worker thread: its spawn or its set-up failed")
            }
            Self::SpawnFailed(kind) => write!(f, "cannot spawn a worker thread: {kind}"),
            Self::QueuePanicked => f.write_str("the queue panicked when it checked the task"),
        }
    }
}

impl Error for Reason {}

/// A refused task, on its way back to the caller (G1). From
/// [`build_with_queue`](crate::Builder::build_with_queue), it is the queue's tasks and a [`BuildError`].
///
/// ```
/// use selvedge::{Pool, Reason};
///
/// let pool = Pool::new(1)?;
/// pool.shutdown();
/// let rejected = pool.submit(|| 6 * 7).unwrap_err();
/// assert_eq!(rejected.reason(), Reason::ShutDown);
/// assert_eq!(rejected.into_task()(), 42);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Rejected<T, E = Reason> {
    reason: E,
    task: Sealed<T>,
}

impl<T> Rejected<T> {
    /// Why the task was refused. Neither blocks nor allocates. [`Rejected`] has an example.
    pub fn reason(&self) -> Reason {
        self.reason
    }
}

impl<T, E> Rejected<T, E> {
    pub(crate) fn new(reason: E, task: T) -> Self {
        Self { reason, task: Sealed::new(task) }
    }

    /// The reason, by reference. Neither blocks nor allocates.
    pub fn error(&self) -> &E {
        &self.reason
    }

    /// The task, which has not run. Neither blocks nor allocates. [`Rejected`] has an example.
    pub fn into_task(self) -> T {
        self.task.into_inner()
    }
}

impl<T, E: fmt::Debug> fmt::Debug for Rejected<T, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Rejected").field(&self.reason).finish()
    }
}

impl<T> fmt::Display for Rejected<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "task refused: {}", self.reason)
    }
}

impl<T> fmt::Display for Rejected<T, BuildError> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.reason.fmt(f)
    }
}

impl<T, E: fmt::Debug> Error for Rejected<T, E> where Self: fmt::Display {}

impl fmt::Display for WaitError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::TimedOut => "the wait timed out",
            Self::WouldDeadlock => "waiting for a pool on one of its own threads would deadlock",
        })
    }
}

impl Error for WaitError {}

/// Why a task gave no value.
#[derive(Debug)]
#[non_exhaustive]
pub enum JoinError {
    /// The task panicked.
    Panicked(Panic),
    /// The task was cancelled, or dropped without being run.
    Cancelled,
    /// The pool refused an item of a [`map`](crate::Pool::map), which ends there.
    Refused(Reason),
}

impl fmt::Display for JoinError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Panicked(panic) => write!(f, "the task panicked: {panic}"),
            Self::Cancelled => f.write_str("the task was cancelled"),
            Self::Refused(reason) => write!(f, "task refused: {reason}"),
        }
    }
}

impl Error for JoinError {}

/// A task's panic. It displays the panic's message.
///
/// ```
/// use selvedge::{JoinError, Pool};
///
/// let pool = Pool::new(1)?;
/// let Err(JoinError::Panicked(panic)) = pool.submit(|| panic!("oops"))?.join() else {
///     unreachable!()
/// };
/// assert_eq!(panic.to_string(), "oops");
/// assert_eq!(panic.into_payload().downcast_ref(), Some(&"oops"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Panic {
    message: String,
    payload: Sealed<Payload>,
}

impl Panic {
    pub(crate) fn new(payload: Payload) -> Self {
        Self { message: message(&payload), payload: Sealed::new(payload) }
    }

    /// The value that the task panicked with, for [`std::panic::resume_unwind`]. Neither blocks
    /// nor allocates. [`Panic`] has an example.
    pub fn into_payload(self) -> Box<dyn Any + Send> {
        self.payload.into_inner()
    }
}

impl fmt::Debug for Panic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Panic").field(&self.message).finish()
    }
}

impl fmt::Display for Panic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl Error for Panic {}

pub(crate) fn message(payload: &Payload) -> String {
    let literal = payload.downcast_ref::<&str>().copied();
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    literal.or(formatted).unwrap_or("(the payload is not a string)").to_owned()
}
