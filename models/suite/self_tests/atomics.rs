//! Programs that trust a load.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::Arc;

use crate::checker;
use crate::driver::sync::atomic;
use crate::rig::spawn;

/// The child's own load hides main's from the CAS.
macro_rules! load_then_cas {
    ($atomic:ty) => {{
        let ours = Arc::new(<$atomic>::new(0));
        let theirs = ours.clone();
        let child =
            spawn(move || _ = theirs.compare_exchange(theirs.load(Acquire), 1, AcqRel, Acquire));
        assert_eq!(ours.load(Acquire), 0, "planted: main always loads first");
        child();
    }};
}

pub fn plain_load_then_cas() {
    load_then_cas!(atomic::AtomicU32);
}

pub fn our_load_then_cas() {
    load_then_cas!(checker::AtomicU32);
}

/// The first cure hides this one, which is why scenarios also run with plain loads.
pub fn stale_read(plain_loads: bool) {
    checker::use_plain_loads(plain_loads);
    let ours = Arc::new((checker::AtomicU32::new(0), atomic::AtomicU32::new(0)));
    let theirs = ours.clone();
    let child = spawn(move || {
        _ = theirs.0.compare_exchange(0, 1, AcqRel, Acquire);
        theirs.1.store(1, Relaxed);
    });
    let flag = ours.1.load(Relaxed);
    assert!(ours.0.load(Acquire) >= flag, "planted: a relaxed flag orders the word");
    child();
}
