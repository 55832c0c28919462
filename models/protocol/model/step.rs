//! One step of the model: the shipped protocol decides, and the census moves as the monitor would.

use std::cell::Cell;
use std::mem::take;

use super::action::{Action, Start};
use super::census::{Census, Flag};
use super::kernel::{Call, Caller, Count, Ctl, Limits, Origin, Protocol, Request, Round};
use super::kernel::{Verdict, Wakes, Word, ZERO};

/// A state of the model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Pool {
    pub protocol: Protocol,
    pub census: Census,
}

/// What the protocol has decided, and the word as that leaves it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Decision {
    pub verdict: Verdict,
    pub word: Ctl,
}

impl Default for Decision {
    fn default() -> Self {
        Self { verdict: Verdict::Done, word: Ctl::default() }
    }
}

/// What the monitor does after a decision, before it unlocks.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Effects {
    pub wakes: Wakes,
    /// It wakes workers until this many are left asleep.
    pub asleep: Count,
    pub lent: Count,
}

/// A step, as the rules see it.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub before: Census,
    pub action: Action,
    /// A shutdown's CAS lands as soon as the protocol has first read the word.
    pub raced: Flag,
    pub verdict: Verdict,
    pub after: Census,
}

impl Pool {
    pub fn new(limits: Limits) -> Self {
        let protocol = Protocol { limits, ..Protocol::default() };
        Self { protocol, census: Census { limits, ..Census::default() } }
    }

    /// Takes an action that the census [allows](Census::allows).
    ///
    /// The proof turns each of these parts into terms by itself, so that their paths add up and do
    /// not multiply. It checks that it has put them together as they are here.
    pub fn step(&mut self, action: Action, raced: Flag) -> (Step, Effects) {
        let Self { protocol, census } = self;
        let before = *census;
        let decision = decide(protocol, before.word, before.inbox, action, raced);
        let wakes = if action.call().is_some() { protocol.wakes() } else { Wakes::default() };
        let lent = if action.collects() { protocol.lendable() } else { before.lent };
        let effects = Effects { wakes, asleep: protocol.asleep, lent };
        census.record(action, decision);
        census.settle(effects);
        (Step { before, action, raced, verdict: decision.verdict, after: *census }, effects)
    }
}

pub fn decide(
    protocol: &mut Protocol,
    word: Ctl,
    inbox: Count,
    action: Action,
    raced: Flag,
) -> Decision {
    let word = RacedWord { value: Cell::new(word), raced, accesses: Cell::new(0) };
    if action.collects() {
        protocol.collect(inbox);
    }
    let verdict = action.call().map_or(Verdict::Done, |call| protocol.step(&word, call));
    if matches!(action, Action::Advance) || raced.get() {
        word.shut_down();
    }
    Decision { verdict, word: word.value.get() }
}

impl Census {
    /// Moves the acting thread and its task.
    pub fn record(&mut self, action: Action, Decision { verdict, word }: Decision) {
        self.closing.set_if(self.word.is_running() && !word.is_running());
        self.word = word;
        if action.collects() {
            self.queue += take(&mut self.inbox);
        }
        match action {
            Action::Post => {
                self.inbox += 1;
                self.overtaken += self.current.min(1);
            }
            Action::Advance => {}
            Action::EndStart(start, call) => self.record_end_of_start(start, call),
            Action::Call(call) => self.record_call(call, verdict),
        }
        match verdict {
            Verdict::Queue => self.queue += 1,
            Verdict::Start { awaited: true } => self.awaited += 1,
            Verdict::Start { awaited: false } => self.carrying += 1,
            Verdict::Grow(reserved) => self.bare += reserved,
            Verdict::Wait(event) => {
                let watchers = &mut self.watchers[event as usize];
                *watchers = watchers.saturating_add(1);
            }
            Verdict::Run => (self.queue, self.running) = (self.queue - 1, self.running + 1),
            Verdict::Poll => self.awake += 1,
            Verdict::Sleep { timed } => {
                self.asleep += 1;
                self.untimed += Count::from(!timed);
            }
            Verdict::Leave => self.leaving += 1,
            Verdict::Take(tasks) => {
                self.queue -= tasks;
                // A shutdown hands them back, and a failed start runs them.
                self.helping += if matches!(action, Action::EndStart(..)) { tasks } else { ZERO };
            }
            _ => {}
        }
    }

    fn record_end_of_start(&mut self, start: Start, call: Call) {
        let under_way = match start {
            Start::Bare => &mut self.bare,
            Start::Awaited => &mut self.awaited,
            Start::Carrying => &mut self.carrying,
        };
        if let Call::Failed { reserved, with_task } = call {
            *under_way -= reserved;
            self.queue += Count::from(with_task);
            self.start_failed.set(true);
            self.short_handed.set(true);
        } else {
            *under_way -= 1;
            *if start == Start::Bare { &mut self.awake } else { &mut self.running } += 1;
            self.start_failed.clear_if(self.queue <= self.places());
        }
    }

    fn record_call(&mut self, call: Call, verdict: Verdict) {
        match (call, verdict) {
            (Call::Submit(request), _) => self.record_submit(request, verdict),
            (Call::TakeQueued, Verdict::Run) | (Call::FindWork(Origin::Task { .. }), _) => {
                self.running -= 1
            }
            (Call::FindWork(Origin::Awake), _) => self.awake -= 1,
            (Call::FindWork(Origin::Timeout), _) => {
                self.asleep -= 1;
                self.untimed = self.untimed.min(self.asleep);
            }
            (Call::Exit, _) => self.leaving -= 1,
            (Call::Withdraw { to_run }, Verdict::Done) => {
                self.queue -= 1;
                self.helping += Count::from(to_run);
            }
            (Call::Helped, _) => self.helping -= 1,
            (Call::Resize { core, max }, Verdict::Grow(_)) => {
                self.stretched.set_if(max < self.limits.max);
                self.limits = Limits { core, max, ..self.limits };
                self.start_failed.clear_if(self.queue <= self.places());
            }
            (Call::ShutDown { .. }, _) => self.closing.set(false),
            _ => {}
        }
    }

    fn record_submit(&mut self, request: Request, verdict: Verdict) {
        if matches!(verdict, Verdict::Queue | Verdict::Start { .. }) {
            self.hook_submitted.set_if(request.caller == Caller::Starting);
            if overtakes(request) {
                self.overtaken = self.overtaken.saturating_add(self.current.min(1));
            }
        }
        if matches!(verdict, Verdict::Queue) {
            self.short_handed.set_if(request.start_tried);
            self.stretched.set_if(!self.has_room());
        }
        // Nobody can tell who was notified, so take the worse case for G2: it was this one.
        self.notified.clear_if(request.round == Some(Round::Current));
        match (request.round, matches!(verdict, Verdict::Block)) {
            (None, true) => self.next += 1,
            (Some(Round::Next), false) => self.next -= 1,
            (Some(Round::Current), false) => {
                (self.current, self.overtaken) = (self.current - 1, ZERO)
            }
            _ => {}
        }
    }

    /// Wakes and lends, and forgets each exception that no longer applies.
    pub fn settle(&mut self, Effects { wakes, asleep, lent }: Effects) {
        self.awake += self.asleep - asleep;
        self.asleep = asleep;
        // The worse case for G5: those that were woken had a keep-alive.
        self.untimed = self.untimed.min(asleep);
        if wakes.new_round {
            assert!(self.current == 0, "G16: a round begins before the last has been served");
            assert!(self.next > 0, "G16: a round begins with nobody in it");
            self.current = take(&mut self.next);
        }
        self.notified.set_if(wakes.submitter);
        for (watchers, woken) in self.watchers.iter_mut().zip(wakes.events) {
            if woken {
                assert!(*watchers > 0, "G2: an event is notified that nobody waits for");
                *watchers = ZERO;
            }
        }
        self.lent = lent;

        self.hook_submitted.clear_if(self.workers() > 0);
        self.short_handed.clear_if(!self.is_under_used());
        self.stretched
            .clear_if(self.tasks() <= self.places() && self.reserved() <= self.limits.max);
    }
}

/// Whether a request comes after the current round, if there is one, in G16's order.
pub fn overtakes(request: Request) -> bool {
    request.caller == Caller::Outside && request.round != Some(Round::Current)
}

/// The word during one transition. A CAS that lands before its first access or after its last is
/// an [`Action::Advance`] of its own.
struct RacedWord {
    value: Cell<Ctl>,
    raced: Flag,
    accesses: Cell<u8>,
}

impl RacedWord {
    fn shut_down(&self) {
        self.value.set(self.value.get().advance(false).unwrap_or(self.value.get()));
    }
}

impl Word for RacedWord {
    fn load(&self) -> Ctl {
        self.update(Some).unwrap_or_else(|unchanged| unchanged)
    }

    fn update(&self, transition: impl Fn(Ctl) -> Option<Ctl>) -> Result<Ctl, Ctl> {
        let earlier = self.accesses.replace(self.accesses.get() + 1);
        if earlier > 0 && self.raced.get() {
            self.shut_down();
        }
        let seen = self.value.get();
        assert!(earlier < 2 || !seen.is_running(), "the model races a shutdown into one gap only");
        transition(seen).inspect(|&next| self.value.set(next)).ok_or(seen)
    }
}
