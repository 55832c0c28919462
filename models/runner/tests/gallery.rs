//! What `check-bugs` refuses before it builds anything.

use crate::{Expect, Vendored, project, runner};

#[test]
fn an_unknown_bug_is_named() {
    runner(&project(), &["check-bugs", "no-such-bug"])
        .fails_with("no bug is called \"no-such-bug\"");
}

#[test]
fn an_edit_must_match_once_and_in_the_source() {
    let copy = Vendored::new();
    copy.write("src/two.rs", "one two two");
    let try_edit = |file: &str, find: &str| {
        let head = "story = ''\nbreaks = 'G1'\ncaught_by = ''\nreason = 'lost'";
        let bug = format!("{head}\n[[edit]]\nfile = '{file}'\nfind = '{find}'\nreplace = ''");
        copy.write("models/bugs/trial.toml", &bug);
        copy.runner(&["check-bugs", "trial", "--applies"])
    };
    try_edit("src/two.rs", "one").passes();
    try_edit("src/two.rs", "two").fails_with("matches 2 times");
    try_edit("src/two.rs", "three").fails_with("matches 0 times");
    try_edit("src/../Cargo.toml", "[package]").fails_with("it is not in src/");
}
