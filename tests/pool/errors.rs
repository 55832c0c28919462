//! How errors and the other public types print, and which traits they have.

use std::cell::Cell;
use std::error::Error;
use std::io;
use std::panic::resume_unwind;

use selvedge::{
    BuildError, Handle, Job, JoinError, Latch, Panic, Pool, Reason, Rejected, ResizeError, State,
    Task, WaitError,
};

use crate::fixtures::*;

/// Going through `anyhow` shows that the error is `Send + Sync + 'static` too.
fn message(error: impl Error + Send + Sync + 'static) -> String {
    anyhow::Error::from(error).to_string()
}

fn panic_with(payload: impl Send + 'static) -> Panic {
    let (job, handle) = Job::with_handle(|| resume_unwind(Box::new(payload)));
    job.run();
    let Err::<(), _>(JoinError::Panicked(panic)) = handle.join() else { panic!("no panic") };
    panic
}

#[test]
fn a_build_error_names_its_cause() {
    let too_large = Vec::<u8>::new().try_reserve(usize::MAX).unwrap_err();
    let cases = [
        (BuildError::NoWorkers, "`inline()`"),
        (BuildError::CoreAboveMax { core: 3, max: 2 }, "core_workers (3) is above max_workers (2)"),
        (BuildError::MaxTooLarge(1 << 29), "max_workers (536870912) is too large"),
        (BuildError::UnreachableMax, "QueueFirst never reaches max_workers"),
        (BuildError::QueueTooLarge(too_large.clone()), &format!("capacity: {too_large}")),
        (BuildError::NulInName, "NUL"),
        (BuildError::TaskRefused(Reason::QueuePanicked), "refused: the queue panicked"),
        (BuildError::SpawnFailed(io::Error::other("no ids")), "worker thread: no ids"),
        (BuildError::StartHookPanicked("no socket".into()), "start hook panicked: no socket"),
    ];
    for (error, cause) in cases {
        let message = message(error);
        assert!(message.contains(cause), "{message:?} does not say {cause:?}");
    }
}

#[test]
fn the_other_errors_say_what_happened() {
    assert_eq!(message(Reason::Full), "the pool is full");
    assert_eq!(message(Reason::TimedOut), "timed out waiting for room in the pool");
    assert_eq!(message(Reason::ShutDown), "the pool is shut down");
    assert!(message(Reason::SpawnFailed(NO_THREADS)).ends_with("worker thread: out of memory"));
    assert_eq!(message(WaitError::TimedOut), "the wait timed out");
    assert!(message(WaitError::WouldDeadlock).ends_with("would deadlock"));
    assert_eq!(message(JoinError::Refused(Reason::Full)), "task refused: the pool is full");
    assert_eq!(message(JoinError::Cancelled), "the task was cancelled");
    assert_eq!(message(JoinError::Panicked(panic_with("oops"))), "the task panicked: oops");
    assert_eq!(message(ResizeError::ShutDown), message(Reason::ShutDown));
    assert_eq!(message(ResizeError::Bounds(BuildError::NulInName)), message(BuildError::NulInName));
}

/// G1: a refusal is an error whatever it carries, even a closure that is not `Sync` or `Debug`.
#[test]
fn a_refusal_converts_with_any_task() {
    let _watchdog = watchdog();
    let pool = start(fixed(1, 1));
    pool.shutdown();
    let cell = Cell::new(1);
    let rejected = pool.submit(move || cell.get()).unwrap_err();
    assert_eq!(format!("{rejected:?}"), "Rejected(ShutDown)");
    assert_eq!(message(rejected), "task refused: the pool is shut down");

    let error = anyhow::Error::from(pool.execute(|| ()).unwrap_err());
    assert_eq!(error.downcast::<Rejected<Job>>().unwrap().reason(), Reason::ShutDown);
}

/// G14: a panic shows its message and keeps its payload.
#[test]
fn a_panic_keeps_its_message_and_payload() {
    assert_eq!(message(panic_with("literal")), "literal");
    assert_eq!(message(panic_with(format!("number {}", 7))), "number 7");
    assert_eq!(message(panic_with(Cell::new(7))), "(the payload is not a string)");
    assert_eq!(format!("{:?}", panic_with("oops")), r#"Panic("oops")"#);
    assert_eq!(panic_with(7u8).into_payload().downcast_ref(), Some(&7u8));
}

#[test]
fn debug_shows_the_state() {
    let _watchdog = watchdog();
    let builder = elastic(1, 7);
    assert!(format!("{builder:?}").contains("core: 1, max: 7, capacity: 1024"));
    let pool = start(builder);
    assert!(format!("{pool:?}").starts_with("Pool { state: Running, stats: Stats { workers: 1,"));
    assert_eq!(format!("{:?}", pool.map([1], |n| n)), "Map { in_flight: 0, .. }");
    assert_eq!(format!("{:?}", Latch::new(2)), "Latch { count: 2 }");
    let (job, handle) = Job::with_handle(|| ());
    assert_eq!(format!("{job:?} {handle:?}"), "Job { .. } Handle { finished: false }");
}

/// G6: states compare in the order in which a pool passes through them.
#[test]
fn the_types_have_their_promised_traits() {
    fn shared<T: Send + Sync + Unpin>() {}
    fn plain<T: Copy + Eq + Error>() {}
    shared::<(Pool, Handle<Cell<u8>>, Latch)>();
    plain::<Reason>();
    plain::<WaitError>();
    let states = [State::Running, State::Shutdown, State::Stop, State::Terminated];
    assert!(states.is_sorted_by(|earlier, later| earlier < later));
}
