//! The job itself: one thread walks the tree and prints, while the pool reads the files.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use selvedge::Pool;
use walkdir::{DirEntry, WalkDir};

type Found = Result<DirEntry, walkdir::Error>;

#[derive(Debug, Default, PartialEq)]
pub struct Totals {
    pub files: u64,
    pub bytes: u64,
    pub skipped: u64,
    pub unreadable: u64,
}

enum Finding {
    File { crc: u32, bytes: u64 },
    Skipped,
    Unreadable(io::Error),
}

/// Everything under `root` but the directories themselves. Links below it are not followed.
///
/// The walk streams each directory, in the OS's order: sorting would hold it all in memory.
pub fn walk(root: &Path) -> impl Iterator<Item = Found> + use<> {
    let entries = WalkDir::new(root).into_iter();
    entries.filter(|found| !found.as_ref().is_ok_and(|entry| entry.file_type().is_dir()))
}

/// Writes one line for each entry, in the order given. `map` takes entries only as fast as their
/// results are used, so the size of the tree does not matter.
pub fn checksum(
    entries: impl Iterator<Item = Found>,
    mut out: impl Write,
) -> anyhow::Result<Totals> {
    let pool = Pool::builder().name("checksum").build()?;
    let mut totals = Totals::default();
    for result in pool.map(entries, examine) {
        // `{path:?}` escapes newlines, terminal controls and bytes that are not UTF-8.
        let (path, finding) = result?;
        match finding {
            Finding::File { crc, bytes } => {
                totals.files += 1;
                totals.bytes += bytes;
                writeln!(out, "{crc:08x} {path:?}")?;
            }
            Finding::Skipped => {
                totals.skipped += 1;
                writeln!(out, "skipped {path:?}: not a regular file")?;
            }
            Finding::Unreadable(error) => {
                totals.unreadable += 1;
                writeln!(out, "unreadable {path:?}: {error}")?;
            }
        }
    }
    Ok(totals)
}

fn examine(found: Found) -> (PathBuf, Finding) {
    match found {
        Ok(entry) if entry.file_type().is_file() => {
            let finding = read(entry.path()).unwrap_or_else(Finding::Unreadable);
            (entry.into_path(), finding)
        }
        // Opening a FIFO would wait for a writer, and a device may never end.
        Ok(entry) => (entry.into_path(), Finding::Skipped),
        Err(error) => {
            // Only the cause is kept, since walkdir's own message has the path unescaped.
            let path = error.path().map(Path::to_owned).unwrap_or_default();
            (
                path,
                Finding::Unreadable(error.into_io_error().unwrap_or(io::ErrorKind::Other.into())),
            )
        }
    }
}

fn read(path: &Path) -> io::Result<Finding> {
    let mut crc = Crc(crc32fast::Hasher::new());
    let bytes = io::copy(&mut File::open(path)?, &mut crc)?;
    Ok(Finding::File { crc: crc.0.finalize(), bytes })
}

/// Lets `io::copy` feed the hasher, one small buffer at a time.
struct Crc(crc32fast::Hasher);

impl Write for Crc {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
