//! Builds the programs that hold the models, and asks each what it holds.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use model::{Checker, Evidence, Listing, SOURCE_VARIABLE};
use serde::Deserialize;

use crate::check::{Check, Way};
use crate::project::Project;

/// The tests of `models/shipped` run with all of the pool's features, and with none. Each build has
/// a name, as a binary has. The last two are apart so that one of them has no dependencies.
const TEST_BUILDS: [(&str, Checker, &str); 3] = [
    ("tests", Checker::Threads, "--all-features"),
    ("tests-std", Checker::ThreadsStd, "--no-default-features"),
    (
        "api-tests-std",
        Checker::ThreadsStd,
        "--no-default-features --features=api-tests --test=pool --test=memory",
    ),
];

#[derive(Default)]
pub struct Build {
    pub checks: Vec<Check>,
    /// The compiler's lists of the files that it read.
    pub dep_info: Vec<PathBuf>,
}

/// A line of cargo's `--message-format=json`.
#[derive(Deserialize)]
pub struct Artifact {
    target: Target,
    features: Vec<String>,
    filenames: Vec<PathBuf>,
    executable: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Target {
    name: String,
}

/// Builds the named program, or all of them.
pub fn build(project: &Project, only: Option<&str>) -> Result<Build> {
    let mut build = Build::default();
    for (name, checker, options) in TEST_BUILDS {
        if only.is_none_or(|only| only == name) {
            build.add_tests(project, name, checker, options)?;
        }
    }
    match only {
        None => build.add_binaries(project, "--bins")?,
        Some(name) if TEST_BUILDS.iter().any(|&(tests, ..)| tests == name) => {}
        Some(name) => build.add_binaries(project, &format!("--bin={name}"))?,
    }
    Ok(build)
}

impl Build {
    fn add_binaries(&mut self, project: &Project, which: &str) -> Result<()> {
        // With the whole workspace, dependencies get the same features whichever binary is built.
        for artifact in cargo(project, &["build", "--workspace", "--exclude=runner", which])? {
            let Some(executable) = artifact.executable else { continue };
            let name = artifact.target.name;
            let fingerprint = project.fingerprint()?;
            let json = duct::cmd!(&executable).env(SOURCE_VARIABLE, &fingerprint).read();
            let listings: Vec<Listing> = serde_json::from_str(&json?)
                .with_context(|| format!("{name} does not list its models"))?;
            self.dep_info.push(executable.with_extension("d"));
            self.checks.extend(listings.into_iter().map(|listing| Check {
                listing,
                program: name.clone(),
                features: artifact.features.clone(),
                way: Way::Model {
                    executable: executable.clone(),
                    fingerprint: fingerprint.clone(),
                },
            }));
        }
        Ok(())
    }

    fn add_tests(
        &mut self,
        project: &Project,
        name: &str,
        checker: Checker,
        options: &str,
    ) -> Result<()> {
        let args = ["test", "--no-run", "--package=shipped"].into_iter().chain(options.split(' '));
        for artifact in cargo(project, &Vec::from_iter(args))? {
            let family = artifact.target.name;
            if family == "selvedge" {
                self.dep_info.push(dep_info_of_library(&artifact.filenames[0]));
            }
            let Some(executable) = artifact.executable else { continue };
            let tests = duct::cmd!(&executable, "--list", "--format=terse").read()?;
            for test in tests.lines().filter_map(|line| line.strip_suffix(": test")) {
                self.checks.push(Check {
                    listing: test_listing(&family, test, checker)?,
                    program: name.to_owned(),
                    features: artifact.features.clone(),
                    way: Way::Test { executable: executable.clone(), name: test.to_owned() },
                });
            }
        }
        Ok(())
    }
}

fn test_listing(family: &str, test: &str, checker: Checker) -> Result<Listing> {
    let (evidence, guarantees) = match (family, checker) {
        // G15 is promised only with no features.
        ("fixed-cost" | "foreign-threads", Checker::ThreadsStd) => (Evidence::Sampled, "G15"),
        // These check what the guarantees assume, or what they do not promise.
        ("fixed-cost" | "backend", _) => (Evidence::Sampled, ""),
        // These check the documented behaviour that no race decides.
        ("pool" | "memory" | "kernel", _) => (Evidence::Sampled, ""),
        _ => bail!("the runner does not know what the tests of {family} check"),
    };
    let (id, guarantees) = (format!("{family}/{test}/{checker}"), model::guarantees(guarantees));
    Ok(Listing { id, checker, evidence, guarantees, faults: String::new(), deep: false })
}

/// Beside `libNAME.rlib` lies `NAME.d`.
fn dep_info_of_library(library: &Path) -> PathBuf {
    let name = library.file_name().unwrap_or_default().to_string_lossy();
    library.with_file_name(name.trim_start_matches("lib")).with_extension("d")
}

pub fn cargo(project: &Project, args: &[&str]) -> Result<Vec<Artifact>> {
    let always = ["--quiet", "--locked", "--release", "--message-format=json-render-diagnostics"];
    let options = project.cargo_options.iter().map(String::as_str);
    let cargo = duct::cmd("cargo", args.iter().copied().chain(always).chain(options));
    let cargo = cargo.dir(project.root.join("models")).env(SOURCE_VARIABLE, project.fingerprint()?);
    let output = cargo.stdout_capture().stderr_capture().unchecked().run()?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "`cargo {}` fails:\n{errors}", args.join(" "));
    // The other lines tell of build scripts, and of the end of the build.
    let lines = str::from_utf8(&output.stdout)?.lines();
    let artifacts = lines.filter(|line| line.starts_with(r#"{"reason":"compiler-artifact""#));
    Ok(artifacts.map(serde_json::from_str).collect::<Result<_, _>>()?)
}
