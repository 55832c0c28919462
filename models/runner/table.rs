//! The report of a passing run.

use std::time::Duration;

use comfy_table::{presets, CellAlignment, Table};
use indicatif::HumanCount;
use model::{Checker, Explored, Model};

pub struct Row<'a> {
    pub model: &'a Model,
    pub explored: Explored,
    pub time: Duration,
}

const HEADER: [&str; 9] =
    ["family", "model", "checker", "size", "faults", "checks", "search", "executions", "seconds"];

const LEGEND: &str = "\
size    The most workers, callers and tasks. For stateright, the caps on workers and submitters.
faults  The most in one execution. A wait's is a timeout, or a spurious, late or out-of-turn wake-up.
checks  The guarantees in docs/guarantees.md. Real threads cannot see held locks or unjoined threads.
search  loom tries every interleaving of a race, from the one state that its set-up leaves.
        stateright visits every state within its caps. docs/models.md has the details.";

pub fn print(mut rows: Vec<Row>, time: Duration) {
    rows.sort_by_key(|Row { model, .. }| (model.family, &model.name, model.checker));
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(HEADER);
    for Row { model, explored, time } in &rows {
        table.add_row([
            model.family,
            &model.name,
            &model.checker.to_string(),
            &explored.size,
            &model.faults,
            model.guarantees,
            model.coverage(),
            &HumanCount(explored.executions).to_string(),
            &format!("{:.1}", time.as_secs_f64()),
        ]);
    }
    table.column_iter_mut().skip(7).for_each(|it| it.set_cell_alignment(CellAlignment::Right));
    println!("{}\n\n{LEGEND}\n", table.trim_fmt());

    let kind = |row: &Row| (row.model.checker, row.model.coverage());
    rows.sort_by_key(kind);
    for rows in rows.chunk_by(|a, b| kind(a) == kind(b)) {
        let (checker, coverage) = kind(&rows[0]);
        let total = HumanCount(rows.iter().map(|row| row.explored.executions).sum());
        let unit = if checker == Checker::Stateright { "states" } else { "executions" };
        println!("{checker}: {} models, {total} {unit}, {coverage}", rows.len());
    }
    println!("Total: {} models passed in {:.0} s.", rows.len(), time.as_secs_f64());
}
