//! The lints that `src/lib.rs` denies, among them arithmetic, indexing and calls that can panic (G12).
//!
//! Outside the protocol, nothing else covers these for every value.

use anyhow::Result;

use crate::check::{Check, Outcome};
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
    let outcome = if duct::cmd!("cargo", "clippy", "--version").stderr_null().read().is_ok() {
        let fault = ["--no-default-features", "--features=default"].into_iter().find_map(clippy);
        super::outcome(project.source()?.len(), fault.as_slice())
    } else {
        Outcome::NotRun { reason: NO_CLIPPY }
    };
    Ok(super::check("lints", PROGRAM, outcome))
}
