//! Builds and runs one check on whatever source the scratch copy holds.

use std::fmt;
use std::time::Duration;

use anyhow::{bail, ensure, Result};
use serde::Deserialize;

use crate::scratch::Scratch;

const TIME_LIMIT: Duration = Duration::from_secs(120);
/// How long the stress run may make no progress before it counts as hung.
const STRESS_WATCHDOG_SECONDS: &str = "3";

#[derive(Clone, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "lowercase")]
pub enum Check {
    /// A model's id.
    Model(String),
    /// A test binary, and the full name of a test in it. It is built with no features.
    Test(String, String),
    /// A loom model with no faults, no timeouts and plain loads.
    #[serde(skip)]
    Plain(String),
    /// All of `tests/stress`, at its brief size.
    #[serde(skip)]
    Stress,
}

/// What a check that failed printed.
pub struct Failure(pub String);

impl Failure {
    /// The message, without the trace that follows it.
    pub fn message(&self) -> &str {
        self.0.split("Found by").next().unwrap_or_default().trim()
    }

    /// How many executions, or states, a model took to find it.
    pub fn executions(&self) -> Option<u64> {
        let (_, rest) = self.0.split_once("Found by")?;
        rest.lines().next()?.split([' ', ',', ':']).find_map(|word| word.parse().ok())
    }
}

impl Check {
    pub fn layer(&self) -> &str {
        match self {
            Self::Model(id) | Self::Plain(id) => id.rsplit('/').next().unwrap_or_default(),
            Self::Test(..) | Self::Stress => "test",
        }
    }

    /// The same model under plain loom, if it is loom's.
    pub fn plain(&self) -> Option<Self> {
        match self {
            Self::Model(id) if self.layer() == "loom" => Some(Self::Plain(id.clone())),
            _ => None,
        }
    }

    /// `None` if it passes. A build error or a time-out is an error, and never a [`Failure`].
    pub fn run(&self, scratch: &Scratch) -> Result<Option<Failure>> {
        let command = self.build(scratch)?.dir(scratch.root()).stdin_null();
        let child = command.stderr_to_stdout().stdout_capture().unchecked().start()?;
        let Some(output) = child.wait_timeout(TIME_LIMIT)? else {
            child.kill()?;
            bail!("{self} has not ended after {TIME_LIMIT:?}");
        };
        let text = String::from_utf8_lossy(&output.stdout).into_owned();
        ensure!(!text.contains("running 0 tests"), "{self} names no test");
        Ok((!output.status.success()).then_some(Failure(text)))
    }

    fn build(&self, scratch: &Scratch) -> Result<duct::Expression> {
        let runner = || {
            let build = if self.layer() == "stateright" { "shuttle" } else { self.layer() };
            let manifest = "--manifest-path=models/Cargo.toml";
            let only = ["--no-default-features", "--features", build];
            scratch.build(&[&["build", manifest, "--profile=gallery"], &only[..]].concat())
        };
        let test = |args: &[&str]| scratch.build(&[&["test", "--no-run", "--test"], args].concat());
        Ok(match self {
            Self::Model(id) => duct::cmd!(runner()?, id, "--here"),
            Self::Plain(id) => duct::cmd!(runner()?, id, "--here", "--plain"),
            Self::Test(binary, name) => {
                duct::cmd!(test(&[binary, "--no-default-features"])?, "--exact", name)
            }
            Self::Stress => duct::cmd!(test(&["stress"])?, "--test-threads=1")
                .env("SELVEDGE_STRESS", "brief")
                .env("SELVEDGE_WATCHDOG_SECONDS", STRESS_WATCHDOG_SECONDS),
        })
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Model(id) => f.write_str(id),
            Self::Test(binary, _) => write!(f, "tests/{binary}"),
            Self::Plain(id) => write!(f, "{id} under plain loom"),
            Self::Stress => f.write_str("tests/stress"),
        }
    }
}
