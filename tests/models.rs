//! The models as tests, so that cargo-mutants can put its mutants to them. See `just mutants`.

use std::process::Command;

fn check_models(args: &[&str]) {
    let status = Command::new(env!("CARGO")).arg("check-models").args(args).status().unwrap();
    assert!(status.success());
}

#[test]
#[ignore = "it builds and runs the proof"]
fn the_proof() {
    check_models(&["proof", "--program=protocol", "--solver=z3", "--fail-fast"]);
}

#[test]
#[ignore = "it is all of `just check-models`"]
fn the_default_run() {
    check_models(&["--solver=z3", "--fail-fast"]);
}
