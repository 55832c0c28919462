//! A pass is of the source that is there now, and of all of it.

use std::fs::{self, File};
use std::process::Command;
use std::time::SystemTime;

use toml_edit::DocumentMut;
use walkdir::WalkDir;

use crate::{Expect, Vendored, project};

/// The program that is quickest to build, since it has no dependencies.
const QUICK: &[&str] = &["check-models", "fixed-cost", "--program=tests-std"];
const BROKEN: &str = "compile_error!(\"the edit is seen\");\n";

#[test]
#[cfg(unix)]
fn a_copy_of_a_built_checkout_checks_its_own_source() {
    let (original, copy) = (Vendored::new(), Vendored::empty());
    let text = original.runner(QUICK).passes();
    assert!(text.lines().any(|line| line.contains("G15") && line.contains("sampled")), "{text}");

    Command::new("cp").arg("-a").arg(original.root().join(".")).arg(copy.root()).passes();
    copy.append("src/lib.rs", BROKEN);
    copy.runner(QUICK).fails_with("the edit is seen");
}

#[test]
fn an_edit_is_seen_even_if_its_file_looks_old() {
    let copy = Vendored::new();
    copy.runner(QUICK).passes();
    copy.append("src/lib.rs", BROKEN);
    let file = File::options().append(true).open(copy.root().join("src/lib.rs")).unwrap();
    file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    copy.runner(QUICK).fails_with("the edit is seen");
}

#[test]
fn a_compile_error_in_any_shipped_file_fails() {
    let copy = Vendored::new();
    let files = WalkDir::new(copy.root().join("src")).into_iter().map(|it| it.unwrap().into_path());
    let name =
        |path: std::path::PathBuf| path.strip_prefix(copy.root()).unwrap().display().to_string();
    let names: Vec<String> = files.filter(|path| path.is_file()).map(name).collect();
    for name in &names {
        copy.append(name, &format!("compile_error!(r\"broken {name}\");\n"));
    }
    let errors = ["--program=tests", "--program=tests-std"]
        .map(|program| copy.runner(&["check-models", program]).fails_with("broken"))
        .concat();
    for name in &names {
        assert!(errors.contains(&format!("error: broken {name}")), "{name} is not compiled");
    }
}

#[test]
fn going_around_the_facade_fails_whatever_the_filter() {
    let copy = Vendored::new();
    copy.append("src/lib.rs", "use core::sync::atomic::AtomicUsize as Count;\n");
    copy.runner(QUICK).fails_with("`core::sync::atomic::AtomicUsize` goes around the facade");
}

#[test]
fn code_for_a_build_that_no_model_makes_fails_whatever_the_filter() {
    let copy = Vendored::new();
    copy.append("src/lib.rs", "#[cfg(panic = \"abort\")]\nfn unchecked() {}\n");
    let mut command = copy.runner(&["check-models", "facade", "--program=source"]);
    command.fails_with("`panic=\"abort\"` may give some build code that no model runs");
}

#[test]
fn code_that_can_panic_fails() {
    let copy = Vendored::new();
    let command = || copy.runner(&["check-models", "lints", "--program=clippy"]);
    command().passes();
    copy.append(
        "src/lib.rs",
        "fn share(n: usize) -> usize { 1 / n }\nconst _: fn(usize) -> usize = share;\n",
    );
    command().fails_with("arithmetic operation that can potentially result in unexpected");
}

#[test]
fn a_test_that_is_ignored_has_not_passed() {
    let copy = Vendored::new();
    copy.append("tests/fixed_cost.rs", "#[test]\n#[ignore]\nfn set_aside() {}\n");
    copy.runner(QUICK).fails_with("FAILED fixed-cost/set_aside/threads-std");
}

#[test]
fn the_models_build_the_pool_with_the_dependencies_that_it_ships_with() {
    let read =
        |name: &str| fs::read_to_string(project().join(name)).unwrap().parse::<DocumentMut>();
    let shipped = read("Cargo.toml").unwrap();
    for build in ["models/shipped/Cargo.toml", "models/builds/threads/Cargo.toml"] {
        let manifest = read(build).unwrap();
        for (name, version) in shipped["dependencies"].as_table().unwrap() {
            assert_eq!(manifest["dependencies"][name].to_string(), version.to_string(), "{build}");
        }
    }
}
