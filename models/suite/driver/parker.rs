//! Blocks one thread, once, for the drivers whose `park` can return by itself.

use std::sync::Arc;

use super::sync::{Condvar, Mutex};

#[derive(Clone)]
pub struct Parker(Arc<(Mutex<bool>, Condvar)>);

impl Parker {
    pub fn new() -> Self {
        Self(Arc::default())
    }

    pub fn park(&self) {
        let (unparked, condvar) = &*self.0;
        drop(condvar.wait_while(unparked.lock().unwrap(), |unparked| !*unparked));
    }

    pub fn unpark(&self) {
        let (unparked, condvar) = &*self.0;
        *unparked.lock().unwrap() = true;
        condvar.notify_one();
    }
}
