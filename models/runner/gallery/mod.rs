//! `just check-bugs`: plants each bug in a copy of the source, and has the model it names catch it.

mod bug;
mod scratch;
pub mod wake_ups;

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use comfy_table::Table;
use model::{Checker, Settings};

use crate::check::{Check, Outcome};
use crate::progress::Progress;
use crate::project::Project;
use crate::{check_models, schedule, solver, summary};
use bug::{Bug, Edit};
use scratch::Scratch;

const TIME_LIMIT: Duration = Duration::from_secs(300);

/// Plants each bug of models/bugs in a copy of src/, and passes if its model fails for its reason
#[derive(clap::Args)]
pub struct Args {
    /// The bugs to plant, or all. With one, prints its story and its counterexample
    names: Vec<String>,
    /// Checks only that each bug's edits apply
    #[arg(long)]
    applies: bool,
    /// Does not first run each model with no bug, since check-models has just passed
    #[arg(long)]
    no_control: bool,
}

pub fn run(project: &Project, args: &Args) -> Result<()> {
    let bugs = bug::load(project, &args.names)?;
    all_or_errors(bugs.iter().map(|bug| bug.patch(project)))?;
    if args.applies {
        println!("Bugs that apply: {0} of {0}.", bugs.len());
        return Ok(());
    }

    eprintln!("Building the models.");
    let checks = check_models::build(project, None)?;
    let catchers = all_or_errors(bugs.iter().map(|bug| catcher(bug, &checks)))?;
    let mut settings = Settings::default();
    if catchers.iter().any(|check| check.listing.checker == Checker::Solver) {
        settings.solver = solver::find(project, None)?.context("the proof needs z3 or cvc5")?;
    }
    if !args.no_control {
        control(project, &catchers, &settings)?;
    }

    let scratch = Scratch::new(project)?;
    let progress = Progress::new(bugs.len(), "bugs")?;
    let reports = all_or_errors(bugs.iter().zip(catchers).map(move |(bug, check)| {
        let source = bug.patch(project)?;
        let catch = |copy: &Project| catch(bug, copy, &check.program, &settings);
        let report = progress.step(&bug.name, || scratch.with(&source, catch));
        report.with_context(|| format!("NOT CAUGHT {}", bug.name))
    }))?;

    if let ([bug], [report]) = (&bugs[..], &reports[..]) {
        print_lesson(bug, report);
    }
    print_summary(&bugs, &reports);
    Ok(())
}

fn catcher<'a>(Bug { name, caught_by, .. }: &Bug, checks: &'a [Check]) -> Result<&'a Check> {
    let check = checks.iter().find(|check| check.id() == caught_by && !check.listing.deep);
    check.with_context(|| format!("{name}: the default run has no model called {caught_by}"))
}

/// A model that fails with no bug would catch them all.
fn control(project: &Project, catchers: &[&Check], settings: &Settings) -> Result<()> {
    let distinct = BTreeMap::from_iter(catchers.iter().map(|&check| (check.id(), check)));
    for row in schedule::run(project, distinct.into_values().collect(), settings)? {
        if let Some(report) = row.failure() {
            bail!("{} fails with no bug planted:\n{report}", row.check.id());
        }
    }
    Ok(())
}

/// Rebuilds only the program that has the bug's model, and returns that model's report.
fn catch(bug: &Bug, copy: &Project, program: &str, settings: &Settings) -> Result<String> {
    let Bug { caught_by, reason, .. } = bug;
    let checks = check_models::build(copy, Some(program))?;
    // To pass the time limit is to fail for another reason.
    let outcome = catcher(bug, &checks)?.run(settings, TIME_LIMIT, || false)?;
    let Some(Outcome::Failed { report }) = outcome else {
        bail!("{caught_by} passes");
    };
    let message = report.split("Found by").next().unwrap_or_default();
    ensure!(message.contains(reason), "{caught_by} fails, but not with {reason:?}:\n{report}");
    Ok(report)
}

/// Prints every error, so that one run shows all that needs mending.
fn all_or_errors<T>(results: impl ExactSizeIterator<Item = Result<T>>) -> Result<Vec<T>> {
    let total = results.len();
    let shown = results.map(|result| result.inspect_err(|error| eprintln!("{error:#}\n")));
    let good: Vec<T> = shown.flatten().collect();
    ensure!(good.len() == total, "{} of {total} need mending", total - good.len());
    Ok(good)
}

fn print_lesson(bug: &Bug, report: &str) {
    println!("{} breaks {}.\n\n{}\n", bug.name, bug.breaks, bug.story.trim());
    for Edit { file, find, replace } in &bug.edits {
        println!("{file}");
        find.lines().for_each(|line| println!("  - {line}"));
        replace.lines().for_each(|line| println!("  + {line}"));
    }
    println!("\nFAILED {}\n\n{}\n", bug.caught_by, report.trim());
}

fn print_summary(bugs: &[Bug], reports: &[String]) {
    let mut table = Table::new();
    table.set_header(["bug", "breaks", "caught by", "executions"]);
    for (bug, report) in bugs.iter().zip(reports) {
        let executions = executions(report).unwrap_or("-");
        table.add_row([&bug.name, &bug.breaks.to_string(), &bug.caught_by, executions]);
    }
    summary::print_table(table, 3);
    println!("Caught for the expected reason: {0} of {0}.", bugs.len());
}

/// The first number after "Found by".
fn executions(report: &str) -> Option<&str> {
    let line = report.split_once("Found by")?.1.lines().next()?;
    line.split([' ', ',', ':']).find(|word| word.parse::<u64>().is_ok())
}
