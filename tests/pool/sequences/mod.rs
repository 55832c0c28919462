//! Every short sequence of an object's methods, beside a plain model of that object.

mod handle;
mod latch;
mod map;

use crate::cases::product;

/// Every sequence of at most `longest` calls, shortest first.
pub fn sequences<C: Copy>(calls: &[C], longest: usize) -> Vec<Vec<C>> {
    let mut all = vec![Vec::new()];
    if longest > 0 {
        let longer = product(sequences(calls, longest - 1), calls);
        all.extend(longer.into_iter().map(|(start, &last)| [start, vec![last]].concat()));
    }
    all
}
