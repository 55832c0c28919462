//! `just check-bugs`: plants each bug in a copy of the source, and has a named check catch it.

mod check;
mod gallery;
mod report;

use std::collections::BTreeSet;

use anyhow::{ensure, Context, Result};
use indicatif::{ProgressBar, ProgressStyle};

use crate::scratch::{project, Scratch};
use check::{Check, Failure};
use gallery::Bug;
use report::{Catch, Rival};

/// Plants each bug of bugs/ in a copy of src/, and passes if its check fails for its reason
#[derive(clap::Args)]
pub struct Args {
    /// The bugs to plant, or all. With one, prints its story and its counterexample
    names: Vec<String>,
    /// Checks only that each patch applies
    #[arg(long, conflicts_with = "compare")]
    applies: bool,
    /// Also tries plain loom and the stress run on each bug
    #[arg(long)]
    compare: bool,
    /// Writes the table into docs/bugs.md
    #[arg(long, requires = "compare", conflicts_with = "names")]
    write: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let bugs = gallery::load(project(), &args.names)?;
    all_or_errors(bugs.iter().map(|bug| bug.patch(project())))?;
    if args.applies {
        println!("Patches that apply: {0} of {0}.", bugs.len());
        return Ok(());
    }

    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed} {wide_msg}")?;
    let progress = ProgressBar::new(bugs.len() as u64).with_style(style);
    let scratch = Scratch::new("bugs")?;
    let passing = control(&bugs, &scratch, args.compare, &progress)?;
    let catches = all_or_errors(progress.wrap_iter(bugs.iter()).map(|bug| {
        progress.set_message(bug.name.clone());
        planted(bug, &scratch, || catch(bug, &scratch, args.compare.then_some(&passing)))
            .with_context(|| format!("NOT CAUGHT {}", bug.name))
    }))?;
    progress.finish_and_clear();

    if let [only] = &catches[..] {
        report::lesson(only);
    }
    report::summary(&catches);
    if args.write {
        report::write(&catches)?;
    }
    Ok(())
}

/// Runs every check on the unpatched source, and returns those that pass. All must, except that
/// plain loom deadlocks in a model that waits for a timeout.
fn control(
    bugs: &[Bug],
    scratch: &Scratch,
    compare: bool,
    progress: &ProgressBar,
) -> Result<BTreeSet<Check>> {
    let mut checks: BTreeSet<Check> = bugs.iter().map(|bug| bug.check.clone()).collect();
    if compare {
        checks.extend(bugs.iter().filter_map(|bug| bug.check.plain()).chain([Check::Stress]));
    }
    let mut passing = BTreeSet::new();
    for check in checks {
        progress.set_message(format!("with no bug: {check}"));
        let Some(failure) = check.run(scratch)? else {
            passing.insert(check);
            continue;
        };
        let excused = matches!(check, Check::Plain(_)) && failure.message().contains("deadlock");
        ensure!(excused, "{check} fails with no bug planted:\n{}", failure.0);
    }
    Ok(passing)
}

/// Runs `f` while the bug is in the scratch copy.
fn planted<R>(bug: &Bug, scratch: &Scratch, f: impl FnOnce() -> Result<R>) -> Result<R> {
    let changes = bug.patch(scratch.root())?;
    changes.iter().try_for_each(|(file, change)| scratch.write(file, &change.after))?;
    let result = f();
    changes.iter().try_for_each(|(file, change)| scratch.write(file, &change.before))?;
    result
}

/// Runs the bug's check, and also its rivals if told which of them pass with no bug.
fn catch<'a>(
    bug: &'a Bug,
    scratch: &Scratch,
    passing: Option<&BTreeSet<Check>>,
) -> Result<Catch<'a>> {
    let Bug { check, reason, .. } = bug;
    let failure: Failure = check.run(scratch)?.with_context(|| format!("{check} passes"))?;
    let expected = failure.message().contains(reason);
    ensure!(expected, "{check} fails, but not with {reason:?}:\n{}", failure.0);
    let mut rivals = Vec::new();
    if let Some(passing) = passing {
        for rival in [check.plain(), Some(Check::Stress)] {
            rivals.push(match rival {
                None => Rival::NotTried,
                Some(rival) if !passing.contains(&rival) => Rival::CannotRun,
                Some(rival) => rival.run(scratch)?.map_or(Rival::Misses, |_| Rival::Catches),
            });
        }
    }
    Ok(Catch { bug, failure, rivals })
}

/// Prints every error, so that one run shows all that needs mending.
fn all_or_errors<T>(results: impl ExactSizeIterator<Item = Result<T>>) -> Result<Vec<T>> {
    let total = results.len();
    let shown = results.map(|result| result.inspect_err(|error| eprintln!("{error:#}\n")));
    let good: Vec<T> = shown.flatten().collect();
    ensure!(good.len() == total, "{} of {total} bugs need mending", total - good.len());
    Ok(good)
}
