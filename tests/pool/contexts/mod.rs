//! A pool behaves the same wherever it is called from.
//!
//! `places` has the threads and frames that a caller can be in. `calls`, `drops` and `runs` are
//! crossed with all of them.

mod calls;
mod drops;
mod places;
mod runs;

use crate::cases::{check_each, product};
pub use places::{Frame, Thread};

fn everywhere(check: fn()) {
    check_each(product(Thread::ALL, Frame::ALL), |(thread, frame)| {
        thread.run(move || frame.run(check));
    });
}
