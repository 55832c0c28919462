//! What was not reached, held against the list of gaps that have a reason.

use std::fmt;
use std::path::PathBuf;

use anyhow::{ensure, Result};
use serde::Deserialize;

use crate::list::groups;

pub const FILE: &str = "tools/coverage-gaps.toml";

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// A line of the kernel that no model reaches.
    ModelLine,
    /// A line that nothing reaches.
    Line,
    /// A way of a branch that nothing takes.
    Branch,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Group {
    reason: String,
    kind: Kind,
    file: PathBuf,
    lines: Vec<String>,
}

/// It goes by its line's text, which outlasts the line's number.
#[derive(PartialEq)]
pub struct Gap {
    pub kind: Kind,
    pub file: PathBuf,
    pub text: String,
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            Kind::ModelLine => "model-line",
            Kind::Line => "line",
            Kind::Branch => "branch",
        };
        write!(f, "{kind} in {}: {}", self.file.display(), self.text)
    }
}

/// Each listed gap, with its reason.
pub fn listed(list: &str) -> Result<Vec<(Gap, String)>> {
    let mut gaps = Vec::new();
    for Group { reason, kind, file, lines } in groups(FILE, list)? {
        ensure!(!reason.trim().is_empty(), "{FILE}: a gap in {} has no reason", file.display());
        let gap = |text| (Gap { kind, file: file.clone(), text }, reason.trim().replace('\n', " "));
        gaps.extend(lines.into_iter().map(gap));
    }
    Ok(gaps)
}

/// Prints each gap, given with its line number. An entry explains one gap, and must explain one.
pub fn explain(found: &[(Gap, u32)], mut listed: Vec<(Gap, String)>) -> Result<()> {
    let mut unexplained = 0;
    for (gap, line) in found {
        if let Some(at) = listed.iter().position(|(entry, _)| entry == gap) {
            println!("{gap} (line {line})\n    {}", listed.remove(at).1);
        } else {
            println!("UNEXPLAINED {gap} (line {line})");
            unexplained += 1;
        }
    }
    listed.iter().for_each(|(entry, _)| println!("STALE {entry}"));
    let stale = listed.len();
    ensure!(unexplained + stale == 0, "{FILE} lacks {unexplained} gaps, and has {stale} stale");
    println!("Gaps, each with its reason: {}.", found.len());
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gaps_and_entries_must_pair_off() {
        let list = "[[group]]\nreason = 'r'\nkind = 'line'\nfile = 'a.rs'\nlines = ['}']";
        let passes = |kinds: &[Kind]| {
            let gap = |&kind| (Gap { kind, file: "a.rs".into(), text: "}".into() }, 1);
            explain(&Vec::from_iter(kinds.iter().map(gap)), listed(list).unwrap()).is_ok()
        };
        assert!(passes(&[Kind::Line]));
        assert!(!passes(&[]) && !passes(&[Kind::Branch]) && !passes(&[Kind::Line; 2]));
        assert!(listed(&list.replace("'r'", "' '")).is_err());
    }
}
