//! The targets, judged from the rows. One with no row in the run is left out.

use crate::cases::Group;
use crate::measure::Row;
use crate::roster::RAYON;
use crate::stats::{Figure, Verdict};

pub struct Outcome {
    pub target: &'static str,
    pub measured: String,
    pub verdict: Verdict,
}

/// A row's name, and its ratio.
type Named<'a> = (&'a str, Figure);

pub fn judge(rows: &[Row]) -> Vec<Outcome> {
    let ratios = |group| pick(rows, group, |row| Some(row.ratio()?.1));
    let scaled = pick(rows, Group::Scale, |row| {
        let base = row.case.base()?;
        Some(rows.iter().find(|other| other.name == base)?.subject().over(row.subject()))
    });
    let trickle = pick(rows, Group::Trickle, |row| Some(row.cost(RAYON)?.over(row.subject())));
    let tiny = ratios(Group::Execute);
    [
        mean("Tiny tasks: geometric mean at least 2x", &tiny, 2.0),
        worst("Tiny tasks: none below 1.5x", &tiny, 1.5),
        worst("Results: 2x the fastest pool with handles", &ratios(Group::Handles), 2.0),
        worst("One at a time: level with the best peer", &ratios(Group::Latency), 1.0),
        worst("Longer tasks: level with the best peer", &ratios(Group::Grain), 1.0),
        worst("Other settings: no cliff, so none below 0.5x", &ratios(Group::Variant), 0.5),
        worst("Ten times the size: flat, so 0.8x its own base speed", &scaled, 0.8),
        idle("Idle: no CPU, so under 100 µs per second", rows, 100.0),
        worst("One task per millisecond: no more CPU than rayon", &trickle, 1.0),
    ]
    .into_iter()
    .flatten()
    .collect()
}

fn pick<'a>(
    rows: &'a [Row],
    group: Group,
    ratio: impl Fn(&Row) -> Option<Figure>,
) -> Vec<Named<'a>> {
    let rows = rows.iter().filter(|row| row.case.group == group);
    rows.filter_map(|row| Some((row.name.as_str(), ratio(row)?))).collect()
}

fn mean(target: &'static str, ratios: &[Named], goal: f64) -> Option<Outcome> {
    let mean = Figure::geometric_mean(&ratios.iter().map(|named| named.1).collect::<Vec<_>>())?;
    let measured = format!("{} over {} cases", mean.as_ratio(), ratios.len());
    Some(Outcome { target, measured, verdict: mean.at_least(goal) })
}

fn worst(target: &'static str, ratios: &[Named], goal: f64) -> Option<Outcome> {
    let (name, ratio) = ratios.iter().min_by(|(_, a), (_, b)| {
        a.at_least(goal).cmp(&b.at_least(goal)).then(a.value.total_cmp(&b.value))
    })?;
    let measured = format!("{} in {name}, the worst of {}", ratio.as_ratio(), ratios.len());
    Some(Outcome { target, measured, verdict: ratio.at_least(goal) })
}

fn idle(target: &'static str, rows: &[Row], limit: f64) -> Option<Outcome> {
    let cost = rows.iter().find(|row| row.case.group == Group::Idle)?.subject();
    let measured = format!("{:.1} µs per second", cost.value);
    Some(Outcome { target, measured, verdict: cost.at_most(limit) })
}

#[test]
fn every_target_can_be_met_and_missed() {
    let cases = crate::cases::all();
    for (ours, expected) in [(10.0, Verdict::Met), (1e4, Verdict::Missed)] {
        let cost = |case: &crate::cases::Case| {
            if case.base().is_some() {
                ours * ours / 20.0
            } else {
                ours
            }
        };
        let outcomes = judge(&crate::measure::against_peers_at_100(&cases, cost));
        assert_eq!(outcomes.iter().map(|it| it.verdict).collect::<Vec<_>>(), [expected; 9]);
    }
}
