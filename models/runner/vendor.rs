//! `just vendor`: writes or upgrades a copy that builds, and runs its models, on its own.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use toml_edit::{DocumentMut, table, value};

use crate::project::{CHECKED, Files, Project, hashes, sha256};

/// Names each file that is copied, one to a line. [`contents`] adds two of its own.
const LIST: &str = "models/vendored.txt";
const HOW_TO_UPDATE: &str = "`just list-vendored` writes it from the files that git tracks";

/// The list is of the tracked files among these and in [`CHECKED`].
const ALSO_COPIED: &[&str] = &[
    ".cargo/config.toml",
    ".gitignore",
    "CHANGELOG.md",
    "Cargo.toml",
    "LICENSE-APACHE",
    "LICENSE-MIT",
    "clippy.toml",
    "docs/design.md",
    "docs/guarantees.md",
    "docs/guide.md",
    "docs/vendoring.md",
    "docs/verification.md",
    "rustfmt.toml",
];

const SUMS: &str = "SHA256SUMS";

/// Writes a self-contained copy of the source, its guarantees and its models, or upgrades one
#[derive(clap::Args)]
pub struct Args {
    /// A directory that is new, is empty or holds an earlier copy
    dir: PathBuf,
}

pub fn run(project: &Project, Args { dir }: &Args) -> Result<()> {
    let files = contents(project)?;
    let copy = Project { root: dir.clone(), cargo_options: Vec::new() };
    replace(&copy, &files).with_context(|| format!("cannot vendor into {}", dir.display()))?;
    println!("Wrote {} files to {}, and their hashes.", files.len(), dir.display());
    println!("Check it there with `sha256sum -c {SUMS}` and `just check-models`.");
    Ok(())
}

pub fn print_list(project: &Project) -> Result<()> {
    let arguments = [&["-c", "core.quotePath=false", "ls-files"], CHECKED, ALSO_COPIED].concat();
    duct::cmd("git", arguments).dir(&project.root).run().context("git fails")?;
    Ok(())
}

/// Reads the files on the list, and warns of any beside them.
fn listed(project: &Project) -> Result<Files> {
    let list = fs::read_to_string(project.root.join(LIST));
    let list = list.with_context(|| format!("cannot read {LIST}"))?;
    let mut others = project.names(&[CHECKED, ALSO_COPIED].concat())?;
    for name in list.lines() {
        ensure!(others.remove(name), "{LIST} names {name:?}, which is missing; {HOW_TO_UPDATE}");
    }
    for name in others {
        eprintln!("Left out {name:?}, which is not in {LIST}; {HOW_TO_UPDATE}.");
    }
    project.read(&Vec::from_iter(list.lines()))
}

fn contents(project: &Project) -> Result<Files> {
    let mut files = listed(project)?;
    let manifest = files.get("Cargo.toml").with_context(|| format!("{LIST} lacks Cargo.toml"))?;
    let mut manifest: DocumentMut = str::from_utf8(manifest)?.parse()?;
    detach(&mut manifest);
    files.insert("Cargo.toml".into(), manifest.to_string().into());
    files.insert("COMMIT".into(), format!("{}\n", project.commit()?).into());
    files.insert("justfile".into(), "import 'models/recipes.just'\n".into());
    Ok(files)
}

/// Fits the manifest for someone else's workspace, where a path dependency becomes a member.
fn detach(manifest: &mut DocumentMut) {
    // A member may not be a workspace, and its dev-dependencies would enter the lock file.
    for section in ["workspace", "dev-dependencies", "example", "test"] {
        manifest.remove(section);
    }
    if let Some(targets) = manifest.get_mut("target").and_then(|it| it.as_table_like_mut()) {
        for (_, target) in targets.iter_mut() {
            target.as_table_like_mut().map(|target| target.remove("dev-dependencies"));
        }
    }
    // The examples in the documentation need them.
    manifest["lib"].or_insert(table())["doctest"] = value(false);
}

/// Changes nothing unless every file that it would overwrite or remove is as it was vendored.
fn replace(copy: &Project, files: &Files) -> Result<()> {
    let (old, new) = (recorded(&copy.root)?, hashes(files));
    let mut edited = Vec::new();
    for name in BTreeSet::from_iter(old.keys().chain(new.keys())) {
        let path = copy.root.join(name);
        if path.exists() {
            let hash = sha256(&fs::read(path).with_context(|| format!("cannot read {name}"))?);
            if old.get(name) != Some(&hash) && new.get(name) != Some(&hash) {
                edited.push(name.as_str());
            }
        }
    }
    ensure!(edited.is_empty(), "that would lose the local edits of:\n  {}", edited.join("\n  "));

    let dropped =
        old.keys().filter(|name| !new.contains_key(*name)).map(|name| copy.root.join(name));
    for path in dropped.filter(|path| path.exists()) {
        fs::remove_file(&path)?;
        // This removes only the directories that are now empty.
        let mut parents = path.ancestors().skip(1).take_while(|parent| *parent != copy.root);
        parents.try_for_each(fs::remove_dir).ok();
    }
    files.iter().try_for_each(|(name, contents)| copy.write(name, contents))?;
    let sums: String = new.iter().map(|(name, hash)| format!("{hash}  {name}\n")).collect();
    copy.write(SUMS, sums.as_bytes())
}

/// The hashes of an earlier copy, by file. There are none if the directory is new or empty.
fn recorded(dir: &Path) -> Result<BTreeMap<String, String>> {
    fs::create_dir_all(dir)?;
    if fs::read_dir(dir)?.next().is_none() {
        return Ok(BTreeMap::new());
    }
    let earlier = dir.join(SUMS).exists() && dir.join("models/Cargo.toml").exists();
    ensure!(earlier, "it is neither empty nor an earlier copy, which has {SUMS} and models/");
    let entry = |line: &str| {
        let (hash, name) = line.split_once("  ").with_context(|| format!("{SUMS} has {line:?}"))?;
        let inside = Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
        ensure!(inside, "{SUMS} names {name:?}, which is outside the copy");
        Ok((name.to_owned(), hash.to_owned()))
    };
    fs::read_to_string(dir.join(SUMS))?.lines().map(entry).collect()
}
