//! Generated programs: proptest makes concurrent programs over the whole public API, a checker runs
//! each, and a specification judges what a user could have seen.
//!
//! | File | Job |
//! |---|---|
//! | `program`, `settings`, `spelling`, `strategy` | What a program is, and how it is drawn |
//! | `print`, `words` | How it and its history are shown |
//! | `run`, `building`, `life`, `inline` | Running it: rounds, builds and hooks |
//! | `probe`, `remains`, `label` | Its tasks: their bodies, their results and their wrappers |
//! | `perform`, `submits`, `handles`, `map`, `text` | Making its calls |
//! | `pools`, `queues`, `parcel` | The kinds of pool that it runs on |
//! | `backend` | Their platform, which sees each spawn and each allocation |
//! | `world`, `history` | What its threads share, and the record that they leave |
//! | `spec` | The guarantees, as rules about that record |
//! | `visibility` | G11, which no record can show |
//! | `reached` | The tally of answers |

extern crate selvedge_backend as harness;

mod building;
mod handles;
mod history;
mod inline;
mod label;
mod life;
mod map;
mod parcel;
mod perform;
mod pools;
mod print;
mod probe;
mod program;
mod queues;
mod reached;
mod remains;
mod run;
mod settings;
mod spec;
mod spelling;
mod strategy;
mod submits;
mod text;
mod visibility;
mod words;
mod world;

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use harness::{Budget, Cause, Check, Failure, Timeouts};
use model::{Checker, Evidence, Explored, Model};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestError, TestRunner};

use program::Program;
use reached::Reached;
use strategy::{Size, Theme};

const GUARANTEES: &str = "G1 G2 G3 G4 G5 G6 G7 G8 G9 G10 G12 G13 G14 G15 G16";

/// How many programs share a mix of operations.
const BATCH: u32 = 10;
/// Shuttle's schedules for each program, and for each smaller one that is tried after a failure.
const SCHEDULES: usize = 4;
const SCHEDULES_TO_SHRINK: usize = 64;
/// Loom gives up on a program that has more executions than this.
const EXECUTIONS: u64 = 1_000;
/// A program may start and retire a thousand threads, and so need more steps than a scenario may take.
const STEPS: usize = 1_000_000;
/// How many times as many programs `--deep` runs.
const DEEP: u32 = 20;

/// Programs of one size, under one checker.
#[derive(Clone, Copy)]
struct Search {
    name: &'static str,
    checker: Checker,
    size: Size,
    theme: Theme,
    programs: u32,
}

const SMALL: Size =
    Size { pools: 1, workers: 2, capacity: 2, rounds: 4, callers: 3, ops: 3, burst: 4 };
const TINY: Size =
    Size { pools: 1, workers: 1, capacity: 1, rounds: 2, callers: 2, ops: 2, burst: 2 };

const SEARCHES: [Search; 13] = [
    Search::new("small", SMALL, 9_000),
    Search::new("two-pools", Size { pools: 2, ..SMALL }, 5_000),
    Search::new(
        "long-queues",
        Size { capacity: 24, burst: 30, callers: 2, rounds: 5, ..SMALL },
        4_000,
    ),
    Search::new(
        "many-workers",
        Size { workers: 9, capacity: 4, burst: 10, callers: 4, ..SMALL },
        4_000,
    ),
    Search::new(
        "many-callers",
        Size { workers: 3, capacity: 1, callers: 7, ops: 1, burst: 2, ..SMALL },
        6_000,
    ),
    Search {
        theme: Theme::Threads,
        ..Search::new("threads", Size { rounds: 3, callers: 2, ops: 2, burst: 2, ..SMALL }, 3_000)
    },
    Search {
        theme: Theme::Handles,
        ..Search::new("handles", Size { pools: 2, workers: 1, callers: 4, ..SMALL }, 3_000)
    },
    Search { theme: Theme::Drops, ..Search::new("drops", Size { pools: 2, ..SMALL }, 2_000) },
    Search {
        theme: Theme::Spikes,
        ..Search::new("spikes", Size { workers: 3, burst: 20, callers: 2, ops: 2, ..SMALL }, 1_000)
    },
    Search {
        theme: Theme::Endings,
        ..Search::new("endings", Size { pools: 2, callers: 2, ops: 2, burst: 2, ..SMALL }, 3_000)
    },
    Search {
        theme: Theme::Fixed,
        ..Search::new(
            "fixed",
            Size { pools: 2, workers: 4, capacity: 3, callers: 4, rounds: 2, ..SMALL },
            3_000,
        )
    },
    Search {
        theme: Theme::Queues,
        ..Search::new(
            "queues",
            Size { capacity: 6, burst: 16, callers: 2, rounds: 2, ..SMALL },
            1_000,
        )
    },
    Search { checker: Checker::Loom, ..Search::new("tiny", TINY, 100) },
];

fn main() {
    let models = SEARCHES.into_iter().flat_map(|search| [search.model(false), search.model(true)]);
    model::serve!(models.collect());
}

impl Search {
    const fn new(name: &'static str, size: Size, programs: u32) -> Self {
        Self { name, checker: Checker::Shuttle, size, theme: Theme::Everything, programs }
    }

    fn model(self, deep: bool) -> Model {
        let search = Self { programs: self.programs * if deep { DEEP } else { 1 }, ..self };
        Model {
            family: "generated",
            name: format!("{}{}", self.name, if deep { "-deep" } else { "" }),
            checker: self.checker,
            evidence: Evidence::Sampled,
            guarantees: model::guarantees(&match self.checker {
                Checker::Loom => format!("{GUARANTEES} G11"),
                _ => GUARANTEES.to_owned(),
            }),
            faults: format!("spawns, hooks, panics; by the checker: {}", self.budget()),
            deep,
            // The deep programs must not begin with the default ones.
            run: Box::new(move |settings| {
                search.run(if deep { !settings.seed } else { settings.seed })
            }),
        }
    }

    fn run(self, seed: u64) -> Explored {
        let reached = Arc::new(Reached::default());
        let (programs, executions) = (Cell::new(0), Cell::new(0));
        let failure = RefCell::new(None::<Failure>);
        let too_large = Cell::new(0);
        let mut seeds = TestRunner::new(config(seed));
        while programs.get() < self.programs {
            let batch = (strategy::mixes(self.size, self.theme), any::<u64>()).new_tree(&mut seeds);
            let (mix, seed) = batch.expect("nothing is filtered").current();
            let result = TestRunner::new(config(seed)).run(&mix.programs(), |program| {
                let schedules =
                    if failure.borrow().is_some() { SCHEDULES_TO_SHRINK } else { SCHEDULES };
                let check = self.check().samples(schedules).seed(seed ^ u64::from(programs.get()));
                match run::check(check, program, &reached) {
                    Ok(explored) if failure.borrow().is_none() => {
                        programs.set(programs.get() + 1);
                        executions.set(executions.get() + explored.executions);
                    }
                    Err(new) if is_wanted(&new, failure.borrow().as_ref()) => {
                        failure.replace(Some(new));
                        return Err(TestCaseError::fail("the checker's failure has the reason"));
                    }
                    _ => too_large.set(too_large.get() + 1),
                }
                Ok(())
            });
            if let Err(TestError::Fail(_, program)) = result {
                fail(&failure.take().expect("a program has failed"), programs.get() + 1, &program);
            }
        }
        eprintln!("{reached}{:>8}  programs were too large", too_large.get());
        let missing = reached.missing(self.theme);
        assert!(
            self.checker == Checker::Loom || missing.is_empty(),
            "no program reached {missing:?}"
        );
        let Size { workers, capacity, .. } = self.size;
        let size = format!(
            "{} programs, to {workers} workers and capacity {capacity}; {} kinds of answer",
            programs.get(),
            reached.kinds()
        );
        Explored { executions: executions.get(), size }
    }

    /// Under loom, each fault would multiply the executions.
    fn budget(self) -> Budget {
        match self.checker {
            Checker::Loom => Budget::default(),
            _ => Budget { waits: 4, spawns: 0, stalls: 1 },
        }
    }

    fn check(self) -> Check {
        let check = match self.checker {
            Checker::Loom => Check::new(harness::Checker::Loom).max_executions(EXECUTIONS),
            _ => Check::new(harness::Checker::Shuttle).max_steps(STEPS),
        };
        // G15 is for a pool with no features, which does not poll.
        let check = check.may_poll(self.theme != Theme::Fixed);
        check.faults(self.budget()).timeouts(Timeouts::Staged).hints_in("kernel/sync/mod.rs")
    }
}

fn config(seed: u64) -> Config {
    Config {
        cases: BATCH,
        rng_seed: RngSeed::Fixed(seed),
        failure_persistence: None,
        max_shrink_iters: 3_000,
        // In milliseconds. Each try of a program that never ends takes all of its steps.
        max_shrink_time: 60_000,
        ..Config::default()
    }
}

/// A smaller program must fail in the same words, apart from the numbers.
fn is_wanted(new: &Failure, first: Option<&Failure>) -> bool {
    let words = |failure: &Failure| {
        failure.message.chars().filter(|c| c.is_alphabetic()).take(16).collect::<String>()
    };
    new.cause != Cause::TooLarge && first.is_none_or(|first| words(first) == words(new))
}

fn fail(failure: &Failure, nth: u32, program: &Program) -> ! {
    println!(
        "{}\n\nFound by program {nth}, which shrinks to:\n\n{program}\n\n{}",
        failure.message, failure.trace
    );
    std::process::exit(1)
}
