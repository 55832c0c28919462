//! How a rule is stated, so that one text serves the proof, the search and the replay.

/// Something that evaluates rules.
pub trait Check {
    /// Wherever `premise` holds, so must `conclusion`. The name says what has gone wrong if not.
    fn rule(&mut self, name: Name, premise: impl Fn() -> bool, conclusion: impl Fn() -> bool);
}

/// A rule's name, which begins with its guarantee.
pub type Name = &'static str;

/// `rule!(check, name, premise => conclusion)`.
macro_rules! rule {
    ($check:ident, $name:literal, $premise:expr => $conclusion:expr) => {
        $check.rule($name, || $premise, || $conclusion)
    };
}
pub(super) use rule;

/// Collects the rules that are broken.
impl Check for Vec<Name> {
    fn rule(&mut self, name: Name, premise: impl Fn() -> bool, conclusion: impl Fn() -> bool) {
        if premise() && !conclusion() {
            self.push(name);
        }
    }
}
