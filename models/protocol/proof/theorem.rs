//! The theorem, by induction: a new pool has the invariant, and from any state that has it, every
//! step obeys the rules and keeps it. The limits and all counts are variables.

use std::cell::LazyCell;

use super::value::{Function, Value};
use crate::symbolic::kernel::{Count, Protocol, Wakes};
use crate::symbolic::model::{Action, Census, Check, Choice, Effects, Name, Pool, Step};
use crate::symbolic::model::{check_census, check_counters, check_step, decide};
use engine::{Outcome, Query, Term, explore, formula, require};

/// One claim: wherever `given` holds, so does `claim`.
pub struct Case {
    pub given: Term,
    pub claim: Term,
    /// For a step, the state after it and then the decision.
    pub results: Vec<Term>,
}

pub struct Theorem {
    protocol: Value<Protocol>,
    pub census: Value<Census>,
    choice: Choice,
    /// The terms of those three, in order.
    pub variables: Vec<Term>,
    in_range: Term,
    /// The state has the invariant, and fits in memory.
    pub hypothesis: Term,
    invariant: Invariant,
    /// By far the most paths, and not every caller needs it.
    wakes: LazyCell<Function<Protocol, (Protocol, Wakes)>>,
    lendable: Function<Protocol, Count>,
    settle: Function<(Census, Effects), Census>,
}

impl Theorem {
    pub fn new() -> Self {
        let (protocol, a) = Value::<Protocol>::variable("protocol");
        let (census, b) = Value::<Census>::variable("census");
        let (choice, c) = Value::<Choice>::variable("choice");
        let invariant = Invariant::new();
        let hypothesis = holds(|| {
            invariant.require(&protocol, &census);
            require(formula(|| census.get().fits_in_memory()));
        });
        Self {
            variables: protocol.and(&census).and(&choice).terms,
            protocol,
            census,
            choice: choice.get(),
            in_range: a & b & c,
            hypothesis,
            invariant,
            wakes: LazyCell::new(|| {
                Function::new(|mut protocol: Protocol| {
                    let wakes = protocol.wakes();
                    (protocol, wakes)
                })
            }),
            lendable: Function::new(|protocol: Protocol| protocol.lendable()),
            settle: Function::new(|(mut census, effects): (Census, _)| {
                census.settle(effects);
                census
            }),
        }
    }

    /// Whether some values of the variables make `formula` true.
    pub fn query(&self, formula: Term) -> Query {
        Query { variables: self.variables.clone(), formula: self.in_range & formula }
    }

    /// The base case: a pool with any valid limits starts with the invariant.
    pub fn new_pool(&self) -> Case {
        let (given, never_panics) = condition(|| self.census.get().limits.check().is_ok());
        let claim = holds(|| {
            let pool = || Pool::new(self.census.get().limits);
            self.invariant.require(&Value::of(|| pool().protocol), &Value::of(|| pool().census));
        });
        Case { given, claim: never_panics & claim, results: Vec::new() }
    }

    /// The inductive step for any of `actions`, which are indices into [`Action::all`].
    pub fn step(&self, actions: &[usize]) -> Case {
        // Outside the step's exploration, so that it holds on every path.
        LazyCell::force(&self.wakes);
        let (given, never_panics) = self.given(actions);
        let all = Action::all(self.choice.numbers.into());
        let chosen = || all[self.chosen(actions).unwrap_or(actions[0])];
        let Outcome { values, ok } = explore(&|| self.run_step(&chosen));
        Case { given, claim: never_panics & ok, results: values }
    }

    /// What that step may assume, as a [`condition`].
    pub fn given(&self, actions: &[usize]) -> (Term, Term) {
        let all = Action::all(self.choice.numbers.into());
        let (allowed, never_panics) = condition(|| {
            self.chosen(actions).is_some_and(|index| self.census.get().allows(all[index]))
        });
        (self.hypothesis & allowed, never_panics)
    }

    fn chosen(&self, actions: &[usize]) -> Option<usize> {
        actions.iter().copied().find(|&index| self.choice.action == index)
    }

    /// [`Pool::step`], and then the rules.
    fn run_step(&self, action: &dyn Fn() -> Action) -> Vec<Term> {
        let (before, raced) = (&self.census, self.choice.raced);
        let (word, inbox) = Value::of(|| (before.get().word, before.get().inbox)).get();
        let (protocol, decision) = Value::of(|| {
            let mut protocol = self.protocol.get();
            let decision = decide(&mut protocol, word, inbox, action(), raced);
            (protocol, decision)
        })
        .split();
        let (protocol, wakes) = match Value::of(|| action().call().is_some()).get() {
            true => self.wakes.call(&protocol).split(),
            false => (protocol, Value::of(Wakes::default)),
        };
        let lent = match Value::of(|| action().collects()).get() {
            true => self.lendable.call(&protocol),
            false => Value::of(|| before.get().lent),
        };
        let (asleep, lent) = (Value::of(|| protocol.get().asleep).get(), lent.get());
        let effects = Value::of(|| Effects { wakes: wakes.get(), asleep, lent });
        let recorded = Value::of(|| {
            let mut census = before.get();
            census.record(action(), decision.get());
            census
        });
        let after = self.settle.call(&recorded.and(&effects));

        self.invariant.require(&protocol, &after);
        require(holds(|| {
            let (before, verdict, after) = (before.get(), decision.get().verdict, after.get());
            let step = Step { before, action: action(), raced, verdict, after };
            clauses(|check| check_step(&step, check)).into_iter().for_each(require);
        }));
        protocol.and(&after).and(&decision).terms
    }
}

struct Invariant {
    counters: Function<(Protocol, Census), ()>,
    census: Function<Census, ()>,
}

impl Invariant {
    fn new() -> Self {
        let counters = Function::requiring(|(protocol, census)| {
            clauses(|check| check_counters(&Pool { protocol, census }, check))
        });
        let census = Function::requiring(|census| clauses(|check| check_census(&census, check)));
        Self { counters, census }
    }

    fn require(&self, protocol: &Value<Protocol>, census: &Value<Census>) {
        self.counters.call(&protocol.and(census));
        self.census.call(census);
    }
}

/// Each rule that `rules` states, as a formula.
fn clauses(rules: impl Fn(&mut Vec<Term>)) -> Vec<Term> {
    let mut clauses = Vec::new();
    rules(&mut clauses);
    clauses
}

impl Check for Vec<Term> {
    fn rule(&mut self, _: Name, premise: impl Fn() -> bool, conclusion: impl Fn() -> bool) {
        self.push(formula(|| !premise() || conclusion()));
    }
}

/// That `function` does not panic, and that all it requires holds.
pub fn holds(function: impl Fn()) -> Term {
    let function = || {
        function();
        Vec::new()
    };
    explore(&function).ok
}

/// Where a case applies, and that the test itself does not panic. A test that would panic must
/// fail its case, and not rule it out.
fn condition(test: impl Fn() -> bool) -> (Term, Term) {
    let never_panics = holds(|| _ = test());
    (!never_panics | holds(|| require(formula(&test))), never_panics)
}
