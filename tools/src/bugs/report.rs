//! What a passing run prints.

use std::fs;

use anyhow::{Context, Result};
use comfy_table::{presets, Table};
use indicatif::HumanCount;

use super::check::Failure;
use super::gallery::{Bug, Edit};
use crate::scratch::project;

const HEADER: [&str; 5] = ["bug", "breaks", "layer", "check", "executions"];
const RIVALS: [&str; 2] = ["plain loom", "stress run"];
const MARKERS: [&str; 2] = ["<!-- table -->", "<!-- /table -->"];

pub struct Catch<'a> {
    pub bug: &'a Bug,
    pub failure: Failure,
    /// One for each of [`RIVALS`], or none.
    pub rivals: Vec<Rival>,
}

/// What a weaker check makes of a bug.
#[derive(Clone, Copy, PartialEq)]
pub enum Rival {
    Catches,
    Misses,
    CannotRun,
    NotTried,
}

impl Rival {
    fn words(self) -> &'static str {
        match self {
            Self::Catches => "catches",
            Self::Misses => "MISSES",
            Self::CannotRun => "cannot run",
            Self::NotTried => "-",
        }
    }
}

/// One bug at length: its story, its patch and its counterexample.
pub fn lesson(Catch { bug, failure, .. }: &Catch) {
    println!("{} breaks {}.\n\n{}\n", bug.name, bug.breaks, bug.story.trim());
    for Edit { file, find, replace } in &bug.edits {
        println!("{}", file.display());
        find.lines().for_each(|line| println!("  - {line}"));
        replace.lines().for_each(|line| println!("  + {line}"));
    }
    println!("\nFAILED {}\n\n{}\n", bug.check, failure.0.trim());
    println!("Replay: just check-bugs {}\n", bug.name);
}

pub fn summary(catches: &[Catch]) {
    let mut table = table(catches);
    table.load_style(presets::NOTHING);
    println!("{}\n\n{}", table.trim_fmt(), totals(catches));
}

/// Replaces what stands between the markers in `docs/bugs.md`.
pub fn write(catches: &[Catch]) -> Result<()> {
    let (path, [open, close]) = (project().join("docs/bugs.md"), MARKERS);
    let page = fs::read_to_string(&path)?;
    let parts = page.split_once(open).zip(page.split_once(close));
    let ((head, _), (_, tail)) = parts.context("docs/bugs.md has lost a marker")?;
    let (mut table, totals) = (table(catches), totals(catches));
    table.load_style(presets::ASCII_MARKDOWN);
    Ok(fs::write(path, format!("{head}{open}\n\n{table}\n\n{totals}\n\n{close}{tail}"))?)
}

fn table(catches: &[Catch]) -> Table {
    let mut table = Table::new();
    table.set_header(HEADER.iter().chain(&RIVALS[..rivals(catches)]));
    for Catch { bug, failure, rivals } in catches {
        let (layer, check) = (bug.check.layer(), bug.check.to_string());
        let check = check.trim_end_matches(&format!("/{layer}"));
        let executions = failure.executions().map_or("-".into(), |n| HumanCount(n).to_string());
        let cells = [&bug.name, &bug.breaks, layer, check, &executions];
        table.add_row(cells.into_iter().chain(rivals.iter().map(|rival| rival.words())));
    }
    table
}

fn totals(catches: &[Catch]) -> String {
    let mut text = format!("Caught for the expected reason: {0} of {0}.", catches.len());
    for (at, name) in RIVALS[..rivals(catches)].iter().enumerate() {
        let count = |kind| catches.iter().filter(|catch| catch.rivals[at] == kind).count();
        let (missed, ran) = (count(Rival::Misses), count(Rival::Misses) + count(Rival::Catches));
        text += &format!("\nMissed by {name}: {missed} of {ran}.");
    }
    text
}

fn rivals(catches: &[Catch]) -> usize {
    catches.first().map_or(0, |catch| catch.rivals.len())
}
