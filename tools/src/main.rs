//! Checks on the checks. Each subcommand is a module, and a recipe in the `justfile`.

mod bugs;
mod coverage;
mod list;
mod mutants;
mod scratch;
mod vendor;

use clap::Parser;

#[derive(Parser)]
enum Tool {
    Bugs(bugs::Args),
    /// Measures what the models and tests reach in src/. Each gap needs a reason
    Coverage,
    Mutants(mutants::Args),
    Vendor(vendor::Args),
}

fn main() -> anyhow::Result<()> {
    match Tool::parse() {
        Tool::Bugs(args) => bugs::run(&args),
        Tool::Coverage => coverage::run(),
        Tool::Mutants(args) => mutants::run(&args),
        Tool::Vendor(args) => vendor::run(&args),
    }
}
