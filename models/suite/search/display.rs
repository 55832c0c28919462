//! States and steps as text, for counterexamples. Calls and verdicts keep the protocol's names.

use std::fmt::{Display, Formatter, Result};

use super::call::Call;
use super::census::Census;
use super::step::{Step, Verdict};
use crate::protocol::Protocol;
use crate::trace::decode;
use crate::verdict::{Event, Offer, Resized, Wakes};

impl Display for Call {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let note = |applies, text| if applies { text } else { "" };
        let cargo = |with_task| if with_task { "with a task" } else { "with no task" };
        let inputs = match *self {
            Self::Submit(Offer { when_full, may_spawn, waited }) => {
                let line = waited.map(|event| format!(", back from {event:?}")).unwrap_or_default();
                format!("{when_full:?}{}{line}", note(!may_spawn, ", after a failed spawn"))
            }
            Self::Spawned { with_task } => cargo(with_task).to_owned(),
            Self::RollBack { with_task, reserved } => format!("{reserved} {}", cargo(with_task)),
            Self::Next { origin, may_poll } => {
                format!("from {origin:?}{}", note(may_poll, ", may poll"))
            }
            Self::Exit | Self::Prestart => String::new(),
            Self::Resize { core, max } => format!("core {core}, max {max}"),
            Self::Advance { stop } | Self::Close { stop } => shutdown(stop).to_owned(),
            Self::Watch { event, waited, will_wait } => {
                format!("{event:?}{}{}", note(waited, ", again"), note(will_wait, ", will wait"))
            }
        };
        write!(f, "{}({inputs})", self.name())
    }
}

impl Display for Step {
    fn fmt(&self, f: &mut Formatter) -> Result {
        write!(f, "{}", self.call)?;
        if let Some(stop) = self.race {
            write!(f, ", raced by {}", shutdown(stop))?;
        }
        write!(f, "{}", outcome(self.verdict, self.wakes))
    }
}

impl Display for Census {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let counts = nonzero([
            ("in the queue", self.queue),
            ("of them promised", self.protocol.promised),
            ("spawning", self.spawning()),
            ("starting", self.starting),
            ("running", self.running),
            ("awake", self.awake),
            ("asleep", self.asleep),
            ("leaving", self.leaving),
            ("closing", usize::from(self.closing)),
        ]);
        write!(f, "{}{counts}", decode(self.word))?;
        for event in Event::ALL.into_iter().filter(|&event| self.lines[event].all() > 0) {
            let line = self.lines[event];
            write!(f, ", {} waiting for {event:?} ({} woken)", line.all(), line.woken)?;
        }
        Ok(())
    }
}

pub(super) fn outcome(verdict: Verdict, wakes: Wakes) -> String {
    let verdict = match verdict {
        Verdict::Admission(admission) => format!(" -> {admission:?}"),
        Verdict::Next(next) => format!(" -> {next:?}"),
        Verdict::Resized(Some(Resized { wake, start })) => {
            format!(" -> wake {wake}, start {start}")
        }
        Verdict::Resized(None) => " -> refused".to_owned(),
        Verdict::Count(count) => format!(" -> {count}"),
        Verdict::Holds(holds) => format!(" -> {holds}"),
        Verdict::Done => String::new(),
    };
    let worker = wakes.worker.then(|| ", wakes a worker".to_owned());
    let lines = Event::ALL.into_iter().filter(|&event| wakes.lines[event]);
    let lines = lines.map(|event| format!(", wakes {event:?}"));
    [verdict].into_iter().chain(worker).chain(lines).collect()
}

pub(super) fn counters(protocol: &Protocol) -> String {
    let counts = nonzero([
        ("workers", protocol.workers),
        ("idle", protocol.idle),
        ("asleep", protocol.asleep),
        ("leaving", protocol.leaving),
        ("active", protocol.active),
        ("promised", protocol.promised),
        ("queued", protocol.queued),
    ]);
    let lines = Event::ALL.into_iter().filter(|&event| protocol.lines[event].waiting > 0);
    let lines = lines.map(|event| format!(", {event:?} {:?}", protocol.lines[event]));
    [decode(protocol.ctl), counts].into_iter().chain(lines).collect()
}

pub(super) fn shutdown(stop: bool) -> &'static str {
    if stop {
        "shutdown_now"
    } else {
        "shutdown"
    }
}

fn nonzero<const N: usize>(counts: [(&str, usize); N]) -> String {
    let counts = counts.into_iter().filter(|&(_, count)| count > 0);
    counts.map(|(name, count)| format!(", {count} {name}")).collect()
}
