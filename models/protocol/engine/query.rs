//! Writes a question as SMT-LIB, and puts it to a solver in a process of its own.

use std::collections::BTreeSet;
use std::io::Write;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use model::{Solver, SolverKind};

use super::term::{Node, Term};

/// The most that one query may take. A solver that runs out of time fails the proof.
const TIME_LIMIT_SECONDS: u32 = 600;

/// Whether some values of the variables make a formula true.
pub struct Query {
    /// Holds all that `formula` mentions. An example has a value for each.
    pub variables: Vec<Term>,
    pub formula: Term,
}

impl Query {
    pub fn to_smtlib(&self) -> String {
        let mut script = "(set-logic QF_LIA)\n".to_owned();
        for &variable in &self.variables {
            let sort = if variable.is_int_variable() { "Int" } else { "Bool" };
            script += &format!("(declare-const {} {sort})\n", name(variable));
        }
        // A term is younger than its operands, so the set's order defines each before its use.
        let mut compounds = BTreeSet::new();
        let mut unvisited = vec![self.formula];
        while let Some(term) = unvisited.pop() {
            if let Some((_, operands)) = operation(term).filter(|_| compounds.insert(term)) {
                unvisited.extend(operands);
            }
        }
        script += "(assert\n";
        for &term in &compounds {
            let (operator, operands) = operation(term).expect("a compound term");
            script += &format!("(let (({} ({operator} {})))\n", name(term), names(&operands));
        }
        script + &name(self.formula) + &")".repeat(compounds.len()) + ")\n(check-sat)\n"
    }
}

fn operation(term: Term) -> Option<(&'static str, Vec<Term>)> {
    Some(match term.node() {
        Node::Add(a, b) => ("+", vec![a, b]),
        Node::Sub(a, b) => ("-", vec![a, b]),
        Node::AtMost(a, b) => ("<=", vec![a, b]),
        Node::Equal(a, b) => ("=", vec![a, b]),
        Node::IfThenElse(a, Term::FALSE, Term::TRUE) => ("not", vec![a]),
        Node::IfThenElse(a, b, Term::FALSE) => ("and", vec![a, b]),
        Node::IfThenElse(a, Term::TRUE, b) => ("or", vec![a, b]),
        Node::IfThenElse(a, b, c) => ("ite", vec![a, b, c]),
        Node::Int(_) | Node::Bool(_) | Node::IntVariable(_) | Node::BoolVariable(_) => return None,
    })
}

fn name(term: Term) -> String {
    match term.node() {
        Node::Int(value) if value < 0 => format!("(- {})", -value),
        Node::Int(value) => value.to_string(),
        Node::Bool(value) => value.to_string(),
        Node::IntVariable(name) | Node::BoolVariable(name) => name.to_owned(),
        _ => format!("t{}", term.0),
    }
}

fn names(terms: &[Term]) -> String {
    terms.iter().map(|&term| name(term)).collect::<Vec<_>>().join(" ")
}

impl Query {
    /// Any answer but a bare `sat` or `unsat` is an error.
    pub fn is_satisfiable(&self, solver: &Solver) -> Result<bool> {
        match run(solver, &self.to_smtlib())?.trim() {
            "sat" => Ok(true),
            "unsat" => Ok(false),
            other => bail!("the solver answered neither sat nor unsat, but {other:?}"),
        }
    }

    /// A constant for each variable, if any satisfy the formula.
    pub fn example(&self, solver: &Solver) -> Result<Option<Vec<Term>>> {
        let (script, variables) = (self.to_smtlib(), names(&self.variables));
        let script =
            format!("(set-option :produce-models true)\n{script}(get-value ({variables}))");
        let answer = run(solver, &script)?.replace(['(', ')'], " ");
        let constant = |pair: &[&str]| match pair {
            [_, "true"] => Ok(Term::TRUE),
            [_, "false"] => Ok(Term::FALSE),
            [_, digits] => Ok(Term::int(digits.parse()?)),
            _ => bail!("the solver left a variable with no value"),
        };
        match answer.split_whitespace().collect::<Vec<_>>().as_slice() {
            ["sat", pairs @ ..] => pairs.chunks(2).map(constant).collect::<Result<_>>().map(Some),
            ["unsat", ..] => Ok(None),
            _ => bail!("the solver answered neither sat nor unsat, but {answer:?}"),
        }
    }
}

fn run(Solver { kind, program }: &Solver, script: &str) -> Result<String> {
    let arguments = match kind {
        // With no preprocessing and the simplex solver, it takes a fifth of its default's time.
        SolverKind::Z3 => vec![
            "-in".to_owned(),
            "tactic.default_tactic=smt".to_owned(),
            "smt.arith.solver=2".to_owned(),
            format!("-T:{TIME_LIMIT_SECONDS}"),
        ],
        // Simplifying the if-then-else terms first halves its time.
        SolverKind::Cvc5 => vec![
            "--lang=smt2".to_owned(),
            "--ite-simp".to_owned(),
            format!("--tlimit={TIME_LIMIT_SECONDS}000"),
        ],
    };
    let mut command = Command::new(program);
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().with_context(|| format!("cannot start {program:?}"))?;
    child.stdin.take().expect("a pipe").write_all(script.as_bytes())?;
    Ok(String::from_utf8(child.wait_with_output()?.stdout)?)
}
