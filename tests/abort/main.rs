//! The pool under `panic=abort`. Cargo builds tests to unwind, so this calls `rustc` itself.

use std::env;
use std::fs;
use std::path::Path;
use std::process::{Command, Output};

const OUT: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/abort");

fn compile(source: &str, arguments: &[&str]) {
    let output = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()))
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .args([source, "--edition=2021", "-Cpanic=abort", "--out-dir", OUT, "-L", OUT])
        .args(arguments)
        .output()
        .expect("rustc is on the path");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

fn run(scenario: &str) -> Output {
    Command::new(Path::new(OUT).join("program")).arg(scenario).current_dir(OUT).output().unwrap()
}

/// G1, G3, G8, G12, G14: the pool works without unwinding, and a panic stops the process.
#[test]
fn the_pool_works_and_a_panic_stops_the_process() {
    fs::create_dir_all(OUT).unwrap();
    compile("src/lib.rs", &["--crate-type=rlib", "--crate-name=selvedge"]);
    compile("tests/abort/program.rs", &["--extern", "selvedge"]);

    let output = run("none");
    assert!(output.status.success() && output.stdout == b"worked\nsurvived\n", "{output:?}");

    for scenario in ["execute", "submit", "hook"] {
        let output = run(scenario);
        let message = format!("a panic in {scenario}");
        assert!(!output.status.success() && output.stdout == b"worked\n", "{output:?}");
        assert!(String::from_utf8_lossy(&output.stderr).contains(&message), "{output:?}");
        #[cfg(unix)]
        {
            const SIGABRT: i32 = 6;
            assert_eq!(
                std::os::unix::process::ExitStatusExt::signal(&output.status),
                Some(SIGABRT)
            );
        }
    }
}
