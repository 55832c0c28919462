//! Which models a command line selects.

use model::{Guarantee, Listing};

use crate::check::{Check, Way};

pub enum Filter<'a> {
    Guarantee(Guarantee),
    /// One that the proof covers, which selects all of the proof too.
    Proved(Guarantee),
    Id(&'a str),
    Family(&'a str),
    Part(&'a str),
}

impl<'a> Filter<'a> {
    /// The narrowest reading that some model has.
    pub fn new(text: &'a str, checks: &[Check]) -> Self {
        if let Ok(guarantee) = text.parse() {
            let mut proof = checks.iter().filter(|check| check.is_part_of_the_proof());
            let proved = proof.any(|check| check.listing.guarantees.contains(&guarantee));
            return if proved { Self::Proved(guarantee) } else { Self::Guarantee(guarantee) };
        }
        let mut readings = [Self::Id(text), Self::Family(text)].into_iter();
        let found = readings.find(|it| checks.iter().any(|check| it.matches(check)));
        found.unwrap_or(Self::Part(text))
    }

    pub fn matches(&self, check: &Check) -> bool {
        let Listing { id, guarantees, .. } = &check.listing;
        match *self {
            Self::Guarantee(guarantee) => guarantees.contains(&guarantee),
            Self::Proved(guarantee) => {
                guarantees.contains(&guarantee) || check.is_part_of_the_proof()
            }
            Self::Id(whole) => id == whole,
            Self::Family(family) => id.split('/').next() == Some(family),
            Self::Part(part) => id.contains(part),
        }
    }

    /// Why a check is left out, if it is.
    pub fn excuse(&self, check: &Check, deep: bool) -> Option<&'static str> {
        if matches!(check.way, Way::Done(_)) {
            // Every other result rests on the checks of the source.
            None
        } else if !self.matches(check) {
            Some("the filter left it out")
        } else if check.listing.deep && !deep && !matches!(self, Self::Id(_)) {
            Some("only --deep runs it")
        } else {
            None
        }
    }
}
