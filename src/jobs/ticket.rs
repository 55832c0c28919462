//! How a handle finds its job in a pool's queue.

use std::sync::{Arc, Weak};

use crate::api::context::AnyPool;
use crate::kernel::sync::Mutex;
use crate::kernel::Place;

/// Which pool has a job, and where. The pool moves it only under a lock of its own, so whoever
/// holds the main lock and finds it queued can withdraw it.
pub struct Ticket(Mutex<Whereabouts>);

struct Whereabouts {
    pool: Option<Weak<dyn AnyPool>>,
    /// `None` once it has been withdrawn. What is left of it in the queue is a *shell*.
    place: Option<Place>,
}

impl Ticket {
    pub fn new() -> Self {
        Self(Mutex::new(Whereabouts { pool: None, place: Some(Place::Outside) }))
    }

    /// Names the pool that the job is about to be submitted to.
    pub fn bind(&self, pool: &Arc<impl AnyPool + 'static>) {
        self.0.lock().pool = Some(Arc::downgrade(pool) as Weak<_>);
    }

    pub fn pool(&self) -> Option<Arc<dyn AnyPool>> {
        self.0.lock().pool.as_ref()?.upgrade()
    }

    /// A job that has been withdrawn, or has gone to another pool, is as good as taken.
    pub fn place_in(&self, pool: *const ()) -> Place {
        let job = self.0.lock();
        let here = job.pool.as_ref().is_some_and(|own| own.as_ptr().cast() == pool);
        job.place.filter(|_| here).unwrap_or(Place::Taken)
    }

    /// Returns false for a shell, which stays one.
    pub fn move_to(&self, place: Place) -> bool {
        self.0.lock().place.as_mut().map(|old| *old = place).is_some()
    }

    pub fn withdraw(&self) {
        self.0.lock().place = None;
    }
}
