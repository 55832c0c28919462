//! Like the unbounded channel of `std::sync::mpsc`.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

pub use std::sync::mpsc::{RecvError, RecvTimeoutError, SendError, TryRecvError};

use harness::{Condvar, Mutex};

struct Channel<T> {
    messages: VecDeque<T>,
    senders: usize,
    has_receiver: bool,
}

type Shared<T> = Arc<(Mutex<Channel<T>>, Condvar)>;

/// The two ends of a new channel.
pub fn channel<T>() -> (Sender<T>, Receiver<T>) {
    let channel = Channel { messages: VecDeque::new(), senders: 1, has_receiver: true };
    let shared = Arc::new((Mutex::new(channel), Condvar::default()));
    (Sender(shared.clone()), Receiver(shared))
}

/// The sending end.
#[derive(Debug)]
pub struct Sender<T>(Shared<T>);

impl<T> Sender<T> {
    /// Sends a message, or hands it back if the receiver is gone.
    #[track_caller]
    pub fn send(&self, message: T) -> Result<(), SendError<T>> {
        let (channel, changed) = &*self.0;
        let mut channel = channel.lock();
        if !channel.has_receiver {
            return Err(SendError(message));
        }
        channel.messages.push_back(message);
        changed.notify_one();
        Ok(())
    }
}

impl<T> Clone for Sender<T> {
    #[track_caller]
    fn clone(&self) -> Self {
        self.0.0.lock().senders += 1;
        Self(self.0.clone())
    }
}

impl<T> Drop for Sender<T> {
    fn drop(&mut self) {
        let (channel, changed) = &*self.0;
        let mut channel = channel.lock();
        channel.senders -= 1;
        if channel.senders == 0 {
            changed.notify_one();
        }
    }
}

/// The receiving end.
#[derive(Debug)]
pub struct Receiver<T>(Shared<T>);

impl<T> Receiver<T> {
    /// Waits for a message, unless every sender is gone.
    #[track_caller]
    pub fn recv(&self) -> Result<T, RecvError> {
        self.receive(None).map_err(|_| RecvError)
    }

    /// The same, up to a limit.
    #[track_caller]
    pub fn recv_timeout(&self, limit: Duration) -> Result<T, RecvTimeoutError> {
        self.receive(Some(limit))
    }

    /// A message, if there is one.
    #[track_caller]
    pub fn try_recv(&self) -> Result<T, TryRecvError> {
        self.receive(Some(Duration::ZERO)).map_err(|error| match error {
            RecvTimeoutError::Timeout => TryRecvError::Empty,
            RecvTimeoutError::Disconnected => TryRecvError::Disconnected,
        })
    }

    /// The messages, until every sender is gone.
    pub fn iter(&self) -> impl Iterator<Item = T> + '_ {
        std::iter::from_fn(|| self.recv().ok())
    }

    #[track_caller]
    fn receive(&self, limit: Option<Duration>) -> Result<T, RecvTimeoutError> {
        let (channel, changed) = &*self.0;
        let (mut channel, start) = (channel.lock(), harness::now());
        loop {
            let left = limit.map(|limit| limit.saturating_sub(harness::now() - start));
            match channel.messages.pop_front() {
                Some(message) => return Ok(message),
                None if channel.senders == 0 => return Err(RecvTimeoutError::Disconnected),
                None if left == Some(Duration::ZERO) => return Err(RecvTimeoutError::Timeout),
                None => channel = changed.wait(channel, left),
            }
        }
    }
}

impl<T> Drop for Receiver<T> {
    fn drop(&mut self) {
        let mut channel = self.0.0.lock();
        channel.has_receiver = false;
        let unread = std::mem::take(&mut channel.messages);
        // A message may hold a sender, whose destructor takes the lock.
        drop(channel);
        drop(unread);
    }
}

/// The messages of a receiver, until every sender is gone.
#[derive(Debug)]
pub struct IntoIter<T>(Receiver<T>);

impl<T> Iterator for IntoIter<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        self.0.recv().ok()
    }
}

impl<T> IntoIterator for Receiver<T> {
    type Item = T;
    type IntoIter = IntoIter<T>;

    fn into_iter(self) -> IntoIter<T> {
        IntoIter(self)
    }
}
