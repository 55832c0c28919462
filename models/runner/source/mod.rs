//! Checks that the models see all of `src/`. Every other result rests on these.

mod assertions;
mod clones;
mod conditions;
mod counters;
mod facade;
mod interface;
mod levels;
pub mod lints;
mod listed;
mod numbers;
mod paths;
mod platforms;
mod snapshot;
mod stores;
mod surplus;
mod types;
mod widths;

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use model::{Checker, Evidence, Explored, Listing};

use crate::check::{Check, Outcome, Way};
use crate::project::Project;

/// What `--program` calls these checks, which need no build.
pub const PROGRAM: &str = "source";

/// Takes a file's name and text, and returns a line for each fault.
type Rule = fn(&str, &str) -> Result<Vec<String>>;

const RULES: [(&str, Rule); 9] = [
    // Nothing reaches a lock, an atomic, a thread or a clock that the checkers cannot replace.
    ("facade", facade::ways_around),
    // Nor does the order in which `Arc`s are dropped matter.
    ("clones", clones::unlisted),
    // Nor the difference between a store and a swap.
    ("stores", |file, text| stores::RULE.faults(file, text)),
    // Nothing can panic on a condition that the checks happen to meet.
    ("assertions", |file, text| assertions::RULE.faults(file, text)),
    // What depends on the counters is decided where it is proved.
    ("counters", counters::unlisted),
    // No code is kept for a build that the models do not make,
    ("conditions", conditions::unlisted),
    // for a platform on which only some checks run,
    ("platforms", |file, text| platforms::RULE.faults(file, text)),
    // for a type that the tests do not use,
    ("types", |file, text| types::RULE.faults(file, text)),
    // or for a size that they do not reach.
    ("numbers", |file, text| numbers::RULE.faults(file, text)),
];

/// Each file's name and text.
type Source = [(String, String)];

/// The same as a [`Rule`], for all files together.
type WholeRule = fn(&Source) -> Result<Vec<String>>;

/// There is no call that no check makes, no counter that ends on some target, and no lint is lost.
const WHOLE_RULES: [(&str, WholeRule); 3] = [
    ("interface", interface::unlisted),
    ("widths", widths::too_narrow),
    ("levels", levels::unlisted),
];

/// A check for each rule.
pub fn rules(project: &Project) -> Result<Vec<Check>> {
    let source = project.source()?;
    let judge = |name, faults: &[String]| check(name, PROGRAM, outcome(source.len(), faults));
    let mut checks = Vec::new();
    for (name, rule) in RULES {
        let faults = source.iter().map(|(file, text)| rule(file, text));
        checks.push(judge(name, &faults.collect::<Result<Vec<_>>>()?.concat()));
    }
    for (name, rule) in WHOLE_RULES {
        checks.push(judge(name, &rule(&source)?));
    }
    Ok(checks)
}

/// Each file is part of some program, by the compiler's own lists.
pub fn all_compiled(project: &Project, dep_info: &[PathBuf]) -> Result<Check> {
    let mut lists = String::new();
    for path in dep_info {
        lists +=
            &fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    }
    let source = project.source()?;
    let names = source.iter().map(|(name, _)| name);
    Ok(check("all-compiled", PROGRAM, outcome(source.len(), &not_compiled(names, &lists))))
}

fn not_compiled<'a>(names: impl Iterator<Item = &'a String>, dep_info: &str) -> Vec<String> {
    let read: Vec<String> = dep_info.split_whitespace().map(without_detours).collect();
    let missing = names.filter(|name| !read.iter().any(|path| path.ends_with(&format!("/{name}"))));
    missing.map(|name| format!("{name} is compiled by no model")).collect()
}

/// `#[path]` leaves each `..` in the compiler's list.
fn without_detours(path: &str) -> String {
    let mut kept = vec![""];
    for part in path.split(['/', '\\']) {
        if part == ".." && kept.len() > 1 {
            kept.pop();
        } else {
            kept.push(part);
        }
    }
    kept.join("/")
}

fn outcome(files: usize, faults: &[String]) -> Outcome {
    let explored = Explored { executions: files as u64, size: String::new() };
    match faults {
        [] => Outcome::Passed { explored, seconds: 0.0 },
        _ => Outcome::Failed { report: faults.join("\n") + "\n" },
    }
}

fn check(name: &str, program: &str, outcome: Outcome) -> Check {
    let listing = Listing {
        id: format!("shipped/{name}/{}", Checker::Source),
        checker: Checker::Source,
        evidence: Evidence::SelfTest,
        guarantees: Vec::new(),
        faults: String::new(),
        deep: false,
    };
    Check { listing, program: program.to_owned(), features: Vec::new(), way: Way::Done(outcome) }
}

#[test]
fn a_file_that_no_program_reads_is_named() {
    let names = ["src/lib.rs", "src/a.rs", "src/b/a.rs", "src/c.rs"].map(String::from);
    let dep_info = "/x/suite: /my\\ pool/models/../src/lib.rs shipped/../../src/b/../a.rs src/c.rs";
    assert_eq!(not_compiled(names.iter(), dep_info), ["src/b/a.rs is compiled by no model"]);
}
