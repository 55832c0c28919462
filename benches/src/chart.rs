//! The chart in the docs.

use std::path::Path;

use anyhow::Result;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::measure::Row;
use crate::stats::Standing;

/// One bar for each ratio, from 1x, on a logarithmic axis.
pub fn draw(path: &Path, rows: &[Row]) -> Result<()> {
    let bars: Vec<(&str, f64)> = rows
        .iter()
        .rev()
        .filter_map(|row| Some((row.name.as_str(), row.fastest_peer()?.ratio.median)))
        .collect();
    let logs = || bars.iter().map(|(_, ratio)| ratio.log2());
    let (low, high) = (logs().fold(0.0, f64::min) - 0.5, logs().fold(1.0, f64::max) + 0.5);
    let top = bars.len() as f64;

    let root = SVGBackend::new(path, (860, 110 + 20 * bars.len() as u32)).into_drawing_area();
    root.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&root)
        .caption("The best peer's cost over selvedge's", ("sans-serif", 22))
        .margin(14)
        .margin_left(250)
        .x_label_area_size(44)
        .build_cartesian_2d(low.floor()..high.ceil(), 0.0..top)?;
    chart
        .configure_mesh()
        .disable_y_mesh()
        .max_light_lines(0)
        .x_labels((high.ceil() - low.floor()) as usize + 1)
        .x_label_formatter(&|log| format!("{}x", (log.exp2() * 1e3).round() / 1e3))
        .x_desc("Blue is ahead, orange is behind, and grey is level, within 5%")
        .label_style(("sans-serif", 15))
        .draw()?;

    let font = |side| TextStyle::from(("sans-serif", 15)).pos(Pos::new(side, VPos::Center));
    for (line, (name, ratio)) in bars.iter().enumerate() {
        let (x, y) = (ratio.log2(), line as f64 + 0.5);
        let colour = match Standing::of(*ratio) {
            Standing::Ahead => RGBColor(0, 114, 178),
            Standing::Level => RGBColor(150, 150, 150),
            Standing::Behind => RGBColor(213, 94, 0),
        };
        chart.draw_series([Rectangle::new([(0.0, y - 0.35), (x, y + 0.35)], colour.filled())])?;
        let (left, middle) = chart.backend_coord(&(low.floor(), y));
        root.draw_text(name, &font(HPos::Right), (left - 8, middle))?;
        let (right, _) = chart.backend_coord(&(x.max(0.0), y));
        root.draw_text(&format!("{ratio:.2}x"), &font(HPos::Left), (right + 5, middle))?;
    }
    Ok(root.present()?)
}

#[test]
fn each_case_with_a_ratio_gets_a_labelled_bar() -> Result<()> {
    let (cases, file) = (crate::cases::all(), tempfile::NamedTempFile::new()?);
    draw(file.path(), &crate::measure::with_every_peer_twice_as_fast(&cases))?;
    let chart = std::fs::read_to_string(file.path())?;
    assert!(chart.contains("results/map-wide") && chart.contains("0.50x"));
    assert!(!chart.contains("cpu/idle"));
    Ok(())
}
