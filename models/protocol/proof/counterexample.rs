//! Turns a failed query into a report: the smallest example, run again in the `usize` build.

use anyhow::{Context, Result};
use model::Solver;

use super::constants::from_terms;
use crate::concrete::kernel::{Protocol, UNBOUNDED};
use crate::concrete::model::{Action, Census, Choice, Pool};
use crate::concrete::model::{check_census, check_counters, checked_step};
use crate::search;
use engine::{Query, Substitution, Term};

/// The theorem's variables.
type Example = ((Protocol, Census), Choice);

pub fn report_new_pool(example: &[Term]) -> String {
    let ((_, census), _): Example = from_terms(example);
    let (pool, mut broken) = (Pool::new(census.limits), Vec::new());
    check_census(&pool.census, &mut broken);
    check_counters(&pool, &mut broken);
    format!("{}\nFound by the solver, in a new pool:\n{pool}", broken.join("\n"))
}

pub fn report_step(example: &[Term]) -> String {
    let ((protocol, census), choice): Example = from_terms(example);
    let (pool, action) =
        (Pool { protocol, census }, Action::all(choice.numbers.into())[choice.action]);
    let Err(failure) = checked_step(&pool, action, choice.raced) else {
        return format!("the solver's example passes in the usize build: {action:?} from\n{pool}");
    };
    let (rules, step) = (failure.broken.join("\n"), failure.step());
    format!("{rules}\nFound by the solver. At its smallest:\n{step}\n{}", search::reach(&pool))
}

/// An example in which `counts` have as small a sum as the solver can find.
pub fn smallest(query: &Query, counts: &[Term], solver: &Solver) -> Result<Vec<Term>> {
    let mut best = query.example(solver)?.context("the solver has changed its answer")?;
    // An unbounded capacity is a large number, but not a large pool.
    let (unbounded, modest) = (Term::int(UNBOUNDED as i128), Term::int(100));
    let weight = |count: Term| count.equals(unbounded).select(modest, count);
    let size = counts
        .iter()
        .filter(|count| count.is_int_variable())
        .fold(Term::ZERO, |sum, &count| weight(count) + sum);
    let size_of = |example: &[Term]| {
        Substitution::new(&query.variables, example).apply(size).value().expect("a constant")
    };
    // No example is smaller than `floor`. Go up from there by leaps, and then bisect.
    let (mut floor, mut shape) = (0, Term::TRUE);
    while floor < size_of(&best) {
        let bound = (16 * (floor + 1)).min((floor + size_of(&best)) / 2);
        let formula = query.formula & shape & size.at_most(Term::int(bound));
        match (Query { variables: query.variables.clone(), formula }).example(solver)? {
            Some(smaller) => (shape, best) = (shape_of(&query.variables, &smaller), smaller),
            None => floor = bound + 1,
        }
    }
    Ok(best)
}

/// What is zero or false in an example. Keeping that makes the remaining queries easy.
fn shape_of(variables: &[Term], example: &[Term]) -> Term {
    variables.iter().zip(example).fold(Term::TRUE, |shape, (&variable, &value)| match value {
        Term::FALSE => !variable & shape,
        Term::ZERO => variable.equals(Term::ZERO) & shape,
        _ => shape,
    })
}
