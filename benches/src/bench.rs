//! Runs the same work through selvedge and its peers. docs/performance.md gives the method.

mod cases;
mod chart;
mod contender;
mod docs;
mod hand_made;
mod measure;
mod ours;
mod overtaking;
mod peers;
mod report;
mod roster;
mod stats;
mod work;
mod workloads;

use std::num::NonZeroUsize;
use std::path::Path;

use anyhow::{Result, ensure};
use clap::Parser;

use crate::roster::{Entry, ROSTER, Role};

/// Runs the same work through selvedge and its peers.
#[derive(Parser)]
struct Args {
    /// Run only the cases whose name contains one of these
    filters: Vec<String>,
    /// How many times each pool runs each case
    #[arg(long, default_value = "7", default_value_if("quick", "true", "1"))]
    rounds: NonZeroUsize,
    /// Check that everything runs: a tenth of the work, and one round by default
    #[arg(long)]
    quick: bool,
    /// Leave out selvedge's other builds, and the peers that are seldom the fastest
    #[arg(long)]
    tune: bool,
    /// Rewrite the figures in docs/performance.md, and draw docs/performance.svg
    #[arg(long, conflicts_with_all = ["filters", "quick", "tune"])]
    write: bool,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let mut cases = cases::all();
    let names: Vec<String> = cases.iter().map(|case| case.name.clone()).collect();
    for filter in &args.filters {
        let is_known = cases.iter().any(|case| case.matches(filter));
        ensure!(is_known, "no case matches {filter:?}; the cases are:\n{}", names.join("\n"));
    }
    if !args.filters.is_empty() {
        cases.retain(|case| args.filters.iter().any(|filter| case.matches(filter)));
    }
    if args.quick {
        cases = cases.into_iter().map(cases::Case::with_a_tenth_of_the_work).collect();
    }
    let is_left_out =
        |entry: &Entry| args.tune && matches!(entry.role, Role::Variant | Role::SlowPeer);
    let entries: Vec<&Entry> = ROSTER.iter().filter(|entry| !is_left_out(entry)).collect();

    let rows = measure::measure(&cases, &entries, args.rounds.get());
    println!("{}\n", report::tables(&rows));
    let sections = report::sections(&rows, args.rounds.get());
    for (name, text) in &sections {
        println!("## {name}\n\n{text}\n");
    }
    if args.write {
        let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs");
        chart::draw(&docs.join("performance.svg"), &rows)?;
        docs::write(&docs.join("performance.md"), &sections)?;
    }
    Ok(())
}
