//! The checks that a mutant must get past, and what each makes of it.

use std::fs;
use std::time::Duration;

use anyhow::{ensure, Result};

use super::mutant::Mutant;
use crate::scratch::Scratch;

pub struct Judge {
    pub name: &'static str,
    /// Cargo's arguments.
    command: &'static str,
    /// Whether it runs models. Only these judge a deleted wake-up, and each takes every core.
    pub models: bool,
    /// Whether it is part of the full run, which takes minutes.
    pub full: bool,
}

/// The cheapest first.
pub const JUDGES: [Judge; 7] = [
    Judge::tests("tests/pool", "test --test pool"),
    Judge::tests("tests/pool, no features", "test --no-default-features --test pool"),
    Judge::tests("tests/fixed_cost", "test --no-default-features --test fixed_cost"),
    Judge::models(
        "shuttle's models",
        "run --release --manifest-path models/Cargo.toml --no-default-features --features shuttle \
         -- /shuttle",
    ),
    Judge::tests("all tests", "test").in_full_run(),
    Judge::tests("all tests, no features", "test --no-default-features").in_full_run(),
    Judge::models("all models", "run --release --manifest-path models/Cargo.toml").in_full_run(),
];

const QUICK_WATCHDOG_SECONDS: &str = "5";
/// For a mutant that should pass, though it may be slow.
const PATIENT_WATCHDOG_SECONDS: &str = "120";
const QUICK_LIMIT: Duration = Duration::from_secs(180);
const FULL_LIMIT: Duration = Duration::from_secs(1800);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Passes,
    Fails,
    /// A test's watchdog, or the time limit, ended it.
    Hangs,
    DoesNotBuild,
}

impl Judge {
    const fn tests(name: &'static str, command: &'static str) -> Self {
        Self { name, command, models: false, full: false }
    }

    const fn models(name: &'static str, command: &'static str) -> Self {
        Self { models: true, ..Self::tests(name, command) }
    }

    const fn in_full_run(self) -> Self {
        Self { full: true, ..self }
    }

    /// A judge that fails with no mutant would catch them all. This also warms the build.
    pub fn control(&self, scratch: &Scratch) -> Result<()> {
        let output = self.cargo(scratch, false).stderr_to_stdout().stdout_capture().run()?;
        let text = String::from_utf8_lossy(&output.stdout);
        ensure!(output.status.success(), "{} fails with no mutant:\n{text}", self.name);
        Ok(())
    }

    /// The verdict, and all that the check printed.
    pub fn try_on(
        &self,
        mutant: &Mutant,
        patient: bool,
        scratch: &Scratch,
    ) -> Result<(Verdict, String)> {
        scratch.write(&mutant.file, &mutant.after)?;
        let log = scratch.root().with_extension("log");
        let child = self.cargo(scratch, patient).stderr_to_stdout().stdout_path(&log).start()?;
        let ended = child.wait_timeout(if self.full { FULL_LIMIT } else { QUICK_LIMIT })?;
        if ended.is_none() {
            kill_tree::blocking::kill_tree(child.pids()[0])?;
            child.wait()?;
        }
        scratch.write(&mutant.file, &mutant.before)?;
        let text = String::from_utf8_lossy(&fs::read(log)?).into_owned();
        Ok((verdict(ended.map(|output| output.status.success()), &text)?, text))
    }

    fn cargo(&self, scratch: &Scratch, patient: bool) -> duct::Expression {
        let mut args: Vec<&str> = self.command.split(' ').collect();
        let quick_tests = !self.models && !self.full;
        if quick_tests {
            args.extend(["--", "-Zunstable-options", "--fail-fast", "--test-threads=4"]);
        }
        let mut cargo = scratch.cargo(args);
        if quick_tests {
            let seconds = if patient { PATIENT_WATCHDOG_SECONDS } else { QUICK_WATCHDOG_SECONDS };
            cargo = cargo.env("SELVEDGE_WATCHDOG_SECONDS", seconds);
        }
        // For the test harness, whose `--fail-fast` is unstable.
        let cargo = cargo.env("RUSTC_BOOTSTRAP", "1").env("PROPTEST_MAX_SHRINK_ITERS", "0");
        let cargo = cargo.env("CARGO_PROFILE_DEV_DEBUG", "false").env("RUST_BACKTRACE", "0");
        cargo.env("CARGO_TERM_COLOR", "never").stdin_null().unchecked()
    }
}

/// `success` is `None` at the time limit. Trouble with cargo or the machine is no verdict.
fn verdict(success: Option<bool>, text: &str) -> Result<Verdict> {
    let has = |words| text.contains(words);
    if success == Some(true) {
        return Ok(Verdict::Passes);
    } else if has("could not compile") && has("error[E") {
        return Ok(Verdict::DoesNotBuild);
    }
    ensure!(has("Running ") || has("FAILED "), "the check never ran:\n{text}");
    let failed = has("... FAILED") || (success.is_some() && !has(" hung for "));
    Ok(if failed { Verdict::Fails } else { Verdict::Hangs })
}

#[cfg(test)]
mod tests {
    use super::{verdict, Verdict::*};

    #[test]
    fn only_a_check_that_ran_can_catch() {
        let of = |success, text| verdict(success, text).ok();
        assert_eq!(of(Some(true), "Running t"), Some(Passes));
        assert_eq!(of(Some(false), "Running t\ntest a ... FAILED\nb hung for 5s"), Some(Fails));
        assert_eq!(of(Some(false), "FAILED ctl/a/loom"), Some(Fails));
        assert_eq!(of(Some(false), "Running t\nb hung for 5s"), Some(Hangs));
        assert_eq!(of(None, "Running t"), Some(Hangs));
        assert_eq!(of(Some(false), "error[E0277]\ncould not compile"), Some(DoesNotBuild));
        assert_eq!(of(Some(false), "No space left on device\ncould not compile"), None);
        assert_eq!(of(None, "Compiling selvedge"), None);
    }
}
