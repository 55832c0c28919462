//! The pool may ask about its build only in the places that are listed here.
//!
//! The models run it with all of its features and with none, and always with unwinding. No file
//! asks about both features, and none about `panic`. So a build with one feature, or with
//! `panic = "abort"`, has no line that they do not compile.

use anyhow::{Result, anyhow};
use proc_macro2::{TokenStream, TokenTree};

use super::paths::{is, word};
use super::surplus::surplus;

/// Each condition, and a file under `src/` for each use of it. Before you add one, see that the
/// default run executes the code on both sides of it.
const ALLOWED: [(&str, &[&str]); 11] = [
    // The tests on real threads run each of these both ways.
    (r#"feature = "smallbox""#, &[JOB, JOB, JOB, JOB, "lib.rs"]),
    (r#"not(feature = "smallbox")"#, &[JOB, JOB, JOB, "lib.rs"]),
    (r#"feature = "parking_lot""#, &["kernel/sync/os.rs"]),
    (r#"not(feature = "parking_lot")"#, &["kernel/sync/os.rs"]),
    (r#"all(feature = "parking_lot", not(selvedge_backend))"#, &["sync/mod.rs"]),
    (r#"not(any(selvedge_backend, feature = "parking_lot"))"#, &["kernel/sync/mod.rs"]),
    // These choose between the harness and the OS.
    ("selvedge_backend", &["kernel/sync/mod.rs"]),
    ("not(selvedge_backend)", &["kernel/sync/mod.rs", "kernel/sync/mod.rs"]),
    // The scenarios run the pool under both answers, as `Locals`.
    (
        r#"all(target_os = "linux", any(target_env = "gnu", target_env = "musl"))"#,
        &["kernel/sync/os.rs"],
    ),
    // These only add to what ships, so neither may be negated.
    (
        "selvedge_observed",
        &["api/context.rs", "kernel/mod.rs", "kernel/monitor.rs", "kernel/pool.rs"],
    ),
    ("doctest", &["lib.rs"]),
];

const JOB: &str = "jobs/job.rs";

/// Their first argument is a condition.
const CONDITIONAL: [&str; 2] = ["cfg", "cfg_attr"];

/// The other macros whose answer depends on the build.
const FORBIDDEN: [&str; 3] = ["cfg_select", "env", "option_env"];

/// A line's number, and a condition on it, with no spaces.
type Question = (usize, String);

/// A line for each place in a file that asks about the build, and is not listed, and for each
/// listed question that the file has stopped asking.
pub fn unlisted(name: &str, text: &str) -> Result<Vec<String>> {
    let questions = questions_in(name, text)?;
    Ok([added(name, &questions), dropped(name, &questions)].concat())
}

fn added(name: &str, questions: &[Question]) -> Vec<String> {
    let fault = |(line, question): &Question| {
        format!(
            "{name}:{line}: `{question}` may give some build code that no model runs; \
             models/runner/source/conditions.rs lists what is allowed"
        )
    };
    surplus(questions, |it| &it.1, &listed(name)).map(fault).collect()
}

/// To assume this build's answer changes nothing that a model runs, and may break another build.
fn dropped(name: &str, questions: &[Question]) -> Vec<String> {
    let fault = |condition| {
        format!(
            "{name}: `{condition}` is no longer asked, so some build may get another's answer; \
             models/runner/source/conditions.rs lists what is expected"
        )
    };
    let asked = Vec::from_iter(questions.iter().map(|(_, condition)| condition));
    surplus(&listed(name), |it| it, &asked).map(fault).collect()
}

/// The conditions that are listed for a file, once for each use, with no spaces.
fn listed(name: &str) -> Vec<String> {
    let uses = ALLOWED.iter().flat_map(|(it, files)| files.iter().map(move |file| (it, file)));
    let own = uses.filter(|(_, file)| name == format!("src/{file}"));
    own.map(|(condition, _)| condition.replace(' ', "")).collect()
}

fn questions_in(name: &str, text: &str) -> Result<Vec<Question>> {
    Ok(questions(text.parse().map_err(|_| anyhow!("{name} is not valid Rust"))?))
}

/// Where there is no condition to read, as in `use cfg as when`, the word stands for it.
fn questions(stream: TokenStream) -> Vec<Question> {
    let (tokens, mut found) = (Vec::from_iter(stream), Vec::new());
    for (index, token) in tokens.iter().enumerate() {
        let line = token.span().start().line;
        match token {
            TokenTree::Group(group) => found.extend(questions(group.stream())),
            TokenTree::Ident(ident) => {
                let word = word(ident);
                if CONDITIONAL.contains(&&*word) {
                    found.push((line, first_argument(&tokens[index + 1..]).unwrap_or(word)));
                } else if FORBIDDEN.contains(&&*word) {
                    found.push((line, word));
                }
            }
            _ => {}
        }
    }
    found
}

/// Reads what follows the name of an attribute or a macro.
fn first_argument(call: &[TokenTree]) -> Option<String> {
    let TokenTree::Group(arguments) = call.iter().find(|token| !is(token, '!'))? else {
        return None;
    };
    let first = arguments.stream().into_iter().take_while(|token| !is(token, ','));
    Some(TokenStream::from_iter(first).to_string().replace(' ', ""))
}

#[cfg(test)]
mod tests {
    use super::{ALLOWED, questions_in, unlisted};

    fn added(name: &str, text: &str) -> Vec<String> {
        super::added(name, &questions_in(name, text).unwrap())
    }

    #[test]
    fn every_spelling_of_a_question_is_found() {
        for text in [
            r#"#[cfg(panic = "abort")] fn f() {}"#,
            r#"#![cfg(feature = "parking_lot")]"#,
            r#"#[cfg(all(feature = "smallbox", not(feature = "parking_lot")))] fn f() {}"#,
            r#"#[cfg_attr(feature = "smallbox", cfg(windows))] fn f() {}"#,
            r#"#[cfg_attr(windows, path = "other.rs")] mod inner;"#,
            "#[r#cfg /* apart */ (windows)] fn f() {}",
            "fn f() -> bool { core::cfg! { windows } }",
            "fn f() -> bool { cfg![overflow_checks] }",
            "cfg_select! { windows => { fn f() {} } _ => {} }",
            "use cfg as when;",
            "macro_rules! when { ($it:meta) => { cfg!($it) } }",
            "call!(cfg, windows);",
            r#"const QUICK: bool = option_env!("QUICK").is_some();"#,
        ] {
            assert!(!added("src/jobs/job.rs", text).is_empty(), "{text}");
        }
    }

    #[test]
    fn a_condition_is_allowed_only_in_its_own_files() {
        let text = "// cfg(windows)\n#[cfg_attr(not(feature=\"smallbox\"), inline)] fn f() {}";
        assert_eq!(added("src/jobs/job.rs", text), [""; 0]);
        let faults = added("src/kernel/sync/os.rs", text);
        assert!(matches!(&faults[..], [it] if it.starts_with("src/kernel/sync/os.rs:2: `not")));
    }

    #[test]
    fn a_condition_is_asked_as_often_as_it_is_listed() {
        let faults = |text| unlisted("src/kernel/pool.rs", text).unwrap().len();
        assert_eq!(faults("#[cfg(selvedge_observed)] fn f() {}"), 0);
        assert_eq!(faults("#[cfg(selvedge_observed)] #[cfg(selvedge_observed)] fn f() {}"), 2);
        assert_eq!(faults("// cfg(selvedge_observed)\nfn f() {}"), 1);
    }

    #[test]
    fn what_ships_cannot_hide_from_the_observed_build() {
        let faults = |text| added("src/kernel/monitor.rs", text).len();
        assert_eq!(faults("#[cfg(selvedge_observed)] fn f() {}"), 0);
        assert_eq!(faults("#[cfg(not(selvedge_observed))] fn f() {}"), 1);
    }

    #[test]
    fn no_file_may_ask_about_both_features() {
        let files = |feature| {
            let asking = ALLOWED.iter().filter(move |(condition, _)| condition.contains(feature));
            asking.flat_map(|(_, files)| files.iter())
        };
        for file in files("smallbox") {
            assert!(files("parking_lot").all(|other| other != file), "{file}");
        }
    }
}
