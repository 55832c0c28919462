//! What is known about each thread of an execution.

use std::panic::Location;
use std::time::Duration;

use crate::execution::{self, Execution};
use crate::object::Object;

/// A thread's part in an execution.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// It runs the check's body.
    #[default]
    Main,
    /// [`spawn`](crate::spawn) started it.
    Caller,
    /// A [`Builder`](crate::Builder) started it.
    Worker,
}

/// The name of a thread or an object, which is the same in every interleaving: a hash of which
/// creation it is of which creation of main's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Name(u64);

#[derive(Default)]
pub(crate) struct Actor {
    pub role: Role,
    pub name: Name,
    pub status: Status,
    /// The threads and objects that it has made.
    creations: u64,
    /// The places passed where a fault could have struck.
    pub sites: usize,
    /// The locks that it holds, oldest first.
    pub locks: Vec<Object>,
    pub clock: Duration,
    /// The part of that time which it spent in timed waits.
    pub waited: Duration,
    /// How its latest wait on a condvar ended, unless by a notification.
    pub ending: Option<Ending>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Status {
    #[default]
    Runnable,
    Blocked(Wait),
    Ended,
    Joined,
}

/// What a blocked thread waits for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Wait {
    Lock(Object),
    /// `left` is what remains of `limit`, and `since` orders the waiters.
    Condvar {
        condvar: Object,
        mutex: Object,
        limit: Option<Duration>,
        left: Option<Duration>,
        since: usize,
    },
    Join(usize),
    Parker(&'static str, &'static Location<'static>),
    Quiet,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Ending {
    TimedOut,
    Spurious,
    /// It was notified, but its time was up before it ran.
    Late,
}

impl Actor {
    pub fn name_a_creation(&mut self) -> Name {
        self.creations += 1;
        Name(fastrand::Rng::with_seed(self.name.0 ^ self.creations).u64(..))
    }

    pub fn spend_waiting(&mut self, time: Duration) {
        self.clock = self.clock.saturating_add(time);
        self.waited = self.waited.saturating_add(time);
    }

    pub fn wait(&self) -> Option<Wait> {
        match self.status {
            Status::Blocked(wait) => Some(wait),
            _ => None,
        }
    }
}

impl Execution {
    /// Adds a child of the running thread.
    pub fn add_actor(&mut self, role: Role) -> usize {
        let (name, clock) = (self.me().name_a_creation(), self.me().clock);
        self.actors.push(Actor { role, name, clock, ..Actor::default() });
        self.actors.len() - 1
    }

    pub fn has_live_threads(&self) -> bool {
        self.actors.iter().any(|it| matches!(it.status, Status::Runnable | Status::Blocked(_)))
    }

    pub fn holder(&self, mutex: Object) -> Option<usize> {
        self.actors.iter().position(|actor| actor.locks.contains(&mutex))
    }

    /// The threads that are blocked, and on what.
    pub fn waits(&self) -> impl Iterator<Item = (usize, Wait)> + '_ {
        self.actors.iter().enumerate().filter_map(|(thread, actor)| Some((thread, actor.wait()?)))
    }

    pub fn waiting_for(&self, awaited: Wait) -> Vec<usize> {
        self.waits().filter(|&(_, wait)| wait == awaited).map(|(thread, _)| thread).collect()
    }
}

/// The calling thread's part in the execution.
pub fn role() -> Role {
    execution::with(|execution| execution.me().role)
}

/// How many of this crate's locks the calling thread holds. Only a checker counts them.
pub fn locks_held() -> usize {
    execution::try_with(|execution| execution.me().locks.len()).unwrap_or(0)
}
