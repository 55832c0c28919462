//! Builds that Cargo does not make, so these tests call `rustc` themselves. The sources that they
//! compile beside the pool's are in `programs/`.

use std::path::Path;
use std::process::{Command, Output};
use std::{env, fs};

use tempfile::TempDir;

/// A directory for what one test compiles.
struct Build(TempDir);

impl Build {
    fn new() -> Self {
        Self(TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap())
    }

    /// `flags` are separated by spaces.
    fn compile(&self, source: impl AsRef<Path>, flags: &str) {
        let output = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()))
            .current_dir(self.0.path())
            .arg(Path::new(env!("CARGO_MANIFEST_DIR")).join(source))
            .args(["--edition=2024", "-L."])
            .args(flags.split(' '))
            .output()
            .expect("rustc is on the path");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }

    fn run(&self, program: &str, arguments: &[&str]) -> Output {
        let directory = self.0.path();
        Command::new(directory.join(program))
            .args(arguments)
            .current_dir(directory)
            .output()
            .unwrap()
    }

    /// Compiles a file of tests, and runs them.
    fn test(&self, source: &str, flags: &str) {
        self.compile(source, &format!("--test -o tests {flags}"));
        let Output { status, stdout, stderr } = self.run("tests", &[]);
        let (stdout, stderr) = (String::from_utf8_lossy(&stdout), String::from_utf8_lossy(&stderr));
        assert!(status.success() && !stdout.contains(" 0 passed"), "{status}\n{stdout}\n{stderr}");
    }
}

/// G1, G3, G8: the kernel needs no other file, and is a pool by itself.
#[test]
fn the_kernel_builds_alone_and_runs_tasks() {
    let build = Build::new();
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for entry in walkdir::WalkDir::new(sources.join("kernel")) {
        let from = entry.unwrap().into_path();
        let to = build.0.path().join(from.strip_prefix(&sources).unwrap());
        if from.is_dir() {
            fs::create_dir(to).unwrap();
        } else {
            fs::copy(from, to).unwrap();
        }
    }
    let root = build.0.path().join("kernel/mod.rs");
    build.compile(root, "--crate-type=rlib --crate-name=kernel -Funsafe_code");
    build.test("tests/bare_rustc/programs/kernel/main.rs", "--extern kernel");
}

/// G8, G13: a back end that destroys every thread-local meets the contract, and a worker's
/// destructors are still known as the pool's own.
#[test]
fn the_pool_works_where_every_thread_local_is_destroyed() {
    let build = Build::new();
    let backend = "--cfg selvedge_backend --extern selvedge_backend";
    let programs = "tests/bare_rustc/programs";
    let library = "--crate-type=rlib --crate-name";
    build.compile(
        format!("{programs}/disorderly_backend.rs"),
        &format!("{library} selvedge_backend"),
    );
    build.test("tests/backend/main.rs", backend);
    build.compile("src/lib.rs", &format!("{library} selvedge {backend}"));
    build.test(&format!("{programs}/destructors.rs"), &format!("--extern selvedge {backend}"));
}

/// G1, G3, G8, G12, G14: the pool works without unwinding, and a panic stops the process.
#[test]
fn with_panic_abort_the_pool_works_and_a_panic_stops_the_process() {
    let build = Build::new();
    build.compile("src/lib.rs", "-Cpanic=abort --crate-type=rlib --crate-name=selvedge");
    build.compile("tests/bare_rustc/programs/abort.rs", "-Cpanic=abort --extern selvedge");

    let output = build.run("abort", &["none"]);
    assert!(output.status.success() && output.stdout == b"worked\nsurvived\n", "{output:?}");

    for scenario in ["execute", "submit", "hook"] {
        let output = build.run("abort", &[scenario]);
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
