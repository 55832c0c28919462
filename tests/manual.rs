//! The manual names only what exists. Its other snippets run as doctests, from src/lib.rs.

use std::fs;
use std::path::{Path, PathBuf};

fn read(path: impl AsRef<Path>) -> String {
    let path = path.as_ref();
    fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir("docs").unwrap().map(|entry| entry.unwrap().path());
    docs.filter(|path| path.extension() == Some("md".as_ref()))
        .chain(["README.md".into()])
        .collect()
}

/// Each piece of `text` that follows `open`, up to the next `close`.
fn enclosed<'a>(text: &'a str, open: &str, close: &str) -> Vec<&'a str> {
    text.split(open).skip(1).map(|rest| rest.split_once(close).unwrap().0).collect()
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    for page in pages() {
        for link in enclosed(&read(&page), "](", ")").iter().filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(target.exists(), "{} links to {link}, which is missing", page.display());
            let heading = format!("# {}\n", anchor.replace('-', " "));
            let found = anchor.is_empty() || read(target).to_lowercase().contains(&heading);
            assert!(found, "{} links to {link}, which is no heading", page.display());
        }
    }
}

#[test]
fn every_page_with_rust_is_a_doctest() {
    let root = read("src/lib.rs");
    for page in pages().iter().filter(|page| read(page).contains("```rust")) {
        let include = format!("include_str!(\"../{}\")", page.display());
        assert!(root.contains(&include), "src/lib.rs lacks {include}");
    }
}

/// It needs the checkers, which are in the models' workspace, so it runs there.
#[test]
fn the_one_ignored_snippet_is_a_test_of_the_example_crate() {
    let manual: String = pages().iter().map(read).collect();
    let test = read("models/check/example/tests/guide.rs");
    let (_header, code) = test.split_once("\n\n").unwrap();
    assert_eq!(enclosed(&manual, "```rust,ignore\n", "```"), [code]);
}

/// `just check-bugs` then shows that the model exists, and does catch the bug.
#[test]
fn each_feared_interleaving_names_a_bug_and_the_model_that_catches_it() {
    let design = read("docs/design.md");
    let (_, table) = design.split_once("| Model | Bug |\n").unwrap();
    let rows: Vec<_> = table.lines().skip(1).take_while(|line| line.starts_with('|')).collect();
    assert!(!rows.is_empty());
    for row in rows {
        let [model, bug] = enclosed(row, "| `", "`")[..] else { panic!("cannot read {row}") };
        let file = read(format!("models/bugs/{bug}.toml"));
        let caught = file.contains(&format!("caught_by = \"{model}/"));
        assert!(caught, "docs/design.md says that {model} catches {bug}, but its file does not");
    }
}
