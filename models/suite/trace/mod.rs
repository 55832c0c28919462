//! What each thread has done in this execution. It is put into words only if the execution fails.

mod words;

use std::any::Any;
use std::borrow::Cow;
use std::sync::Mutex;

use crate::actor::{self, Name, Role};
use crate::ctl::Ctl;
use crate::protocol::Protocol;

pub enum Step {
    Note(Cow<'static, str>),
    /// A step that is worth a row only if another thread gets in before this one's next.
    Aside(&'static str),
    /// A transition of the control word alone.
    Word(&'static str, Ctl),
    /// A call to the protocol, its verdict, and the state that it left.
    Decided(&'static str, Box<dyn Any + Send>, Box<Protocol>),
}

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
            rows.push((*name, line, changed.take().map(words::decode).unwrap_or_default()));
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
