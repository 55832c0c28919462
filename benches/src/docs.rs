//! The generated parts of docs/performance.md.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

pub fn write(path: &Path, sections: &[(&str, String)]) -> Result<()> {
    let name_the_file = || path.display().to_string();
    let mut page = fs::read_to_string(path).with_context(name_the_file)?;
    for (name, text) in sections {
        page = splice(&page, name, text).with_context(name_the_file)?;
    }
    fs::write(path, page).with_context(name_the_file)
}

fn splice(page: &str, name: &str, text: &str) -> Result<String> {
    let (begin, end) = (format!("<!-- begin {name} -->"), format!("<!-- end {name} -->"));
    let (before, rest) = page.split_once(&begin).with_context(|| format!("no {begin}"))?;
    let (_, after) = rest.split_once(&end).with_context(|| format!("no {end}"))?;
    Ok(format!("{before}{begin}\n\n{text}\n\n{end}{after}"))
}

#[test]
fn splicing_replaces_only_what_the_markers_enclose() {
    let page = splice("a <!-- begin x -->old<!-- end x --> b", "x", "new").unwrap();
    assert_eq!(page, "a <!-- begin x -->\n\nnew\n\n<!-- end x --> b");
    assert!(splice("<!-- end x --><!-- begin x -->", "x", "new").is_err());
}

#[test]
fn the_page_has_a_place_for_every_section() -> Result<()> {
    let (cases, page) = (crate::cases::all(), tempfile::NamedTempFile::new()?);
    fs::write(&page, include_str!("../../docs/performance.md"))?;
    let rows = crate::measure::with_every_peer_twice_as_fast(&cases);
    let sections = crate::report::sections(&rows, 1);
    write(page.path(), &sections)?;
    let page = fs::read_to_string(&page)?;
    assert!(sections.iter().all(|(_, text)| page.contains(text)));
    Ok(())
}
