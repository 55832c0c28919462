//! Replays traces of the JDK's `ThreadPoolExecutor`. `just record-jdk` records more.
//!
//! `Recorder.java` drives a real executor with seeded steps, one at a time: offer a task, displace
//! the oldest, run in the caller, finish a task, or shut down in either way. When the executor has
//! settled it writes a line, which the pool must match:
//!
//! ```text
//! step | answer | workers | queued | running tasks | state
//! ```
//!
//! Where Java's policy gives no answer, the recorder writes ours: `shut-down` for a task that it
//! would drop after a shutdown, and `full` where there is nothing to displace. The traces leave out
//! races, resizing, futures, exceptions, failed spawns, priorities and the keep-alive's timing.

mod replay;
mod trace;

use std::sync::mpsc;
use std::time::Duration;
use std::{env, fs, thread};

use anyhow::{Context, Result};
use selvedge::Growth;

const COMMITTED: &str = include_str!("jdk.trace");

/// Replays every trace in `text`, each under a watchdog, and returns the number of steps.
fn replay_all(text: &str, growth: Growth) -> Result<usize> {
    let mut steps = 0;
    for trace in trace::parse(text)? {
        steps += trace.steps.len();
        let line = trace.steps[0].line;
        let (sender, result) = mpsc::channel();
        thread::spawn(move || sender.send(replay::replay(&trace, growth)));
        let result = result.recv_timeout(Duration::from_secs(60));
        result.with_context(|| format!("the trace at line {line} hung or panicked"))??;
    }
    Ok(steps)
}

/// G1, G3, G5, G7, G9, G10: under `QueueFirst`, every step has the outcome that it had in the JDK.
/// `JDK_TRACE` names a file to replay in place of the committed one.
#[test]
fn no_step_differs_from_the_jdk() -> Result<()> {
    let text = match env::var_os("JDK_TRACE") {
        Some(path) => fs::read_to_string(&path).with_context(|| format!("cannot read {path:?}"))?,
        None => COMMITTED.to_owned(),
    };
    let steps = replay_all(&text, Growth::QueueFirst)?;
    println!("{steps} steps in {} traces match the JDK", trace::parse(&text)?.len());
    Ok(())
}

/// G4: `WorkersFirst` starts a worker where the JDK queues, and the replay notices.
#[test]
fn the_other_growth_order_differs() {
    let error = replay_all(COMMITTED, Growth::WorkersFirst).unwrap_err();
    assert!(error.to_string().contains("differs"), "{error:#}");
}

#[test]
fn a_change_in_any_column_differs() {
    for (recorded, changed) in [
        ("| full |", "| accepted |"),
        ("| accepted | 1 |", "| accepted | 2 |"),
        ("| 0 | [0] |", "| 1 | [0] |"),
        ("| [0] |", "| [] |"),
        ("| closed", "| open"),
    ] {
        let text = COMMITTED.replacen(recorded, changed, 1);
        let error = replay_all(&text, Growth::QueueFirst).unwrap_err();
        assert!(error.to_string().contains("differs"), "{changed}: {error:#}");
    }
}

#[test]
fn the_committed_traces_reach_every_answer() {
    for answer in [
        "accepted",
        "full",
        "shut-down",
        "displaced [",
        "ran-in-caller",
        "interrupted",
        "returned []",
        "returned [1",
    ] {
        assert!(COMMITTED.contains(&format!("| {answer}")), "no step has {answer:?}");
    }
}

#[test]
fn crlf_and_a_byte_order_mark_change_nothing() -> Result<()> {
    let windows = format!("\u{feff}{}\r\n", COMMITTED.lines().collect::<Vec<_>>().join("\r\n"));
    assert_eq!(trace::parse(&windows)?, trace::parse(COMMITTED)?);
    Ok(())
}

#[test]
fn a_damaged_file_is_refused() {
    let pool = "pool core=1 max=1 capacity=0 prestart=false retire=false";
    for (text, complaint) in [
        (String::new(), "no trace"),
        ("pool core=1".into(), "line 1: \"pool core=1\": no max="),
        ("shutdown | ok | 0 | 0 | [] | ended".into(), "a step before any pool"),
        (format!("{pool}\nresize 2 | ok"), "line 2: \"resize 2 | ok\": unknown step"),
        (format!("{pool}\nbuild | ok | 0 | 0 | [] | open"), "stops before its pool has ended"),
    ] {
        let error = format!("{:#}", trace::parse(&text).unwrap_err());
        assert!(error.contains(complaint), "{error}");
    }
}
