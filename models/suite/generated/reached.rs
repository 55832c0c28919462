//! Which answers the programs got. A rule about an answer that never comes has checked nothing, so
//! a run that misses one fails.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Mutex;

use harness::meter::Payer;

use crate::history::{Answer, BuildFailure, History, NEVER, Outcome, Site, What};
use crate::program::Form;
use crate::queues::Method;
use crate::spec::{Fate, fate};
use crate::strategy::Theme;
use crate::words::method;
use selvedge::{Reason, State, WaitError};

const SUBMITS: &str = "ok shut-down spawn-failed queue-panicked blocks";

/// What a search with a theme must reach.
fn expected(theme: Theme) -> &'static [Kind] {
    match theme {
        Theme::Everything => EVERYTHING,
        Theme::Handles => &[
            ("task", "held", "cancelled"),
            ("task", "resubmitted", "cancelled spent"),
            ("slow", "on_panic", "blocks"),
            ("slow", "waker", "blocks"),
            ("slow", "captures", "blocks"),
            ("slow", "result", "blocks"),
            ("slow", "payload", "blocks"),
        ],
        Theme::Endings => &[
            ("slow", "spawn_with", "blocks"),
            ("slow", "before the body", "blocks"),
            ("slow", "after the body", "blocks"),
            ("slow", "a hook's local", "blocks"),
            ("slow", "a wrapper's local", "blocks"),
            ("slow", "a C library", "blocks"),
            ("pool", "try_execute", "blocks"),
            ("pool", "resize", "blocks"),
            ("submit", "a C library", "ok"),
        ],
        // These are G15's exceptions, which show that the meter is on.
        Theme::Fixed => &[
            ("meter", "worker", "allocates"),
            ("meter", "execute", "allocates"),
            ("meter", "resize", "allocates"),
            ("meter", "shutdown_now", "allocates"),
            ("meter", "cancel", "allocates"),
        ],
        Theme::Queues => &[
            ("queue", "push", "panics"),
            ("queue", "pop", "panics"),
            ("queue", "len", "panics"),
            ("queue", "shrink_to", "panics"),
            ("queue", "salvage", "panics"),
            ("queue", "a shell", "panics"),
            ("task", "salvaged", "worker cancelled handed-back"),
        ],
        Theme::Threads | Theme::Drops | Theme::Spikes => &[],
    }
}

/// The answers of each method, and the fates of tasks and workers.
const EVERYTHING: &[Kind] = &[
    ("pool", "build", "ok spawn-failed start-hook-panicked"),
    ("pool", "build", "no-workers max-too-large core-above-max unreachable-max"),
    ("pool", "build", "queue-too-large nul-in-name"),
    ("pool", "execute", SUBMITS),
    ("pool", "submit", SUBMITS),
    ("pool", "try_execute", "ok full shut-down spawn-failed"),
    ("pool", "try_submit", "ok full shut-down spawn-failed"),
    ("pool", "execute_timeout", "ok timed-out shut-down spawn-failed blocks"),
    ("pool", "submit_timeout", "ok timed-out shut-down spawn-failed blocks"),
    ("pool", "execute_or_run", "ok shut-down"),
    ("pool", "force_execute", "ok hands-back full shut-down"),
    ("pool", "map", "ok refused blocks"),
    ("pool", "stats", "ok"),
    ("pool", "fmt", "ok"),
    ("pool", "state", "running shutdown stop terminated"),
    ("pool", "wait_idle", "ok would-deadlock blocks"),
    ("pool", "wait_idle_timeout", "ok timed-out would-deadlock blocks"),
    ("pool", "wait_terminated", "ok would-deadlock blocks"),
    ("pool", "wait_terminated_timeout", "ok timed-out would-deadlock blocks"),
    ("pool", "resize", "ok bad-bounds shut-down"),
    ("pool", "shutdown", "ok"),
    ("pool", "shutdown_now", "ok hands-back"),
    ("pool", "drop", "ok blocks"),
    ("pool", "stop_requested", "yes no"),
    ("handle", "join", "value panicked cancelled blocks"),
    ("handle", "poll", "value no"),
    ("handle", "cancel", "yes no"),
    ("handle", "is_finished", "yes no"),
    ("handle", "wait_timeout", "ok timed-out blocks"),
    ("handle", "fmt", "yes no"),
    ("handle", "drop", "ok"),
    ("latch", "wait", "ok blocks"),
    ("latch", "wait_timeout", "ok timed-out blocks"),
    ("latch", "count_down", "ok"),
    ("latch", "count", "ok"),
    ("latch", "fmt", "ok"),
    ("task", "fate", "refused worker submitter join rescued cancelled spent discarded handed-back"),
    ("task", "fate", "kept"),
    ("task", "result", "panics"),
    ("task", "held", "worker handed-back"),
    ("task", "resubmitted", "refused worker"),
    ("task", "shared", "refused worker cancelled spent"),
    ("submit", "before the body", "ok full shut-down"),
    ("submit", "after the body", "ok shut-down"),
    ("submit", "a wrapper's local", "ok shut-down"),
    ("submit", "captures", "ok"),
    ("submit", "waker", "ok"),
    ("submit", "on_panic", "ok"),
    ("submit", "result", "ok"),
    ("worker", "fate", "fails lacks-a-stack retires stops"),
    ("worker", "joined by", "worker build execute try_execute resize wait_terminated drop"),
];

type Kind = (&'static str, &'static str, &'static str);

/// How often each kind of answer came.
#[derive(Default)]
pub struct Reached(Mutex<BTreeMap<Kind, u64>>);

impl Reached {
    pub fn add(&self, history: &History) {
        let mut counts = self.0.lock().unwrap();
        let mut count = |kind| *counts.entry(kind).or_default() += 1;
        for call in &history.calls {
            let receiver = match call.what {
                What::Dispose(..) => continue,
                What::Handle(..) => "handle",
                What::Latch(..) => "latch",
                _ => "pool",
            };
            count((receiver, method(call.what), answer(&call.answer)));
            if let (Some(site), What::Submit(..)) = (call.site, call.what) {
                count(("submit", place(site), answer(&call.answer)));
            }
            if history.rests.iter().any(|rest| call.span.covers(rest.at)) {
                count((receiver, method(call.what), "blocks"));
                call.site.inspect(|&site| count(("slow", place(site), "blocks")));
            }
        }
        for task in 0..history.tasks.len() {
            let fate = match fate(history, task) {
                Fate::Refused => "refused",
                Fate::RunByWorker => "worker",
                Fate::RunBySubmitter => "submitter",
                Fate::RunByJoin => "join",
                Fate::Rescued => "rescued",
                Fate::Cancelled => "cancelled",
                Fate::Spent => "spent",
                Fate::Discarded => "discarded",
                Fate::HandedBack(_) => "handed-back",
                Fate::Kept => "kept",
                Fate::Lost => "lost",
            };
            count(("task", "fate", fate));
            if history.tasks[task].salvaged != NEVER {
                count(("task", "salvaged", fate));
            }
            if history.tasks[task].has_spoilt_result {
                count(("task", "result", "panics"));
            }
            match history.calls[history.tasks[task].call].what {
                _ if history.tasks[task].is_kept => {}
                What::Build(_) => count(("task", "held", fate)),
                What::Submit(_, Form::Shared { .. }) => count(("task", "shared", fate)),
                _ if history.tasks[task].job != task => count(("task", "resubmitted", fate)),
                _ => {}
            }
        }
        for panic in &history.queue_panics {
            let place = match panic.method {
                Some(Method::Push) => "push",
                Some(Method::Pop) => "pop",
                Some(Method::Len) => "len",
                Some(Method::ShrinkTo) => "shrink_to",
                Some(Method::Salvage) => "salvage",
                None => "a shell",
            };
            count(("queue", place, "panics"));
        }
        for allocation in &history.allocations {
            let payer = match allocation.payer {
                Payer::Call(call) => method(history.calls[call].what),
                Payer::Worker(_) => "worker",
            };
            count(("meter", payer, "allocates"));
        }
        for worker in &history.workers {
            let fate = if worker.unjoined.is_some() {
                "lacks-a-stack"
            } else if worker.fails_to_start() {
                "fails"
            } else if worker.idle_until > worker.idle_since {
                "retires"
            } else {
                "stops"
            };
            count(("worker", "fate", fate));
            if let Some(join) = worker.join {
                let joiner = join.call.map_or("worker", |call| method(history.calls[call].what));
                count(("worker", "joined by", joiner));
            }
        }
    }

    pub fn kinds(&self) -> usize {
        self.0.lock().unwrap().len()
    }

    pub fn missing(&self, theme: Theme) -> Vec<String> {
        let counts = self.0.lock().unwrap();
        let expected = expected(theme).iter().flat_map(|&(receiver, method, answers)| {
            answers.split(' ').map(move |answer| (receiver, method, answer))
        });
        let missing = expected.filter(|kind| !counts.contains_key(kind));
        missing.map(|(receiver, method, answer)| format!("{receiver}.{method}: {answer}")).collect()
    }
}

impl fmt::Display for Reached {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.lock().unwrap().iter().try_for_each(|((receiver, method, answer), count)| {
            writeln!(f, "{count:>8}  {receiver}.{method}: {answer}")
        })
    }
}

fn place(site: Site) -> &'static str {
    match site {
        Site::SpawnWith => "spawn_with",
        Site::BeforeBody => "before the body",
        Site::AfterBody => "after the body",
        Site::HookLocal => "a hook's local",
        Site::WrapperLocal => "a wrapper's local",
        Site::CLibrary => "a C library",
        Site::OnPanic => "on_panic",
        Site::Waker => "waker",
        Site::Captures => "captures",
        Site::Result => "result",
        Site::Payload => "payload",
    }
}

fn answer(answer: &Answer) -> &'static str {
    match answer {
        Answer::Refused(Reason::Full) => "full",
        Answer::Refused(Reason::TimedOut) | Answer::GaveUp(WaitError::TimedOut) => "timed-out",
        Answer::Refused(Reason::ShutDown) => "shut-down",
        Answer::Refused(Reason::SpawnFailed(_)) => "spawn-failed",
        Answer::Refused(Reason::QueuePanicked) => "queue-panicked",
        Answer::GaveUp(WaitError::WouldDeadlock) => "would-deadlock",
        Answer::BuildFailed(BuildFailure::Spawn(_)) => "spawn-failed",
        Answer::BuildFailed(BuildFailure::StartHook) => "start-hook-panicked",
        Answer::BuildFailed(BuildFailure::NoWorkers) => "no-workers",
        Answer::BuildFailed(BuildFailure::MaxTooLarge(_)) => "max-too-large",
        Answer::BuildFailed(BuildFailure::CoreAboveMax { .. }) => "core-above-max",
        Answer::BuildFailed(BuildFailure::UnreachableMax) => "unreachable-max",
        Answer::BuildFailed(BuildFailure::QueueTooLarge) => "queue-too-large",
        Answer::BuildFailed(BuildFailure::NulInName) => "nul-in-name",
        Answer::BadBounds => "bad-bounds",
        Answer::Yes => "yes",
        Answer::No => "no",
        Answer::State(State::Running) => "running",
        Answer::State(State::Shutdown) => "shutdown",
        Answer::State(State::Stop) => "stop",
        Answer::State(State::Terminated) => "terminated",
        Answer::HandedBack(1..) => "hands-back",
        Answer::Joined(Outcome::Value(_)) => "value",
        Answer::Joined(Outcome::Panicked(_)) => "panicked",
        Answer::Joined(_) => "cancelled",
        Answer::Mapped { rest, .. } if !rest.is_empty() => "refused",
        _ => "ok",
    }
}
