//! The pool prints nothing, whatever goes wrong.
//!
//! `eprintln!` panics if its stream is a closed pipe or a full disk, and waits for any task that has
//! the stream's lock. The test harness captures it, so no other test would notice.

use std::env;
use std::process::Command;

use crate::cases::check_each;

/// The tests in which the pool refuses a call, or meets a failure or a panic.
const TROUBLES: [&str; 12] = [
    "building::",
    "callouts::the_payload_can_panic",
    "failed_set_ups::",
    "failed_spawns::",
    "inline::",
    "lossy_queues::",
    "panicking_queues::",
    "refusals::",
    "resizing::",
    "shutdown::",
    "spawners::",
    "stranded::",
];

/// G9, G12: those tests run again in a process of their own, with nothing captured.
#[test]
fn no_trouble_is_printed() {
    check_each(TROUBLES, |tests| {
        let mut command = Command::new(env::current_exe().unwrap());
        let output = command.args([tests, "--no-capture", "--quiet"]).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        assert!(output.status.success(), "{out}{err}");
        assert!(!out.contains("running 0 tests"), "no test has that name");
        // The harness prints a heading, a dot for each test, and a summary.
        let is_expected = |line: &&str| {
            line.starts_with("running ")
                || line.starts_with("test result: ")
                || line.chars().all(|mark| mark == '.')
        };
        let printed = out.lines().find(|line| !is_expected(line)).or(err.lines().next());
        assert_eq!(printed, None, "G12: the pool prints, which can panic");
    });
}
