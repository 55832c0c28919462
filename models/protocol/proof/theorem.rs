//! The theorem, by induction: a new pool has the invariant, and from any state that has it, every
//! step obeys the rules and keeps it. The limits and all counts are variables.

use super::value::{Function, Value};
use crate::engine::{explore, formula, require, Outcome, Query, Term};
use crate::symbolic::kernel::{Count, Protocol, Wakes};
use crate::symbolic::model::{check_census, check_counters, check_step, decide};
use crate::symbolic::model::{Action, Census, Check, Decision, Effects, Flag, Name, Pool, Step};

/// The variables: a state, whether a shutdown races the step, and the numbers that an action takes.
/// Generic, so that an example can be read back into the `usize` build.
pub type Inputs<Protocol, Census, Flag, Count> = ((Protocol, Census), (Flag, (Count, Count)));

/// One claim: wherever `given` holds, so does `claim`.
pub struct Case {
    pub name: String,
    pub given: Term,
    pub claim: Term,
    /// For a step, the state after it and then the decision.
    pub results: Vec<Term>,
}

pub struct Theorem {
    pub inputs: Value<Inputs<Protocol, Census, Flag, Count>>,
    in_range: Term,
    /// The state has the invariant, and fits in memory.
    pub hypothesis: Term,
    invariant: Invariant,
    wakes: Function<Protocol, (Protocol, Wakes)>,
    lendable: Function<Protocol, Count>,
    settle: Function<((Census, Wakes), (Count, Count)), Census>,
}

impl Theorem {
    pub fn new() -> Self {
        let (protocol, a) = Value::<Protocol>::variable("protocol");
        let (census, b) = Value::<Census>::variable("census");
        let (raced, c) = Value::<Flag>::variable("raced");
        let (numbers, d) = Value::<(Count, Count)>::variable("number");
        let invariant = Invariant::new();
        let hypothesis = holds(|| {
            invariant.require(&protocol, &census);
            require(formula(|| census.get().fits_in_memory()));
        });
        Self {
            inputs: protocol.and(&census).and(&raced.and(&numbers)),
            in_range: a & b & c & d,
            hypothesis,
            invariant,
            wakes: Function::new(|mut protocol: Protocol| {
                let wakes = protocol.wakes();
                (protocol, wakes)
            }),
            lendable: Function::new(|protocol: Protocol| protocol.lendable()),
            settle: Function::new(|((mut census, wakes), (asleep, lent)): ((Census, _), _)| {
                census.settle(Effects { wakes, asleep, lent });
                census
            }),
        }
    }

    /// Whether some values of the inputs make `formula` true.
    pub fn query(&self, formula: Term) -> Query {
        Query { variables: self.inputs.terms.clone(), formula: self.in_range & formula }
    }

    pub fn state(&self) -> (Value<Protocol>, Value<Census>) {
        self.inputs.clone().split().0.split()
    }

    pub fn numbers(&self) -> [Count; 2] {
        self.inputs.clone().split().1.split().1.get().into()
    }

    /// The base case: a pool with any valid limits starts with the invariant.
    pub fn new_pool(&self) -> Case {
        let (_, census) = self.state();
        let (given, never_panics) = condition(|| census.get().limits.check().is_ok());
        let claim = holds(|| {
            let pool = || Pool::new(census.get().limits);
            self.invariant.require(&Value::of(|| pool().protocol), &Value::of(|| pool().census));
        });
        Case { name: "a new pool".to_owned(), given, claim: never_panics & claim, results: vec![] }
    }

    /// The inductive step for one action.
    pub fn step(&self, action: Action) -> Case {
        let (given, never_panics) = self.given(action);
        let Outcome { values, ok } = explore(&|| self.run_step(action));
        Case { name: format!("{action:?}"), given, claim: never_panics & ok, results: values }
    }

    /// What the step for `action` may assume, as a [`condition`].
    pub fn given(&self, action: Action) -> (Term, Term) {
        let (_, census) = self.state();
        let (allowed, never_panics) = condition(|| census.get().allows(action));
        (self.hypothesis & allowed, never_panics)
    }

    /// [`Pool::step`], and then the rules.
    fn run_step(&self, action: Action) -> Vec<Term> {
        let (protocol, before) = self.state();
        let raced = self.inputs.clone().split().1.split().0.get();
        let (word, (inbox, lent)) = Value::of(|| {
            let Census { word, inbox, lent, .. } = before.get();
            (word, (inbox, lent))
        })
        .get();
        let (protocol, decision): (_, Value<Decision>) = Value::of(|| {
            let mut protocol = protocol.get();
            let decision = decide(&mut protocol, word, inbox, action, raced);
            (protocol, decision)
        })
        .split();
        let (protocol, wakes) = match action.call() {
            Some(_) => self.wakes.call(&protocol).split(),
            None => (protocol, Value::of(Wakes::default)),
        };
        let lent =
            if action.collects() { self.lendable.call(&protocol) } else { Value::of(|| lent) };
        let asleep = Value::of(|| protocol.get().asleep);
        let recorded = Value::of(|| {
            let mut census = before.get();
            census.record(action, decision.get());
            census
        });
        let after = self.settle.call(&recorded.and(&wakes).and(&asleep.and(&lent)));

        self.invariant.require(&protocol, &after);
        Value::of(|| {
            let (before, verdict, after) = (before.get(), decision.get().verdict, after.get());
            check_step(&Step { before, action, raced, verdict, after }, &mut Require);
        });
        protocol.and(&after).and(&decision).terms
    }
}

struct Invariant {
    counters: Function<(Protocol, Census), ()>,
    census: Function<Census, ()>,
}

impl Invariant {
    fn new() -> Self {
        let counters =
            |(protocol, census)| check_counters(&Pool { protocol, census }, &mut Require);
        let census = |census| check_census(&census, &mut Require);
        Self { counters: Function::new(counters), census: Function::new(census) }
    }

    fn require(&self, protocol: &Value<Protocol>, census: &Value<Census>) {
        self.counters.call(&protocol.and(census));
        self.census.call(census);
    }
}

/// Makes each rule a requirement of the current path.
struct Require;

impl Check for Require {
    fn rule(&mut self, _: Name, premise: impl Fn() -> bool, conclusion: impl Fn() -> bool) {
        require(formula(|| !premise() || conclusion()));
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
