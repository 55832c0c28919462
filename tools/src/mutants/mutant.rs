//! The changes to try: cargo-mutants' own, and the deletion of each wake-up call.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{ensure, Context, Result};
use regex::Regex;
use serde::Deserialize;

use crate::scratch::Scratch;

/// cargo-mutants does not follow `cfg_attr(.., path = ..)`, so it is shown the back ends by name.
const BACK_ENDS: (&str, &str) = ("src/sync/os/mod.rs", "mod parking_lot;\nmod std;\n");
const WAKE_UP: &str = r"[\w.\[\]]+\.(notify_one|notify_all|wake|wake_sleeper)\([^()]*\)";

pub struct Mutant {
    pub file: PathBuf,
    line: usize,
    /// What changes, in cargo-mutants' words.
    pub change: String,
    pub is_wake_up: bool,
    pub before: String,
    pub after: String,
}

impl Mutant {
    fn new(file: &Path, before: &str, span: Range<usize>, text: &str, change: &str) -> Self {
        let (head, tail) = (&before[..span.start], &before[span.end..]);
        // The lines below stay where they are, so an incremental build has little to do.
        let padding = "\n".repeat(before[span].matches('\n').count());
        Self {
            file: file.to_owned(),
            line: head.matches('\n').count() + 1,
            change: change.to_owned(),
            is_wake_up: false,
            before: before.to_owned(),
            after: format!("{head}{text}{padding}{tail}"),
        }
    }

    pub fn name(&self) -> String {
        format!("{}:{}: {}", self.file.display(), self.line, self.change)
    }

    /// The changed line. It tells apart two changes of one kind in one function.
    pub fn becomes(&self) -> &str {
        self.after.lines().nth(self.line - 1).unwrap_or_default().trim()
    }
}

/// An entry of `cargo mutants --list --json`.
#[derive(Deserialize)]
struct Listed {
    name: String,
    file: PathBuf,
    span: Span,
    replacement: String,
}

#[derive(Deserialize)]
struct Span {
    start: Position,
    end: Position,
}

/// Both count from one, and a column is a character.
#[derive(Deserialize)]
struct Position {
    line: usize,
    column: usize,
}

impl Position {
    fn offset(&self, text: &str) -> usize {
        let line: usize = text.split_inclusive('\n').take(self.line - 1).map(str::len).sum();
        line + text[line..].chars().take(self.column - 1).map(char::len_utf8).sum::<usize>()
    }
}

pub fn all(scratch: &Scratch) -> Result<Vec<Mutant>> {
    let read = |file: &Path| fs::read_to_string(scratch.root().join(file));
    let (facade, modules) = (Path::new(BACK_ENDS.0), BACK_ENDS.1);
    let shipped = read(facade)?;
    scratch.write(facade, shipped.clone() + modules)?;
    let json = scratch.cargo(["mutants", "--list", "--json", "--level=error"]).read();
    scratch.write(facade, shipped)?;
    let json = json.context("cannot list the mutants; `cargo install --locked cargo-mutants`")?;

    let (mut mutants, mut files) = (Vec::new(), Vec::new());
    for Listed { name, file, span, replacement } in serde_json::from_str::<Vec<Listed>>(&json)? {
        let source = read(&file)?;
        let change = name.split_once(": ").context("a mutant's name starts with its place")?.1;
        let span = span.start.offset(&source)..span.end.offset(&source);
        mutants.push(Mutant::new(&file, &source, span, &replacement, change));
        files.push(file);
    }
    files.dedup();
    // The checkers replace the facade, so its two notifications are left to the mutants above.
    for file in files.iter().filter(|file| !file.starts_with("src/sync")) {
        mutants.extend(without_each_wake_up(file, &read(file)?));
    }
    ensure!(mutants.iter().any(|it| it.is_wake_up), "nothing in src/ matches {WAKE_UP}");
    Ok(mutants)
}

fn without_each_wake_up(file: &Path, source: &str) -> Vec<Mutant> {
    let in_comment = |at: usize| source[..at].rsplit('\n').next().is_some_and(|s| s.contains("//"));
    let pattern = Regex::new(WAKE_UP).expect("the pattern is valid");
    let calls = pattern.find_iter(source).filter(|call| !in_comment(call.start()));
    let mutants = calls.map(|call| {
        let change = format!("delete the wake-up {}", call.as_str());
        Mutant { is_wake_up: true, ..Mutant::new(file, source, call.range(), "()", &change) }
    });
    mutants.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_span_is_in_characters_and_later_lines_stay_put() {
        let source = "fn f() {\n    /* µ */ a\n    + b\n}\n";
        let [start, end] = [(2, 13), (3, 8)].map(|(line, column)| Position { line, column });
        let span = start.offset(source)..end.offset(source);
        let mutant = Mutant::new(Path::new("f.rs"), source, span, "0", "replace f with 0");
        assert_eq!(mutant.after, "fn f() {\n    /* µ */ 0\n\n}\n");
        assert_eq!(mutant.name(), "f.rs:2: replace f with 0");
    }

    #[test]
    fn only_wake_up_calls_are_deleted() {
        let source =
            "// a.notify_one();\np.wakes();\nself.lines[e].notify_all();\nf(|| w.wake());\n";
        let mutants = without_each_wake_up(Path::new("f.rs"), source);
        assert_eq!(Vec::from_iter(mutants.iter().map(Mutant::becomes)), ["();", "f(|| ());"]);
    }
}
