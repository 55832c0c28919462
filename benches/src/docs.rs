//! The generated parts of docs/performance.md, and its chart.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::measure::Row;
use crate::stats::{Figure, Verdict};

pub fn write(docs: &Path, sections: &[(&str, String)], rows: &[Row]) -> Result<()> {
    let path = docs.join("performance.md");
    let mut page = fs::read_to_string(&path).with_context(|| path.display().to_string())?;
    for (name, text) in sections {
        page = splice(&page, name, text)?;
    }
    fs::write(path, page)?;
    draw(&docs.join("performance.svg"), rows)
}

fn splice(page: &str, name: &str, text: &str) -> Result<String> {
    let (begin, end) = (format!("<!-- begin {name} -->"), format!("<!-- end {name} -->"));
    let (before, rest) = page.split_once(&begin).with_context(|| format!("no {begin}"))?;
    let (_, after) = rest.split_once(&end).with_context(|| format!("no {end}"))?;
    Ok(format!("{before}{begin}\n\n{text}\n\n{end}{after}"))
}

/// One bar for each ratio, from 1x, on a logarithmic axis.
fn draw(path: &Path, rows: &[Row]) -> Result<()> {
    let bars: Vec<(&str, Figure)> =
        rows.iter().rev().filter_map(|row| Some((row.name.as_str(), row.ratio()?.1))).collect();
    let logs = || bars.iter().map(|(_, ratio)| ratio.value.log2());
    let (low, high) = (logs().fold(0.0, f64::min) - 0.5, logs().fold(1.0, f64::max) + 0.5);
    let top = bars.len() as f64;

    let root = SVGBackend::new(path, (860, 110 + 20 * bars.len() as u32)).into_drawing_area();
    root.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&root)
        .caption("selvedge's speed over the fastest peer's", ("sans-serif", 22))
        .margin(14)
        .margin_left(220)
        .x_label_area_size(44)
        .build_cartesian_2d(low.floor()..high.ceil(), 0.0..top)?;
    chart
        .configure_mesh()
        .disable_y_mesh()
        .max_light_lines(0)
        .x_labels((high.ceil() - low.floor()) as usize + 1)
        .x_label_formatter(&|log| format!("{}x", (log.exp2() * 1e3).round() / 1e3))
        .x_desc("Blue is ahead, orange is behind, and grey is level within the spread")
        .label_style(("sans-serif", 15))
        .draw()?;

    let font = |side| TextStyle::from(("sans-serif", 15)).pos(Pos::new(side, VPos::Center));
    for (line, (name, ratio)) in bars.iter().enumerate() {
        let (x, y) = (ratio.value.log2(), line as f64 + 0.5);
        let colour = match ratio.at_least(1.0) {
            Verdict::Met => RGBColor(0, 114, 178),
            Verdict::Level => RGBColor(150, 150, 150),
            Verdict::Missed => RGBColor(213, 94, 0),
        };
        chart.draw_series([Rectangle::new([(0.0, y - 0.35), (x, y + 0.35)], colour.filled())])?;
        let (left, middle) = chart.backend_coord(&(low.floor(), y));
        root.draw_text(name, &font(HPos::Right), (left - 8, middle))?;
        let (right, _) = chart.backend_coord(&(x.max(0.0), y));
        root.draw_text(&format!("{:.2}x", ratio.value), &font(HPos::Left), (right + 5, middle))?;
    }
    Ok(root.present()?)
}

#[test]
fn splicing_replaces_only_what_the_markers_enclose() {
    let page = splice("a <!-- begin x -->old<!-- end x --> b", "x", "new").unwrap();
    assert_eq!(page, "a <!-- begin x -->\n\nnew\n\n<!-- end x --> b");
    assert!(splice("<!-- end x --><!-- begin x -->", "x", "new").is_err());
}

#[test]
fn the_page_has_a_place_for_every_section() -> Result<()> {
    let docs = tempfile::tempdir()?;
    let read = |name| fs::read_to_string(docs.path().join(name));
    fs::write(docs.path().join("performance.md"), include_str!("../../docs/performance.md"))?;
    let cases = crate::cases::all();
    let rows =
        crate::measure::against_peers_at_100(&cases, |case| 50.0 * case.shape.workers as f64);
    let sections = crate::report::sections(&rows, 1);
    write(docs.path(), &sections, &rows)?;
    let page = read("performance.md")?;
    assert!(sections.iter().all(|(_, text)| page.contains(text)));
    assert!(page.contains("- `results/map`: threadpool † is ahead, by 2.00x."));
    assert!(read("performance.svg")?.contains("0.50x"));
    Ok(())
}
