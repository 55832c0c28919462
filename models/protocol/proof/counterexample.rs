//! Turns a failed query into a report: the smallest example, run again in the `usize` build.

use anyhow::{bail, Context, Result};
use model::Solver;

use super::constants::from_terms;
use super::theorem::Inputs;
use crate::concrete::kernel::{Protocol, UNBOUNDED};
use crate::concrete::model::{check_census, check_counters, checked_step};
use crate::concrete::model::{Action, Census, Flag, Pool};
use crate::engine::{Query, Substitution, Term};
use crate::search;

/// `action` is an index into [`Action::all`], or `None` for the base case.
pub fn report(query: &Query, action: Option<usize>, solver: &Solver) -> Result<String> {
    let example: Inputs<Protocol, Census, Flag, usize> = from_terms(&smallest(query, solver)?);
    let ((protocol, census), (raced, numbers)) = example;
    let Some(action) = action.map(|index| Action::all(numbers.into())[index]) else {
        let (pool, mut broken) = (Pool::new(census.limits), Vec::new());
        check_census(&pool.census, &mut broken);
        check_counters(&pool, &mut broken);
        return Ok(format!("{}\nFound by the solver, in a new pool:\n{pool}", broken.join("\n")));
    };
    let pool = Pool { protocol, census };
    let Err(failure) = checked_step(&pool, action, raced) else {
        bail!("the solver's counterexample passes in the usize build: {action:?} from\n{pool}");
    };
    let (rules, step) = (failure.broken.join("\n"), failure.step());
    Ok(format!("{rules}\nFound by the solver. At its smallest:\n{step}\n{}", search::reach(&pool)))
}

/// An example whose counts have the least sum.
pub fn smallest(query: &Query, solver: &Solver) -> Result<Vec<Term>> {
    let mut best = query.example(solver)?.context("the solver has changed its answer")?;
    // An unbounded capacity is a large number, but not a large pool.
    let (unbounded, modest) = (Term::int(UNBOUNDED as i128), Term::int(100));
    let weight = |count: Term| count.equals(unbounded).select(modest, count);
    let counts = query.variables.iter().zip(&best).filter(|(_, value)| value.value().is_some());
    let size = counts.fold(Term::ZERO, |sum, (&count, _)| weight(count) + sum);
    let size_of = |example: &[Term]| {
        Substitution::new(&query.variables, example).apply(size).value().expect("a constant")
    };
    // No example is smaller than `floor`. Most are near it, so go up from there, then bisect.
    let mut floor = 0;
    while floor < size_of(&best) {
        let bound = (2 * floor + 16).min((floor + size_of(&best)) / 2);
        let formula = query.formula & size.at_most(Term::int(bound));
        match (Query { variables: query.variables.clone(), formula }).example(solver)? {
            Some(smaller) => best = smaller,
            None => floor = bound + 1,
        }
    }
    Ok(best)
}
