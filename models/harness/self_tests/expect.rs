//! The two things that a self-test can expect of a check. Each returns a count of executions.

use harness::{Budget, Check, Checker, Failure};

/// A self-test's name, and its body.
pub type Test = (&'static str, fn(Checker, u64) -> u64);

pub fn check(checker: Checker, seed: u64) -> Check {
    Check::new(checker).seed(seed)
}

pub fn waits(waits: usize) -> Budget {
    Budget { waits, ..Budget::default() }
}

#[track_caller]
pub fn passes(check: Check, body: impl Fn() + Send + Sync + 'static) -> u64 {
    check.run(body).unwrap().executions
}

/// The check must fail, with a message that has these words in it.
#[track_caller]
pub fn fails(check: Check, words: &str, body: impl Fn() + Send + Sync + 'static) -> u64 {
    failure(check, words, body).execution
}

#[track_caller]
pub fn failure(check: Check, words: &str, body: impl Fn() + Send + Sync + 'static) -> Failure {
    let failure = check.run(body).expect_err("the check misses a bug");
    assert!(failure.message.contains(words), "it should fail with {words:?}, not: {failure}");
    failure
}
