//! Checks on the checks. Each subcommand is a module, and a recipe in the `justfile`.

mod bugs;
mod scratch;
mod vendor;

use clap::Parser;

#[derive(Parser)]
enum Tool {
    Bugs(bugs::Args),
    Vendor(vendor::Args),
}

fn main() -> anyhow::Result<()> {
    match Tool::parse() {
        Tool::Bugs(args) => bugs::run(&args),
        Tool::Vendor(args) => vendor::run(&args),
    }
}
