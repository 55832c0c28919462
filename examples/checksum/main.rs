//! Prints the CRC-32 of every file in a directory tree, using `Pool::map`, in bounded memory.
//!
//! `cargo run --release --example checksum -- DIRECTORY`
//!
//! A file that cannot be read is reported, the rest are still done, and the exit status is 1.
//! With no directory, the program checks itself on a tree that it makes.

mod self_check;
mod tree;

use std::path::Path;
use std::process::ExitCode;
use std::{env, io};

use anyhow::Result;

fn main() -> Result<ExitCode> {
    match &env::args_os().skip(1).collect::<Vec<_>>()[..] {
        [] => self_check::run().map(|()| ExitCode::SUCCESS),
        [root] if !root.as_encoded_bytes().starts_with(b"-") => report(Path::new(root)),
        _ => {
            eprintln!("usage: checksum [DIRECTORY]");
            Ok(ExitCode::from(2))
        }
    }
}

fn report(root: &Path) -> Result<ExitCode> {
    // With a trailing separator, a link to a directory is that directory, and a file is an error.
    let entries = tree::walk(&root.join(""));
    let tree::Totals { files, bytes, skipped, unreadable } = tree::checksum(entries, io::stdout())?;
    eprintln!("{files} files, {bytes} bytes, {skipped} skipped, {unreadable} unreadable");
    Ok(if unreadable == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
