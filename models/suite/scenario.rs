//! A race, written once, and the models that each checker makes of it.

use std::fmt::Debug;
use std::sync::Arc;

use model::{Checker, Evidence, Model, Settings};

use crate::driver::{self, CHECKER};
use crate::faults::{self, Budget};
use crate::{oracle, report};

type Body = Arc<dyn Fn() + Send + Sync>;

/// Shuttle's and the OS's schedules for one scenario, shared among its cases.
const SAMPLES: usize = 1_000;
const REAL_RUNS: usize = 100;
/// Under shuttle, faults cost nothing extra, so every scenario may have this many.
const SAMPLED_WAIT_FAULTS: usize = 4;

#[derive(Clone)]
pub struct Scenario {
    pub family: &'static str,
    name: String,
    /// A deadlock is charged to the first.
    guarantees: &'static str,
    cases: Vec<(String, Body)>,
    /// Loom's budget of wait faults by default and under `--deep`, where it runs at all.
    loom: [Option<usize>; 2],
    spawns: usize,
    /// Whether loom searches again with plain loads, by default and under `--deep`.
    stale_reads: [bool; 2],
    /// Shuttle's schedules by default and under `--deep`.
    samples: [usize; 2],
}

impl Scenario {
    /// Loom explores it with up to one wait fault, and no spawn fails.
    pub fn new(name: &str, guarantees: &'static str, body: fn()) -> Self {
        Self::each(name, guarantees, [()], move |()| body())
    }

    /// The same, with one search for each case.
    pub fn each<C: Copy + Debug + Send + Sync + 'static>(
        name: &str,
        guarantees: &'static str,
        cases: impl IntoIterator<Item = C>,
        body: impl Fn(C) + Copy + Send + Sync + 'static,
    ) -> Self {
        let label = |case: C| format!("{case:?}").replace("()", "");
        let cases =
            cases.into_iter().map(|case| (label(case), Arc::new(move || body(case)) as Body));
        let (name, cases) = (name.to_owned(), cases.collect());
        let (loom, samples) = ([Some(1), None], [SAMPLES, 0]);
        Self {
            family: "",
            name,
            guarantees,
            cases,
            loom,
            spawns: 0,
            stale_reads: [false; 2],
            samples,
        }
    }

    /// Loom's budget of wait faults.
    pub fn waits(mut self, budget: usize) -> Self {
        self.loom[0] = Some(budget);
        self
    }

    /// Adds a search under `--deep`, with this budget of wait faults.
    pub fn deep(mut self, budget: usize) -> Self {
        self.loom[1] = Some(budget);
        self
    }

    /// Leaves it out of loom's default run, as too slow or as having too many threads.
    pub fn large(mut self) -> Self {
        self.loom[0] = None;
        self
    }

    /// Has loom search again with plain loads of the control word, which can be stale.
    pub fn stale_reads(mut self) -> Self {
        self.stale_reads[0] = true;
        self
    }

    /// The same for the search under `--deep`.
    pub fn deep_stale_reads(mut self) -> Self {
        self.stale_reads[1] = true;
        self
    }

    pub fn failing_spawns(mut self, budget: usize) -> Self {
        self.spawns = budget;
        self
    }

    pub fn samples(mut self, default: usize, deep: usize) -> Self {
        self.samples = [default, deep];
        self
    }

    pub fn models(self) -> Vec<Model> {
        let model = |deep: bool| {
            let (waits, samples) = match CHECKER {
                Checker::Loom => (self.loom[usize::from(deep)]?, 1),
                Checker::Shuttle => (SAMPLED_WAIT_FAULTS, self.samples[usize::from(deep)]),
                _ => (0, if deep { 0 } else { REAL_RUNS }),
            };
            (samples > 0).then(|| self.model(deep, Budget { waits, spawns: self.spawns }, samples))
        };
        [false, true].into_iter().filter_map(model).collect()
    }

    fn model(&self, deep: bool, budget: Budget, samples: usize) -> Model {
        let Self { family, guarantees, cases, .. } = self.clone();
        let stale_reads = self.stale_reads[usize::from(deep)] && CHECKER == Checker::Loom;
        let name = format!("{}{}", self.name, if deep { "-deep" } else { "" });
        let run = Box::new(move |&Settings { seed, .. }: &Settings| {
            report::watch(guarantees);
            // The deep schedules must not begin with the default ones.
            let seed = if deep { !seed } else { seed };
            for (case, body) in &cases {
                report::run().case.clone_from(case);
                explore(budget, samples.div_ceil(cases.len()), seed, body.clone());
                #[cfg(selvedge_loom)]
                if stale_reads && !faults::FORBIDDEN.load(std::sync::atomic::Ordering::Relaxed) {
                    crate::checker::use_plain_loads(true);
                    explore(Budget { waits: 0, ..budget }, 1, seed, body.clone());
                    crate::checker::use_plain_loads(false);
                }
            }
            report::explored()
        });
        let stale = if stale_reads { "; stale reads" } else { "" };
        let faults = format!("{budget}{stale}");
        let evidence =
            if CHECKER == Checker::Loom { Evidence::Exhaustive } else { Evidence::Sampled };
        let guarantees = model::guarantees(guarantees);
        Model { family, name, checker: CHECKER, evidence, faults, guarantees, deep, run }
    }
}

pub fn explore(budget: Budget, samples: usize, seed: u64, body: Body) {
    driver::explore(samples, seed, move || {
        faults::allow(Some(budget));
        oracle::judge(&*body);
    });
}
