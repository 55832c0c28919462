//! The model's values as lists of terms, and its functions as terms over variables.
//!
//! A count is one term and so is a `bool`. The word is its three high bits and then its count.

use std::marker::PhantomData;

use crate::symbolic::model::{Field, Fields};
use engine::bits::{Bits, LOW_MASK};
use engine::{Outcome, Substitution, Term, decide, explore, require};

/// A `T` on all paths at once. Its `bool`s are terms too, so holding one splits no path.
#[derive(Clone)]
pub struct Value<T> {
    pub terms: Vec<Term>,
    of: PhantomData<T>,
}

impl<T: Fields + Default> Value<T> {
    /// Any `T` at all. Also returns that each variable is within the range of its Rust type.
    pub fn variable(name: &str) -> (Self, Term) {
        let (mut terms, mut in_range) = (Vec::new(), Term::TRUE);
        let mut number = |name, largest| {
            let variable = Term::int_variable(name);
            in_range =
                Term::ZERO.at_most(variable) & variable.at_most(Term::int(largest)) & in_range;
            variable
        };
        T::default().visit(&name, &mut |name, field| match field {
            Field::Count(_) => terms.push(number(name.to_string(), usize::MAX as i128)),
            Field::Bool(_) => terms.push(Term::bool_variable(name.to_string())),
            Field::Word(_) => {
                terms.extend((29..32).map(|bit| Term::bool_variable(format!("{name}.bit{bit}"))));
                terms.push(number(format!("{name}.count"), LOW_MASK.into()));
            }
        });
        (Self::new(terms), in_range)
    }

    /// What `function` returns. The caller's path requires whatever it does.
    pub fn of(function: impl Fn() -> T) -> Self {
        Self::returned(explore(&|| terms_of(function())))
    }

    /// The value on the current path, which splits at each `bool`.
    pub fn get(&self) -> T {
        let (mut value, mut terms) = (T::default(), self.terms.iter().copied());
        let mut next = || terms.next().expect("a term for each field");
        value.visit(&"", &mut |_, field| match field {
            Field::Count(count) => count.0 = next(),
            Field::Bool(flag) => *flag = decide(next()),
            Field::Word(word) => word.0 = Bits { high: [next(), next(), next()], low: next() },
        });
        value
    }

    pub fn and<U: Fields + Default>(&self, other: &Value<U>) -> Value<(T, U)> {
        Value::new([&self.terms[..], &other.terms].concat())
    }

    pub fn new(terms: Vec<Term>) -> Self {
        Self { terms, of: PhantomData }
    }

    /// If every path panics, `ok` is false and any value will do.
    fn returned(Outcome { values, ok }: Outcome) -> Self {
        require(ok);
        Self::new(if values.is_empty() { terms_of(T::default()) } else { values })
    }
}

impl<A: Fields + Default, B: Fields + Default> Value<(A, B)> {
    pub fn split(mut self) -> (Value<A>, Value<B>) {
        let second = self.terms.split_off(terms_of(A::default()).len());
        (Value::new(self.terms), Value::new(second))
    }
}

/// A function that is explored once, and then called by substitution.
pub struct Function<I, O> {
    input: Value<I>,
    outcome: Outcome,
    output: PhantomData<O>,
}

impl<I: Fields + Default, O: Fields + Default> Function<I, O> {
    pub fn new(function: impl Fn(I) -> O) -> Self {
        let (input, _) = Value::variable("input");
        let outcome = explore(&|| terms_of(function(input.get())));
        Self { input, outcome, output: PhantomData }
    }

    /// The caller's path requires whatever the function does.
    pub fn call(&self, argument: &Value<I>) -> Value<O> {
        let mut at = Substitution::new(&self.input.terms, &argument.terms);
        Value::returned(Outcome {
            values: at.apply_all(&self.outcome.values),
            ok: at.apply(self.outcome.ok),
        })
    }
}

impl<I: Fields + Default> Function<I, ()> {
    /// A function that requires each of some clauses. They are joined one by one, so a clause that
    /// reads no `bool` stays outside the splits on them, where a solver can use it at once.
    pub fn requiring(clauses: impl Fn(I) -> Vec<Term>) -> Self {
        let (input, _) = Value::variable("input");
        let Outcome { values, ok } = explore(&|| clauses(input.get()));
        let ok = values.into_iter().fold(ok, |all, clause| clause & all);
        Self { input, outcome: Outcome { values: Vec::new(), ok }, output: PhantomData }
    }
}

fn terms_of(mut value: impl Fields) -> Vec<Term> {
    let mut terms = Vec::with_capacity(64);
    value.visit(&"", &mut |_, field| match field {
        Field::Count(count) => terms.push(count.0),
        Field::Bool(flag) => terms.push(Term::bool(*flag)),
        Field::Word(word) => terms.extend(word.0.high.into_iter().chain([word.0.low])),
    });
    terms
}
