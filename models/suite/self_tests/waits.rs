//! Programs that trust a wait or a spawn. Each is one text, over the plain checker and over ours.

macro_rules! programs {
    () => {
        use std::sync::Arc;
        use std::time::Duration;

        use crate::faults::LONG;
        use crate::rig::spawn;

        /// Waits once for a flag that another thread sets. Returns the flag and the time taken.
        fn wait_once(limit: Option<Duration>) -> (bool, Duration) {
            let ours = Arc::new((Mutex::new(false), Condvar::default()));
            let (theirs, flag, start) = (ours.clone(), lock(&ours.0), Instant::now());
            let setter = spawn(move || (*lock(&theirs.0) = true, theirs.1.notify_one()));
            let set = *wait(&ours.1, flag, limit);
            setter();
            (set, start.elapsed())
        }

        pub fn spurious_wake_up() {
            assert!(wait_once(None).0, "planted: `if` for `while`");
        }

        pub fn timeout() {
            assert!(!matches!(wait_once(Some(LONG)), (false, LONG)), "planted: it never times out");
        }

        pub fn clock() {
            assert!(!matches!(wait_once(Some(LONG)), (true, LONG)), "planted: it is never late");
        }

        pub fn failed_spawn() {
            assert!(spawn_and_join(), "planted: a spawn never fails");
        }

        /// Main waits, then a second thread, and a third notifies one of them.
        #[cfg(selvedge_loom)]
        pub fn any_waiter() {
            // No fault until then, so that neither wakes by itself.
            let budget = crate::faults::allow(None);
            let first = Arc::new((Mutex::new(false), Condvar::default()));
            let (second, third, guard) = (first.clone(), first.clone(), lock(&first.0));
            let second = spawn(move || {
                let guard = lock(&second.0);
                let third = spawn(move || {
                    let _guard = lock(&third.0);
                    crate::faults::allow(budget);
                    third.1.notify_one();
                });
                assert!(*wait(&second.1, guard, None), "planted: the oldest waiter wakes first");
                third();
            });
            *wait(&first.1, guard, None) = true;
            first.1.notify_one();
            second();
        }
    };
}

pub mod plain {
    use std::time::Instant;

    use crate::driver::sync::{Condvar, Mutex, MutexGuard as Guard};
    use crate::driver::PlainBuilder;

    programs!();

    fn lock<T>(mutex: &Mutex<T>) -> Guard<'_, T> {
        mutex.lock().unwrap()
    }

    fn wait<'a, T>(on: &Condvar, guard: Guard<'a, T>, limit: Option<Duration>) -> Guard<'a, T> {
        match limit {
            Some(limit) => on.wait_timeout(guard, limit).unwrap().0,
            None => on.wait(guard).unwrap(),
        }
    }

    fn spawn_and_join() -> bool {
        PlainBuilder::new().spawn(|| ()).is_ok_and(|thread| thread.join().is_ok())
    }
}

pub mod ours {
    use crate::checker::{Builder, Condvar, Guard, Instant, Mutex};

    programs!();

    fn lock<T>(mutex: &Mutex<T>) -> Guard<'_, T> {
        mutex.lock()
    }

    fn wait<'a, T>(on: &Condvar, guard: Guard<'a, T>, limit: Option<Duration>) -> Guard<'a, T> {
        on.wait(guard, limit)
    }

    fn spawn_and_join() -> bool {
        crate::faults::spawn(Builder::new(), || ()).is_ok_and(|thread| thread.join().is_ok())
    }
}
