//! What a run prints, and whether it passes.

use std::fs;
use std::time::Duration;

use anyhow::{ensure, Result};
use comfy_table::{presets, Table};

use super::judge::{Verdict, JUDGES};
use super::{equivalent, Case, End};
use crate::scratch::project;

const LOG: &str = "target/mutants.log";

/// Every mutant so far, with the output of the check that ended it.
pub fn write_log(cases: &[Case]) -> Result<()> {
    let entries = cases.iter().map(|Case { mutant, end, .. }| {
        let (name, line) = (mutant.name(), mutant.becomes());
        match end {
            Some(End { judge, verdict, output }) => {
                format!("=== {verdict:?} ({judge}) {name}\n    {line}\n{output}\n")
            }
            None => format!("=== Survives {name}\n    {line}\n\n"),
        }
    });
    Ok(fs::write(project().join(LOG), entries.collect::<String>())?)
}

pub fn print(cases: &[Case], time: Duration) -> Result<()> {
    for Case { mutant, end, .. } in cases.iter().filter(|case| case.mutant.is_wake_up) {
        let model = end.iter().flat_map(|end| end.output.lines());
        let model = model.filter_map(|line| line.strip_prefix("FAILED ")).next();
        println!("{}: fails {}", mutant.name(), model.unwrap_or("no model"));
    }
    println!("\n{}\n", table(cases).trim_fmt());

    let mut problems = 0;
    for case in cases {
        if let Some(problem) = problem(case) {
            println!("{problem} {}\n    becomes: {}", case.mutant.name(), case.mutant.becomes());
            problems += 1;
        }
    }
    let count = |kind: fn(&Case) -> bool| cases.iter().filter(|case| kind(case)).count();
    let unbuilt = count(|case| verdict(case) == Some(Verdict::DoesNotBuild));
    let caught = count(|case| case.end.is_some()) - unbuilt;
    let listed = count(|case| case.end.is_none() && case.reason.is_some());
    let survived = count(|case| case.end.is_none() && case.reason.is_none());
    println!(
        "{} mutants in {time:.0?}: {caught} caught, {unbuilt} do not build, {listed} cannot change \
         behaviour, {survived} survive. Each one's output is in {LOG}.",
        cases.len()
    );
    ensure!(problems == 0, "{problems} need a check, or a change to src/ or {}", equivalent::FILE);
    Ok(())
}

fn verdict(case: &Case) -> Option<Verdict> {
    case.end.as_ref().map(|end| end.verdict)
}

fn problem(case: &Case) -> Option<&'static str> {
    match (verdict(case), &case.reason) {
        (None, None) => Some("SURVIVES"),
        (Some(_), Some(_)) => Some("LISTED, BUT DOES NOT SURVIVE"),
        (Some(Verdict::Hangs | Verdict::DoesNotBuild), _) if case.mutant.is_wake_up => {
            Some("FAILS NO MODEL")
        }
        _ => None,
    }
}

fn table(cases: &[Case]) -> Table {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(["judge", "fail", "hang", "do not build"]);
    for judge in &JUDGES {
        let counts = [Verdict::Fails, Verdict::Hangs, Verdict::DoesNotBuild].map(|verdict| {
            let ends = cases.iter().flat_map(|case| &case.end);
            ends.filter(|end| (end.judge, end.verdict) == (judge.name, verdict)).count().to_string()
        });
        table.add_row([judge.name.to_owned()].into_iter().chain(counts));
    }
    table
}
