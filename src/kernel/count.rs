//! The protocol's numbers. The proof compiles the protocol with symbolic ones in their place.

/// A number of threads or tasks.
pub type Count = usize;
/// The bits of the control word.
pub type Bits = u32;

// For where a symbolic count cannot be a literal, such as an argument.
pub const ZERO: Count = 0;
pub const ONE: Count = 1;

#[inline]
pub fn to_count(bits: Bits) -> Count {
    bits as usize
}

#[inline]
pub fn to_bits(count: Count) -> Bits {
    count as u32
}
