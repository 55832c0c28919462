//! Users' code that runs as a thread ends.

use std::cell::RefCell;

use crate::oracle::assert_unlocked;

struct Destructor(Option<Box<dyn FnOnce()>>);

impl Drop for Destructor {
    fn drop(&mut self) {
        assert_unlocked();
        self.0.take().into_iter().for_each(|f| f());
    }
}

harness::thread_local!(static LOCAL: RefCell<Destructor> = RefCell::new(Destructor(None)));

/// Has one of this thread's thread-locals call `f` when it is destroyed.
pub fn at_thread_end(f: impl FnOnce() + 'static) {
    LOCAL.with(|local| local.borrow_mut().0 = Some(Box::new(f)));
}
