//! What the checkers miss by themselves. Each program is broken, and is one text over plain loom,
//! plain shuttle and the harness. Only the harness may find its bug.

/// Each module that expands this has the same few names in scope.
macro_rules! programs {
    () => {
        use std::sync::Arc;
        use std::sync::atomic::Ordering::{AcqRel, Acquire};
        use std::time::Duration;

        use harness::LONG;

        pub const PROGRAMS: [(&str, fn()); 6] = [
            ("spurious-wake-up", || assert!(wait_once(None).0, "planted: `if` for `while`")),
            ("timeout", || assert_ne!(wait_once(Some(LONG)), (false, LONG), "planted")),
            ("late-wake-up", || assert_ne!(wait_once(Some(LONG)), (true, LONG), "planted")),
            ("failed-spawn", || Builder::new().spawn(|| ()).expect("planted").join().unwrap()),
            ("time-between-two-reads", time_between_two_reads),
            ("load-then-cas", load_then_cas),
        ];

        /// Waits once for a flag that another thread sets. Returns the flag and the time taken.
        fn wait_once(limit: Option<Duration>) -> (bool, Duration) {
            let ours = Arc::new((Mutex::new(false), Condvar::default()));
            let (theirs, flag, start) = (ours.clone(), lock(&ours.0), Instant::now());
            let setter = spawn(move || {
                *lock(&theirs.0) = true;
                theirs.1.notify_one();
            });
            let set = *wait(&ours.1, flag, limit);
            setter.join().unwrap();
            (set, start.elapsed())
        }

        fn time_between_two_reads() {
            let start = Instant::now();
            if start.elapsed() < LONG {
                LONG.checked_sub(start.elapsed()).expect("planted: there is still time");
            }
        }

        /// Loom remembers one access to an atomic, so the child's load hides main's from the CAS.
        fn load_then_cas() {
            let ours = Arc::new(AtomicU32::new(0));
            let theirs = ours.clone();
            spawn(move || theirs.compare_exchange(theirs.load(Acquire), 1, AcqRel, Acquire));
            assert_eq!(ours.load(Acquire), 0, "planted: main always loads first");
        }
    };
}

macro_rules! plain {
    ($checker:ident) => {
        use std::time::Instant;

        use ::$checker::sync::atomic::AtomicU32;
        use ::$checker::sync::{Condvar, Mutex, MutexGuard as Guard};
        use ::$checker::thread::{Builder, spawn};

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
    };
}

pub mod plain_loom {
    plain!(loom);
}

pub mod plain_shuttle {
    plain!(shuttle);
}

pub mod ours {
    use harness::{AtomicU32, Builder, Condvar, Guard, Instant, Mutex, spawn};

    programs!();

    fn lock<T>(mutex: &Mutex<T>) -> Guard<'_, T> {
        mutex.lock()
    }

    fn wait<'a, T>(on: &Condvar, guard: Guard<'a, T>, limit: Option<Duration>) -> Guard<'a, T> {
        on.wait(guard, limit)
    }
}
