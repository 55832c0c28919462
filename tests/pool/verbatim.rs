//! What passes through the pool arrives unchanged: texts, payloads, errors and settings.

use std::any::Any;
use std::error::Error;
use std::panic::resume_unwind;
use std::sync::Arc;
use std::{io, thread};

use selvedge::{BuildError, Builder, Growth, Job, JoinError, Pool, Reason, ResizeError, WaitError};

use crate::cases::{check_each, product};
use crate::custom::Stack;
use crate::fixtures::*;

/// The long ones have no character boundary at any power of two.
fn texts() -> [String; 6] {
    let long = |pairs| format!("a{}", "é".repeat(pairs));
    let odd = " two\n\"lines\" {} ";
    [String::new(), odd.into(), "name-7".into(), "Été".into(), long(200), long(40_000)]
}

/// G12: an error that holds a user's text shows all of it, and formatting it does not panic.
fn assert_shows(error: impl Error, text: &str) {
    assert!(error.to_string().ends_with(text), "G12: an error's text is changed");
    for most in 0..4 {
        let short = format!("{error:9.most$}");
        assert!(error.to_string().starts_with(short.trim_end()), "G12: an error's text is changed");
    }
    let quoted = format!("{text:?}");
    assert!(format!("{error:?}").contains(&quoted[1..]), "G12: an error's text is changed");
}

/// G3, G14: a task's, a start hook's and a spawner's.
#[test]
fn a_panics_message() {
    check_each(product(0..texts().len(), [false, true]), |(nth, is_literal)| {
        let text: &str = texts()[nth].clone().leak();
        let throw = move || match is_literal {
            true => resume_unwind(Box::new(text)),
            false => resume_unwind(Box::new(text.to_owned())),
        };
        let joined: Result<(), _> = start(fixed(1, 1)).submit(throw).unwrap().join();
        assert_shows(joined.as_ref().unwrap_err(), text);
        let Err(JoinError::Panicked(panic)) = joined else { panic!("G14: {joined:?}") };
        assert_shows(&panic, text);
        assert!(panic.to_string() == text && format!("{panic:?}") == format!("Panic({text:?})"));
        let payload = panic.into_payload();
        assert!(!is_literal || payload.downcast_ref() == Some(&text));
        assert!(is_literal || payload.downcast_ref() == Some(&text.to_owned()));

        for builder in [fixed(1, 1), fixed(1, 1).inline()] {
            let error = builder.on_worker_start(move |_| throw()).build().unwrap_err();
            assert_shows(&error, text);
            assert!(matches!(error, BuildError::StartHookPanicked(message) if message == text));
        }
        let builder =
            fixed(1, 1).spawn_with(move |_, thread, body| (throw(), thread.spawn(body)).1);
        assert_shows(builder.build().unwrap_err(), &format!("panicked: {text}"));
        assert_shows(BuildError::SpawnFailed(io::Error::other(text)), text);
    });
}

type Payload = Box<dyn Any + Send>;

fn failed_join() -> JoinError {
    start(fixed(0, 0).inline()).submit(|| fail("inner")).unwrap().join().unwrap_err()
}

/// Payloads that a pool might take for a signal, or for a wrapper around the real one.
const PAYLOADS: [fn() -> Payload; 9] = [
    || Box::new(()),
    || Box::new(Box::new("inner") as Payload),
    || Box::new(io::Error::from(io::ErrorKind::Interrupted)),
    || Box::new(Reason::ShutDown),
    || Box::new(WaitError::WouldDeadlock),
    || Box::new(JoinError::Cancelled),
    || Box::new(JoinError::Refused(Reason::ShutDown)),
    || Box::new(failed_join()),
    || match failed_join() {
        JoinError::Panicked(panic) => Box::new(panic),
        other => panic!("G14: {other:?}"),
    },
];

/// Where a panic begins.
#[derive(Clone, Copy, Debug)]
enum Thrower {
    Task,
    DetachedTask,
    JoinedTask,
    MapItem,
    CancelledCaptures,
    StartHook,
    StopHook,
    Spawner,
}

/// Has a new pool call `throw` once, and returns the error that a caller gets for it, if any.
fn throw_from(
    thrower: Thrower,
    builder: Builder,
    throw: Arc<dyn Fn() + Send + Sync>,
) -> Option<JoinError> {
    let in_a_hook = throw.clone();
    let pool = start(match thrower {
        Thrower::StartHook => builder.on_worker_start(move |_| in_a_hook()),
        Thrower::StopHook => builder.on_worker_stop(move |_| in_a_hook()),
        Thrower::Spawner => {
            builder.spawn_with(move |_, thread, body| (in_a_hook(), thread.spawn(body)).1)
        }
        _ => builder,
    });
    let task = move || throw();
    match thrower {
        Thrower::Task => pool.execute(task).unwrap(),
        Thrower::DetachedTask => drop(pool.submit(task).unwrap()),
        Thrower::JoinedTask => return pool.submit(task).unwrap().join().err(),
        Thrower::MapItem => return pool.map([()], move |()| task()).next()?.err(),
        Thrower::CancelledCaptures => {
            let _gate = hold(&pool, 1);
            assert!(pool.submit(on_drop(task).captured()).unwrap().cancel());
        }
        Thrower::StartHook | Thrower::StopHook | Thrower::Spawner => _ = pool.execute(|| ()),
    }
    None
}

/// G12, G14: whatever its type, it reaches either the handle or `on_panic`.
#[test]
fn a_panics_payload() {
    use Thrower::*;
    let tasks = [Task, DetachedTask, JoinedTask, MapItem];
    let throwers = tasks.into_iter().chain([CancelledCaptures, StartHook, StopHook, Spawner]);
    check_each(product(0..PAYLOADS.len(), throwers), |(nth, thrower)| {
        let (type_of, types) = (|payload: Payload| (*payload).type_id(), Log::new());
        let log = types.hook();
        let builder = fixed(1, 1).prestart(false).on_panic(move |payload| log(type_of(payload)));
        let throw = Arc::new(move || resume_unwind(PAYLOADS[nth]()));
        if let Some(JoinError::Panicked(panic)) = throw_from(thrower, builder, throw) {
            types.push(type_of(panic.into_payload()));
        }
        assert_eq!(
            types.entries(),
            [type_of(PAYLOADS[nth]())],
            "G12: a payload is lost or changed"
        );
    });
}

/// G3: the whole error from a build that starts a worker, and its kind from a queue's first task.
#[test]
fn a_spawners_error() {
    check_each(product(SPAWN_ERRORS, [0, 1]), |(kind, core)| {
        let error = move || io::Error::new(kind, "no luck");
        let builder = elastic(core, 1).spawn_with(move |_, _, _| Err(error()));
        let queue = std::collections::VecDeque::from([Job::from(|| ())]);
        let built = builder.build_with_queue(queue).map_err(BuildError::from);
        let Err(BuildError::SpawnFailed(cause)) = built else { panic!("G3: {built:?}") };
        assert!(cause.kind() == kind && (core == 0 || cause.to_string() == "no luck"), "{cause:?}");
    });
}

/// G5: a resize refuses the bounds that each way to build does, for the same reason.
#[test]
fn the_reason_for_bad_bounds() {
    let sizes = [0, 1, 2, 3, 1 << 29, usize::MAX];
    let ways = product([Growth::WorkersFirst, Growth::QueueFirst], [false, true]);
    check_each(product(product(sizes, sizes), ways), |((core, max), (growth, inline))| {
        let builder = |core, max| {
            let builder = elastic(core, max).growth(growth).unbounded_queue().prestart(false);
            if inline {
                return builder.inline();
            }
            builder
        };
        let errors = [
            builder(core, max).build_ranked::<u8>().err(),
            builder(core, max).build_with_queue(Stack::default()).err().map(Into::into),
            start(builder(1, 1)).resize(core, max).err().map(|error| match error {
                ResizeError::Bounds(cause) => cause,
                other => panic!("{other}"),
            }),
        ];
        let expected = format!("{:?}", builder(core, max).build().err());
        assert_eq!(errors.map(|error| format!("{error:?}")), [&*expected; 3]);
    });
}

/// `spawn_with` gets the builder that the user would have made. A NUL is found wherever it is.
#[test]
fn a_threads_name_and_stack_size() {
    let stacks = [None, Some(0), Some(100_001), Some(usize::MAX)];
    check_each(product(0..texts().len(), stacks), |(nth, stack)| {
        let (name, seen) = (&texts()[nth], Log::new());
        let log = seen.hook();
        let builder = stack.into_iter().fold(fixed(1, 1).name(name), Builder::stack_size);
        let builder = builder.spawn_with(move |_, thread, _| {
            log(format!("{thread:?}"));
            Err(NO_THREADS.into())
        });
        assert!(builder.build().is_err());
        let named = thread::Builder::new().name(format!("{name}-0"));
        let expected = stack.into_iter().fold(named, thread::Builder::stack_size);
        assert!(seen.entries() == [format!("{expected:?}")], "the thread's settings");
        for name in [format!("\0{name}"), format!("{name}\0")] {
            assert!(matches!(fixed(1, 1).name(name).build(), Err(BuildError::NulInName)));
        }
    });
}

#[test]
fn the_defaults_through_each_constructor() {
    let _watchdog = watchdog();
    for workers in [1, 5] {
        let expected = start(Pool::builder().workers(workers)).stats();
        assert_eq!(Pool::new(workers).unwrap().stats(), expected);
        assert_eq!(start(Builder::default().workers(workers)).stats(), expected);
    }
}
