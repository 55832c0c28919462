//! The choices that a scenario's cases are made of. A failure prints its case in these words.

use std::time::Duration;

use harness::{LONG, MEDIUM, SHORT};

use crate::WaitError;

/// Every way to take one from each list.
pub fn product<A: Copy, B: Copy>(a: &[A], b: &[B]) -> Vec<(A, B)> {
    a.iter().flat_map(|&a| b.iter().map(move |&b| (a, b))).collect()
}

/// A way to submit a task. The last three give a handle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Execute,
    Try,
    Timed(Limit),
    OrRun,
    Force,
    Submit,
    TrySubmit,
    TimedSubmit(Limit),
}

impl Form {
    pub const ALL: [Self; 9] = [
        Self::Execute,
        Self::Try,
        Self::Timed(Limit::AlwaysTimesOut),
        Self::Timed(Limit::MayTimeOut),
        Self::OrRun,
        Self::Force,
        Self::Submit,
        Self::TrySubmit,
        Self::TimedSubmit(Limit::AlwaysTimesOut),
    ];
}

/// A time limit, named for when it runs out under a checker.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// Without blocking. The other threads may still get in first.
    AlwaysTimesOut,
    /// When every thread is blocked.
    TimesOutWhenStuck,
    /// Only as a fault, so that it cannot hide a lost wake-up.
    MayTimeOut,
    /// The same, and too long for 32 bits of seconds or 64 bits of nanoseconds.
    Ages,
    /// `Duration::MAX`.
    Forever,
}

impl Limit {
    pub fn duration(self) -> Duration {
        match self {
            Self::AlwaysTimesOut => SHORT,
            Self::TimesOutWhenStuck => MEDIUM,
            Self::MayTimeOut => LONG,
            Self::Ages => Duration::from_secs(1 << 40),
            Self::Forever => Duration::MAX,
        }
    }

    /// Makes a call with this limit. It must neither time out early nor wait for longer (G9).
    pub fn check<R, E: PartialEq>(
        self,
        timed_out: E,
        call: impl FnOnce(Duration) -> Result<R, E>,
    ) -> Result<R, E> {
        let (limit, start, waited) = (self.duration(), harness::now(), harness::time_waited());
        let answer = call(limit);
        let early = answer.as_ref().err() == Some(&timed_out) && harness::now() - start < limit;
        assert!(!early, "G9: a wait times out early");
        assert!(harness::time_waited() - waited <= limit, "G9: a wake-up restarts a timeout");
        answer
    }

    /// The same for a wait.
    pub fn wait(
        self,
        call: impl FnOnce(Duration) -> Result<(), WaitError>,
    ) -> Result<(), WaitError> {
        self.check(WaitError::TimedOut, call)
    }
}

/// `shutdown` or `shutdown_now`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shutdown {
    Drain,
    Now,
}

impl Shutdown {
    pub const BOTH: [Self; 2] = [Self::Drain, Self::Now];
}

/// Whether `build` starts the core workers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Startup {
    Prestart,
    Lazy,
}

impl Startup {
    pub const BOTH: [Self; 2] = [Self::Prestart, Self::Lazy];
}

#[derive(Clone, Copy, Debug)]
pub struct Capacity(pub usize);

#[derive(Clone, Copy, Debug)]
pub struct Workers(pub usize);
