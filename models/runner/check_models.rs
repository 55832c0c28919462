//! `just check-models`: builds the models, runs those selected, and says what they established.

use std::collections::BTreeSet;
use std::fs;
use std::path::{self, Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use model::{Checker, Evidence, Listing, OnFailure, Settings};

use crate::check::{Check, Outcome, Row};
use crate::filter::Filter;
use crate::project::{CHECKED, Project};
use crate::source::lints;
use crate::{program, report, schedule, solver, source, summary};

pub const NO_SOLVER: &str = "no solver was found";

/// Proves the shipped protocol, and explores the pool under loom and shuttle and on real threads
#[derive(clap::Args)]
pub struct Args {
    /// A guarantee such as G7, a family such as proof, or any part of family/name/checker
    filter: Option<String>,
    /// Adds the slow models, and many more schedules and programs
    #[arg(long)]
    pub deep: bool,
    /// Chooses the sampled schedules, faults and programs
    #[arg(long, default_value_t = 1)]
    pub seed: u64,
    /// Stops the other models at the first failure, and does not shrink the solver's counterexample
    #[arg(long)]
    fail_fast: bool,
    /// Prints a row for every model too
    #[arg(long)]
    verbose: bool,
    /// Prints each model's name and guarantees, and runs none
    #[arg(long, conflicts_with = "report")]
    list: bool,
    /// Writes the evidence into this directory, as a page to print and as JSON
    #[arg(long, value_name = "DIR")]
    report: Option<PathBuf>,
    /// Proves with this solver, and fails if it is not installed
    #[arg(long)]
    solver: Option<solver::Choice>,
    /// Writes the proof's queries into this directory
    #[arg(long, value_name = "DIR")]
    smt_lib: Option<PathBuf>,
    /// Builds only this program, as named by --list. A report needs them all
    #[arg(long, conflicts_with = "report")]
    program: Option<String>,
}

pub fn run(project: &Project, args: &Args) -> Result<()> {
    let report_directory = args.report.as_deref().map(output_directory).transpose()?;
    if let Some(directory) = &report_directory {
        report::remove(directory)?;
    }
    let files = project.read(CHECKED)?;
    let solver = solver::find(project, args.solver)?;
    let settings = Settings {
        seed: args.seed,
        solver: solver.clone().unwrap_or(Settings::default().solver),
        smt_lib: args.smt_lib.as_deref().map(output_directory).transpose()?,
        on_failure: if args.fail_fast { OnFailure::Stop } else { OnFailure::Explain },
    };

    eprintln!("Building the models.");
    let checks = build(project, args.program.as_deref())?;
    let filter = Filter::new(args.filter.as_deref().unwrap_or_default(), &checks);
    let (mut selected, mut rows) = (Vec::new(), Vec::new());
    for check in &checks {
        match filter.excuse(check, args.deep) {
            Some(reason) => rows.push(Row { check, outcome: Outcome::NotRun { reason } }),
            None => selected.push(check),
        }
    }
    // The checks of the source are always selected, so they do not show that a filter is right.
    let matched = selected.iter().any(|check| filter.matches(check));
    ensure!(
        matched,
        "no model matches {:?}; `--list --deep` names them all",
        args.filter.as_deref().unwrap_or_default()
    );
    if args.list {
        summary::list(&selected);
        return Ok(());
    }
    if solver.is_none() {
        let proofs = selected.extract_if(.., |check| check.listing.checker == Checker::Solver);
        rows.extend(
            proofs.map(|check| Row { check, outcome: Outcome::NotRun { reason: NO_SOLVER } }),
        );
    }

    eprintln!("Running {} models.", selected.len());
    let start = Instant::now();
    rows.extend(schedule::run(project, selected, &settings)?);
    rows.sort_by_key(|row| row.check.id());
    ensure!(files == project.read(CHECKED)?, "the source changed during the run");

    if let Some(directory) = &report_directory {
        report::write(directory, project, &files, &rows, args, solver.as_ref())?;
    }
    // If two fail at once, the earlier checker tends to have the shorter counterexample.
    let failures = rows.iter().filter_map(|row| Some((&row.check.listing, row.failure()?)));
    if let Some((Listing { id, .. }, report)) = failures.min_by_key(|(model, _)| model.checker) {
        println!("FAILED {id}\n\n{report}\nReplay: cargo check-models {id} --seed {}", args.seed);
        bail!("a model failed");
    }
    if args.verbose {
        summary::print_models(&rows);
    }
    let mut standings = summary::by_guarantee(project, &rows)?;
    // The other rows would count only the models that happen to check both.
    if let Filter::Guarantee(wanted) | Filter::Proved(wanted) = filter {
        standings.retain(|standing| standing.guarantee == wanted);
    }
    summary::print_guarantees(&standings);
    summary::print_totals(&rows, start.elapsed());
    Ok(())
}

/// The checks of the named program, or all, and those of the source.
pub fn build(project: &Project, only: Option<&str>) -> Result<Vec<Check>> {
    let mut checks = source::rules(project)?;
    if only.is_none_or(|only| only == lints::PROGRAM) {
        checks.push(lints::check(project)?);
    }
    if !matches!(only, Some(source::PROGRAM | lints::PROGRAM)) {
        let build = program::build(project, only)?;
        if only.is_none() {
            checks.push(source::all_compiled(project, &build.dep_info)?);
        }
        checks.extend(build.checks);
    }
    checks.sort_by(|a, b| a.id().cmp(b.id()));
    let mut ids = BTreeSet::new();
    for Check { listing: Listing { id, checker, evidence, .. }, .. } in &checks {
        ensure!(ids.insert(id), "two models are called {id}");
        let earned = match evidence {
            Evidence::Proved => *checker == Checker::Solver,
            Evidence::Exhaustive => *checker == Checker::Loom,
            Evidence::Bounded | Evidence::Sampled | Evidence::SelfTest => true,
        };
        ensure!(earned, "{id} calls itself {evidence}, which its checker cannot show");
    }
    Ok(checks)
}

fn output_directory(path: &Path) -> Result<PathBuf> {
    fs::create_dir_all(path).with_context(|| format!("cannot create {}", path.display()))?;
    Ok(path::absolute(path)?)
}
