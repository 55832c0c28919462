//! The commands behind `just check-models`, `just check-bugs` and `just vendor`.
//!
//! The runner holds no model and none of the pool. It builds the programs that do, from the source
//! that is there now, and gives each model a process of its own.

mod check;
mod check_models;
mod filter;
mod gallery;
mod program;
mod progress;
mod project;
mod report;
mod schedule;
mod solver;
mod source;
mod summary;
mod vendor;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use project::Project;

#[derive(Parser)]
#[command(bin_name = "cargo")]
enum Command {
    CheckModels(check_models::Args),
    CheckBugs(gallery::Args),
    /// Deletes each wake-up call of src/ in turn, and passes if a model fails each time
    CheckWakeUps,
    Vendor(vendor::Args),
    /// Prints what models/vendored.txt should hold, from the files that git tracks
    ListVendored,
}

fn main() -> ExitCode {
    // Otherwise `| head` ends it with a panic.
    sigpipe::reset();
    let Err(error) = run(Command::parse()) else { return ExitCode::SUCCESS };
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}

fn run(command: Command) -> Result<()> {
    let project = Project::here()?;
    match command {
        Command::CheckModels(args) => check_models::run(&project, &args),
        Command::CheckBugs(args) => gallery::run(&project, &args),
        Command::CheckWakeUps => gallery::wake_ups::run(&project),
        Command::Vendor(args) => vendor::run(&project, &args),
        Command::ListVendored => vendor::print_list(&project),
    }
}
