//! `cargo check-models`: runs each model in a process of its own, and prints what it established.

mod table;

use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{anyhow, ensure, Context, Result};
use clap::Parser;
use indicatif::{ProgressBar, ProgressStyle};
use model::{Explored, Model};
use rayon::iter::{ParallelBridge, ParallelIterator};

use table::Row;

/// Explores the shipped pool under loom, shuttle and stateright, and on real threads.
#[derive(Parser)]
#[command(bin_name = "cargo check-models")]
struct Args {
    /// Runs only the models whose family/name/checker contains this, or the one that it names
    filter: Option<String>,
    /// Adds the slow models and ten million schedules
    #[arg(long)]
    deep: bool,
    /// Chooses the sampled schedules and faults
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Prints each model's name and guarantees, and runs none
    #[arg(long)]
    list: bool,
    /// Runs the named model in this process
    #[arg(long, hide = true)]
    here: bool,
    /// Runs it without the cures: no faults, no timeouts and plain loads
    #[cfg(feature = "loom")]
    #[arg(long, hide = true, requires = "here")]
    plain: bool,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let models = select(&args)?;
    #[cfg(feature = "loom")]
    if args.plain {
        suite_loom::use_plain_loom();
    }
    if args.here {
        (models[0].run)(args.seed).report();
    } else if args.list {
        models.iter().for_each(|model| println!("{} {}", model.id(), model.guarantees));
        return Ok(());
    }
    let start = Instant::now();
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed} {wide_msg}")?;
    let progress = ProgressBar::new(models.len() as u64).with_style(style);
    let rows = models.iter().par_bridge().map(|model| {
        progress.set_message(model.id());
        run(model, args.seed).inspect(|_| progress.inc(1))
    });
    let rows: Result<Vec<Row>> = rows.collect();
    progress.finish_and_clear();
    match rows {
        Ok(rows) => table::print(rows, start.elapsed()),
        Err(failure) => {
            println!("{failure}");
            std::process::exit(1);
        }
    }
    Ok(())
}

/// The models to run. Loom's come first, since its counterexamples are the shortest.
fn select(args: &Args) -> Result<Vec<Model>> {
    let builds = [
        #[cfg(feature = "loom")]
        suite_loom::models(),
        #[cfg(feature = "shuttle")]
        suite_shuttle::models(),
        #[cfg(feature = "threads")]
        suite_threads::models(),
    ];
    let mut models: Vec<Model> = builds.into_iter().flatten().collect();
    let filter = args.filter.as_deref().unwrap_or_default();
    if let Some(named) = models.iter().position(|model| model.id() == filter) {
        return Ok(vec![models.swap_remove(named)]);
    }
    models.retain(|model| model.id().contains(filter) && (args.deep || !model.deep));
    ensure!(!models.is_empty(), "no model matches {filter:?}; `--list --deep` names them all");
    Ok(models)
}

fn run(model: &Model, seed: u64) -> Result<Row<'_>> {
    let (id, start) = (model.id(), Instant::now());
    let mut child = Command::new(std::env::current_exe()?);
    child.args([&id, "--here", "--seed", &seed.to_string()]).stdin(Stdio::null());
    // These can cap a search, resume it from a checkpoint, or replace its seed.
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy().to_uppercase();
        if text.starts_with("LOOM_") || text.starts_with("SHUTTLE_") {
            child.env_remove(name);
        }
    }
    let output = child.output().with_context(|| format!("cannot start {id}"))?;
    let [out, err] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    match Explored::parse(&out).filter(|_| output.status.success()) {
        Some(explored) => Ok(Row { model, explored, time: start.elapsed() }),
        None => {
            // With no report, the process was killed or the checker itself crashed.
            let report =
                if out.is_empty() { format!("{err}{}\n", output.status) } else { out.into() };
            Err(anyhow!("FAILED {id}\n\n{report}\nReplay: cargo check-models {id} --seed {seed}"))
        }
    }
}
