//! What each thread has done in this execution. It is put into words only if the execution fails.

mod step;
mod words;

use std::borrow::Cow;
use std::sync::Mutex;

pub use step::Step;
pub use words::decode;

use crate::actor::{self, Name, Role};

static STEPS: Mutex<Vec<(Name, Step)>> = Mutex::new(Vec::new());

pub fn clear() {
    STEPS.lock().unwrap().clear();
}

pub fn record(step: Step) {
    let name = actor::name();
    STEPS.lock().unwrap().push((name, step));
}

pub fn note(text: impl Into<Cow<'static, str>>) {
    record(Step::Note(text.into()));
}

/// Runs `f`, and keeps of its steps only the state that they leave. If it fails, they all show.
pub fn summarised<R>(f: impl FnOnce() -> R) -> R {
    let start = STEPS.lock().unwrap().len();
    let result = f();
    let last = STEPS.lock().unwrap().drain(start..).rev().find_map(|(_, step)| match step {
        Step::Decided(.., state) | Step::SetUp(state) => Some(state),
        _ => None,
    });
    last.map(Step::SetUp).into_iter().for_each(record);
    result
}

/// The interleaving: a column for each thread, and the control word where it changes.
pub fn render() -> String {
    let steps = STEPS.lock().unwrap();
    let mut threads: Vec<Name> = Vec::new();
    let mut rows = Vec::new();
    let mut ctl = None;
    for (at, (name, step)) in steps.iter().enumerate() {
        let overtaken = steps.get(at + 1).is_none_or(|(next, _)| next != name);
        if matches!(step, Step::Aside(_)) && !overtaken {
            continue;
        }
        if !threads.contains(name) {
            threads.push(*name);
        }
        let mut changed = words::ctl(step).filter(|&now| ctl.replace(now) != Some(now));
        for line in words::lines(step) {
            rows.push((*name, line, changed.take().map(decode).unwrap_or_default()));
        }
    }

    let mut table = comfy_table::Table::new();
    table.load_style(comfy_table::presets::NOTHING);
    let heading = |(at, name): (usize, &Name)| {
        let nth = threads[..=at].iter().filter(|other| other.role == name.role).count();
        if name.role == Role::Main {
            "MAIN".into()
        } else {
            format!("{} {nth}", name.role).to_uppercase()
        }
    };
    table.set_header(threads.iter().enumerate().map(heading).chain(["CTL".into()]));
    for (name, line, ctl) in &rows {
        let cells = threads.iter().map(|column| if column == name { line } else { "" });
        table.add_row(cells.chain([ctl.as_str()]));
    }
    table.trim_fmt()
}
