//! Formatting calls users' code too: the writer, which may block or use what is being formatted.

use std::fmt::{self, Debug, Write};

use selvedge::Latch;

use crate::cases::product;
use crate::fixtures::*;

type Format = fn(&mut dyn Write, &dyn Debug) -> fmt::Result;

/// With no flags, and with each that a `Formatter` shows.
const FORMATS: [Format; 5] = [
    |to, subject| write!(to, "{subject:?}"),
    |to, subject| write!(to, "{subject:#?}"),
    |to, subject| write!(to, "{subject:*>9?}"),
    |to, subject| write!(to, "{subject:.2?}"),
    |to, subject| write!(to, "{subject:+09x?}"),
];

struct Calling<F>(F, String);

impl<F: Fn()> Write for Calling<F> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0();
        self.1.write_str(text)
    }
}

/// G13: no lock is held while it runs.
#[test]
fn it_can_use_what_it_writes() {
    let watchdog = watchdog();
    let (pool, latch) = (start(fixed(1, 4)), Latch::new(1));
    let finished = pool.submit(|| ()).unwrap();
    let _gate = hold(&pool, 1);
    let (queued, map) = (pool.submit(|| ()).unwrap(), pool.map([()], drop));
    let take_every_lock = || {
        _ = (pool.stats(), pool.resize(1, 1), latch.count());
        _ = (finished.is_finished(), queued.is_finished());
    };
    let subjects: [&dyn Debug; 5] = [&pool, &latch, &finished, &queued, &map];
    for (subject, format) in product(subjects, FORMATS) {
        let mut expected = String::new();
        format(&mut expected, subject).unwrap();
        watchdog.feed(format!("G13: a lock is held while {expected} is written."));
        let mut writer = Calling(take_every_lock, String::new());
        format(&mut writer, subject).unwrap();
        assert_eq!(writer.1, expected);
    }
}
