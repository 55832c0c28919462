//! Each guarantee is defined once, and a bug of the gallery breaks it and is caught.
//! The runner's tests see that a model of the default run checks it.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use walkdir::WalkDir;

/// The text of each file under `path`, apart from builds and lock files.
fn files(path: &str) -> Vec<(PathBuf, String)> {
    let entries = WalkDir::new(path).into_iter();
    let paths = entries.filter_entry(|it| it.file_name() != "target").map(|it| it.unwrap());
    paths
        .map(walkdir::DirEntry::into_path)
        .filter(|path| {
            ["rs", "md", "toml"].iter().any(|kind| path.extension() == Some(kind.as_ref()))
        })
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

fn citations(text: &str) -> Vec<u32> {
    let words = text.split(|c: char| !c.is_alphanumeric());
    words.filter_map(|word| word.strip_prefix('G')?.parse().ok()).collect()
}

/// The citations in the lines under `path` that `counts` picks.
fn cited(path: &str, counts: fn(&str) -> bool) -> Vec<u32> {
    let files = files(path);
    let lines = files.iter().flat_map(|(_, text)| text.lines());
    lines.filter(|line| counts(line)).flat_map(citations).collect()
}

fn defined() -> Vec<u32> {
    cited("docs/guarantees.md", |line| line.starts_with('#'))
}

#[test]
fn guarantees_are_numbered_once_and_in_order() {
    let defined = defined();
    assert!(!defined.is_empty());
    assert_eq!(defined, Vec::from_iter(1..=defined.len() as u32));
}

#[test]
fn a_bug_breaks_every_guarantee() {
    let broken = cited("models/bugs", |line| line.starts_with("breaks = "));
    let missing: Vec<_> = defined().into_iter().filter(|n| !broken.contains(n)).collect();
    assert!(missing.is_empty(), "no bug breaks the guarantees {missing:?}");
}

#[test]
fn every_citation_names_a_guarantee() {
    let defined = BTreeSet::from_iter(defined());
    let places = ["src", "models", "tests", "docs", "examples", "README.md"];
    for (path, text) in places.into_iter().flat_map(files) {
        for n in citations(&text) {
            assert!(defined.contains(&n), "{} cites G{n}, which is not defined", path.display());
        }
    }
}
