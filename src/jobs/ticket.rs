//! How a handle finds its job in a pool's queue.

use std::sync::{Arc, Weak};

use crate::api::context::AnyPool;
use crate::kernel::sync::{AtomicU32, Mutex, Ordering};
use crate::kernel::Place;

/// The place of a job that has been withdrawn. What is left of it in the queue is a *shell*.
const WITHDRAWN: u32 = u32::MAX;

/// Which pool has a job, and where.
pub struct Ticket {
    pool: Mutex<Option<Weak<dyn AnyPool>>>,
    /// A [`Place`], or [`WITHDRAWN`]. It has one writer at a time: whoever has the job, and for a
    /// queued job that is the holder of the pool's main lock.
    place: AtomicU32,
}

impl Ticket {
    pub fn new(pool: Option<Weak<dyn AnyPool>>) -> Self {
        Self { pool: Mutex::new(pool), place: AtomicU32::new(Place::Outside as u32) }
    }

    /// Names the pool that the job is about to be submitted to, or none after a refusal.
    pub fn bind(&self, pool: Option<Weak<dyn AnyPool>>) {
        *self.pool.lock() = pool;
    }

    pub fn pool(&self) -> Option<Arc<dyn AnyPool>> {
        self.pool.lock().as_ref()?.upgrade()
    }

    /// A job that has been withdrawn, or has gone to another pool, is as good as taken.
    pub fn place_in(&self, pool: *const ()) -> Place {
        let own = self.pool.lock();
        let here = own.as_ref().is_some_and(|own| own.as_ptr().cast() == pool);
        let now = self.place.load(Ordering::Acquire);
        let places = [Place::Outside, Place::Queued, Place::Carried];
        places.into_iter().find(|&place| here && place as u32 == now).unwrap_or(Place::Taken)
    }

    /// Returns false for a shell, which stays one.
    #[inline]
    pub fn move_to(&self, place: Place) -> bool {
        let live = self.place.load(Ordering::Acquire) != WITHDRAWN;
        if live {
            self.place.store(place as u32, Ordering::Release);
        }
        live
    }

    pub fn withdraw(&self) {
        self.place.store(WITHDRAWN, Ordering::Release);
    }
}
