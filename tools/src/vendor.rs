//! `just vendor`: writes a copy of the crate that builds, and runs its models, on its own.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{ensure, Context, Result};
use pulldown_cmark::{Event, Parser, Tag};
use sha2::{Digest, Sha256};
use toml_edit::{table, value, DocumentMut};
use walkdir::WalkDir;

use crate::scratch::project;

/// The copy holds these, and whatever its pages link to.
const WANTED: [&str; 12] = [
    ".cargo/config.toml",
    ".gitignore",
    "Cargo.toml",
    "LICENSE-APACHE",
    "LICENSE-MIT",
    "clippy.toml",
    "docs/assumptions.md",
    "docs/guarantees.md",
    "docs/vendoring.md",
    "models",
    "rustfmt.toml",
    "src",
];

/// Writes a self-contained copy: source, licences, guarantees, assumptions and models
#[derive(clap::Args)]
pub struct Args {
    /// A directory that is empty or does not exist
    dir: PathBuf,
}

/// Each file's contents, by its path in the copy, written with `/`.
type Files = BTreeMap<String, Vec<u8>>;

pub fn run(Args { dir }: &Args) -> Result<()> {
    let mut files = gather(project(), &WANTED)?;
    let mut manifest: DocumentMut = str::from_utf8(&files["Cargo.toml"])?.parse()?;
    detach(&mut manifest);
    let version = manifest["package"]["version"].as_str().context("Cargo.toml has no version")?;
    files.insert("Cargo.toml".into(), manifest.to_string().into());
    files.insert("VERSION".into(), format!("selvedge {version}\n").into());
    files.insert("SHA256SUMS".into(), checksums(&files).into());
    write(&files, dir).with_context(|| format!("cannot vendor into {}", dir.display()))?;
    println!("Wrote selvedge {version} to {}: {} files.", dir.display(), files.len());
    println!("Check it there with `sha256sum -c SHA256SUMS` and `cargo check-models`.");
    Ok(())
}

/// Reads the wanted files and directories, less their builds, and follows each page's links.
fn gather(root: &Path, wanted: &[&str]) -> Result<Files> {
    let root = root.canonicalize()?;
    let mut pending: Vec<PathBuf> = wanted.iter().map(|path| root.join(path)).collect();
    let mut files = Files::new();
    while let Some(next) = pending.pop() {
        for entry in WalkDir::new(next).into_iter().filter_entry(|e| e.file_name() != "target") {
            let path = entry?.into_path();
            let name = path.strip_prefix(&root)?.to_string_lossy().replace('\\', "/");
            if path.is_dir() || files.contains_key(&name) {
                continue;
            }
            let contents = fs::read(&path).with_context(|| format!("cannot read {name}"))?;
            if name.ends_with(".md") {
                for link in links(str::from_utf8(&contents)?) {
                    let linked = path.with_file_name(&link).canonicalize().ok();
                    pending.push(linked.filter(|linked| linked.starts_with(&root)).with_context(
                        || format!("{name} links to {link}, which is not in the project"),
                    )?);
                }
            }
            files.insert(name, contents);
        }
    }
    Ok(files)
}

/// The relative paths that a page links to or shows.
fn links(page: &str) -> impl Iterator<Item = String> + '_ {
    let paths = Parser::new(page).filter_map(|event| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
            dest_url.split('#').next().map(str::to_owned)
        }
        _ => None,
    });
    paths.filter(|path| !path.is_empty() && !path.contains(':'))
}

/// Fits the manifest for someone else's workspace, where a path dependency becomes a member.
fn detach(manifest: &mut DocumentMut) {
    // A member with a `[workspace]` of its own is an error: "multiple workspace roots".
    manifest.remove("workspace");
    // A member's dev-dependencies enter the lock file. The doc examples need them, and so may a
    // test or an example that a page links to.
    manifest.remove("dev-dependencies");
    manifest["lib"].or_insert(table())["doctest"] = value(false);
    manifest["package"]["autotests"] = value(false);
    manifest["package"]["autoexamples"] = value(false);
}

fn checksums(files: &Files) -> String {
    files.iter().map(|(name, bytes)| format!("{:x}  {name}\n", Sha256::digest(bytes))).collect()
}

fn write(files: &Files, dir: &Path) -> Result<()> {
    fs::create_dir_all(dir)?;
    ensure!(fs::read_dir(dir)?.next().is_none(), "it is not empty; name a new or empty directory");
    for (name, contents) in files {
        let path = dir.join(name);
        fs::create_dir_all(path.parent().context("a file has a directory")?)?;
        fs::write(path, contents).with_context(|| format!("cannot write {name}"))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use tempfile::{tempdir, TempDir};

    use super::*;

    fn files(entries: &[(&str, &str)]) -> Files {
        entries.iter().map(|&(name, text)| (name.into(), text.into())).collect()
    }

    fn tree(entries: &[(&str, &str)]) -> TempDir {
        let dir = tempdir().unwrap();
        write(&files(entries), dir.path()).unwrap();
        dir
    }

    #[test]
    fn links_are_followed_and_builds_are_left() {
        let root = tree(&[
            ("docs/a.md", "[b](b.md#part) [here](#top) [web](https://example.com) `[no](c.md)`"),
            ("docs/b.md", "[back](a.md) ![chart](../chart.svg)"),
            ("docs/c.md", ""),
            ("chart.svg", ""),
            ("models/lib.rs", ""),
            ("models/target/lib.rlib", ""),
        ]);
        let copied = gather(root.path(), &["docs/a.md", "models"]).unwrap();
        let names: Vec<_> = copied.keys().collect();
        assert_eq!(names, ["chart.svg", "docs/a.md", "docs/b.md", "models/lib.rs"]);
    }

    #[test]
    fn a_link_that_the_copy_could_not_keep_is_an_error() {
        let root = tree(&[("in/a.md", "[](gone.md)"), ("in/b.md", "[](../out)"), ("out", "")]);
        let error = |page| gather(&root.path().join("in"), &[page]).unwrap_err().to_string();
        assert_eq!(error("a.md"), "a.md links to gone.md, which is not in the project");
        assert_eq!(error("b.md"), "b.md links to ../out, which is not in the project");
    }

    #[test]
    fn a_directory_in_use_is_refused_and_left_alone() {
        let dir = tree(&[(".hidden", "theirs")]);
        let error = write(&files(&[(".hidden", "ours"), ("new", "")]), dir.path()).unwrap_err();
        assert!(error.to_string().contains("not empty"), "{error}");
        assert_eq!(gather(dir.path(), &[""]).unwrap(), files(&[(".hidden", "theirs")]));
    }

    /// The digest is the first example in FIPS 180.
    #[test]
    fn checksums_are_in_the_form_of_sha256sum() {
        let digest = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
        assert_eq!(checksums(&files(&[("a/b c", "abc")])), format!("{digest}  a/b c\n"));
    }

    #[test]
    fn the_copy_records_every_file_and_has_no_workspace() {
        let parent = tempdir().unwrap();
        let dir = parent.path().join("not yet/made");
        run(&Args { dir: dir.clone() }).unwrap();

        let mut copy = gather(&dir, &[""]).unwrap();
        let recorded = String::from_utf8(copy.remove("SHA256SUMS").unwrap()).unwrap();
        assert_eq!(recorded, checksums(&copy));
        assert_eq!(gather(&dir, &["src"]).unwrap(), gather(project(), &["src"]).unwrap());

        let manifest: DocumentMut = str::from_utf8(&copy["Cargo.toml"]).unwrap().parse().unwrap();
        assert!(!manifest.contains_key("workspace") && !manifest.contains_key("dev-dependencies"));
        let version = manifest["package"]["version"].as_str().unwrap();
        assert_eq!(copy["VERSION"], format!("selvedge {version}\n").as_bytes());
    }
}
