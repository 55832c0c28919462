//! Tasks so large that a few of them are a spike, after which the pool gives memory back.

use crate::oracle::task;
use crate::{Job, Task};

/// So many are a spike.
pub const SPIKE: usize = 40;

pub struct Bulky {
    job: Job,
    _bulk: [u8; 10_000],
}

impl Task for Bulky {
    fn run(self) {
        self.job.run();
    }
}

pub fn bulky(work: impl FnOnce() + Send + 'static) -> Bulky {
    Bulky { job: task(work).1.into(), _bulk: [0; 10_000] }
}
