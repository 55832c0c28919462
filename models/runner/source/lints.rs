//! The lints that `src/lib.rs` denies, among them arithmetic, indexing and calls that can panic (G12).
//!
//! Outside the protocol, nothing else covers these for every value.

use anyhow::Result;

use crate::check::{Check, Outcome, Way};
use crate::program;
use crate::project::Project;

/// What `--program` calls this check.
pub const PROGRAM: &str = "clippy";

pub const NO_CLIPPY: &str = "clippy is not installed";

/// Runs clippy on the pool, with its features and with none.
pub fn check(project: &Project) -> Result<Check> {
    let clippy = |features| {
        let args = ["clippy", "--package=shipped", "--lib", features];
        program::cargo(project, &args).err().map(|error| error.to_string())
    };
    let is_installed = duct::cmd!("cargo", "clippy", "--version").stderr_null().read().is_ok();
    let builds = ["--no-default-features", "--features=default"].into_iter();
    let faults = Vec::from_iter(builds.filter(|_| is_installed).find_map(clippy));
    let mut check = super::check("lints", project.source()?.len(), &faults);
    if !is_installed {
        check.way = Way::Done(Outcome::NotRun { reason: NO_CLIPPY });
    }
    Ok(Check { program: PROGRAM.to_owned(), ..check })
}
