//! Blocking that is not a step. Loom would try such a step both before and after what it waits
//! for, though the waiter sees the same either way.

use std::sync::{Arc, Mutex};

use loom::thread;

/// Blocks one thread, once. No step may come between sharing it and parking: unparking a thread
/// that is blocked on anything else crashes loom.
#[derive(Clone)]
pub struct Parker(thread::Thread);

impl Parker {
    pub fn new() -> Self {
        Self(thread::current())
    }

    pub fn park(&self) {
        thread::park();
    }

    pub fn unpark(&self) {
        self.0.unpark();
    }
}

/// A thread's result, and who waits for it.
pub struct JoinHandle<T>(Arc<Mutex<(Option<T>, Option<Parker>)>>);

pub fn spawn<T: Send + 'static>(body: impl FnOnce() -> T + Send + 'static) -> JoinHandle<T> {
    let ours = Arc::new(Mutex::new((None, None::<Parker>)));
    let theirs = ours.clone();
    thread::spawn(move || {
        let result = body();
        let (slot, joiner) = &mut *theirs.lock().unwrap();
        *slot = Some(result);
        joiner.iter().for_each(Parker::unpark);
    });
    JoinHandle(ours)
}

impl<T> JoinHandle<T> {
    pub fn join(self) -> std::thread::Result<T> {
        if self.0.lock().unwrap().0.is_none() {
            self.0.lock().unwrap().1 = Some(Parker::new());
            thread::park();
        }
        Ok(self.0.lock().unwrap().0.take().expect("the thread has ended"))
    }
}
