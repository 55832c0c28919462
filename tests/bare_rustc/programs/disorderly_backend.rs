//! A back end on real threads whose thread-locals behave as std's do on QNX and Android.
//!
//! When a thread ends, every value is destroyed, even one with no destructor. A key that is used
//! after that gets a fresh value, which is destroyed in its turn.

#[path = "../../../src/kernel/sync/std_locks.rs"]
mod locks;

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;
use std::{io, ptr, thread};

pub use locks::{lock_nested, poll, polls, spin, Condvar, Guard, Mutex};
pub use std::sync::atomic::AtomicU32;
pub use std::thread::{current, JoinHandle, ThreadId};
pub use std::time::Instant;

pub fn cpus() -> usize {
    1
}

pub fn orderly_locals() -> bool {
    false
}

/// The order in which a thread's values are destroyed.
#[derive(Clone, Copy, Debug)]
pub enum Order {
    OldestFirst,
    NewestFirst,
}

/// Chooses the order for the calling thread.
pub fn destroy_locals(order: Order) {
    ORDER.set(order);
}

type KeyAddress = *const ();

std::thread_local! {
    static ORDER: Cell<Order> = const { Cell::new(Order::OldestFirst) };
    /// The calling thread's values, oldest first.
    static VALUES: RefCell<VecDeque<(KeyAddress, Rc<dyn Any>)>> = RefCell::default();
    static BEING_DESTROYED: Cell<KeyAddress> = const { Cell::new(ptr::null()) };
}

#[macro_export]
macro_rules! thread_local {
    ($($(#[$meta:meta])* $vis:vis static $name:ident: $type:ty = const $init:block;)+) => {
        $($(#[$meta])* $vis static $name: $crate::LocalKey<$type> = $crate::LocalKey(|| $init);)+
    };
}

pub struct LocalKey<T>(pub fn() -> T);

/// The key was used by its own value's destructor.
#[derive(Debug)]
pub struct AccessError;

impl<T: 'static> LocalKey<T> {
    pub fn with<R>(&'static self, f: impl FnOnce(&T) -> R) -> R {
        self.try_with(f).unwrap()
    }

    pub fn try_with<R>(&'static self, f: impl FnOnce(&T) -> R) -> Result<R, AccessError> {
        let key: KeyAddress = ptr::from_ref(self).cast();
        if BEING_DESTROYED.get() == key {
            return Err(AccessError);
        }
        let value = VALUES.with_borrow_mut(|values| {
            if let Some((_, value)) = values.iter().find(|(other, _)| *other == key) {
                return value.clone();
            }
            let value: Rc<dyn Any> = Rc::new(self.0());
            values.push_back((key, value.clone()));
            value
        });
        Ok(f(value.downcast_ref().unwrap()))
    }
}

/// Destroys the thread's values, whether its body returns or unwinds.
struct EndOfThread;

impl Drop for EndOfThread {
    fn drop(&mut self) {
        let next = match ORDER.get() {
            Order::OldestFirst => VecDeque::pop_front,
            Order::NewestFirst => VecDeque::pop_back,
        };
        while let Some((key, value)) = VALUES.with_borrow_mut(next) {
            BEING_DESTROYED.set(key);
            drop(value);
            BEING_DESTROYED.set(ptr::null());
        }
    }
}

pub struct Builder(thread::Builder);

impl Builder {
    pub fn new() -> Self {
        Self(thread::Builder::new())
    }

    pub fn name(self, name: String) -> Self {
        Self(self.0.name(name))
    }

    pub fn stack_size(self, bytes: usize) -> Self {
        Self(self.0.stack_size(bytes))
    }

    pub fn spawn<T: Send + 'static>(
        self,
        body: impl FnOnce() -> T + Send + 'static,
    ) -> io::Result<JoinHandle<T>> {
        self.0.spawn(|| {
            let _end = EndOfThread;
            body()
        })
    }
}
