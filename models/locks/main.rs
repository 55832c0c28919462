//! The shipped back ends' own logic, under the checkers.
//!
//! Every other model replaces the back end, and so never runs these files. Here they are compiled
//! as they ship, but `std` and `parking_lot` name the checkers' primitives. They then run the races
//! of the contract test.

extern crate stand_ins as parking_lot;
extern crate stand_ins as std;

use harness::{Budget, Check};
use model::{Checker, Evidence, Explored, Model, Settings};

const FAULTS: Budget = Budget { waits: 2, spawns: 0, stalls: 0 };
const SAMPLES: usize = 2_000;

/// One race, with one kind of notification.
type Race = Box<dyn Fn() + Send + Sync>;

/// Compiles a back end, and the races against it.
macro_rules! back_end {
    ($module:ident, $file:literal) => {
        #[path = "."]
        mod $module {
            #[allow(dead_code, reason = "the races use only its locks")]
            #[path = $file]
            mod backend;
            #[allow(clippy::duplicate_mod, reason = "each copy has a back end of its own")]
            #[path = "../../tests/backend/waking.rs"]
            mod waking;

            pub fn races(checker: model::Checker) -> Vec<crate::Race> {
                let both = |(_, race): (&str, waking::Race)| {
                    [waking::Notify::One, waking::Notify::All]
                        .map(|notify| Box::new(move || race(notify)) as crate::Race)
                };
                let crowd = (checker != model::Checker::Loom).then_some(waking::CROWD);
                waking::RACES.into_iter().chain(crowd).flat_map(both).collect()
            }
        }
    };
}

back_end!(std_locks, "../../src/kernel/sync/std_locks.rs");
back_end!(default_locks, "../../src/sync/parking_lot.rs");

fn main() {
    model::serve!(vec![
        model("std", Checker::Loom, Evidence::Exhaustive, std_locks::races),
        model("parking-lot", Checker::Loom, Evidence::Exhaustive, default_locks::races),
        // With more threads than loom can hold.
        model("std", Checker::Shuttle, Evidence::Sampled, std_locks::races),
        model("parking-lot", Checker::Shuttle, Evidence::Sampled, default_locks::races),
    ]);
}

fn model(
    name: &str,
    checker: Checker,
    evidence: Evidence,
    races: fn(Checker) -> Vec<Race>,
) -> Model {
    Model {
        family: "locks",
        name: name.to_owned(),
        checker,
        evidence,
        guarantees: model::guarantees("G2"),
        faults: FAULTS.to_string(),
        deep: false,
        run: Box::new(move |settings| explore(checker, races(checker), settings)),
    }
}

fn explore(checker: Checker, races: Vec<Race>, settings: &Settings) -> Explored {
    let check = match checker {
        Checker::Loom => Check::new(harness::Checker::Loom),
        _ => Check::new(harness::Checker::Shuttle).samples(SAMPLES).seed(settings.seed),
    };
    let (mut executions, mut threads) = (0, 0);
    for race in races {
        let explored = check.faults(FAULTS).run(race).unwrap_or_else(|failure| {
            println!("G2: the condvar lost a notification: {failure}");
            std::process::exit(1);
        });
        executions += explored.executions;
        threads = threads.max(explored.callers);
    }
    Explored { executions, size: format!("{threads} threads") }
}
