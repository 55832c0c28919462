//! Task types and queues as a user would write them.

use std::cmp::Ordering;
use std::panic::resume_unwind;

use selvedge::{Job, Task};

/// A job for a `BinaryHeap`. Comparing one whose score is NaN panics.
pub struct Scored(pub f64, pub Job);

impl Task for Scored {
    fn run(self) {
        self.1.run();
    }

    fn job(&self) -> Option<&Job> {
        Some(&self.1)
    }
}

impl Ord for Scored {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.partial_cmp(&other.0).unwrap_or_else(|| resume_unwind(Box::new("NaN")))
    }
}

impl PartialOrd for Scored {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Scored {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl Eq for Scored {}
