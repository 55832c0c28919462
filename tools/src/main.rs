//! Checks on the checks. Each subcommand is a module, and a recipe in the `justfile`.

mod bugs;
mod scratch;

use clap::Parser;

#[derive(Parser)]
enum Tool {
    Bugs(bugs::Args),
}

fn main() -> anyhow::Result<()> {
    match Tool::parse() {
        Tool::Bugs(args) => bugs::run(&args),
    }
}
