//! Printed programs compile against the pool, as they stand.

use std::fs;
use std::path::Path;

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;

use super::PRELUDE;
use crate::SMALL;
use crate::strategy::{Size, Theme, mixes};

const PROGRAMS: usize = 100;

#[test]
fn a_printed_program_compiles() {
    let project = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../..");
    let scratch = tempfile::tempdir().unwrap();
    let (examples, prelude) = (scratch.path().join("examples"), scratch.path().join(PRELUDE));
    fs::create_dir_all(prelude.parent().unwrap()).unwrap();
    for file in [PRELUDE, "models/suite/generated/queues.rs"] {
        fs::copy(project.join(file), scratch.path().join(file)).unwrap();
    }
    fs::create_dir(&examples).unwrap();

    let mut runner = TestRunner::deterministic();
    let programs =
        mixes(Size { pools: 2, ..SMALL }, Theme::Everything).prop_flat_map(|mix| mix.programs());
    let mut root = String::new();
    for nth in 0..PROGRAMS {
        let program = programs.new_tree(&mut runner).unwrap().current();
        fs::write(examples.join(format!("program{nth}.rs")), program.to_string()).unwrap();
        root += &format!("mod program{nth};\n");
    }
    fs::write(examples.join("all.rs"), root).unwrap();

    let check = |file: &Path, more: &[&str]| {
        let always = ["--edition=2024", "--crate-type=lib", "--emit=metadata", "--cap-lints=allow"];
        let arguments = always.iter().chain(more).map(Path::new).chain([file]);
        duct::cmd("rustc", arguments).dir(scratch.path()).run().unwrap();
    };
    check(&project.join("src/lib.rs"), &["--crate-name=selvedge"]);
    check(&examples.join("all.rs"), &["--extern=selvedge=libselvedge.rmeta"]);
}
