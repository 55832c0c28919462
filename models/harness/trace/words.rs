//! The words for threads, objects and steps.

use std::collections::BTreeMap;
use std::panic::Location;
use std::path::Path;

use super::Step;
use crate::actor::{Ending, Role, Wait};
use crate::execution::Execution;
use crate::object::{Kind, Object};

pub(super) struct Names {
    pub threads: Vec<String>,
    objects: Vec<String>,
    hidden: Vec<bool>,
}

impl Names {
    pub fn of(execution: &Execution) -> Self {
        let threads = execution.actors.iter().map(|actor| match actor.role {
            Role::Main => "main".to_owned(),
            Role::Caller => "caller".to_owned(),
            Role::Worker => "worker".to_owned(),
        });
        let objects = execution.objects.iter().map(|label| match label.kind {
            Kind::Mutex(type_name) => format!("Mutex<{}>", bare(type_name)),
            Kind::Atomic => format!("atomic@{}", line(label.made_at)),
            // No step names one.
            Kind::Condvar | Kind::Probe => String::new(),
        });
        let hidden =
            execution.objects.iter().map(|it| (execution.run.check.hidden)(it.made_at.file()));
        let (threads, objects) = (numbered(threads.collect()), numbered(objects.collect()));
        Self { threads, objects, hidden: hidden.collect() }
    }

    pub fn is_hidden(&self, object: Object) -> bool {
        self.hidden[object.index]
    }

    pub fn hides_any(&self) -> bool {
        self.hidden.contains(&true)
    }

    fn object(&self, object: Object) -> &str {
        &self.objects[object.index]
    }

    pub fn step(&self, step: &Step) -> Vec<String> {
        vec![match *step {
            Step::Event(ref event) => return event.lines(),
            Step::Note(ref text) => text.to_string(),
            Step::Aside(text) => text.into(),
            Step::SetUp { .. } => "(set-up)".into(),
            Step::Locks(mutex, at) => format!("locks {} at {}", self.object(mutex), line(at)),
            Step::Unlocks(mutex) => format!("unlocks {}", self.object(mutex)),
            Step::Loads { atomic, value, latest } => {
                let stale = if value == latest { "" } else { ", which is stale" };
                format!("reads {} in {}{stale}", number(value), self.object(atomic))
            }
            Step::Updates { atomic, new: Some(new), .. } => {
                format!("writes {} to {}", number(new), self.object(atomic))
            }
            Step::Updates { atomic, old, new: None } => {
                format!("loses a CAS to {} in {}", number(old), self.object(atomic))
            }
            Step::Blocks(Wait::Condvar { mutex, left, .. }) => {
                let unlocks = if self.is_hidden(mutex) { "" } else { "unlocks and " };
                let limit = left.map(|left| format!(" up to {left:?}")).unwrap_or_default();
                format!("{unlocks}waits{limit}")
            }
            Step::Blocks(wait) => self.wait(wait),
            Step::Wakes(Ending::TimedOut) => "times out".into(),
            Step::Wakes(Ending::Spurious) => "wakes for no reason".into(),
            Step::Wakes(Ending::Late) => "is woken too late".into(),
            Step::Notifies(thread) => format!("notifies {}", self.threads[thread]),
            Step::NotifiesNobody => "notifies nobody".into(),
            Step::Sleeps(time) => format!("sleeps for {time:?}"),
            Step::PassesTime(time) => format!("lets {time:?} pass"),
            Step::Stalls => "is held up past any limit".into(),
            Step::Spawns(thread) => format!("spawns {}", self.threads[thread]),
            Step::FailsToSpawn => "fails to spawn".into(),
            Step::Joins(thread) => format!("joins {}", self.threads[thread]),
            Step::Ends => "ends".into(),
        }]
    }

    pub fn wait(&self, wait: Wait) -> String {
        match wait {
            Wait::Lock(mutex) => format!("waits for {}", self.object(mutex)),
            Wait::Condvar { mutex, .. } => format!("waits on a condvar of {}", self.object(mutex)),
            Wait::Join(thread) => format!("waits for {} to end", self.threads[thread]),
            Wait::Parker(what, at) => format!("waits for {what} at {}", line(at)),
            Wait::Quiet => "waits for the others to block".into(),
        }
    }
}

/// Numbers the names that occur more than once. An execution that never ends can have very many.
fn numbered(mut names: Vec<String>) -> Vec<String> {
    let mut places = BTreeMap::<String, Vec<usize>>::new();
    for (at, name) in names.iter().enumerate() {
        places.entry(name.clone()).or_default().push(at);
    }
    for (name, places) in places.iter().filter(|(_, places)| places.len() > 1) {
        (1..).zip(places).for_each(|(nth, &at)| names[at] = format!("{name} {nth}"));
    }
    names
}

/// A type's name without its path and its parameters.
fn bare(type_name: &str) -> &str {
    let outer = type_name.split('<').next().unwrap_or(type_name);
    outer.rsplit("::").next().unwrap_or(outer)
}

fn line(at: &Location) -> String {
    format!("{}:{}", Path::new(at.file()).file_name().unwrap_or_default().display(), at.line())
}

/// A large value is most likely a word of packed fields.
fn number(value: u64) -> String {
    if value < 1 << 16 { value.to_string() } else { format!("{value:#x}") }
}

#[test]
fn a_million_names_are_numbered() {
    let names = ["main"].into_iter().chain(["worker", "caller"].repeat(500_000));
    let names = numbered(names.map(String::from).collect());
    assert_eq!(names[..4], ["main", "worker 1", "caller 1", "worker 2"]);
    assert_eq!(names[1_000_000], "caller 500000");
}
