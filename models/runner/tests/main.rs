//! The command, as a user runs it.

use std::process::Command;

const SMALL_MODEL: &str = "shutdown/stop-is-final/";

/// Whether it passed, and all that it printed.
fn check_models(args: &[&str], variables: &[(&str, &str)]) -> (bool, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_check-models"));
    let output = command.args(args).envs(variables.iter().copied()).output().unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn a_filter_that_matches_nothing_fails() {
    let (passed, text) = check_models(&["no-such-model"], &[]);
    assert!(!passed && text.contains("no model matches \"no-such-model\""), "{text}");
}

#[test]
fn no_variable_weakens_a_search() {
    let totals = |variables| {
        let (passed, text) = check_models(&[SMALL_MODEL], variables);
        assert!(passed, "{text}");
        text.lines().filter(|line| line.contains(" executions, ")).map(String::from).collect()
    };
    let weakened: Vec<_> = totals(&[
        ("LOOM_MAX_PERMUTATIONS", "1"),
        ("LOOM_CHECKPOINT_INTERVAL", "1"),
        ("LOOM_MAX_PREEMPTIONS", "0"),
        ("LOOM_MAX_DURATION", "0"),
        ("LOOM_MAX_BRANCHES", "not a number"),
        ("SHUTTLE_RANDOM_SEED", "not a number"),
    ]);
    assert_eq!(weakened.len(), 3, "a total for loom, for shuttle and for real threads");
    assert_eq!(weakened, totals(&[]));
}

#[test]
fn every_model_that_the_protocol_page_names_is_explored_by_loom() {
    let (_, list) = check_models(&["--list"], &[]);
    let (_, races) = include_str!("../../docs/protocol.md").split_once("## The feared").unwrap();
    let names: Vec<_> = races.split('`').skip(1).step_by(2).filter(|it| it.contains('/')).collect();
    assert!(!names.is_empty());
    for name in names {
        assert!(list.contains(&format!("{name}/loom ")), "no model is called {name}");
    }
}
