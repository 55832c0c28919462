//! Counts a model's executions, and turns the first panic into a counterexample.
//!
//! A failing check just panics, on any thread. The hook ends the process before anything unwinds,
//! so the pool cannot contain the panic. A task that means to panic uses `resume_unwind`, which
//! calls no hook.

use std::sync::{Mutex, MutexGuard};

use model::Explored;

use crate::trace;

pub struct Run {
    pub executions: u64,
    /// The most workers, callers and tasks in any execution.
    pub size: [usize; 3],
    /// Which of the model's cases is running.
    pub case: String,
    /// The failure that a self-test must have.
    pub expected: Option<&'static str>,
}

static RUN: Mutex<Run> =
    Mutex::new(Run { executions: 0, size: [0; 3], case: String::new(), expected: None });

pub fn run() -> MutexGuard<'static, Run> {
    RUN.lock().unwrap()
}

pub fn explored() -> Explored {
    let Run { executions, size: [workers, callers, tasks], .. } = *run();
    Explored { executions, size: format!("{workers}w {callers}c {tasks}t") }
}

/// From now on a panic fails the model. One that names no guarantee is charged to the first here.
pub fn watch(guarantees: &'static str) {
    std::panic::set_hook(Box::new(move |panic| {
        let message = panic.payload_as_str().unwrap_or_default();
        let named = message.split_once(": G").filter(|(before, _)| before.starts_with("assertion"));
        let first = guarantees.split(' ').next().unwrap_or_default();
        let message = if message.starts_with('G') {
            message.to_owned()
        } else if let Some((_, rest)) = named {
            format!("G{rest}")
        } else if message.starts_with("deadlock") {
            format!("{first}: deadlock, with every thread blocked")
        } else {
            format!("{first}: {message}\n  at {}", panic.location().expect("std always has one"))
        };
        // A checker's stacks are too small to draw a table on.
        let _never = std::thread::spawn(move || fail(&message)).join();
    }));
}

fn fail(message: &str) {
    if run().expected.is_some_and(|expected| message.contains(expected)) {
        explored().report();
    }
    let Run { executions, case, .. } = &*run();
    let case = if case.is_empty() { String::new() } else { format!(", in the case {case}") };
    println!("{message}\nFound by execution {executions}{case}:\n\n{}", trace::render());
    std::process::exit(1);
}
