//! `vendor`: a first copy, an upgrade, and what both refuse.

use std::fs;

use sha2::{Digest, Sha256};
use toml_edit::DocumentMut;
use walkdir::WalkDir;

use crate::{Expect, Vendored, project, runner};

const LIST: &str = "models/vendored.txt";

fn add(upstream: &Vendored, name: &str, text: &str) {
    upstream.write(name, text);
    upstream.append(LIST, &format!("{name}\n"));
}

fn remove(upstream: &Vendored, name: &str) {
    fs::remove_file(upstream.root().join(name)).unwrap();
    upstream.write(LIST, &upstream.read(LIST).replace(&format!("{name}\n"), ""));
}

/// A line for each file but the list itself, as `sha256sum` would write it.
fn sums(copy: &Vendored) -> Vec<String> {
    let mut lines = Vec::new();
    for path in WalkDir::new(copy.root()).into_iter().map(|entry| entry.unwrap().into_path()) {
        let name = path.strip_prefix(copy.root()).unwrap().to_str().unwrap().replace('\\', "/");
        if path.is_file() && name != "SHA256SUMS" {
            lines
                .push(format!("{}  {name}", hex::encode(Sha256::digest(fs::read(&path).unwrap()))));
        }
    }
    lines.sort();
    lines
}

fn recorded(copy: &Vendored) -> Vec<String> {
    let mut lines = Vec::from_iter(copy.read("SHA256SUMS").lines().map(String::from));
    lines.sort();
    lines
}

#[test]
fn a_copy_records_every_file_and_holds_no_build_chart_or_java() {
    let copy = Vendored::new();
    assert_eq!(recorded(&copy), sums(&copy));
    assert_eq!(copy.read("src/lib.rs"), fs::read_to_string(project().join("src/lib.rs")).unwrap());
    for unwanted in ["target/", ".svg", ".java"] {
        assert!(!copy.read("SHA256SUMS").contains(unwanted), "{unwanted}");
    }
}

#[test]
fn the_list_is_up_to_date() {
    if project().join(".git").exists() {
        let tracked = runner(&project(), &["list-vendored"]).passes();
        let list = fs::read_to_string(project().join(LIST)).unwrap();
        assert!(list.lines().eq(tracked.lines()), "{LIST} is stale: run `just list-vendored`");
    } else {
        let text = Vendored::empty().vendor_from(&project()).passes();
        assert!(!text.contains("Left out"), "{text}");
    }
}

#[test]
fn a_file_that_is_not_listed_is_named_and_left_out() {
    let (upstream, copy) = (Vendored::new(), Vendored::empty());
    let strays = ["src/lib.rs~", "src/scratch.rs", "models/deploy.key"];
    strays.iter().for_each(|name| upstream.write(name, "stray"));
    #[cfg(unix)]
    std::os::unix::fs::symlink("nowhere", upstream.root().join("src/.#lib.rs")).unwrap();

    let text = copy.vendor_from(upstream.root()).passes();
    for name in strays {
        assert!(text.contains(name) && !copy.root().join(name).exists(), "{name}: {text}");
    }
}

#[test]
fn a_listed_file_that_is_missing_stops_the_copy() {
    let (upstream, copy) = (Vendored::new(), Vendored::empty());
    fs::remove_file(upstream.root().join("src/lib.rs")).unwrap();
    copy.vendor_from(upstream.root()).fails_with(r#""src/lib.rs", which is missing"#);
    assert_eq!(fs::read_dir(copy.root()).unwrap().count(), 0);
}

#[test]
fn a_copy_can_be_a_member_of_another_workspace() {
    let manifest = Vendored::new().read("Cargo.toml");
    assert!(!manifest.parse::<DocumentMut>().unwrap().contains_key("workspace"));
    assert!(!manifest.contains("dev-dependencies]"), "{manifest}");
}

#[test]
fn an_upgrade_adds_changes_and_removes_files_and_keeps_the_users_own() {
    let (upstream, copy) = (Vendored::new(), Vendored::empty());
    add(&upstream, "src/old/mod.rs", "");
    copy.vendor_from(upstream.root()).passes();
    copy.write("NOTES", "ours");

    remove(&upstream, "src/old/mod.rs");
    add(&upstream, "src/new.rs", "added");
    upstream.write("src/lib.rs", "changed");
    copy.vendor_from(upstream.root()).passes();

    assert!(!copy.root().join("src/old").exists());
    assert_eq!(
        ["src/new.rs", "src/lib.rs", "NOTES"].map(|it| copy.read(it)),
        ["added", "changed", "ours"]
    );
    fs::remove_file(copy.root().join("NOTES")).unwrap();
    assert_eq!(recorded(&copy), sums(&copy));
}

#[test]
fn an_upgrade_that_would_lose_an_edit_names_it_and_changes_nothing() {
    let (upstream, copy) = (Vendored::new(), Vendored::empty());
    add(&upstream, "src/dropped.rs", "theirs");
    copy.vendor_from(upstream.root()).passes();
    remove(&upstream, "src/dropped.rs");
    add(&upstream, "src/added.rs", "theirs");
    upstream.write("rustfmt.toml", "theirs");

    let edited = ["src/added.rs", "src/dropped.rs", "src/lib.rs"];
    edited.iter().for_each(|name| copy.write(name, "ours"));
    let before = (sums(&copy), recorded(&copy));
    copy.vendor_from(upstream.root()).fails_with(&edited.join("\n  "));
    assert_eq!((sums(&copy), recorded(&copy)), before);
}

#[test]
fn a_directory_in_other_use_is_left_alone() {
    let directory = Vendored::empty();
    directory.write(".hidden", "theirs");
    directory.vendor_from(&project()).fails_with("neither empty nor an earlier copy");
    assert_eq!(fs::read_dir(directory.root()).unwrap().count(), 1);
}

#[test]
fn a_recorded_file_outside_the_copy_is_refused() {
    let copy = Vendored::new();
    copy.append("SHA256SUMS", "0  ../elsewhere\n");
    copy.vendor_from(&project()).fails_with("which is outside the copy");
}
