//! The list of mutants that cannot change behaviour.

use std::path::PathBuf;

use anyhow::{ensure, Result};
use serde::Deserialize;

use super::mutant::Mutant;
use crate::list::groups;

pub const FILE: &str = "tools/equivalent-mutants.toml";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Group {
    reason: String,
    file: PathBuf,
    mutants: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    change: String,
    becomes: Option<String>,
}

/// The list's reason for each mutant. Every entry must name exactly one, and never a wake-up.
pub fn reasons(list: &str, mutants: &[Mutant]) -> Result<Vec<Option<String>>> {
    let mut reasons = vec![None; mutants.len()];
    for Group { reason, file, mutants: entries } in groups(FILE, list)? {
        for Entry { change, becomes } in entries {
            let entry = format!("{FILE}: {change:?} in {}", file.display());
            ensure!(!reason.trim().is_empty(), "{entry} has no reason");
            let named = mutants.iter().zip(&mut reasons).filter(|(mutant, _)| {
                let same_line = becomes.as_ref().is_none_or(|line| line == mutant.becomes());
                !mutant.is_wake_up && mutant.file == file && mutant.change == change && same_line
            });
            let count = named.map(|(_, place)| *place = Some(reason.clone())).count();
            ensure!(count == 1, "{entry} names {count} mutants, and must name one");
        }
    }
    Ok(reasons)
}
