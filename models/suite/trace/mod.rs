//! The pool's own steps in a trace.

mod step;
mod words;

pub use harness::trace::{note, record};
pub use step::Step;

impl harness::trace::Event for Step {
    fn lines(&self) -> Vec<String> {
        words::lines(self)
    }

    fn columns(&self) -> Vec<(&'static str, String)> {
        words::ctl(self).map(|ctl| ("ctl", words::decode(ctl))).into_iter().collect()
    }
}
