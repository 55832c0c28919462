//! Shows how far a long job has come: a bar on a terminal, and a few plain lines anywhere else.

use std::sync::Mutex;
use std::time::Duration;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};

/// The least time between two lines. The gaps grow with the job, so that its log stays short.
const GAP: Duration = Duration::from_secs(10);

pub struct Progress {
    bar: ProgressBar,
    total: usize,
    /// What the steps are, in the plural.
    unit: &'static str,
    /// When the next line is due, counted from the start.
    due: Mutex<Duration>,
}

impl Progress {
    pub fn new(total: usize, unit: &'static str) -> Result<Self> {
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed} {wide_msg}")?;
        let bar = ProgressBar::new(total as u64).with_style(style);
        bar.enable_steady_tick(Duration::from_secs(1));
        Ok(Self { bar, total, unit, due: Mutex::new(GAP) })
    }

    /// Runs one step of the job.
    pub fn step<R>(&self, name: &str, work: impl FnOnce() -> R) -> R {
        self.bar.set_message(name.to_owned());
        let result = work();
        self.bar.inc(1);
        if let Some(line) = self.line(self.bar.elapsed()).filter(|_| self.bar.is_hidden()) {
            eprintln!("{line}");
        }
        result
    }

    /// The next line, if it is due.
    fn line(&self, elapsed: Duration) -> Option<String> {
        let mut due = self.due.lock().expect("nothing panics under this lock");
        (elapsed >= *due).then(|| {
            *due = elapsed + GAP.max(elapsed / 3);
            let (done, seconds) = (self.bar.position(), elapsed.as_secs());
            format!("{done} of {} {} done after {seconds} s.", self.total, self.unit)
        })
    }
}

#[test]
fn a_log_gets_few_lines_however_long_the_job() {
    let lines = |seconds| -> Vec<String> {
        let progress = Progress::new(5, "models").unwrap();
        progress.step("the first", || ());
        (0..=seconds).filter_map(|second| progress.line(Duration::from_secs(second))).collect()
    };
    assert!(lines(9).is_empty());
    assert_eq!(lines(25), ["1 of 5 models done after 10 s.", "1 of 5 models done after 20 s."]);
    assert!((10..=20).contains(&lines(3600).len()));
}
