//! What passes through the pool arrives unchanged: texts, errors and settings.

use std::panic::resume_unwind;
use std::{io, thread};

use selvedge::{BuildError, Builder, Growth, Job, JoinError, Pool, ResizeError};

use crate::cases::{check_each, product};
use crate::custom::Stack;
use crate::fixtures::*;

/// The long ones have no character boundary at any power of two.
fn texts() -> [String; 5] {
    let long = |pairs| format!("a{}", "é".repeat(pairs));
    [String::new(), " two\n\"lines\" {} ".into(), "name-7".into(), long(200), long(40_000)]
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
        let Err(JoinError::Panicked(panic)) = joined else { panic!("G14: {joined:?}") };
        assert!(panic.to_string() == text && format!("{panic:?}") == format!("Panic({text:?})"));
        let payload = panic.into_payload();
        assert!(!is_literal || payload.downcast_ref() == Some(&text));
        assert!(is_literal || payload.downcast_ref() == Some(&text.to_owned()));

        for builder in [fixed(1, 1), fixed(1, 1).inline()] {
            let error = builder.on_worker_start(move |_| throw()).build().unwrap_err();
            assert!(matches!(error, BuildError::StartHookPanicked(message) if message == text));
        }
        let builder =
            fixed(1, 1).spawn_with(move |_, thread, body| (throw(), thread.spawn(body)).1);
        assert!(builder.build().unwrap_err().to_string().ends_with(&format!("panicked: {text}")));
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
