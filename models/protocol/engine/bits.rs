//! A symbolic `u32`, as three flags over a 29-bit number. Solvers are much slower on bit vectors.

use std::array::from_fn;
use std::cmp::Ordering;
use std::ops::{BitAnd, BitOr};

use super::count::Count;
use super::paths::inexpressible;
use super::{Term, decide, require};

const LOW_BITS: usize = 29;
/// The largest value of [`Bits::low`].
pub const LOW_MASK: u32 = (1 << LOW_BITS) - 1;

#[derive(Clone, Copy, Debug, Hash)]
pub struct Bits {
    /// Bits 29, 30 and 31.
    pub high: [Term; 3],
    pub low: Term,
}

pub fn to_count(bits: Bits) -> Count {
    if bits.high != [Term::FALSE; 3] {
        inexpressible("a count that includes the high bits");
    }
    Count(bits.low)
}

/// Stricter than `as u32`: a count that would reach the high bits is an error.
pub fn to_bits(count: Count) -> Bits {
    require(count.0.at_most(Term::int(LOW_MASK.into())));
    Bits { high: [Term::FALSE; 3], low: count.0 }
}

impl Default for Bits {
    fn default() -> Self {
        0.into()
    }
}

impl From<u32> for Bits {
    fn from(value: u32) -> Self {
        let high = from_fn(|bit| Term::bool((value >> (LOW_BITS + bit)) & 1 == 1));
        Self { high, low: Term::int((value & LOW_MASK).into()) }
    }
}

impl BitAnd<u32> for Bits {
    type Output = Self;
    fn bitand(self, mask: u32) -> Self {
        let low = match mask & LOW_MASK {
            0 => Term::ZERO,
            LOW_MASK => self.low,
            _ => inexpressible("a mask that splits the low bits"),
        };
        let mask = Self::from(mask);
        Self { high: from_fn(|bit| mask.high[bit] & self.high[bit]), low }
    }
}

impl<T: Into<Self>> BitOr<T> for Bits {
    type Output = Self;
    fn bitor(self, other: T) -> Self {
        let other = other.into();
        let low = match (self.low, other.low) {
            (Term::ZERO, low) | (low, Term::ZERO) => low,
            _ => inexpressible("the union of two sets of low bits"),
        };
        Self { high: from_fn(|bit| other.high[bit] | self.high[bit]), low }
    }
}

impl Eq for Bits {}

impl<T: Into<Self> + Copy> PartialEq<T> for Bits {
    fn eq(&self, &other: &T) -> bool {
        let other = other.into();
        let same = |bit: usize| other.high[bit].select(self.high[bit], !self.high[bit]);
        decide(self.low.equals(other.low) & same(0) & same(1) & same(2))
    }
}

impl PartialOrd<u32> for Bits {
    fn partial_cmp(&self, _: &u32) -> Option<Ordering> {
        inexpressible("any order on bits but >=")
    }

    /// Works up from the low bits, since a higher bit that differs overrules all below it.
    fn ge(&self, &bound: &u32) -> bool {
        if bound & LOW_MASK != 0 {
            inexpressible("a bound with low bits");
        }
        let pairs = self.high.into_iter().zip(Self::from(bound).high);
        decide(pairs.fold(Term::TRUE, |below, (ours, its)| its.select(ours & below, ours | below)))
    }
}
