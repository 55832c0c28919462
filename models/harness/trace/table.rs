//! Draws the rows, with a column for each thread and for each part of the state.

use std::collections::BTreeMap;

use super::rows::Row;
use super::words::Names;

/// A trace with more rows than this is cut.
const LONG: usize = 60;
/// A cut trace keeps this many rows from its end,
const RECENT: usize = 30;
/// and this many of the last rows of each thread that failed or is blocked.
const LAST_OF_A_CULPRIT: usize = 6;

pub(super) fn draw(rows: Vec<Row>, names: &Names, culprits: &[usize]) -> String {
    let kept = keep(&rows, culprits);
    let shown = || rows.iter().zip(&kept).filter(|&(_, &kept)| kept).map(|(row, _)| row);
    let threads = distinct(shown().map(|row| row.thread));
    let headings = distinct(rows.iter().flat_map(|row| &row.state).map(|&(heading, _)| heading));

    let mut table = comfy_table::Table::new();
    table.load_style(comfy_table::presets::NOTHING);
    let header = threads.iter().map(|&thread| names.threads[thread].as_str());
    table.set_header(header.chain(headings.iter().copied()).map(str::to_uppercase));

    let (mut unshown, mut last_shown) = (BTreeMap::new(), BTreeMap::new());
    let mut cut = 0;
    for (row, kept) in rows.iter().zip(kept.iter()) {
        unshown.extend(row.state.iter().map(|(heading, value)| (heading, value.as_str())));
        if !kept {
            cut += 1;
            continue;
        }
        if cut > 0 {
            table.add_row([format!("({} more)", std::mem::take(&mut cut))]);
        }
        let steps = threads.iter().map(|&at| if at == row.thread { &*row.text } else { "" });
        let state = headings.iter().map(|heading| {
            let value = unshown.remove(heading);
            value.filter(|&value| last_shown.insert(heading, value) != Some(value)).unwrap_or("")
        });
        table.add_row(steps.chain(state).map(printable).collect::<Vec<_>>());
    }
    table.trim_fmt()
}

/// Which rows to show. In a long trace: the end, the faults, and what the culprits did last.
fn keep(rows: &[Row], culprits: &[usize]) -> Vec<bool> {
    let is_kept = |(at, row): (usize, &Row)| {
        let mut later = rows[at + 1..].iter().filter(|later| later.thread == row.thread);
        rows.len() <= LONG
            || rows.len() - at <= RECENT
            || row.is_fault
            || culprits.contains(&row.thread) && later.nth(LAST_OF_A_CULPRIT - 1).is_none()
    };
    rows.iter().enumerate().map(is_kept).collect()
}

/// Each item once, in the order of their first appearance.
fn distinct<T: PartialEq>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut seen = Vec::new();
    for item in items {
        if !seen.contains(&item) {
            seen.push(item);
        }
    }
    seen
}

/// A note must not break the table or command the terminal.
fn printable(text: &str) -> String {
    let escape = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.into() };
    text.chars().map(escape).collect()
}
