//! The calls that a thread can make, and when.

use super::census::{Census, SUBMIT_LINES, WATCH_LINES};
use crate::limits::Limits;
use crate::verdict::{Event, Offer, Origin, WhenFull};

/// A protocol call with its inputs. `Advance` is shutdown's CAS, made without the lock.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Call {
    Submit(Offer),
    Spawned { with_task: bool },
    RollBack { with_task: bool, reserved: usize },
    Next { origin: Origin, may_poll: bool },
    Exit,
    Prestart,
    Resize { core: usize, max: usize },
    Advance { stop: bool },
    Close { stop: bool },
    Watch { event: Event, waited: bool, will_wait: bool },
}

impl Call {
    /// The name under which the monitor reports it.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Submit(_) => "submit",
            Self::Spawned { .. } => "spawned",
            Self::RollBack { .. } => "roll_back",
            Self::Next { .. } => "next",
            Self::Exit => "exit",
            Self::Prestart => "prestart",
            Self::Resize { .. } => "resize",
            Self::Advance { .. } => "advance",
            Self::Close { .. } => "close",
            Self::Watch { .. } => "watch",
        }
    }
}

const POLICIES: [WhenFull; 5] = [
    WhenFull::Wait,
    WhenFull::Refuse,
    WhenFull::Displace,
    WhenFull::RunInCaller,
    WhenFull::Overflow,
];

impl Census {
    /// Visits every call that some thread could make now, resizing to each of `bounds`.
    pub(super) fn calls(&self, bounds: &[(usize, usize)], mut visit: impl FnMut(Call)) {
        let mut offer = |may_spawn, waited| {
            for when_full in POLICIES {
                visit(Call::Submit(Offer { when_full, may_spawn, waited }));
            }
        };
        offer(true, None);
        offer(false, None);
        for event in SUBMIT_LINES.into_iter().filter(|&event| self.lines[event].all() > 0) {
            offer(event != Event::QueueRoom, Some(event));
        }

        let mut when = |possible: bool, call| possible.then(|| visit(call));
        for with_task in [true, false] {
            let held = if with_task { self.spawning_with_task.min(1) } else { self.spawning_idle };
            when(held > 0, Call::Spawned { with_task });
            for reserved in 1..=held {
                when(true, Call::RollBack { with_task, reserved });
            }
        }
        for (origin, workers) in [
            (Origin::Start, self.starting),
            (Origin::Task, self.running),
            (Origin::Awake, self.awake),
            (Origin::Timeout, self.asleep),
        ] {
            when(workers > 0, Call::Next { origin, may_poll: false });
            when(workers > 0, Call::Next { origin, may_poll: true });
        }
        when(self.leaving > 0, Call::Exit);

        let limits = self.limits();
        when(!limits.inline && *self == Self::new(limits), Call::Prestart);
        for &(core, max) in bounds {
            when(Limits { core, max, ..limits }.check().is_ok(), Call::Resize { core, max });
        }
        // A repeated shutdown call leaves the word as it is, so it is a `Close` alone.
        for stop in [false, true] {
            let moves = self.word.advance(stop).is_some();
            when(true, if moves { Call::Advance { stop } } else { Call::Close { stop } });
        }
        for event in WATCH_LINES {
            let line = self.lines[event];
            // Whoever has seen an idle moment does not wait again.
            let patient = if event == Event::Idle { line.asleep } else { line.all() };
            when(true, Call::Watch { event, waited: false, will_wait: false });
            when(true, Call::Watch { event, waited: false, will_wait: true });
            when(line.all() > 0, Call::Watch { event, waited: true, will_wait: false });
            when(patient > 0, Call::Watch { event, waited: true, will_wait: true });
        }
    }
}
