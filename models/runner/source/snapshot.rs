//! Compares what the source has with a file that lists it, one item to a line.

use super::surplus::surplus;

/// A list in this directory.
pub struct Snapshot {
    pub file: &'static str,
    pub text: &'static str,
    /// What an item that is not listed may do.
    pub risk: &'static str,
}

impl Snapshot {
    /// A line for each item that is not listed, and for each listed one that is gone.
    pub fn faults(&self, found: &[String]) -> Vec<String> {
        let Self { file, text, risk } = self;
        let listed = Vec::from_iter(text.lines());
        let added = surplus(found, |it| it, &listed).map(|item| format!("`{item}` may {risk}"));
        let gone = surplus(&listed, |it| it, found).map(|item| format!("`{item}` is gone"));
        let fault = |what| format!("{what}; models/runner/source/{file} lists what is expected");
        added.chain(gone).map(fault).collect()
    }
}

#[test]
fn both_a_new_item_and_a_missing_one_are_named() {
    let snapshot = Snapshot { file: "", text: "kept\nold\n", risk: "harm" };
    let faults = snapshot.faults(&["kept", "new"].map(String::from));
    let starts = Vec::from_iter(faults.iter().filter_map(|fault| fault.split(';').next()));
    assert_eq!(starts, ["`new` may harm", "`old` is gone"]);
}
