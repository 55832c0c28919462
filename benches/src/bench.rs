//! Runs the same work through selvedge and its peers. docs/performance.md gives the method.

mod cases;
mod contender;
mod docs;
mod measure;
mod ours;
mod peers;
mod report;
mod roster;
mod stats;
mod targets;
mod work;
mod workloads;

use std::num::NonZeroUsize;
use std::path::Path;

use anyhow::{ensure, Result};
use clap::Parser;

/// Runs the same work through selvedge and its peers.
#[derive(Parser)]
struct Args {
    /// Run only the cases whose name contains this
    filter: Option<String>,
    /// How many times each pool runs each case
    #[arg(long, default_value = "7", default_value_if("quick", "true", "1"))]
    rounds: NonZeroUsize,
    /// Check that everything runs: a tenth of the work, and one round by default
    #[arg(long)]
    quick: bool,
    /// Rewrite the figures in docs/performance.md, and draw docs/performance.svg
    #[arg(long, conflicts_with_all = ["filter", "quick"])]
    write: bool,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let filter = args.filter.unwrap_or_default();
    let mut cases = cases::all();
    let names: Vec<String> = cases.iter().map(|case| case.name.clone()).collect();
    cases.retain(|case| case.figures().iter().any(|name| name.contains(&filter)));
    ensure!(!cases.is_empty(), "no case matches {filter:?}; the cases are:\n{}", names.join("\n"));
    if args.quick {
        cases.iter_mut().for_each(|case| case.size /= 10);
    }

    let rows = measure::measure(&cases, args.rounds.get());
    let sections = report::sections(&rows, args.rounds.get());
    for (name, text) in &sections {
        println!("## {name}\n\n{text}\n");
    }
    if args.write {
        docs::write(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs"), &sections, &rows)?;
    }
    Ok(())
}
