//! The pool's own words for each step.

use std::any::Any;

use super::step::Step;
use crate::ctl::Ctl;
use crate::protocol::Protocol;
use crate::verdict::{Admission, Event, Next, Resized, Wakes};

/// The control word as a step left it, if the step read it.
pub fn ctl(step: &Step) -> Option<Ctl> {
    match step {
        Step::Word(_, ctl) => Some(*ctl),
        Step::Decided(call, _, after) if !matches!(*call, "spawned" | "watch") => Some(after.ctl),
        _ => None,
    }
}

pub fn decode(ctl: Ctl) -> String {
    format!("{:?}, count {}", ctl.state(), ctl.count())
}

pub fn lines(step: &Step) -> Vec<String> {
    match step {
        Step::Word(text, _) => vec![text.to_string()],
        Step::Decided(call, verdict, after) => {
            let (deed, wakes) = decision(call, &**verdict, after);
            let worker = wakes.worker.then(|| "wakes a worker".to_owned());
            let lines = Event::ALL.into_iter().filter(|&event| wakes.lines[event]);
            let lines = lines.map(|event| format!("signals {}", awaited(event)));
            [deed].into_iter().chain(worker).chain(lines).collect()
        }
    }
}

fn decision(call: &str, verdict: &dyn Any, after: &Protocol) -> (String, Wakes) {
    fn say<V: Copy + 'static>(verdict: &dyn Any, words: impl Fn(V) -> String) -> (String, Wakes) {
        let &(verdict, wakes) = verdict.downcast_ref().expect("the verdict of this call");
        (words(verdict), wakes)
    }
    match call {
        "submit" => say(verdict, |admission| admitted(admission, after)),
        "next" => say(verdict, |next| chosen(next, after).into()),
        "spawned" => say(verdict, |()| "counts its new worker".into()),
        "roll_back" => say(verdict, |()| "gives the reservation back".into()),
        "exit" => say(verdict, |()| "exits".into()),
        "prestart" => say(verdict, |n: usize| format!("reserves {n} core")),
        "close" => say(verdict, |n: usize| format!("takes the lock, hands back {n}")),
        "watch" => say(verdict, |over| {
            if over { "finds its wait over" } else { "finds it must wait" }.into()
        }),
        _ => say(verdict, |resized| match resized {
            Some(Resized { wake, start }) => format!("resizes: wakes {wake}, reserves {start}"),
            None => "is refused a resize".into(),
        }),
    }
}

fn admitted(admission: Admission, after: &Protocol) -> String {
    match admission {
        Admission::Queue if after.queued == 0 => "queues it for an idle worker".into(),
        Admission::Queue => "queues the task".into(),
        Admission::Displace => "displaces the oldest task".into(),
        Admission::Start => "reserves a worker".into(),
        Admission::RunInCaller => "must run the task itself".into(),
        Admission::Wait(event) => format!("must wait for {}", awaited(event)),
        Admission::Full => "finds the pool full".into(),
        Admission::ShutDown => "finds the pool shut down".into(),
        Admission::NoWorker => "finds no worker".into(),
    }
}

fn chosen(next: Next, after: &Protocol) -> &'static str {
    match next {
        Next::Run => "takes a task",
        Next::Poll => "finds no task, polls",
        Next::Sleep { timed: true } => "sleeps on its keep-alive",
        Next::Sleep { timed: false } => "sleeps",
        Next::Leave if after.ctl.is_running() => "retires",
        Next::Leave => "leaves",
    }
}

fn awaited(event: Event) -> &'static str {
    match event {
        Event::Room | Event::QueueRoom => "room",
        Event::Spawn => "a spawn's outcome",
        Event::Idle => "idleness",
        Event::Terminated => "termination",
    }
}
