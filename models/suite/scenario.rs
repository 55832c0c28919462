//! A race, written once, and the models that each checker makes of it.

use std::fmt::Debug;
use std::sync::Arc;

use harness::{Budget, Check, Checker, Locals, Timeouts};
use model::{Evidence, Explored, Model, Settings};

use crate::{oracle, report};

type Body = Arc<dyn Fn() + Send + Sync>;

/// Shuttle's and the OS's schedules for one scenario, shared among its cases.
const SAMPLES: usize = 1_000;
const REAL_RUNS: usize = 100;
/// Under shuttle, faults cost nothing extra, so every scenario may have this many.
const SAMPLED_WAIT_FAULTS: usize = 4;

const CHECKERS: &[Checker] =
    if cfg!(selvedge_backend) { &[Checker::Loom, Checker::Shuttle] } else { &[Checker::Threads] };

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
    /// Loom's budget of stalls.
    stalls: usize,
    locals: Locals,
    polling: bool,
    real_runs: usize,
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
            stalls: 0,
            locals: Locals::Orderly,
            polling: false,
            real_runs: REAL_RUNS,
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

    pub fn failing_spawns(mut self, budget: usize) -> Self {
        self.spawns = budget;
        self
    }

    /// Under loom too, a thread may be held up for longer than any limit.
    pub fn stalls(mut self) -> Self {
        self.stalls = 1;
        self
    }

    /// One for each way in which platforms destroy thread-locals. Only the checkers can choose.
    pub fn on_each_platform(self) -> [Self; 2] {
        let orderly = self.checkers_only();
        let name = format!("{}-disorderly", orderly.name);
        [orderly.clone(), Self { name, locals: Locals::Disorderly, ..orderly }]
    }

    /// Under loom too, threads poll before they sleep.
    pub fn polling(mut self) -> Self {
        self.polling = true;
        self
    }

    /// Keeps it off real threads, which do not tell when they are all blocked or joined.
    pub fn checkers_only(mut self) -> Self {
        self.real_runs = 0;
        self
    }

    pub fn samples(mut self, default: usize, deep: usize) -> Self {
        self.samples = [default, deep];
        self
    }

    pub fn models(self) -> Vec<Model> {
        let depths = |&checker| [false, true].map(|deep| self.model(checker, deep));
        CHECKERS.iter().flat_map(depths).flatten().collect()
    }

    fn model(&self, checker: Checker, deep: bool) -> Option<Model> {
        let (waits, stalls, samples) = match checker {
            Checker::Loom => (self.loom[usize::from(deep)]?, self.stalls, 1),
            Checker::Shuttle => (SAMPLED_WAIT_FAULTS, 1, self.samples[usize::from(deep)]),
            Checker::Threads => (0, 0, if deep { 0 } else { self.real_runs }),
        };
        if samples == 0 {
            return None;
        }
        let budget = Budget { waits, spawns: self.spawns, stalls };
        let check = Check::new(checker).faults(budget).timeouts(Timeouts::Staged);
        let check = check.locals(self.locals).polling(self.polling).hints_in("kernel/sync/mod.rs");
        let check = check.samples(samples.div_ceil(self.cases.len()));
        let (checker, evidence) = match checker {
            Checker::Loom => (model::Checker::Loom, Evidence::Exhaustive),
            Checker::Shuttle => (model::Checker::Shuttle, Evidence::Sampled),
            Checker::Threads => (model::Checker::Threads, Evidence::Sampled),
        };
        let scenario = self.clone();
        Some(Model {
            family: self.family,
            name: format!("{}{}", self.name, if deep { "-deep" } else { "" }),
            checker,
            evidence,
            guarantees: model::guarantees(self.guarantees),
            faults: budget.to_string(),
            deep,
            // The deep schedules must not begin with the default ones.
            run: Box::new(move |&Settings { seed, .. }| {
                scenario.explore(check.seed(if deep { !seed } else { seed }))
            }),
        })
    }

    fn explore(&self, check: Check) -> Explored {
        let mut all = harness::Explored::default();
        for (case, body) in self.cases.clone() {
            let outcome = check.run(move || oracle::run_and_check(&*body));
            let found = outcome.unwrap_or_else(|why| report::fail(why, self.guarantees, &case));
            all.executions += found.executions;
            all.workers = all.workers.max(found.workers);
            all.callers = all.callers.max(found.callers);
            all.stale_reads |= found.stale_reads;
        }
        report::explored(all)
    }
}
