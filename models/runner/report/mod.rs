//! `--report`: the evidence of one run, as JSON and as a page to print.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use model::Solver;
use serde::{Deserialize, Serialize};

use crate::check::Row;
use crate::check_models::Args;
use crate::project::{Files, Project, hashes};
use crate::solver;
use crate::summary::{self, Standing};

const JSON: &str = "report.json";
const PAGE: &str = "report.html";

/// The checkers, and the pool's optional dependencies.
const CRATES: [&str; 5] = ["loom", "shuttle", "proptest", "parking_lot", "smallbox"];

/// The page shows this and nothing else, so the two forms cannot disagree.
#[derive(Serialize)]
struct Report<'a> {
    commit: String,
    seed: u64,
    /// Whether `--deep` was given.
    deep: bool,
    tools: Vec<String>,
    legend: &'static str,
    guarantees: Vec<Standing<'a>>,
    models: BTreeMap<&'a str, &'a Row<'a>>,
    sha256: BTreeMap<String, String>,
}

/// An earlier report must not outlive a run that ends before it can write its own.
pub fn remove(directory: &Path) -> Result<()> {
    for path in [JSON, PAGE].map(|name| directory.join(name)).iter().filter(|path| path.exists()) {
        fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display()))?;
    }
    Ok(())
}

pub fn write(
    directory: &Path,
    project: &Project,
    files: &Files,
    rows: &[Row],
    args: &Args,
    solver: Option<&Solver>,
) -> Result<()> {
    let report = Report {
        commit: project.commit()?,
        seed: args.seed,
        deep: args.deep,
        tools: tools(project, files, solver)?,
        legend: summary::LEGEND,
        guarantees: summary::by_guarantee(project, rows)?,
        models: rows.iter().map(|row| (row.check.id(), row)).collect(),
        sha256: hashes(files),
    };
    // The name's ending turns on escaping.
    let template = include_str!("page.html");
    let page = minijinja::Environment::new().render_named_str(
        PAGE,
        template,
        minijinja::value::Serde(&report),
    )?;
    for (name, text) in [(JSON, serde_json::to_string_pretty(&report)?), (PAGE, page)] {
        let path = directory.join(name);
        fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
        eprintln!("Wrote {}.", path.display());
    }
    Ok(())
}

fn tools(project: &Project, files: &Files, solver: Option<&Solver>) -> Result<Vec<String>> {
    #[derive(Deserialize)]
    struct Lock {
        package: Vec<Package>,
    }

    #[derive(Deserialize)]
    struct Package {
        name: String,
        version: String,
    }

    let ask = |tool: &str, question: &str| duct::cmd!(tool, question).dir(&project.root).read();
    let rustc = format!("{} for {}", ask("rustc", "-V")?, ask("rustc", "--print=host-tuple")?);
    let mut tools = vec![rustc, ask("cargo", "-V")?];
    tools.extend(solver.map(solver::version).transpose()?);
    let lock: Lock = toml_edit::de::from_slice(&files["models/Cargo.lock"])?;
    let crates = lock.package.iter().filter(|package| CRATES.contains(&&*package.name));
    tools.extend(crates.map(|Package { name, version }| format!("{name} {version}")));
    Ok(tools)
}
