//! Runs the models or the tests with counters in them, and reads the counts.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{ensure, Context, Result};
use lcov::{Reader, Report};

use crate::scratch::Scratch;

const FLAGS: &str = r#"["-Cinstrument-coverage", "-Zcoverage-options=branch"]"#;
/// Shuttle runs every scenario, and its seed makes the same schedules each time.
const MODELS: &str = "--release --manifest-path models/Cargo.toml --no-default-features -F shuttle";
/// The tests that link the pool.
const TESTS: &str = "test --test pool --test conformance --test fixed_cost --test stress";

#[derive(Clone, Copy)]
pub enum Run {
    Models,
    Tests,
    TestsWithNoFeatures,
}

/// Whether each line of a file was reached, and each way of each branch taken.
#[derive(Clone, Default)]
pub struct Reached {
    pub lines: BTreeMap<u32, bool>,
    /// By line, and place in the line.
    pub branches: BTreeMap<(u32, u32), bool>,
}

/// By file, relative to the project.
pub type Coverage = BTreeMap<PathBuf, Reached>;

pub struct Llvm {
    cov: PathBuf,
    profdata: PathBuf,
}

impl Llvm {
    /// Finds the two programs where cargo-llvm-cov does, before anything is built.
    pub fn find() -> Result<Self> {
        let libraries = duct::cmd!("rustc", "+nightly", "--print=target-libdir").read();
        let libraries = libraries.context("coverage needs `rustup toolchain install nightly`")?;
        let program = |name: &str, variable: &str| {
            let rustup = Path::new(&libraries).with_file_name("bin").join(name);
            let path = env::var_os(variable).map_or(rustup, PathBuf::from);
            duct::cmd!(&path, "--version").read().with_context(|| {
                let remedy = "`rustup +nightly component add llvm-tools`";
                format!("cannot run {}: use {remedy}, or set {variable}", path.display())
            })?;
            anyhow::Ok(path)
        };
        let cov = program("llvm-cov", "LLVM_COV")?;
        Ok(Self { cov, profdata: program("llvm-profdata", "LLVM_PROFDATA")? })
    }
}

impl Run {
    /// Adds what this run reaches in `src/`. It must pass.
    pub fn measure(self, scratch: &Scratch, llvm: &Llvm, coverage: &mut Coverage) -> Result<()> {
        let tests = |run: String| (format!("{run} --no-run"), run);
        let (build, run) = match self {
            Self::Models => (format!("build {MODELS}"), format!("run {MODELS} -- /shuttle")),
            Self::Tests => tests(TESTS.to_owned()),
            Self::TestsWithNoFeatures => tests(format!("{TESTS} --no-default-features")),
        };
        eprintln!("Measuring `cargo {run}`");
        let counts = scratch.root().join("target/counts");
        if counts.exists() {
            fs::remove_dir_all(&counts)?;
        }
        let build = format!("{build} --message-format=json-render-diagnostics");
        let messages = self.cargo(scratch, &build, &counts)?;
        self.cargo(scratch, &run, &counts)?;

        let merged = counts.with_extension("profdata");
        duct::cmd!(&llvm.profdata, "merge", "--sparse", &counts, "-o", &merged).run()?;
        for message in serde_json::Deserializer::from_slice(&messages).into_iter() {
            let message: serde_json::Value = message?;
            let Some(program) = message["executable"].as_str() else { continue };
            let profile = format!("--instr-profile={}", merged.display());
            let args = ["export", "--format=lcov", "--skip-functions", &profile, program];
            add(&duct::cmd(&llvm.cov, args).read()?, scratch.root(), coverage)?;
        }
        Ok(())
    }

    /// Returns the standard output. Dependencies get no counters, which would slow the checker.
    fn cargo(self, scratch: &Scratch, args: &str, counts: &Path) -> Result<Vec<u8>> {
        let profile = if matches!(self, Self::Models) { "release" } else { "dev" };
        let ours = format!("--config=profile.{profile}.rustflags={FLAGS}");
        let theirs = format!("--config=profile.{profile}.package.'*'.rustflags=[]");
        let options = ["+nightly", "-Zprofile-rustflags", &ours, &theirs];
        let cargo = scratch.cargo(options.into_iter().chain(args.split(' ')));
        let cargo = cargo.env("LLVM_PROFILE_FILE", counts.join("%m.profraw"));
        let cargo = cargo.env("CARGO_PROFILE_DEV_DEBUG", "false").stdin_null();
        let output = cargo.stdout_capture().stderr_capture().unchecked().run()?;
        let [out, err] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
        ensure!(output.status.success(), "`cargo +nightly {args}` fails:\n{err}{out}");
        Ok(output.stdout)
    }
}

/// Merges an LCOV report in. The models and one test include `src/` by paths of their own.
fn add(lcov: &str, root: &Path, coverage: &mut Coverage) -> Result<()> {
    let root = root.canonicalize()?;
    for (key, counts) in Report::from_reader(Reader::new(lcov.as_bytes()))?.sections {
        let Ok(path) = key.source_file.canonicalize() else { continue };
        if !path.starts_with(root.join("src")) {
            continue;
        }
        let file = coverage.entry(path.strip_prefix(&root)?.to_owned()).or_default();
        for (key, line) in counts.lines {
            *file.lines.entry(key.line).or_default() |= line.count > 0;
        }
        for (key, branch) in counts.branches {
            *file.branches.entry((key.line, key.branch)).or_default() |= branch.taken > Some(0);
        }
    }
    Ok(())
}
