//! Runs checks on every core, the longest first, until one fails.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use model::{Checker, OnFailure, Settings};
use rayon::ThreadPoolBuilder;
use rayon::iter::{ParallelBridge, ParallelIterator};

use crate::check::{Check, Outcome, Row};
use crate::progress::Progress;
use crate::project::Project;

/// How long each check took when it last passed. It decides only the order.
const TIMES: &str = "models/target/times.json";

/// A model of the default run needs less than a minute. One that takes this long has hung.
const TIME_LIMIT: Duration = Duration::from_mins(15);

pub const AFTER_A_FAILURE: &str = "another model failed first";

pub fn run<'a>(
    project: &Project,
    mut checks: Vec<&'a Check>,
    settings: &Settings,
) -> Result<Vec<Row<'a>>> {
    let recorded = fs::read(project.root.join(TIMES)).unwrap_or_default();
    let mut times: BTreeMap<String, Duration> =
        serde_json::from_slice(&recorded).unwrap_or_default();
    // One that has never run may be the longest. Among those, the checkers' order is a fair guess.
    let time = |check: &Check| times.get(check.id()).copied().unwrap_or(Duration::MAX);
    checks.sort_by_key(|check| {
        // The source comes first, since nothing else counts if it fails.
        let checker = check.listing.checker;
        (checker != Checker::Source, Reverse(time(check)), checker)
    });

    let progress = Progress::new(checks.len(), "models")?;
    let failed = AtomicBool::new(false);
    let give_up = || settings.on_failure == OnFailure::Stop && failed.load(Relaxed);
    let rows = checks.into_iter().par_bridge().map(|check| {
        let time_limit = if check.listing.deep { Duration::MAX } else { TIME_LIMIT };
        let outcome = match failed.load(Relaxed) {
            true => None,
            false => progress.step(check.id(), || check.run(settings, time_limit, give_up))?,
        };
        let outcome = outcome.unwrap_or(Outcome::NotRun { reason: AFTER_A_FAILURE });
        let row = Row { check, outcome };
        failed.fetch_or(row.failure().is_some(), Relaxed);
        Ok(row)
    });
    // One more than the cores, since the tests on real threads spend much of their time asleep.
    let threads = thread::available_parallelism()?.get() + 1;
    let threads = ThreadPoolBuilder::new().num_threads(threads).build()?;
    let rows: Vec<Row> = threads.install(|| rows.collect::<Result<_>>())?;

    for Row { check, outcome } in &rows {
        if let Outcome::Passed { seconds, .. } = outcome {
            times.insert(check.id().to_owned(), Duration::from_secs_f64(*seconds));
        }
    }
    project.write(TIMES, &serde_json::to_vec(&times)?)?;
    Ok(rows)
}
