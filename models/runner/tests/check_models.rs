//! What `check-models` selects and prints.

use crate::{Expect, Vendored, project, runner};

const SMALL_MODEL: &str = "shutdown/stop-is-final/";

fn listed(args: &[&str]) -> Vec<String> {
    let text = runner(&project(), &["check-models", "--list"]).args(args).passes();
    let models = text.lines().filter(|line| line.contains('[') && !line.contains("/source ["));
    models.map(String::from).collect()
}

#[test]
fn a_filter_that_matches_nothing_fails() {
    for filter in ["no-such-model", &format!("G{}", u8::MAX)] {
        let message = format!("no model matches {filter:?}");
        runner(&project(), &["check-models", filter]).fails_with(&message);
    }
}

#[test]
fn a_guarantee_selects_what_checks_it_and_the_whole_proof() {
    let mut expected = listed(&[]);
    expected.retain(|line| line.starts_with("proof/") || line.split(' ').any(|word| word == "G1"));
    assert_eq!(listed(&["G1"]), expected);
}

#[test]
fn a_family_selects_itself_and_nothing_else() {
    let mut expected = listed(&[]);
    expected.retain(|line| line.starts_with("shutdown/"));
    assert_eq!(listed(&["shutdown"]), expected);
}

#[test]
fn the_default_run_checks_every_guarantee() {
    let models = listed(&[]);
    let page = std::fs::read_to_string(project().join("docs/guarantees.md")).unwrap();
    let headings = page.lines().filter(|line| line.starts_with('#'));
    let defined =
        headings.filter_map(|line| line.split(' ').nth(1)?.strip_prefix('G')?.parse().ok());
    let defined: Vec<u8> = defined.collect();
    assert!(!defined.is_empty());
    for guarantee in defined.iter().map(|number| format!("G{number}")) {
        let checked = models.iter().any(|line| line.split(' ').any(|word| word == guarantee));
        assert!(checked, "no model checks {guarantee}");
    }
}

#[test]
fn the_default_run_has_each_test_of_the_api_with_all_features_and_with_none() {
    let models = listed(&[]);
    let tests = |checker: &str| -> Vec<&str> {
        let ids = models.iter().filter_map(|line| line.split(' ').next()?.strip_suffix(checker));
        ids.filter(|id| id.starts_with("pool/") || id.starts_with("memory/")).collect()
    };
    assert!(!tests("/threads").is_empty());
    assert_eq!(tests("/threads"), tests("/threads-std"));
}

#[test]
fn only_a_verbose_run_names_its_models() {
    let brief = runner(&project(), &["check-models", SMALL_MODEL]).passes();
    let verbose = runner(&project(), &["check-models", SMALL_MODEL, "--verbose"]).passes();
    assert!(!brief.contains(SMALL_MODEL) && verbose.contains(SMALL_MODEL), "{brief}{verbose}");

    let row = |start| brief.lines().find(|line| line.trim().starts_with(start)).unwrap();
    assert!(row("G6 ").contains("exhaustive") && row("G15 ").contains("not run"), "{brief}");
}

#[test]
fn a_run_for_one_guarantee_has_only_its_row() {
    let text = runner(&project(), &["check-models", "G15", "--program=tests-std"]).passes();
    let rows = Vec::from_iter(text.lines().filter(|line| line.starts_with(" G")));
    assert!(matches!(rows[..], [row] if row.contains("G15")), "{text}");
}

#[test]
fn failing_fast_does_not_wait_for_the_other_models() {
    let copy = Vendored::new();
    // Each test has a process to itself, so the one that fails waits to see the other's file.
    let tests = r#"
        #[test]
        fn planted_hang() {
            let _watchdog = support::watchdog();
            std::fs::write("hanging", "").unwrap();
            support::until(|| false);
        }

        #[test]
        fn planted_panic() {
            let _watchdog = support::watchdog();
            support::until(|| std::fs::exists("hanging").unwrap());
            panic!();
        }
    "#;
    copy.append("tests/fixed_cost.rs", tests);
    let mut command =
        copy.runner(&["check-models", "planted", "--program=tests-std", "--fail-fast"]);
    // Had the hang run until its watchdog, it would be the one shown, by the order of the names.
    command.fails_with("FAILED fixed-cost/planted_panic");
}

#[test]
fn a_part_of_the_proof_proves_nothing() {
    let text = runner(&project(), &["check-models", "proof/control-word", "--solver=z3"]).passes();
    assert!(text.contains("part of a proof") && !text.contains("proved, any size"), "{text}");
}

#[test]
fn no_variable_weakens_a_search() {
    let totals = |variables: &[(&str, &str)]| -> Vec<String> {
        let mut command = runner(&project(), &["check-models", SMALL_MODEL]);
        let text = command.envs(variables.iter().copied()).passes();
        text.lines().filter(|line| line.ends_with(" executions")).map(String::from).collect()
    };
    let weakened = totals(&[
        ("LOOM_MAX_PERMUTATIONS", "1"),
        ("LOOM_CHECKPOINT_INTERVAL", "1"),
        ("LOOM_MAX_PREEMPTIONS", "0"),
        ("LOOM_MAX_DURATION", "0"),
        ("LOOM_MAX_BRANCHES", "not a number"),
        ("SHUTTLE_RANDOM_SEED", "not a number"),
    ]);
    assert!(weakened.len() >= 2, "a total for loom, and one for shuttle");
    assert_eq!(weakened, totals(&[]));
}
