//! The symbolic stand-in for `src/kernel/count.rs`.
//!
//! An operation that is missing here does not compile. One that would overflow a `usize` requires
//! that it does not.

use std::cmp::Ordering;
use std::ops::{Add, AddAssign, Mul, Sub, SubAssign};

pub use super::bits::{Bits, to_bits, to_count};
use super::paths::inexpressible;
use super::{Term, decide, require};

/// A `usize`.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Count(pub Term);

pub const ZERO: Count = Count(Term::ZERO);
pub const ONE: Count = Count(Term::ONE);

impl Count {
    pub fn min(self, other: impl Into<Self>) -> Self {
        let other = other.into().0;
        Self(self.0.at_most(other).select(self.0, other))
    }

    pub fn max(self, other: impl Into<Self>) -> Self {
        let other = other.into().0;
        Self(self.0.at_most(other).select(other, self.0))
    }

    pub fn saturating_add(self, other: impl Into<Self>) -> Self {
        Self(self.0 + other.into().0).min(usize::MAX)
    }

    pub fn saturating_sub(self, other: impl Into<Self>) -> Self {
        Self(self.0 - other.into().0).max(ZERO)
    }

    pub fn checked_add(self, other: Self) -> Option<Self> {
        Some(Self(self.0 + other.0)).filter(|&sum| sum <= usize::MAX)
    }

    pub fn checked_sub(self, other: Self) -> Option<Self> {
        (other <= self).then(|| Self(self.0 - other.0))
    }
}

impl Default for Count {
    fn default() -> Self {
        ZERO
    }
}

impl From<usize> for Count {
    fn from(value: usize) -> Self {
        Self(Term::int(value as i128))
    }
}

/// For literals, which Rust takes to be `i32` when it has a choice.
impl From<i32> for Count {
    fn from(value: i32) -> Self {
        usize::try_from(value).unwrap_or_else(|_| inexpressible("a negative count")).into()
    }
}

impl From<bool> for Count {
    fn from(value: bool) -> Self {
        usize::from(value).into()
    }
}

impl<T: Into<Self>> Add<T> for Count {
    type Output = Self;
    fn add(self, other: T) -> Self {
        let sum = self.0 + other.into().0;
        require(sum.at_most(Self::from(usize::MAX).0));
        Self(sum)
    }
}

impl<T: Into<Self>> Sub<T> for Count {
    type Output = Self;
    fn sub(self, other: T) -> Self {
        let other = other.into().0;
        require(other.at_most(self.0));
        Self(self.0 - other)
    }
}

/// By a small constant only, which keeps the arithmetic linear.
impl Mul<usize> for Count {
    type Output = Self;
    fn mul(self, factor: usize) -> Self {
        (0..factor).fold(ZERO, |product, _| self + product)
    }
}

impl<T: Into<Self>> AddAssign<T> for Count {
    fn add_assign(&mut self, other: T) {
        *self = *self + other;
    }
}

impl<T: Into<Self>> SubAssign<T> for Count {
    fn sub_assign(&mut self, other: T) {
        *self = *self - other;
    }
}

impl Eq for Count {}

impl<T: Into<Self> + Copy> PartialEq<T> for Count {
    fn eq(&self, &other: &T) -> bool {
        match other.into().0 {
            // As one condition with `> 0`, so that no path takes a count to be both.
            Term::ZERO => *self <= ZERO,
            other => decide(self.0.equals(other)),
        }
    }
}

impl<T: Into<Self> + Copy> PartialOrd<T> for Count {
    fn partial_cmp(&self, _: &T) -> Option<Ordering> {
        inexpressible("a three-way comparison")
    }

    fn le(&self, &other: &T) -> bool {
        decide(self.0.at_most(other.into().0))
    }

    fn ge(&self, &other: &T) -> bool {
        decide(other.into().0.at_most(self.0))
    }

    fn lt(&self, other: &T) -> bool {
        !self.ge(other)
    }

    fn gt(&self, other: &T) -> bool {
        !self.le(other)
    }
}
