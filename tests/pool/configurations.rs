//! The checks build the pool with all its features or none, on one platform, and with unwinding.
//! That speaks for the other builds only while each `cfg` stays in the few files that need it.

use std::fs;
use std::path::Path;

/// The names that a condition may use, and the paths under `src/` where it may.
const ALLOWED: [(&[&str], &[&str]); 5] = [
    (&["smallbox"], &["jobs/job.rs", "lib.rs"]),
    (&["parking_lot", "selvedge_backend"], &["kernel/sync", "sync"]),
    (&["target_os", "linux", "target_env", "gnu", "musl"], &["kernel/sync/os.rs"]),
    (&["selvedge_observed"], &["kernel/mod.rs", "kernel/monitor.rs", "kernel/pool.rs"]),
    (&["doctest"], &["lib.rs"]),
];

/// The first argument of the call whose opening parenthesis comes just before `text`.
fn first_argument(text: &str) -> &str {
    let mut depth = 0;
    let is_end = |c: char| {
        let is_end = depth == 0 && matches!(c, ',' | ')');
        depth += i32::from(c == '(') - i32::from(c == ')');
        is_end
    };
    text.split(is_end).next().unwrap()
}

/// The names in a file's conditions.
fn names(source: &str) -> Vec<&str> {
    assert!(!source.contains("cfg_select"), "this test cannot read a cfg_select");
    let calls =
        ["cfg(", "cfg!(", "cfg_attr("].into_iter().flat_map(|call| source.split(call).skip(1));
    let words = calls
        .flat_map(|text| first_argument(text).split(|c: char| !c.is_alphanumeric() && c != '_'));
    words.filter(|word| !["", "all", "any", "not", "feature"].contains(word)).collect()
}

/// Each name under `path` that is out of its place.
fn strays(src: &Path, path: &Path) -> Vec<String> {
    if path.is_dir() {
        let entries = fs::read_dir(path).unwrap();
        return entries.flat_map(|entry| strays(src, &entry.unwrap().path())).collect();
    }
    if path.extension() != Some("rs".as_ref()) {
        return Vec::new();
    }
    let (source, file) = (fs::read_to_string(path).unwrap(), path.strip_prefix(src).unwrap());
    let is_allowed = |name: &&str| {
        ALLOWED.iter().any(|(names, places)| {
            names.contains(name) && places.iter().any(|place| file.starts_with(place))
        })
    };
    let strays = names(&source).into_iter().filter(|name| !is_allowed(name));
    strays.map(|name| format!("{name} in {}", file.display())).collect()
}

#[test]
fn no_other_code_depends_on_the_build() {
    // `models/shipped` builds these tests too.
    let mut candidates = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().map(|it| it.join("src"));
    let src = candidates.find(|src| src.join("kernel").is_dir()).unwrap();
    assert_eq!(strays(&src, &src), [""; 0], "some builds have code that no check runs");
}
