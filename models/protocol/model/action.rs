//! What a thread can do to the pool, and when.

use super::census::{Census, Flag};
use super::kernel::{Call, Caller, Count, Event, Limits, ONE, Origin, Request, Round, WhenFull};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    /// A submitter puts a task in the inbox, without the main lock.
    Post,
    /// A shutdown call's CAS, made with no lock.
    Advance,
    /// [`Call::Started`] or [`Call::Failed`], and the kind of start that it ends.
    EndStart(Start, Call),
    /// Any other call.
    Call(Call),
}

/// The kinds of starting thread that the census counts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Start {
    Bare,
    Awaited,
    Carrying,
}

impl Start {
    pub const ALL: [Self; 3] = [Self::Bare, Self::Awaited, Self::Carrying];
}

/// The next step, as numbers that a solver or a random walk can choose.
#[derive(Clone, Copy, Debug, Default)]
pub struct Choice {
    /// An index into [`Action::all`].
    pub action: Count,
    pub numbers: (Count, Count),
    pub raced: Flag,
}

impl Action {
    /// Every action. Those that take numbers take these: a resize both, and a failure the first.
    pub fn all([first, second]: [Count; 2]) -> Vec<Self> {
        let started = |with_task| Call::Started { with_task };
        let failed = |reserved, with_task| Call::Failed { reserved, with_task };
        let mut actions = vec![
            Self::Post,
            Self::Advance,
            Self::EndStart(Start::Bare, started(false)),
            Self::EndStart(Start::Awaited, started(true)),
            Self::EndStart(Start::Carrying, started(true)),
            Self::EndStart(Start::Bare, failed(first, false)),
            Self::EndStart(Start::Awaited, failed(ONE, false)),
            Self::EndStart(Start::Carrying, failed(ONE, false)),
            Self::EndStart(Start::Carrying, failed(ONE, true)),
        ];
        let mut calls = vec![Call::TakeQueued, Call::Exit, Call::Helped, Call::Prestart];
        calls.extend([Call::Inspect, Call::Resize { core: first, max: second }]);
        calls.extend([false, true].map(|polls| Call::FindWork(Origin::Task { polls })));
        calls.extend([Origin::Awake, Origin::Timeout].map(Call::FindWork));
        calls.extend([false, true].map(|to_run| Call::Withdraw { to_run }));
        calls.extend([false, true].map(|stop| Call::ShutDown { stop }));
        calls.extend([Event::Idle, Event::Terminated].map(Call::Watch));
        calls.extend(requests().into_iter().map(Call::Submit));
        actions.extend(calls.into_iter().map(Self::Call));
        actions
    }

    pub fn call(self) -> Option<Call> {
        match self {
            Self::Post | Self::Advance => None,
            Self::EndStart(_, call) | Self::Call(call) => Some(call),
        }
    }

    /// Whether it empties the inbox first, and lends room afterwards.
    pub fn collects(self) -> bool {
        !matches!(self.call(), None | Some(Call::TakeQueued))
    }
}

fn requests() -> Vec<Request> {
    use WhenFull::{Displace, Overflow, Refuse, Wait};
    let mut requests = Vec::new();
    for caller in [Caller::Outside, Caller::Own, Caller::Starting] {
        for round in [None, Some(Round::Current), Some(Round::Next)] {
            for when_full in [Wait, Refuse, Overflow, Displace] {
                let request = |start_tried| Request { when_full, caller, start_tried, round };
                requests.extend([false, true].map(request));
            }
        }
    }
    requests
}

impl Census {
    /// Whether some thread could do this now. The replay holds the monitor to it.
    pub fn allows(&self, action: Action) -> bool {
        match action {
            // The submitter may have read the word just before a shutdown's CAS.
            Action::Post => self.inbox < self.lent,
            Action::Advance => self.word.is_running(),
            Action::EndStart(start, call) => self.allows_end(start, call),
            Action::Call(call) => self.allows_call(call),
        }
    }

    fn allows_end(&self, start: Start, call: Call) -> bool {
        match (start, call) {
            (Start::Bare, Call::Started { with_task: false }) => self.bare > 0,
            (Start::Bare, Call::Failed { reserved, with_task: false }) => {
                reserved > 0 && reserved <= self.bare
            }
            (Start::Awaited, Call::Started { with_task: true }) => self.awaited > 0,
            (Start::Awaited, Call::Failed { reserved, with_task: false }) => {
                reserved == 1 && self.awaited > 0
            }
            (Start::Carrying, Call::Started { with_task: true }) => self.carrying > 0,
            // With no task if the spawn itself fails, since the submitter then still has it.
            (Start::Carrying, Call::Failed { reserved, .. }) => reserved == 1 && self.carrying > 0,
            _ => false,
        }
    }

    fn allows_call(&self, call: Call) -> bool {
        match call {
            Call::Submit(_) | Call::Prestart if self.limits.inline => false,
            Call::Submit(Request { caller, round, .. }) => {
                let is_in_round = match round {
                    Some(Round::Current) => self.current > 0,
                    Some(Round::Next) => self.next > 0,
                    None => true,
                };
                is_in_round && (caller != Caller::Starting || self.starting() > 0)
            }
            Call::Started { .. } | Call::Failed { .. } => false,
            Call::Watch(Event::Admission | Event::NoneDispatched) => false,
            Call::TakeQueued | Call::FindWork(Origin::Task { .. }) => self.running > 0,
            Call::FindWork(Origin::Awake) => self.awake > 0,
            Call::FindWork(Origin::Timeout) => self.asleep > 0,
            Call::Exit => self.leaving > 0,
            Call::Withdraw { .. } => self.tasks() > 0,
            Call::Helped => self.helping > 0,
            Call::Resize { core, max } => Limits { core, max, ..self.limits }.check().is_ok(),
            Call::ShutDown { .. } => !self.word.is_running(),
            Call::Prestart | Call::Watch(_) | Call::Inspect => true,
        }
    }
}
