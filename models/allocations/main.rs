//! G15 in rare interleavings: random programs on a fixed pool, which must not allocate once built.
//!
//! `program` draws them and `run` runs them. The package's library is the pool's back end, and has
//! the allocator.

#![forbid(unsafe_code)]

mod program;
mod run;
#[path = "../../src/lib.rs"]
pub mod selvedge;

use std::convert::identity;
use std::hint::black_box;
use std::sync::Arc;

use harness::{Budget, Cause, Check, Timeouts};
use model::{Checker, Evidence, Explored, Model};
use selvedge_backend::meter::FAILURE;

use program::{Program, Size};
use run::Adjust;
use selvedge::{Builder, api, jobs, kernel, sync};

/// Shuttle's schedules for each program.
const SCHEDULES: usize = 6;
/// Loom gives up on a program that has more executions than this.
const EXECUTIONS: u64 = 500;

#[derive(Clone, Copy)]
struct Search {
    checker: Checker,
    faults: Budget,
    size: Size,
    programs: usize,
}

const SHUTTLE: Search = Search {
    checker: Checker::Shuttle,
    faults: Budget { waits: 4, spawns: 0, stalls: 1 },
    size: Size { workers: 5, capacity: 40, periods: 3, callers: 4, steps: 3 },
    programs: 1_600,
};

const LOOM: Search = Search {
    checker: Checker::Loom,
    faults: Budget { waits: 0, spawns: 0, stalls: 0 },
    size: Size { workers: 1, capacity: 1, periods: 1, callers: 2, steps: 2 },
    programs: 30,
};

fn main() {
    let self_test = Model {
        name: "self-test".into(),
        evidence: Evidence::SelfTest,
        guarantees: Vec::new(),
        run: Box::new(|settings| self_test(settings.seed)),
        ..SHUTTLE.model()
    };
    model::serve!(vec![SHUTTLE.model(), LOOM.model(), self_test]);
}

impl Search {
    fn model(self) -> Model {
        Model {
            family: "allocations",
            name: "fixed-pool".into(),
            checker: self.checker,
            evidence: Evidence::Sampled,
            guarantees: model::guarantees("G15"),
            faults: self.faults.to_string(),
            deep: false,
            run: Box::new(move |settings| {
                self.run(settings.seed, identity).unwrap_or_else(|report| {
                    println!("{report}");
                    std::process::exit(1)
                })
            }),
        }
    }

    fn run(self, seed: u64, adjust: Adjust) -> Result<Explored, String> {
        let mut dice = fastrand::Rng::with_seed(seed);
        let (mut programs, mut executions) = (0, 0);
        for nth in 1..=self.programs {
            let check = match self.checker {
                Checker::Loom => Check::new(harness::Checker::Loom).max_executions(EXECUTIONS),
                _ => Check::new(harness::Checker::Shuttle).samples(SCHEDULES).seed(dice.u64(..)),
            };
            let check = check.faults(self.faults).timeouts(Timeouts::Staged);
            let program = Arc::new(Program::draw(&mut dice, self.size));
            let theirs = program.clone();
            match check.run(move || run::run(&theirs, adjust)) {
                Ok(explored) => {
                    programs += 1;
                    executions += explored.executions;
                }
                Err(failure) if failure.cause == Cause::TooLarge => {}
                Err(failure) => {
                    let (message, trace) = (failure.message, failure.trace);
                    return Err(format!(
                        "{message}\n\nFound by program {nth}:\n\n{program:?}\n\n{trace}"
                    ));
                }
            }
        }
        let Size { workers, capacity, .. } = self.size;
        let size = format!("{programs} programs, to {workers} workers and capacity {capacity}");
        Ok(Explored { executions, size })
    }
}

/// Pools that G15 does not cover must fail, under each checker.
fn self_test(seed: u64) -> Explored {
    selvedge_backend::thread_local!(
        static NAME: String = const { String::new() };
    );
    let flaws: [(&str, Adjust); 4] = [
        ("a queue that grows", Builder::unbounded_queue),
        ("a spawn", |builder| builder.prestart(false)),
        ("a worker's box", |builder| {
            builder.on_worker_stop(|index| _ = black_box(Box::new(index)))
        }),
        ("a thread-local", |builder| builder.on_worker_stop(|_| _ = NAME.with(String::len))),
    ];
    let mut executions = 0;
    for search in [SHUTTLE, LOOM] {
        for (flaw, adjust) in flaws {
            let report = search.run(seed, adjust).err().unwrap_or_default();
            assert!(report.starts_with(FAILURE), "{} misses {flaw}: {report}", search.checker);
            executions += 1;
        }
    }
    Explored { executions, size: format!("{} flaws", flaws.len()) }
}
