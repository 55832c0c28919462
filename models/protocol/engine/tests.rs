//! The engine against Rust's own arithmetic.

use std::panic::catch_unwind;

use model::{Solver, SolverKind};

use super::bits::{Bits, LOW_MASK};
use super::count::Count;
use super::{Outcome, Query, Substitution, Term, explore, formula};

const EDGES: [usize; 7] = [0, 1, 2, 1000, usize::MAX / 3, usize::MAX - 1, usize::MAX];

fn variables() -> [Term; 2] {
    ["a", "b"].map(|name| Term::int_variable(name.to_owned()))
}

/// The first value of an outcome, or `None` where the code would panic.
fn evaluate(outcome: &Outcome, variables: &[Term], values: &[Term]) -> Option<Term> {
    let mut at = Substitution::new(variables, values);
    (at.apply(outcome.ok) == Term::TRUE).then(|| at.apply(outcome.values[0]))
}

/// Compiles each expression for `usize` and for `Count`, and compares the two on every edge.
macro_rules! assert_same_as_usize {
    (|$a:ident, $b:ident| $($expression:expr),+ $(,)?) => {$(
        let inputs = variables();
        let symbolic = |$a: Count, $b: Count| Count::from($expression);
        let outcome = explore(&|| vec![symbolic(Count(inputs[0]), Count(inputs[1])).0]);
        for ($a, $b) in EDGES.into_iter().flat_map(|a| EDGES.map(|b| (a, b))) {
            let expected = catch_unwind(|| Count::from($expression).0).ok();
            let found = evaluate(&outcome, &inputs, &[$a, $b].map(|n| Count::from(n).0));
            assert_eq!(found, expected, "{} at {}, {}", stringify!($expression), $a, $b);
        }
    )+};
}

#[test]
fn counts_compute_and_overflow_as_usize_does() {
    assert_same_as_usize!(|a, b| a + b, a - b, a * 3 + b, a.min(b), a.max(b));
    assert_same_as_usize!(|a, b| a.saturating_add(b), a.saturating_sub(b));
    assert_same_as_usize!(|a, b| a.checked_add(b).unwrap(), a.checked_sub(b).unwrap_or(b));
    assert_same_as_usize!(|a, b| a < b, a <= b, a == b, a >= b, a > b);
}

#[test]
fn branches_join_and_a_panic_ends_only_its_own_path() {
    assert_same_as_usize!(|a, b| if a > b { a - b } else { b - a - 1 });
    assert_same_as_usize!(|a, b| a > 1 && (b == 2 || a - b > 1));
    assert_same_as_usize!(|a, b| if a == 2 && b > a { panic!("a test's panic") } else { a });
}

#[test]
fn an_overflow_inside_a_formula_reaches_its_caller() {
    let [a, b] = variables();
    let outcome = explore(&|| vec![formula(|| Count(a) - Count(b) > 0)]);
    assert_eq!(evaluate(&outcome, &[a, b], &[Term::ONE, Term::ZERO]), Some(Term::TRUE));
    assert_eq!(evaluate(&outcome, &[a, b], &[Term::ZERO, Term::ONE]), None);
}

#[test]
fn bits_compute_as_u32_does() {
    let highs = || (0..8).map(|high: u32| high << 29);
    for value in highs().flat_map(|high| [high, high | 1, high | LOW_MASK]) {
        let bits = Bits::from(value);
        for other in highs() {
            assert!(bits & other == value & other);
            assert!(bits & (other | LOW_MASK) == value & (other | LOW_MASK));
            assert!(bits | other == value | other);
            assert_eq!((bits == other, bits >= other), (value == other, value >= other));
        }
    }
}

#[test]
fn an_inexpressible_operation_ends_the_exploration() {
    assert!(catch_unwind(|| explore(&|| vec![(Bits::default() & 1).low])).is_err());
}

#[test]
fn a_query_defines_each_term_before_its_use() {
    let [a, b] = variables();
    let sum = a + Term::int(-2);
    let formula = sum.at_most(b);
    let (sum, goal) = (sum.0, formula.0);
    assert_eq!(
        Query { variables: vec![a, b], formula }.to_smtlib(),
        format!(
            "(set-logic QF_LIA)\n(declare-const a Int)\n(declare-const b Int)\n(assert\n\
             (let ((t{sum} (+ a (- 2))))\n(let ((t{goal} (<= t{sum} b)))\nt{goal})))\n(check-sat)\n"
        )
    );
}

#[test]
fn a_solver_that_gives_no_answer_proves_nothing() {
    let query = Query { variables: Vec::new(), formula: Term::FALSE };
    for program in ["true", "echo", "no-such-solver"] {
        let solver = Solver { kind: SolverKind::Z3, program: program.into() };
        assert!(query.is_satisfiable(&solver).is_err(), "{program}");
        assert!(query.example(&solver).is_err(), "{program}");
    }
}
