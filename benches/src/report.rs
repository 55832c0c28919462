//! The rows as Markdown, for the terminal and the docs.

use std::collections::BTreeMap;

use comfy_table::{Table, presets::ASCII_MARKDOWN};
use sysinfo::{CpuRefreshKind, RefreshKind, System};

use crate::cases::cores;
use crate::measure::{Cell, Row};
use crate::roster::{Entry, ROSTER, SUBJECT};
use crate::stats::{Standing, geometric_mean};

/// Every figure, in one table for each group.
pub fn tables(rows: &[Row]) -> String {
    let legend = "Each figure is a median over the rounds. A ratio is a cost over selvedge's, and\n\
        the last column has its quartiles. † marks a peer that lacks what the case needs.";
    let tables: Vec<String> = groups(rows).map(group_table).collect();
    format!("{legend}\n\n{}", tables.join("\n\n"))
}

/// What the docs keep: each section's name, as in its markers, and its text.
pub fn sections(rows: &[Row], rounds: usize) -> [(&'static str, String); 3] {
    [("hardware", hardware(rounds)), ("summary", summary(rows)), ("losses", losses(rows))]
}

fn groups<'a, 'c>(rows: &'a [Row<'c>]) -> impl Iterator<Item = &'a [Row<'c>]> {
    rows.chunk_by(|a, b| a.case.group == b.case.group)
}

fn table<'a>(
    header: impl IntoIterator<Item = &'a str>,
    rows: impl IntoIterator<Item = Vec<String>>,
) -> String {
    Table::new().load_style(ASCII_MARKDOWN).set_header(header).add_rows(rows).to_string()
}

fn hardware(rounds: usize) -> String {
    let cpus = RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing());
    let system = System::new_with_specifics(cpus);
    let cpu = system.as_ref().ok().and_then(|system| system.cpus().first());
    let cpu = cpu.map_or("an unknown CPU", |cpu| cpu.brand().trim());
    let (arch, kernel) = (System::cpu_arch(), System::kernel_long_version().unwrap_or_default());
    format!("Measured on {} cores of {cpu} ({arch}), {kernel}. Rounds: {rounds}.", cores())
}

fn group_table(rows: &[Row]) -> String {
    let took_part = |entry: &&Entry| rows.iter().any(|row| row.cell(entry).is_some());
    let entries: Vec<&Entry> = ROSTER.iter().filter(took_part).collect();
    let names = entries.iter().map(|entry| entry.name);
    let header = ["Case", SUBJECT.name].into_iter().chain(names).chain(["Best peer"]);
    let line = |row: &Row| {
        let mut line = vec![row.name.clone(), number(row.cost)];
        for entry in &entries {
            line.push(row.cell(entry).map_or("-".to_owned(), |cell| cost(row, cell)));
        }
        line.extend(row.fastest_peer().map(|peer| format!("{} {}", peer.ratio, peer.entry.name)));
        line
    };
    let group = rows[0].case.group;
    format!("## {}: {}\n\n{}", group.title(), group.unit(), table(header, rows.iter().map(line)))
}

fn cost(row: &Row, cell: &Cell) -> String {
    let ratio =
        if row.has_ratios() { format!(" {:.1}x", cell.ratio.median) } else { String::new() };
    format!("{}{ratio}{}", number(cell.cost), mark(row, cell))
}

fn number(value: f64) -> String {
    let decimals = if value < 10.0 { 2 } else { 0 };
    format!("{value:.decimals$}")
}

fn mark(row: &Row, cell: &Cell) -> &'static str {
    if cell.entry.lacks(row.case) { "†" } else { "" }
}

fn summary(rows: &[Row]) -> String {
    let line = |rows: &[Row]| {
        let peers = rows.iter().filter_map(Row::fastest_peer);
        let ratios: Vec<f64> = peers.map(|peer| peer.ratio.median).collect();
        let lowest = ratios.iter().copied().reduce(f64::min)?;
        Some(vec![
            rows[0].case.group.title().to_owned(),
            ratios.len().to_string(),
            format!("{:.2}x", geometric_mean(&ratios)),
            format!("{lowest:.2}x"),
        ])
    };
    table(["Group", "Cases", "Geometric mean", "Lowest"], groups(rows).filter_map(line))
}

/// For each peer, the cases in which it is furthest ahead of selvedge, and by how much.
fn losses(rows: &[Row]) -> String {
    let mut wins = BTreeMap::<&str, Vec<String>>::new();
    for row in rows {
        let Some(peer) = row.fastest_of_all_peers() else { continue };
        if Standing::of(peer.ratio.median) == Standing::Behind {
            let win = format!("`{}` {:.2}x{}", row.name, 1.0 / peer.ratio.median, mark(row, peer));
            wins.entry(peer.entry.name).or_default().push(win);
        }
    }
    if wins.is_empty() {
        return "No peer is ahead by more than 5%.".to_owned();
    }
    let lines = wins.iter().map(|(peer, cases)| format!("- {peer}: {}.", cases.join(", ")));
    lines.collect::<Vec<_>>().join("\n")
}

#[test]
fn a_peer_that_is_ahead_is_listed_with_its_lead() {
    let cases = crate::cases::all();
    let losses = losses(&crate::measure::with_every_peer_twice_as_fast(&cases));
    assert!(losses.contains("- locked heap: `priority/ranked` 2.00x,"), "{losses}");
    assert!(losses.contains("`results/map-wide` 2.00x†"), "{losses}");
}

#[test]
fn the_docs_stay_short_even_if_every_case_is_lost() {
    let cases = crate::cases::all();
    let sections = sections(&crate::measure::with_every_peer_twice_as_fast(&cases), 1);
    let words: usize = sections.iter().map(|(_, text)| text.split_whitespace().count()).sum();
    assert!(words < 350, "{words} words");
}
