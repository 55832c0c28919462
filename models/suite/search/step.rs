//! The model's steps, which the search and the replay share. Each makes one shipped transition and
//! then moves threads and tasks as the monitor would.

use std::cell::Cell;

use super::call::Call;
use super::census::Census;
use crate::ctl::{Ctl, Word};
use crate::limits::Limits;
use crate::verdict::{Admission, Event, Next, Offer, Origin, Resized, Wakes};

/// Whatever a transition returns.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Verdict {
    Admission(Admission),
    Next(Next),
    Resized(Option<Resized>),
    Count(usize),
    Holds(bool),
    Done,
}

/// A step and what came of it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Step {
    pub(super) call: Call,
    /// The `stop` of a shutdown whose CAS lands right after the transition first touches the word.
    pub(super) race: Option<bool>,
    pub(super) verdict: Verdict,
    pub(super) wakes: Wakes,
    /// Whether the transition touched the word twice, so that a race can come in between.
    pub(super) has_gap: bool,
    pub(super) after: Census,
}

impl Census {
    /// Makes a call that [`calls`](Self::calls) has offered.
    pub(super) fn step(&self, call: Call, race: Option<bool>) -> Step {
        let mut after = *self;
        let word = RacedWord { value: Cell::new(self.word), race, touches: Cell::new(0) };
        let verdict = after.carry_out(call, &word);
        let locked = !matches!(call, Call::Advance { .. });
        let wakes = if locked { after.protocol.wakes() } else { Wakes::default() };
        after.wake_workers(usize::from(wakes.worker));
        for event in Event::ALL.into_iter().filter(|&event| wakes.lines[event]) {
            let line = &mut after.lines[event];
            line.wake(if event == Event::Idle { line.all() } else { 1 });
        }
        after.word = word.value.get();
        after.closing |= race.is_some();
        after.excused = after.excused && after.could_use_a_worker();
        Step { call, race, verdict, wakes, has_gap: word.touches.get() > 1, after }
    }

    fn carry_out(&mut self, call: Call, word: &RacedWord) -> Verdict {
        match call {
            Call::Submit(offer) => return Verdict::Admission(self.submit(word, offer)),
            Call::Spawned { with_task } => {
                self.protocol.spawned(with_task);
                *self.spawners(with_task) -= 1;
                *if with_task { &mut self.running } else { &mut self.starting } += 1;
            }
            Call::RollBack { with_task, reserved } => {
                self.protocol.roll_back(word, reserved);
                *self.spawners(with_task) -= reserved;
                self.excused = true;
            }
            Call::Next { origin, may_poll } => {
                return Verdict::Next(self.next(word, origin, may_poll));
            }
            Call::Exit => {
                self.protocol.exit(word);
                self.leaving -= 1;
            }
            Call::Prestart => {
                self.spawning_idle = self.protocol.prestart(word);
                return Verdict::Count(self.spawning_idle);
            }
            Call::Resize { core, max } => {
                let resized = self.protocol.resize(word, Limits { core, max, ..self.limits() });
                if let Some(Resized { wake, start }) = resized {
                    self.wake_workers(wake);
                    self.spawning_idle += start;
                }
                return Verdict::Resized(resized);
            }
            Call::Advance { stop } => self.closing |= word.update(|ctl| ctl.advance(stop)).is_ok(),
            Call::Close { stop } => {
                let handed_back = self.protocol.close(word, stop);
                self.queue -= handed_back;
                self.closing &= stop != self.word.stop_requested();
                return Verdict::Count(handed_back);
            }
            Call::Watch { event, waited, will_wait } => {
                let holds = self.protocol.watch(event, waited, will_wait);
                if waited && will_wait && event == Event::Idle {
                    self.lines[event].asleep -= 1;
                } else if waited {
                    self.lines[event].come_back();
                }
                self.lines[event].asleep += usize::from(will_wait && !holds);
                return Verdict::Holds(holds);
            }
        }
        Verdict::Done
    }

    fn submit(&mut self, word: &RacedWord, offer: Offer) -> Admission {
        let admission = self.protocol.submit(word, offer);
        if let Some(event) = offer.waited {
            self.lines[event].come_back();
        }
        match admission {
            Admission::Queue => {
                self.queue += 1;
                self.excused |= !offer.may_spawn;
            }
            Admission::Start => self.spawning_with_task += 1,
            Admission::Wait(event) => self.lines[event].asleep += 1,
            _ => {}
        }
        admission
    }

    fn next(&mut self, word: &RacedWord, origin: Origin, may_poll: bool) -> Next {
        let next = self.protocol.next(word, origin, may_poll);
        *match origin {
            Origin::Start => &mut self.starting,
            Origin::Task => &mut self.running,
            Origin::Awake => &mut self.awake,
            Origin::Timeout => &mut self.asleep,
        } -= 1;
        *match next {
            Next::Run => &mut self.running,
            Next::Poll => &mut self.awake,
            Next::Sleep { .. } => &mut self.asleep,
            Next::Leave => &mut self.leaving,
        } += 1;
        self.queue -= usize::from(next == Next::Run);
        next
    }

    fn spawners(&mut self, with_task: bool) -> &mut usize {
        match with_task {
            true => &mut self.spawning_with_task,
            false => &mut self.spawning_idle,
        }
    }

    fn wake_workers(&mut self, at_most: usize) {
        let woken = at_most.min(self.asleep);
        self.asleep -= woken;
        self.awake += woken;
    }
}

/// The word during one transition.
struct RacedWord {
    value: Cell<Ctl>,
    race: Option<bool>,
    touches: Cell<u8>,
}

impl Word for RacedWord {
    fn load(&self) -> Ctl {
        let (Ok(ctl) | Err(ctl)) = self.update(Some);
        ctl
    }

    fn update(&self, transition: impl Fn(Ctl) -> Option<Ctl>) -> Result<Ctl, Ctl> {
        let touches = self.touches.replace(self.touches.get() + 1);
        assert!(touches < 2, "the model races a shutdown into one gap only");
        let result = transition(self.value.get()).ok_or(self.value.get());
        let (Ok(ctl) | Err(ctl)) = result;
        self.value.set(self.race.and_then(|stop| ctl.advance(stop)).unwrap_or(ctl));
        result
    }
}
