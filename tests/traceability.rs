//! Each guarantee is defined once, and cited from the code, the checks and the gallery of bugs.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The text of each file under `path`, apart from builds and lock files.
fn files(path: &str) -> Vec<(PathBuf, String)> {
    let entries = WalkDir::new(project(path)).into_iter();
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

/// The citations in the lines under `paths` that `counts` picks.
fn cited(paths: &[&str], counts: fn(&str) -> bool) -> Vec<u32> {
    let files: Vec<_> = paths.iter().flat_map(|path| files(path)).collect();
    let lines = files.iter().flat_map(|(_, text)| text.lines());
    lines.filter(|line| counts(line)).flat_map(citations).collect()
}

fn defined() -> Vec<u32> {
    cited(&["docs/guarantees.md"], |line| line.starts_with("## "))
}

fn assert_all_cited(citations: Vec<u32>, lack: &str) {
    let missing: Vec<_> = defined().into_iter().filter(|n| !citations.contains(n)).collect();
    assert!(missing.is_empty(), "the guarantees {missing:?} have {lack}");
}

#[test]
fn guarantees_are_numbered_once_and_in_order() {
    let defined = defined();
    assert!(!defined.is_empty());
    assert_eq!(defined, Vec::from_iter(1..=defined.len() as u32));
}

#[test]
fn the_code_cites_every_guarantee() {
    // The crate's front page names the whole range.
    assert_all_cited(cited(&["src"], |line| !line.contains(" to G")), "no citation in the code");
}

#[test]
fn a_check_fails_in_the_name_of_every_guarantee() {
    let not_a_comment = |line: &str| !line.trim_start().starts_with("//");
    assert_all_cited(cited(&["models/suite", "tests"], not_a_comment), "no check");
}

#[test]
fn a_bug_breaks_every_guarantee() {
    assert_all_cited(cited(&["models/bugs"], |line| line.starts_with("breaks = ")), "no bug");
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
