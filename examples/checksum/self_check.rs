//! Runs the job on small trees whose answers are known.

use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::tree::{Totals, checksum, walk};

/// CRC-32's standard test input, and its checksum.
const DIGITS: &str = "123456789";
const DIGITS_CRC: &str = "cbf43926";

pub fn run() -> Result<()> {
    check("many files, and one larger than any buffer", ordinary_files)?;
    check("an unreadable file and a missing directory", unreadable_files)?;
    #[cfg(unix)]
    check("a FIFO, a link loop and a name with control characters", odd_files)?;
    Ok(())
}

fn check(name: &str, case: fn(&Path) -> Result<()>) -> Result<()> {
    case(tempfile::tempdir()?.path())?;
    println!("ok: {name}");
    Ok(())
}

fn output_for(root: &Path) -> Result<(Totals, String)> {
    let mut out = Vec::new();
    Ok((checksum(walk(root), &mut out)?, String::from_utf8(out)?))
}

fn ordinary_files(root: &Path) -> Result<()> {
    fs::create_dir_all(root.join("a/b"))?;
    for n in 0..300 {
        fs::write(root.join(format!("a/b/{n}")), DIGITS.repeat(n))?;
    }
    fs::write(root.join("large"), DIGITS.repeat(100_000))?;

    let (mut expected, mut bytes) = (String::new(), 0);
    for entry in walk(root) {
        let path = entry?.into_path();
        let contents = fs::read(&path)?;
        expected += &format!("{:08x} {path:?}\n", crc32fast::hash(&contents));
        bytes += contents.len() as u64;
    }
    assert_eq!(output_for(root)?, (Totals { files: 301, bytes, ..Totals::default() }, expected));
    Ok(())
}

fn unreadable_files(root: &Path) -> Result<()> {
    let (kept, doomed) = (root.join("kept"), root.join("doomed"));
    fs::write(&kept, DIGITS)?;
    fs::write(&doomed, DIGITS)?;

    // Permissions do not stop the superuser. A file that vanishes after it is listed stops anyone.
    let listed: Vec<_> = walk(&doomed).chain(walk(&root.join("nowhere"))).collect();
    fs::remove_file(&doomed)?;

    let mut out = Vec::new();
    let totals = checksum(listed.into_iter().chain(walk(root)), &mut out)?;
    assert_eq!(totals, Totals { files: 1, bytes: 9, skipped: 0, unreadable: 2 });
    let out = String::from_utf8(out)?;
    assert!(out.starts_with(&format!("unreadable {doomed:?}: ")), "{out}");
    assert!(out.ends_with(&format!("{DIGITS_CRC} {kept:?}\n")), "{out}");
    Ok(())
}

#[cfg(unix)]
fn odd_files(root: &Path) -> Result<()> {
    assert!(std::process::Command::new("mkfifo").arg(root.join("fifo")).status()?.success());
    std::os::unix::fs::symlink(root, root.join("loop"))?;
    fs::write(root.join("two\nlines\x1b[2J"), DIGITS)?;

    let (totals, out) = output_for(root)?;
    assert_eq!(totals, Totals { files: 1, bytes: 9, skipped: 2, unreadable: 0 });
    assert!(out.contains(r"two\nlines\u{1b}[2J") && out.lines().count() == 3, "{out:?}");
    Ok(())
}
