//! The rows as Markdown, for the terminal and the docs alike.

use comfy_table::{presets::ASCII_MARKDOWN, Table};
use sysinfo::{CpuRefreshKind, RefreshKind, System};

use crate::cases::{cores, Feature};
use crate::measure::Row;
use crate::roster::{Entry, ROSTER};
use crate::stats::{Figure, Verdict};
use crate::targets::judge;

/// Each section's name, as in its markers, and its text.
pub fn sections(rows: &[Row], rounds: usize) -> [(&'static str, String); 4] {
    let groups = rows.chunk_by(|a, b| a.case.group == b.case.group);
    [
        ("hardware", hardware(rounds)),
        ("tables", groups.map(group).collect::<Vec<_>>().join("\n\n")),
        ("losses", losses(rows)),
        ("targets", targets(rows)),
    ]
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

fn group(rows: &[Row]) -> String {
    let header = ["Case"].into_iter().chain(ROSTER.iter().map(|entry| entry.name)).chain(["Ratio"]);
    let lines = rows.iter().map(|row| {
        let costs = ROSTER.iter().map(|entry| cell(row, entry));
        let ratio = row.ratio().map(|(peer, ratio)| format!("{} {peer}", ratio.as_ratio()));
        [row.name.clone()].into_iter().chain(costs).chain(ratio).collect()
    });
    let title = rows[0].case.group.title();
    format!("### {title}\n\n{}{}", table(header, lines), like_for_like(rows).unwrap_or_default())
}

fn cell(row: &Row, entry: &Entry) -> String {
    let Some(cost) = row.cost(entry.name) else { return "-".to_owned() };
    let share = row.case.ideal().map(|ideal| format!(" ({:.0}%)", 100.0 * ideal / cost.value));
    let mark = if entry.lacks(row.case) { " †" } else { "" };
    format!("{cost}{}{mark}", share.unwrap_or_default())
}

fn like_for_like(rows: &[Row]) -> Option<String> {
    let ratios: Vec<Figure> = rows
        .iter()
        .filter(|row| row.case.needs() == Some(Feature::Bounded))
        .filter_map(|row| Some(row.ratio_among(|peer| !peer.lacks(row.case))?.1))
        .collect();
    let mean = Figure::geometric_mean(&ratios)?.as_ratio();
    Some(format!("\n\nThe bounded cases, against bounded peers alone: geometric mean {mean}."))
}

fn losses(rows: &[Row]) -> String {
    let loss = |row: &Row| {
        let (peer, ratio) = row.ratio_among(|_| row.ratio().is_some())?;
        let mark = ROSTER.iter().any(|entry| entry.name == peer && entry.lacks(row.case));
        let (mark, lead) = (if mark { " †" } else { "" }, 1.0 / ratio.value);
        (ratio.at_least(1.0) == Verdict::Missed)
            .then(|| format!("- `{}`: {peer}{mark} is ahead, by {lead:.2}x.", row.name))
    };
    let losses: Vec<String> = rows.iter().filter_map(loss).collect();
    if losses.is_empty() {
        return "No peer is ahead by more than the spread.".to_owned();
    }
    losses.join("\n")
}

fn targets(rows: &[Row]) -> String {
    let lines = judge(rows).into_iter().map(|outcome| {
        let verdict = format!("{:?}", outcome.verdict).to_lowercase();
        vec![outcome.target.to_owned(), outcome.measured, verdict]
    });
    table(["Target", "Measured", "Verdict"], lines)
}
