//! A condvar that can time out, wake for no reason, and wake any waiter.
//!
//! A wait that ends by itself ends at once: the thread never joins the list, and the checker then
//! places its relocking everywhere. To the others that looks the same as ending at any later time.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use super::{clock, step, Guard};
use crate::actor::me;
use crate::driver::{sync, Parker};
use crate::faults::{strikes, suspended, DUE, SHORT};
use crate::site::Fault;
use crate::trace::{self, Step};

/// Every blocked wait, oldest first. The checker cannot see this lock, and takes no step under it.
static WAITS: Mutex<Vec<Arc<Wait>>> = Mutex::new(Vec::new());

struct Wait {
    condvar: usize,
    limit: Option<Duration>,
    parker: Parker,
    /// How it ended, unless by a prompt notification, and the time that it took.
    ending: OnceLock<(&'static str, Duration)>,
}

impl Wait {
    /// `certain` is the longest limit that runs out with no fault.
    fn ends_by_itself(&self, certain: Duration) -> bool {
        let ending = match self.limit {
            _ if suspended() => return false,
            limit if strikes(Fault::Wait) => ("wakes for no reason", limit.unwrap_or_default() / 2),
            Some(limit) if limit <= certain || strikes(Fault::Wait) => ("times out", limit),
            _ => return false,
        };
        self.ending.set(ending).is_ok()
    }
}

/// Treats the waits that began during a scenario's set-up as beginning now.
pub fn expose_waits_to_faults() {
    wake(|wait| wait.ends_by_itself(DUE));
}

fn wake(chosen: impl FnMut(&mut Arc<Wait>) -> bool) {
    let woken: Vec<_> = WAITS.lock().unwrap().extract_if(.., chosen).collect();
    woken.iter().for_each(|wait| wait.parker.unpark());
}

#[derive(Default)]
pub struct Condvar {
    /// The address of the mutex that it is used with.
    mutex: OnceLock<usize>,
    /// Nobody waits on it. Notifying it is a step that races with the same step elsewhere and orders
    /// nothing, which lets a notify that is made outside the lock race with the start of a wait.
    ticks: sync::Condvar,
}

impl Condvar {
    pub fn wait<'a, T>(&self, guard: Guard<'a, T>, limit: Option<Duration>) -> Guard<'a, T> {
        let mutex = guard.mutex;
        assert_eq!(*self.mutex.get_or_init(|| mutex.address()), mutex.address(), "two mutexes");
        self.tick();
        let (condvar, parker) = (self.address(), Parker::new());
        let wait = Arc::new(Wait { condvar, limit, parker, ending: OnceLock::new() });
        if wait.ends_by_itself(SHORT) {
            drop(guard);
        } else {
            WAITS.lock().unwrap().push(wait.clone());
            trace::record(Step::Aside("blocks"));
            drop(guard);
            wait.parker.park();
        }
        let late = || limit.filter(|_| strikes(Fault::Wait)).map(|all| ("is woken too late", all));
        if let Some((ending, time)) = wait.ending.get().copied().or_else(late) {
            trace::note(ending);
            clock::advance(time);
        }
        mutex.lock()
    }

    pub fn notify_one(&self) {
        let waiting = self.start_notifying();
        let chosen = (1..waiting).take_while(|_| strikes(Fault::Wait)).count();
        let mut places = 0..;
        wake(|wait| wait.condvar == self.address() && places.next() == Some(chosen));
    }

    pub fn notify_all(&self) {
        self.start_notifying();
        wake(|wait| wait.condvar == self.address());
    }

    /// Returns the number of waiters. Under their lock no wait can start, so there is no race.
    fn start_notifying(&self) -> usize {
        if !self.mutex.get().is_some_and(|mutex| me(|actor| actor.locks.contains(mutex))) {
            self.tick();
        }
        WAITS.lock().unwrap().iter().filter(|wait| wait.condvar == self.address()).count()
    }

    fn tick(&self) {
        // Another thread may have been woken since the lock was taken.
        me(|actor| actor.just_locked = false);
        step(self.mutex.get().copied(), || self.ticks.notify_all());
    }

    fn address(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }
}
