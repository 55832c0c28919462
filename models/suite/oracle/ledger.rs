//! Each task's fate (G1).

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Running,
    Ran,
    Refused,
    HandedBack,
    Cancelled,
}

#[derive(Default)]
pub struct Ledger {
    pub(super) fates: Vec<Option<Fate>>,
    /// The tasks that have started, in that order.
    pub order: Vec<usize>,
}

impl Ledger {
    pub fn len(&self) -> usize {
        self.fates.len()
    }

    pub fn fate(&self, task: usize) -> Option<Fate> {
        self.fates[task]
    }

    pub fn count(&self, fate: Fate) -> usize {
        self.fates.iter().filter(|&&other| other == Some(fate)).count()
    }

    pub(super) fn assert_settled(&self) {
        let lost = self.fates.iter().position(|fate| matches!(fate, None | Some(Fate::Running)));
        assert_eq!(lost, None, "G1: a task neither ran nor came back");
    }
}
