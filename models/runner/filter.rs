//! Which models a command line selects.

use model::{Guarantee, Listing};

use crate::check::{Check, Way};

pub enum Filter<'a> {
    Guarantee(Guarantee),
    Id(&'a str),
    Family(&'a str),
    Part(&'a str),
}

impl<'a> Filter<'a> {
    /// The narrowest reading that some model has.
    pub fn new(text: &'a str, checks: &[Check]) -> Self {
        let readings = text.parse().map(Self::Guarantee).into_iter();
        let mut readings = readings.chain([Self::Id(text), Self::Family(text)]);
        let found = readings.find(|it| checks.iter().any(|check| it.matches(&check.listing)));
        found.unwrap_or(Self::Part(text))
    }

    pub fn matches(&self, Listing { id, guarantees, .. }: &Listing) -> bool {
        match *self {
            Self::Guarantee(guarantee) => guarantees.contains(&guarantee),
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
        } else if !self.matches(&check.listing) {
            Some("the filter left it out")
        } else if check.listing.deep && !deep && !matches!(self, Self::Id(_)) {
            Some("only --deep runs it")
        } else {
            None
        }
    }
}
