//! Formatting the pool's types, with only their own allocations on the meter.

use std::error::Error;
use std::fmt::{self, Debug, Write};

use harness::meter;

struct Text(String);

impl Write for Text {
    fn write_str(&mut self, part: &str) -> fmt::Result {
        let _paused = meter::pause();
        self.0.write_str(part)
    }
}

fn text(arguments: fmt::Arguments) -> String {
    let mut text = Text(String::new());
    text.write_fmt(arguments).expect("only a writer can fail");
    text.0
}

pub fn debug(value: &dyn Debug) -> String {
    text(format_args!("{value:?}"))
}

/// Shows an error in both ways, as a caller's log would.
pub fn log(error: &impl Error) {
    text(format_args!("{error} {error:?}"));
}
