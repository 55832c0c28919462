//! `just coverage`: what the models reach in the kernel, and what all the checks reach in `src/`.

mod gaps;
mod measure;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{ensure, Context, Result};
use comfy_table::{presets, Table};

use crate::scratch::{project, Scratch};
use gaps::{Gap, Kind};
use measure::{Coverage, Llvm, Reached, Run};

const KERNEL: [&str; 9] = [
    "src/context.rs",
    "src/ctl.rs",
    "src/deadline.rs",
    "src/latch.rs",
    "src/monitor.rs",
    "src/promise.rs",
    "src/protocol.rs",
    "src/roster.rs",
    "src/worker.rs",
];

pub fn run() -> Result<()> {
    let list = fs::read_to_string(project().join(gaps::FILE)).context(gaps::FILE)?;
    let (listed, llvm, scratch) = (gaps::listed(&list)?, Llvm::find()?, Scratch::new("coverage")?);
    let mut all = Coverage::new();
    Run::Models.measure(&scratch, &llvm, &mut all)?;
    let mut kernel = all.clone();
    kernel.retain(|file, _| KERNEL.map(Path::new).contains(&file.as_path()));
    ensure!(kernel.len() == KERNEL.len(), "the models have counts for only {:?}", kernel.keys());
    Run::Tests.measure(&scratch, &llvm, &mut all)?;
    Run::TestsWithNoFeatures.measure(&scratch, &llvm, &mut all)?;

    let rows = Vec::from_iter(all.iter().map(|(file, it)| (file, points(kernel.get(file), it))));
    println!("{}\n", table(&rows).trim_fmt());
    let mut found = Vec::new();
    for (file, points) in rows {
        let source = fs::read_to_string(scratch.root().join(file))?;
        for Point { kind, line, .. } in points.into_iter().filter(|point| !point.reached) {
            let text = source.lines().nth(line as usize - 1).unwrap_or_default().trim().to_owned();
            found.push((Gap { kind, file: file.clone(), text }, line));
        }
    }
    gaps::explain(&found, listed)
}

/// Something that ought to be reached.
struct Point {
    kind: Kind,
    line: u32,
    reached: bool,
}

fn points(by_models: Option<&Reached>, by_all: &Reached) -> Vec<Point> {
    let mut points = Vec::new();
    let mut add = |kind, line, reached| points.push(Point { kind, line, reached });
    by_models.iter().flat_map(|it| &it.lines).for_each(|(&at, &hit)| add(Kind::ModelLine, at, hit));
    by_all.lines.iter().for_each(|(&at, &hit)| add(Kind::Line, at, hit));
    by_all.branches.iter().for_each(|(&(at, _), &hit)| add(Kind::Branch, at, hit));
    points
}

fn table(rows: &[(&PathBuf, Vec<Point>)]) -> Table {
    let mut table = Table::new();
    table.load_style(presets::NOTHING);
    table.set_header(["file", "lines, by models alone", "lines", "branches"]);
    let mut add_row = |name: String, points: Vec<&Point>| {
        let cells = [Kind::ModelLine, Kind::Line, Kind::Branch].map(|kind| {
            let points = points.iter().filter(|point| point.kind == kind);
            match (points.clone().filter(|point| point.reached).count(), points.count()) {
                (_, 0) => "-".to_owned(),
                (reached, total) => format!("{reached} of {total}"),
            }
        });
        table.add_row([name].into_iter().chain(cells));
    };
    for (file, points) in rows {
        add_row(file.display().to_string(), points.iter().collect());
    }
    add_row("total".to_owned(), rows.iter().flat_map(|row| &row.1).collect());
    table
}
