//! What the kernel accepts and refuses.

use std::sync::mpsc;
use std::time::Duration;

use kernel::{BadLimits, Limits, Reason, WhenFull};

use super::{Chore, Plain, pool, support};

#[test]
fn bad_limits_are_refused() {
    let limits = Limits { core: 2, max: 1, ..Limits::default() };
    assert_eq!(pool(Plain, limits).err(), Some(BadLimits::CoreAboveMax));
}

/// G1, G7.
#[test]
fn each_accepted_task_runs_once() {
    let _watchdog = support::watchdog();
    let (sender, ran) = mpsc::channel();
    let pool = pool(Plain, Limits { core: 1, max: 3, capacity: 4, ..Limits::default() }).unwrap();
    let submit = |number: u32| {
        let sender = sender.clone();
        pool.0.submit(Box::new(move || sender.send(number).unwrap()), WhenFull::Wait, None)
    };
    for number in 0..100 {
        assert!(matches!(submit(number), Ok(None)));
    }
    pool.0.shut_down(false);
    let Err((Reason::ShutDown, refused)) = submit(100) else { panic!("G7: it is not refused") };
    drop(pool);

    let mut numbers = Vec::from_iter(ran.try_iter());
    numbers.sort_unstable();
    assert!(numbers.into_iter().eq(0..100));
    refused();
    assert_eq!(ran.try_recv(), Ok(100));
}

/// G9: the API pairs a timeout only with `Wait`, and no other way heeds one.
#[test]
fn a_timeout_limits_only_a_wait() {
    let _watchdog = support::watchdog();
    for timeout in [Duration::ZERO, Duration::from_millis(1), Duration::MAX] {
        let limits = Limits { core: 1, max: 1, capacity: 1, ..Limits::default() };
        let (pool, (_key, gate)) = (pool(Plain, limits).unwrap(), mpsc::channel::<()>());
        // One holds the worker, and the other takes the place.
        for chore in [Box::new(move || _ = gate.recv()) as Chore, Box::new(|| ())] {
            assert!(pool.0.submit(chore, WhenFull::Refuse, None).is_ok());
        }
        let submit = |when_full| {
            pool.0.submit(Box::new(|| ()), when_full, Some(timeout)).err().map(|(reason, _)| reason)
        };
        let others = [WhenFull::Refuse, WhenFull::Displace, WhenFull::Overflow];
        assert_eq!(others.map(submit), [Some(Reason::Full), None, None], "G9: the answers");
        assert!(timeout == Duration::MAX || submit(WhenFull::Wait) == Some(Reason::TimedOut));
    }
}
