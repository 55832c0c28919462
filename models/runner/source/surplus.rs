//! Compares what the source has with what a list allows, as multisets.

/// Each of `these` whose word is commoner among them than in `those`. All of that word's uses are
/// given, since any of them may be the new one.
pub fn surplus<'a, T>(
    these: &'a [T],
    word: impl Fn(&T) -> &str,
    those: &[impl AsRef<str>],
) -> impl Iterator<Item = &'a T> {
    these.iter().filter(move |this| {
        let here = these.iter().filter(|other| word(other) == word(this)).count();
        here > those.iter().filter(|other| other.as_ref() == word(this)).count()
    })
}

#[test]
fn every_use_of_a_word_that_is_too_common_is_given() {
    let found = [(1, "twice"), (2, "listed"), (3, "twice"), (4, "new")];
    let surplus = surplus(&found, |it| it.1, &["twice", "listed", "listed", "gone"]);
    assert_eq!(Vec::from_iter(surplus.map(|it| it.0)), [1, 3, 4]);
}
