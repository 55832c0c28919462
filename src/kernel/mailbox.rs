//! A place for one message from one thread to another.

use super::sync::{Condvar, Mutex};

pub struct Mailbox<T> {
    message: Mutex<Option<T>>,
    filled: Condvar,
}

impl<T> Default for Mailbox<T> {
    fn default() -> Self {
        Self { message: Mutex::new(None), filled: Condvar::default() }
    }
}

impl<T> Mailbox<T> {
    /// Leaves a message, and returns the one that nobody had taken.
    pub fn put(&self, message: T) -> Option<T> {
        let mut slot = self.message.lock();
        self.filled.notify_one();
        slot.replace(message)
    }

    /// Waits for a message.
    pub fn take(&self) -> T {
        let mut slot = self.message.lock();
        loop {
            match slot.take() {
                Some(message) => return message,
                None => slot = self.filled.wait(slot, None),
            }
        }
    }
}
