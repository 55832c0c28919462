//! A notify never blocks, even if a waiter gets no CPU.
//!
//! The pool notifies with its lock held, so such a notify would stall every caller. glibc's condvar
//! does that before version 2.41: it waits for the threads that it woke earlier to run.
//!
//! A signal handler that does not return stands in for preemption, so the test needs no privilege.

use std::ffi::{c_int, c_ulong};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, mpsc};
use std::{fs, thread};

use crate::backend::{Condvar, Mutex};
use crate::support::{until, watchdog};

const SIGALRM: c_int = 14;

unsafe extern "C" {
    fn signal(number: c_int, handler: extern "C" fn(c_int)) -> usize;
    fn pthread_self() -> c_ulong;
    fn pthread_kill(thread: c_ulong, number: c_int) -> c_int;
}

static FROZEN: AtomicUsize = AtomicUsize::new(0);
static MAY_THAW: AtomicBool = AtomicBool::new(false);

extern "C" fn stay_frozen(_signal: c_int) {
    FROZEN.fetch_add(1, SeqCst);
    until(|| MAY_THAW.load(SeqCst));
}

struct Tokens {
    count: Mutex<u32>,
    added: Condvar,
}

/// A thread that waits for a token, takes it and ends.
struct Waiter {
    handle: thread::JoinHandle<()>,
    pthread: c_ulong,
    stat: PathBuf,
}

impl Waiter {
    /// Returns once it sleeps.
    fn start(tokens: &Arc<Tokens>) -> Self {
        let (tokens, (sender, receiver)) = (tokens.clone(), mpsc::channel());
        let handle = thread::spawn(move || {
            let stat = Path::new("/proc/thread-self/stat").canonicalize().unwrap();
            let mut count = tokens.count.lock();
            // SAFETY: it has no preconditions.
            sender.send((unsafe { pthread_self() }, stat)).unwrap();
            while *count == 0 {
                count = tokens.added.wait(count, None);
            }
            *count -= 1;
        });
        let (pthread, stat) = receiver.recv().unwrap();
        let waiter = Self { handle, pthread, stat };
        until(|| waiter.is_asleep());
        waiter
    }

    fn is_asleep(&self) -> bool {
        let stat = fs::read_to_string(&self.stat).unwrap();
        stat.rsplit_once(") ").is_some_and(|(_, fields)| fields.starts_with('S'))
    }

    fn freeze(&self) {
        let before = FROZEN.load(SeqCst);
        // SAFETY: the handler only uses atomics and sleeps, and the thread has not been joined.
        let error = unsafe {
            signal(SIGALRM, stay_frozen);
            pthread_kill(self.pthread, SIGALRM)
        };
        assert_eq!(error, 0);
        until(|| FROZEN.load(SeqCst) > before);
    }
}

#[test]
fn a_notify_never_waits_for_a_waiter() {
    let watchdog = watchdog();
    let tokens = Arc::new(Tokens { count: Mutex::new(0), added: Condvar::default() });

    // One waiter from before a notification and one from after it, which glibc keeps apart.
    let mut waiters = vec![Waiter::start(&tokens), Waiter::start(&tokens)];
    let mut count = tokens.count.lock();
    *count = 1;
    tokens.added.notify_one();
    drop(count);
    until(|| waiters.iter().any(|waiter| waiter.handle.is_finished()));
    waiters.retain(|waiter| !waiter.handle.is_finished());
    waiters.push(Waiter::start(&tokens));

    // Under the lock, so that neither is frozen while it holds it.
    let mut count = tokens.count.lock();
    until(|| waiters.iter().all(Waiter::is_asleep));
    waiters.iter().for_each(Waiter::freeze);

    watchdog.feed("A notify blocks while a waiter gets no CPU.".to_owned());
    *count = 2;
    tokens.added.notify_one();
    tokens.added.notify_one();
    tokens.added.notify_all();

    watchdog.feed("G2: the condvar lost a notification.".to_owned());
    MAY_THAW.store(true, SeqCst);
    drop(count);
    waiters.into_iter().for_each(|waiter| waiter.handle.join().unwrap());
}
