//! A counter that wraps has 64 bits on every target.
//!
//! On a 32-bit one, a busy pool takes a `usize` all the way round in a day. No run is that long, and
//! on a 64-bit machine the two types behave alike.

/// These may be narrower, since they are right after they wrap too.
const MAY_WRAP: [&str; 2] = [
    // Only the last two rounds are told apart.
    "next_round",
    // It only guides polling.
    "misses",
];

/// A line for each field that wraps and is not a `u64`. It takes the text of all files together.
pub fn too_narrow(source: &str) -> Vec<String> {
    let counters = source.match_indices(".wrapping_").map(|(at, _)| last_word(&source[..at]));
    let is_wide = |name: &str| source.contains(&format!(" {name}: u64,"));
    let narrow = counters.filter(|name| !MAY_WRAP.contains(name) && !is_wide(name));
    narrow.map(|name| format!("`{name}` is not a `u64`, and may wrap on a 32-bit target")).collect()
}

fn last_word(text: &str) -> &str {
    text.trim_end().rsplit(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default()
}

#[test]
fn only_a_narrow_counter_is_named() {
    let faults = |width| too_narrow(&format!("{{ ticket: {width}, }} self.ticket.wrapping_add(1)"));
    assert_eq!([faults("u64").len(), faults("usize").len()], [0, 1]);
}
