//! What a passing run prints.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use comfy_table::{CellAlignment, Table, presets};
use indicatif::HumanCount;
use model::{Checker, Evidence, Guarantee};
use serde::Serialize;

use crate::check::{Check, Outcome, Row};
use crate::check_models::NO_SOLVER;
use crate::project::Project;
use crate::source::lints::NO_CLIPPY;

const STRENGTHS: [Evidence; 4] =
    [Evidence::Proved, Evidence::Exhaustive, Evidence::Bounded, Evidence::Sampled];

pub const LEGEND: &str = "\
proved      A solver shows it of the protocol's counters, for any number of workers, callers and tasks.
            Locks, memory order and which task is which rest on the other three kinds.
exhaustive  loom tries every interleaving of one small race, within its budget of faults.
bounded     A search visits every state within its caps.
sampled     Seeded schedules and programs, or runs on real threads.";

/// What a run showed of one guarantee.
#[derive(Serialize)]
pub struct Standing<'a> {
    pub guarantee: Guarantee,
    title: String,
    strongest: String,
    /// How many models passed, at each of [`STRENGTHS`].
    passed: BTreeMap<Evidence, usize>,
    /// The ids of all that check it, whatever came of them.
    models: Vec<&'a str>,
}

pub fn by_guarantee<'a>(project: &Project, rows: &[Row<'a>]) -> Result<Vec<Standing<'a>>> {
    let mut proof = rows.iter().filter(|row| row.check.is_part_of_the_proof());
    let proof_is_whole = proof.all(|row| row.explored().is_some());
    let standing = |(guarantee, title)| {
        let checks_it = |row: &&Row| row.check.listing.guarantees.contains(&guarantee);
        let rows: Vec<&Row> = rows.iter().filter(checks_it).collect();
        let count = |evidence| {
            if evidence == Evidence::Proved && !proof_is_whole {
                return 0;
            }
            let of_kind = rows.iter().filter(|row| row.check.listing.evidence == evidence);
            of_kind.filter(|row| row.explored().is_some()).count()
        };
        let strongest = match STRENGTHS.into_iter().find(|&evidence| count(evidence) > 0) {
            _ if rows.iter().any(|row| row.failure().is_some()) => "FAILED".to_owned(),
            Some(Evidence::Proved) => "proved, any size".to_owned(),
            Some(evidence) => evidence.to_string(),
            None if rows.iter().any(|row| row.explored().is_some()) => "part of a proof".to_owned(),
            None => "not run".to_owned(),
        };
        let passed = STRENGTHS.map(|evidence| (evidence, count(evidence))).into();
        let models = rows.iter().map(|row| row.check.id()).collect();
        Standing { guarantee, title, strongest, passed, models }
    };
    Ok(project.guarantees()?.into_iter().map(standing).collect())
}

pub fn print_guarantees(standings: &[Standing]) {
    let mut table = Table::new();
    let header = ["guarantee", "strongest evidence"].map(String::from);
    table.set_header(header.into_iter().chain(STRENGTHS.map(|evidence| evidence.to_string())));
    for Standing { guarantee, title, strongest, passed, .. } in standings {
        let cells = [format!("{:<3} {title}", guarantee.to_string()), strongest.clone()];
        let counts = passed.values().map(|&n| if n == 0 { "-".to_owned() } else { n.to_string() });
        table.add_row(cells.into_iter().chain(counts));
    }
    print_table(table, 2);
    println!("The numbers count models.\n{LEGEND}\n");
}

pub fn print_models(rows: &[Row]) {
    let mut table = Table::new();
    table.set_header(["model", "size", "faults", "checks", "evidence", "executions", "seconds"]);
    for Row { check, outcome } in rows {
        if let Outcome::Passed { explored, seconds } = outcome {
            table.add_row([
                check.id(),
                &explored.size,
                &check.listing.faults,
                &guarantees(check),
                &check.listing.evidence.to_string(),
                &HumanCount(explored.executions).to_string(),
                &format!("{seconds:.1}"),
            ]);
        }
    }
    print_table(table, 5);
}

pub fn print_totals(rows: &[Row], time: Duration) {
    let mut totals: BTreeMap<(Checker, Evidence), (usize, u64)> = BTreeMap::new();
    for row in rows {
        if let Some(explored) = row.explored() {
            let kind = (row.check.listing.checker, row.check.listing.evidence);
            let (models, executions) = totals.entry(kind).or_default();
            *models += 1;
            *executions += explored.executions;
        }
    }
    for (&(checker, evidence), &(models, executions)) in &totals {
        let unit = match checker {
            Checker::Solver => "queries",
            Checker::Search => "states",
            Checker::Source => "files",
            _ => "executions",
        };
        println!("{checker}, {evidence}: {models} models, {} {unit}", HumanCount(executions));
    }
    let was_missing = |tool| {
        rows.iter().any(|row| matches!(row.outcome, Outcome::NotRun { reason } if reason == tool))
    };
    if was_missing(NO_SOLVER) {
        println!("proof: not run, as {NO_SOLVER}. Nothing is proved. Install z3 or cvc5.");
    }
    if was_missing(NO_CLIPPY) {
        println!("lints: not run, as {NO_CLIPPY}.");
    }
    let passed: usize = totals.values().map(|&(models, _)| models).sum();
    println!("Total: {passed} models passed in {:.0} s.", time.as_secs_f64());
}

pub fn list(checks: &[&Check]) {
    for check in checks {
        println!("{} [{}] {}", check.id(), check.program, guarantees(check));
    }
}

fn guarantees(check: &Check) -> String {
    Vec::from_iter(check.listing.guarantees.iter().map(Guarantee::to_string)).join(" ")
}

/// The columns from `first_number` on are aligned to the right.
pub fn print_table(mut table: Table, first_number: usize) {
    table.load_style(presets::NOTHING);
    for column in table.column_iter_mut().skip(first_number) {
        column.set_cell_alignment(CellAlignment::Right);
    }
    println!("{}\n", table.trim_fmt());
}
