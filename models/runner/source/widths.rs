//! A counter that only grows has 64 bits on every target.
//!
//! On a 32-bit one, a busy pool takes a `usize` to its end in a day. No run is that long, and on a
//! 64-bit machine the two types behave alike.

use anyhow::Result;
use regex_lite::Regex;

use super::Source;

/// A name, and then a call that wraps or that counts one more.
const COUNTER: &str = r"(\w+)(\[[^\]]*\])?\s*\.(wrapping_|overflowing_|\w+_add\((1|ONE)\))";

const MAY_BE_NARROW: [&str; 9] = [
    // Only the last two rounds are told apart, and it starts at its end.
    "next_round",
    // These only guide polling.
    "misses",
    "yields",
    // Each of these counts things that are in memory together.
    "at",
    "index",
    "len",
    "shells",
    "watchers",
    // The proof bounds it.
    "overtakes",
];

/// A line for each counter that is not a `u64` field.
pub fn too_narrow(source: &Source) -> Result<Vec<String>> {
    let text: String = source.iter().map(|(_, text)| text.as_str()).collect();
    let pattern = Regex::new(COUNTER)?;
    let counters = pattern.captures_iter(&text).map(|found| found[1].to_owned());
    let is_wide = |name: &str| text.contains(&format!(" {name}: u64,"));
    let narrow = counters.filter(|name| !MAY_BE_NARROW.contains(&&**name) && !is_wide(name));
    let fault = |name| format!("`{name}` is not a `u64`, and may wrap on a 32-bit target");
    Ok(narrow.map(fault).collect())
}

#[test]
fn only_a_narrow_counter_is_named() {
    for add in ["wrapping_add(n)", "saturating_add(1)", "checked_add(1)"] {
        let file = |width| (String::new(), format!("{{ ticket: {width}, }} self.ticket.{add}"));
        let faults = |width| too_narrow(&[file(width)]).unwrap().len();
        assert_eq!([faults("u64"), faults("usize")], [0, 1], "{add}");
    }
}
