//! The checks, checked. Most of these are tiny programs with a known bug, or known to have none.

mod brute_force;
mod completeness;
mod expect;
mod failures;
mod gaps;
mod memory;
mod program;
mod threads;
mod time;

use harness::Checker::{Loom, Shuttle, Threads};
use harness::{Budget, Checker};
use model::{Evidence, Explored, Model};

use expect::Test;

const COMPLETENESS: &[Test] = &[
    ("no-outcome-is-lost", |_, seed| completeness::random_programs(2_000, seed)),
    ("no-switch-under-a-lock-is-lost", |_, _| completeness::hard_programs()),
];

fn main() {
    let groups: [(&[Test], &[Checker]); 8] = [
        (COMPLETENESS, &[Loom]),
        (memory::TESTS, &[Loom]),
        (memory::HINTS, &[Shuttle]),
        (time::TESTS, &[Loom, Shuttle]),
        (threads::TESTS, &[Loom, Shuttle]),
        (failures::PANICS, &[Loom, Shuttle, Threads]),
        (failures::REPORTS, &[Loom, Shuttle]),
        (failures::LOOM, &[Loom]),
    ];
    let mut models = Vec::new();
    for (tests, checkers) in groups {
        for &(name, test) in tests {
            models.extend(checkers.iter().map(|&checker| self_test(name, checker, test)));
        }
    }
    for (nth, (name, _)) in gaps::ours::PROGRAMS.into_iter().enumerate() {
        let test = move |checker, seed| gap(nth, checker, seed);
        // Shuttle has no trouble with that one.
        let checkers: &[_] = if name == "load-then-cas" { &[Loom] } else { &[Loom, Shuttle] };
        models.extend(checkers.iter().map(|&checker| self_test(name, checker, test)));
    }
    let many = |_, seed: u64| completeness::random_programs(20_000, !seed);
    models.push(Model { deep: true, ..self_test("no-outcome-is-lost-deep", Loom, many) });
    model::serve!(models)
}

/// The plain checker must pass a broken program, and the harness must fail it.
fn gap(nth: usize, checker: Checker, seed: u64) -> u64 {
    match checker {
        Loom => loom::model::Builder::new().check(gaps::plain_loom::PROGRAMS[nth].1),
        _ => shuttle::check_random_with_seed(gaps::plain_shuttle::PROGRAMS[nth].1, seed, 1_000),
    }
    let check = expect::check(checker, seed).faults(Budget { waits: 1, spawns: 1, stalls: 1 });
    expect::fails(check, "planted", gaps::ours::PROGRAMS[nth].1)
}

fn self_test(name: &str, checker: Checker, test: impl Fn(Checker, u64) -> u64 + 'static) -> Model {
    Model {
        family: "self-test",
        name: name.into(),
        checker: match checker {
            Loom => model::Checker::Loom,
            Shuttle => model::Checker::Shuttle,
            Threads => model::Checker::Threads,
        },
        evidence: Evidence::SelfTest,
        guarantees: Vec::new(),
        faults: "its own".into(),
        deep: false,
        run: Box::new(move |settings| Explored {
            executions: test(checker, settings.seed),
            size: "up to 4 threads".into(),
        }),
    }
}
