//! Values of the `usize` build as constant terms, and back, laid out as in [`super::value`].

use crate::concrete::kernel::Ctl;
use crate::concrete::model::{Field, Fields};
use engine::Term;
use engine::bits::{Bits, LOW_MASK};

pub fn to_terms(mut value: impl Fields) -> Vec<Term> {
    let mut terms = Vec::new();
    value.visit(&"", &mut |_, field| match field {
        Field::Count(count) => terms.push(Term::int(*count as i128)),
        Field::Bool(flag) => terms.push(Term::bool(*flag)),
        Field::Word(word) => {
            let Bits { high, low } = word.0.into();
            terms.extend(high.into_iter().chain([low]));
        }
    });
    terms
}

pub fn from_terms<T: Fields + Default>(terms: &[Term]) -> T {
    let number = |term: &Term| term.value().unwrap_or((*term == Term::TRUE).into());
    let mut numbers = terms.iter().map(number);
    let mut next = || numbers.next().expect("a term for each field");
    let mut value = T::default();
    value.visit(&"", &mut |_, field| match field {
        Field::Count(count) => *count = next() as usize,
        Field::Bool(flag) => *flag = next() == 1,
        Field::Word(word) => {
            let high = next() + 2 * next() + 4 * next();
            *word = Ctl(high as u32 * (LOW_MASK + 1) + next() as u32);
        }
    });
    value
}
