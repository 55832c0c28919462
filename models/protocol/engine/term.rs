//! Terms of linear integer arithmetic. Integers are mathematical: they neither wrap nor overflow.

use std::cell::RefCell;
use std::ops::{Add, BitAnd, BitOr, Not, Sub};

use ahash::AHashMap;

/// An index into this thread's table of nodes. Equal nodes share a term.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(pub(super) usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Node {
    Int(i128),
    Bool(bool),
    IntVariable(&'static str),
    BoolVariable(&'static str),
    Add(Term, Term),
    Sub(Term, Term),
    AtMost(Term, Term),
    Equal(Term, Term),
    IfThenElse(Term, Term, Term),
}

struct Table {
    nodes: Vec<Node>,
    terms: AHashMap<Node, Term>,
}

thread_local! {
    static TABLE: RefCell<Table> = {
        let nodes = vec![Node::Int(0), Node::Int(1), Node::Bool(false), Node::Bool(true)];
        let terms = nodes.iter().copied().zip((0..).map(Term)).collect();
        RefCell::new(Table { nodes, terms })
    };
}

impl Term {
    pub const ZERO: Self = Self(0);
    pub const ONE: Self = Self(1);
    pub const FALSE: Self = Self(2);
    pub const TRUE: Self = Self(3);

    pub fn int(value: i128) -> Self {
        match value {
            0 => Self::ZERO,
            1 => Self::ONE,
            _ => Self::new(Node::Int(value)),
        }
    }

    pub fn bool(value: bool) -> Self {
        [Self::FALSE, Self::TRUE][usize::from(value)]
    }

    pub fn int_variable(name: String) -> Self {
        Self::new(Node::IntVariable(name.leak()))
    }

    pub fn bool_variable(name: String) -> Self {
        Self::new(Node::BoolVariable(name.leak()))
    }

    pub fn at_most(self, other: Self) -> Self {
        Self::new(Node::AtMost(self, other))
    }

    pub fn equals(self, other: Self) -> Self {
        Self::new(Node::Equal(self, other))
    }

    /// `then` if `self` holds, and `otherwise` if not.
    pub fn select(self, then: Self, otherwise: Self) -> Self {
        match (self, then, otherwise) {
            _ if then == otherwise => then,
            (Self::TRUE, ..) => then,
            (Self::FALSE, ..) => otherwise,
            (_, Self::TRUE, Self::FALSE) => self,
            _ => Self::new(Node::IfThenElse(self, then, otherwise)),
        }
    }

    /// The value of an integer constant.
    pub fn value(self) -> Option<i128> {
        match self.node() {
            Node::Int(value) => Some(value),
            _ => None,
        }
    }

    pub fn is_int_variable(self) -> bool {
        matches!(self.node(), Node::IntVariable(_))
    }

    pub(super) fn node(self) -> Node {
        TABLE.with_borrow(|table| table.nodes[self.0])
    }

    /// Works out constants, so that a term with no variables is a constant itself.
    fn new(node: Node) -> Self {
        let values = |a: Self, b: Self| a.value().zip(b.value());
        let folded = match node {
            Node::Add(a, Self::ZERO) | Node::Sub(a, Self::ZERO) => return a,
            Node::AtMost(a, b) | Node::Equal(a, b) if a == b => return Self::TRUE,
            Node::Add(a, b) => values(a, b).map(|(a, b)| Node::Int(a + b)),
            Node::Sub(a, b) => values(a, b).map(|(a, b)| Node::Int(a - b)),
            Node::AtMost(a, b) => values(a, b).map(|(a, b)| Node::Bool(a <= b)),
            Node::Equal(a, b) => values(a, b).map(|(a, b)| Node::Bool(a == b)),
            _ => None,
        };
        let node = folded.unwrap_or(node);
        TABLE.with_borrow_mut(|Table { nodes, terms }| {
            *terms.entry(node).or_insert_with(|| {
                nodes.push(node);
                Self(nodes.len() - 1)
            })
        })
    }
}

impl Add for Term {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self::new(Node::Add(self, other))
    }
}

impl Sub for Term {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self::new(Node::Sub(self, other))
    }
}

impl Not for Term {
    type Output = Self;
    fn not(self) -> Self {
        self.select(Self::FALSE, Self::TRUE)
    }
}

impl BitAnd for Term {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        self.select(other, Self::FALSE)
    }
}

impl BitOr for Term {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        self.select(Self::TRUE, other)
    }
}

/// Puts terms in place of variables. With constants for all of them, it evaluates.
pub struct Substitution(AHashMap<Term, Term>);

impl Substitution {
    pub fn new(variables: &[Term], values: &[Term]) -> Self {
        assert_eq!(variables.len(), values.len());
        Self(variables.iter().copied().zip(values.iter().copied()).collect())
    }

    pub fn apply(&mut self, term: Term) -> Term {
        if let Some(&known) = self.0.get(&term) {
            return known;
        }
        let result = match term.node() {
            Node::Add(a, b) => self.apply(a) + self.apply(b),
            Node::Sub(a, b) => self.apply(a) - self.apply(b),
            Node::AtMost(a, b) => self.apply(a).at_most(self.apply(b)),
            Node::Equal(a, b) => self.apply(a).equals(self.apply(b)),
            Node::IfThenElse(condition, a, b) => match self.apply(condition) {
                Term::TRUE => self.apply(a),
                Term::FALSE => self.apply(b),
                condition => condition.select(self.apply(a), self.apply(b)),
            },
            Node::Int(_) | Node::Bool(_) | Node::IntVariable(_) | Node::BoolVariable(_) => term,
        };
        self.0.insert(term, result);
        result
    }

    pub fn apply_all(&mut self, terms: &[Term]) -> Vec<Term> {
        terms.iter().map(|&term| self.apply(term)).collect()
    }
}
