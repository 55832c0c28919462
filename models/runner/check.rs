//! A model that has been built, and what came of running it.

use std::env;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use model::{Explored, Listing, SOURCE_VARIABLE, Settings};
use serde::Serialize;

/// How often a running check is asked whether it is still wanted.
const POLL: Duration = Duration::from_millis(50);

#[derive(Serialize)]
pub struct Check {
    #[serde(flatten)]
    pub listing: Listing,
    /// The name by which `--program` builds it alone.
    pub program: String,
    /// The cargo features of that program.
    pub features: Vec<String>,
    #[serde(skip)]
    pub way: Way,
}

/// How a check is run.
pub enum Way {
    /// By a program that calls `model::serve!`, and that refuses if it is of another source.
    Model { executable: PathBuf, fingerprint: String },
    /// As a `#[test]`.
    Test { executable: PathBuf, name: String },
    /// The runner has read the source already.
    Done(Outcome),
}

#[derive(Clone, Serialize)]
#[serde(tag = "result", rename_all = "kebab-case")]
pub enum Outcome {
    Passed {
        #[serde(flatten)]
        explored: Explored,
        seconds: f64,
    },
    Failed {
        report: String,
    },
    NotRun {
        reason: &'static str,
    },
}

/// A line of the results.
#[derive(Serialize)]
pub struct Row<'a> {
    #[serde(flatten)]
    pub check: &'a Check,
    #[serde(flatten)]
    pub outcome: Outcome,
}

impl Check {
    pub fn id(&self) -> &str {
        &self.listing.id
    }

    /// An induction holds only if all of its steps do, so the proof and its guards count as one.
    pub fn is_part_of_the_proof(&self) -> bool {
        self.id().starts_with("proof/") && !self.listing.deep
    }

    /// It fails if it passes `time_limit`. `give_up` is asked now and then, and if it says yes, there
    /// is no outcome.
    pub fn run(
        &self,
        settings: &Settings,
        time_limit: Duration,
        give_up: impl Fn() -> bool,
    ) -> Result<Option<Outcome>> {
        let (command, explored): (_, fn(&str) -> Option<Explored>) = match &self.way {
            Way::Model { executable, fingerprint } => {
                let command = duct::cmd!(executable, self.id(), serde_json::to_string(settings)?);
                (command.env(SOURCE_VARIABLE, fingerprint), Explored::parse)
            }
            Way::Test { executable, name } => (duct::cmd!(executable, "--exact", name), one_test),
            Way::Done(outcome) => return Ok(Some(outcome.clone())),
        };
        let start = Instant::now();
        let command = unweakened(command).stdin_null().stdout_capture().stderr_capture();
        let child =
            command.unchecked().start().with_context(|| format!("cannot start {}", self.id()))?;
        while child.wait_timeout(POLL)?.is_none() {
            if give_up() {
                child.kill()?;
                return Ok(None);
            }
            if start.elapsed() > time_limit {
                child.kill()?;
                let report = format!("It has not ended after {time_limit:?}.\n");
                return Ok(Some(Outcome::Failed { report }));
            }
        }
        let output = child.into_output()?;
        let [out, err] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
        Ok(Some(match explored(&out).filter(|_| output.status.success()) {
            Some(explored) => Outcome::Passed { explored, seconds: start.elapsed().as_secs_f64() },
            // A counterexample is complete. Anything else may be a crash, so all of it is shown.
            None if out.contains("Found by") => Outcome::Failed { report: out.into() },
            None => Outcome::Failed { report: format!("{out}{err}{}\n", output.status) },
        }))
    }
}

/// A test that is ignored, or missing, has not passed.
fn one_test(output: &str) -> Option<Explored> {
    let passed = output.contains("test result: ok. 1 passed");
    passed.then(|| Explored { executions: 1, size: String::new() })
}

/// Removes the variables that can cap a search, resume it from a checkpoint, or replace its seed.
fn unweakened(mut command: duct::Expression) -> duct::Expression {
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy().to_uppercase();
        if ["LOOM_", "SHUTTLE_", "PROPTEST_"].iter().any(|prefix| text.starts_with(prefix)) {
            command = command.env_remove(name);
        }
    }
    command
}

impl Row<'_> {
    pub fn explored(&self) -> Option<&Explored> {
        match &self.outcome {
            Outcome::Passed { explored, .. } => Some(explored),
            _ => None,
        }
    }

    pub fn failure(&self) -> Option<&str> {
        match &self.outcome {
            Outcome::Failed { report } => Some(report),
            _ => None,
        }
    }
}

#[test]
#[cfg(unix)]
fn a_model_that_never_ends_fails() {
    let script = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&script, "while :; do :; done").unwrap();
    let listing = Listing {
        // The id is the program's first argument.
        id: script.path().display().to_string(),
        checker: model::Checker::Threads,
        evidence: model::Evidence::Sampled,
        guarantees: Vec::new(),
        faults: String::new(),
        deep: false,
    };
    let way = Way::Model { executable: "/bin/sh".into(), fingerprint: String::new() };
    let check = Check { listing, program: String::new(), features: Vec::new(), way };
    let outcome = check.run(&Settings::default(), Duration::ZERO, || false).unwrap();
    assert!(matches!(outcome, Some(Outcome::Failed { report }) if report.contains("not ended")));
}
