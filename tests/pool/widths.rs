//! A counter that wraps has 64 bits on every target.
//!
//! On a 32-bit one, a busy pool takes a `usize` all the way round in a day. No run is that long, and
//! on a 64-bit machine the two types behave alike, so this reads the source.

use std::fs;
use std::path::Path;

/// These may be narrower, since they are right after they wrap too.
const MAY_WRAP: [&str; 2] = [
    // Only the last two rounds are told apart.
    "next_round",
    // It only guides polling.
    "misses",
];

/// The text of all files under a directory.
fn text_under(path: &Path) -> String {
    if !path.is_dir() {
        return fs::read_to_string(path).unwrap();
    }
    fs::read_dir(path).unwrap().map(|entry| text_under(&entry.unwrap().path())).collect()
}

fn last_word(text: &str) -> &str {
    text.trim_end().rsplit(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap()
}

/// G2, G5, G10: sleepers and equal keys are ordered by such counters.
#[test]
fn a_counter_that_wraps_has_64_bits() {
    // The models build these tests from a package of their own.
    let mut roots = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors();
    let root = roots.find(|root| root.join("src/kernel").is_dir()).unwrap();
    let source = text_under(&root.join("src"));
    let uses = source.match_indices(".wrapping_");
    let counters = Vec::from_iter(uses.map(|(at, _)| last_word(&source[..at])));
    assert!(MAY_WRAP.iter().all(|name| counters.contains(name)), "an exception is out of date");
    for name in counters.into_iter().filter(|name| !MAY_WRAP.contains(name)) {
        let is_wide = source.contains(&format!(" {name}: u64,"));
        assert!(is_wide, "`{name}` is not a `u64`, and may wrap on a 32-bit target");
    }
}
