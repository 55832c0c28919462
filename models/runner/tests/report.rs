//! `--report`, in a vendored copy that has no solver.

#![cfg(unix)]

use std::os::unix::fs::symlink;
use std::process::Command;
use std::{env, fs};

use serde_json::{Value, from_str};

use crate::{Expect, Vendored, project};

fn check_models(copy: &Vendored, args: &[&str]) -> Command {
    let mut command = copy.runner(&["check-models"]);
    // As in the gallery, the dependencies are the project's own builds.
    command.env("CARGO_BUILD_BUILD_DIR", project().join("models/target"));
    // With no setting of their own, the copy's tests would be written over the project's.
    command.env("CARGO_PROFILE_RELEASE_INCREMENTAL", "false");
    let path = format!("{}/no-solver:{}", copy.root().display(), env::var("PATH").unwrap());
    command.env("PATH", path).args(args);
    command
}

/// A copy without the largest programs that these reports do not need. It is made from another
/// copy and given a commit of its own, so that it shows no local changes.
fn small_copy() -> Vendored {
    let (upstream, copy) = (Vendored::new(), Vendored::empty());
    upstream.write("tests/pool/main.rs", "");
    upstream.write("models/suite/generated/main.rs", "fn main() { model::serve!(Vec::new()) }");
    copy.vendor_from(upstream.root()).passes();
    copy.write("COMMIT", "0123abc\n");
    copy
}

/// One test, since the copy takes a while to build.
#[test]
fn a_report_says_what_passed_what_failed_and_what_was_not_run() {
    let copy = small_copy();
    fs::create_dir(copy.root().join("no-solver")).unwrap();
    for solver in ["z3", "cvc5"] {
        symlink("/usr/bin/false", copy.root().join("no-solver").join(solver)).unwrap();
    }
    a_pass_records_its_source_and_its_checks(&copy);
    with_no_solver_nothing_is_proved(&copy);
    a_failure_is_recorded_as_text(&copy);
}

fn json(copy: &Vendored) -> Value {
    from_str(&copy.read("out/report.json")).unwrap()
}

fn a_pass_records_its_source_and_its_checks(copy: &Vendored) {
    check_models(copy, &["G15", "--seed=7", "--deep", "--report=out"]).passes();
    let (report, page) = (json(copy), copy.read("out/report.html"));
    assert_eq!(report["commit"], copy.read("COMMIT").trim());
    assert_eq!(report["seed"], 7);
    assert!(report["deep"] == true && page.contains("Depth<td>deep"));
    assert!(report["tools"][0].as_str().unwrap().starts_with("rustc 1."));

    let sums = copy.read("SHA256SUMS");
    let sums = sums.lines().filter_map(|line| line.split_once("  "));
    let claimed = |name: &str| name.starts_with("src/") || name == "docs/guarantees.md";
    for (hash, name) in sums.filter(|(_, name)| claimed(name)) {
        assert_eq!(report["sha256"][name], hash);
        assert!(page.contains(hash));
    }
    let [g1, g15] = [0, 14].map(|index| &report["guarantees"][index]);
    assert_eq!([&g1["strongest"], &g15["strongest"]], ["not run", "sampled"]);
    let first_model =
        |guarantee: &Value| &report["models"][guarantee["models"][0].as_str().unwrap()];
    assert_eq!([&first_model(g1)["result"], &first_model(g15)["result"]], ["not-run", "passed"]);
}

fn with_no_solver_nothing_is_proved(copy: &Vendored) {
    let text = check_models(copy, &["/solver", "--report=out"]).passes();
    assert!(text.contains("proof: not run") && !text.contains("proved, any size"), "{text}");
    let page = copy.read("out/report.html");
    assert!(json(copy)["deep"] == false && page.contains("Depth<td>default"));
    assert!(page.contains("As no solver was found") && !page.contains("proved, any size"));

    check_models(copy, &["proof", "--solver=cvc5"]).fails_with("cvc5 is not in PATH");
}

fn a_failure_is_recorded_as_text(copy: &Vendored) {
    copy.append("tests/fixed_cost.rs", "#[test]\nfn planted() { panic!(\"<script>\") }\n");
    check_models(copy, &["G15", "--report=out"]).fails_with("FAILED fixed-cost/planted");
    assert_eq!(json(copy)["guarantees"][14]["strongest"], "FAILED");
    assert!(json(copy)["commit"].as_str().unwrap().ends_with("with local changes"));
    let page = copy.read("out/report.html");
    assert!(page.contains("&lt;script&gt;") && !page.contains("<script>"));
}
