//! The mutants that cargo-mutants does not make: each wake-up call, deleted.

use anyhow::{Context, Result, ensure};
use model::{Checker, Settings};
use regex_lite::Regex;

use super::{Scratch, all_or_errors};
use crate::check::Check;
use crate::project::Project;
use crate::{check_models, schedule};

/// A call with the chain of fields and calls that it is made on, or the method passed by name.
const WAKE_UP: &str = r"(\w+(\[[^\]]*\]|\(([^()]|\([^()]*\))*\))?\.)+(notify_one|notify_all|wake|wake_all)\(\)|Condvar::notify_\w+";

pub fn run(project: &Project) -> Result<()> {
    let (pattern, scratch) = (Regex::new(WAKE_UP)?, Scratch::new(project)?);
    let source = project.read(&["src"])?;
    let control = first_failure(project)?;
    ensure!(control.is_none(), "{} fails with nothing deleted", control.unwrap_or_default());

    let mut mutants = Vec::new();
    for (name, text) in project.source()? {
        for call in pattern.find_iter(&text) {
            let (before, after) = (&text[..call.start()], &text[call.end()..]);
            if before.rsplit('\n').next().is_some_and(|line| line.contains("//")) {
                continue;
            }
            let nothing = if call.as_str().ends_with(')') { "()" } else { "|_| ()" };
            let mut mutant = source.clone();
            mutant.insert(name.clone(), format!("{before}{nothing}{after}").into());
            let line = before.matches('\n').count() + 1;
            mutants.push((format!("{name}:{line}: delete {}", call.as_str()), mutant));
        }
    }
    ensure!(!mutants.is_empty(), "nothing in src/ matches {WAKE_UP}");
    all_or_errors(mutants.iter().map(|(change, mutant)| {
        let id =
            scratch.with(mutant, first_failure)?.with_context(|| format!("MISSED {change}"))?;
        println!("{change}: caught by {id}");
        Ok(())
    }))?;
    println!("Deleted wake-ups that are caught: {0} of {0}.", mutants.len());
    Ok(())
}

/// Shuttle's models find a lost wake-up soonest. Loom's come last, since they take longest to pass.
fn first_failure(project: &Project) -> Result<Option<String>> {
    let checks = check_models::build(project, None)?;
    for checker in [Checker::Shuttle, Checker::ThreadsStd, Checker::Threads, Checker::Loom] {
        let wanted = |check: &&Check| check.listing.checker == checker && !check.listing.deep;
        let rows =
            schedule::run(project, checks.iter().filter(wanted).collect(), &Settings::default())?;
        if let Some(row) = rows.iter().find(|row| row.failure().is_some()) {
            return Ok(Some(row.check.id().to_owned()));
        }
    }
    Ok(None)
}
