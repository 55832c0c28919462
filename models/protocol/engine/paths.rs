//! Runs a function down every path, and joins the results with if-then-else.
//!
//! Nothing is pruned by arithmetic. A path that no input can take ends up under a condition that
//! is never true, which the solver sees for itself.

use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind, panic_any, resume_unwind};

use super::Term;

thread_local! {
    /// The conditions that the current path has met, and the way that it takes at each.
    static DECISIONS: RefCell<Vec<(Term, bool)>> = const { RefCell::new(Vec::new()) };
    /// All that the current path has required so far.
    static REQUIRED: Cell<Term> = const { Cell::new(Term::TRUE) };
}

/// What a function does, for every input at once.
pub struct Outcome {
    /// What it returns, wherever `ok` holds. Empty if every path panics.
    pub values: Vec<Term>,
    /// It does not panic, and all that it requires holds.
    pub ok: Term,
}

/// The way that this path takes at `condition`. A new one is true now, and false on a later run.
pub fn decide(condition: Term) -> bool {
    if condition == Term::TRUE || condition == Term::FALSE {
        return condition == Term::TRUE;
    }
    DECISIONS.with_borrow_mut(|decisions| {
        let known = decisions.iter().find(|&&(met, _)| met == condition).map(|&(_, way)| way);
        known.unwrap_or_else(|| {
            decisions.push((condition, true));
            true
        })
    })
}

/// Like `assert!`, but with no second path.
pub fn require(condition: Term) {
    REQUIRED.set(condition & REQUIRED.get());
}

/// Explores `function`, which must do the same whenever its decisions go the same way.
pub fn explore(function: &dyn Fn() -> Vec<Term>) -> Outcome {
    let depth = DECISIONS.with_borrow(Vec::len);
    let mut outcome = run_once(function);
    // That run took the true way at each new condition. Now take the other, deepest first.
    while let Some(condition) = reverse_last_decision(depth) {
        let otherwise = explore(function);
        DECISIONS.with_borrow_mut(Vec::pop);
        outcome = join(condition, outcome, otherwise);
    }
    outcome
}

/// A test as one term. Its paths do not multiply those of its caller.
pub fn formula(test: impl Fn() -> bool) -> Term {
    let Outcome { values, ok } = explore(&|| vec![Term::bool(test())]);
    require(ok);
    values.first().copied().unwrap_or(Term::FALSE)
}

/// Ends the whole exploration, unlike a panic in the explored code, which ends one path.
pub(super) fn inexpressible(operation: &str) -> ! {
    println!("the engine cannot express {operation}");
    panic_any(Inexpressible)
}

struct Inexpressible;

fn run_once(function: &dyn Fn() -> Vec<Term>) -> Outcome {
    let outer = REQUIRED.replace(Term::TRUE);
    let result = catch_unwind(AssertUnwindSafe(function));
    let ok = REQUIRED.replace(outer);
    match result {
        Ok(values) => Outcome { values, ok },
        Err(payload) if payload.is::<Inexpressible>() => resume_unwind(payload),
        Err(_) => Outcome { values: Vec::new(), ok: Term::FALSE },
    }
}

fn reverse_last_decision(depth: usize) -> Option<Term> {
    DECISIONS.with_borrow_mut(|decisions| {
        let (condition, way) = decisions[depth..].last_mut()?;
        *way = false;
        Some(*condition)
    })
}

fn join(condition: Term, then: Outcome, otherwise: Outcome) -> Outcome {
    let ok = condition.select(then.ok, otherwise.ok);
    let values = match (then.values, otherwise.values) {
        // A side that always panics has no values, and `ok` already rules it out.
        (values, none) | (none, values) if none.is_empty() => values,
        (a, b) if a.len() != b.len() => inexpressible("a result whose length varies"),
        (a, b) => a.into_iter().zip(b).map(|(a, b)| condition.select(a, b)).collect(),
    };
    Outcome { values, ok }
}
