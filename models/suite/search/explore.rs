//! One breadth-first search on stateright.

use std::fmt::Write;
use std::panic::{catch_unwind, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use stateright::{Checker, HasDiscoveries, Model, Property};

use super::call::Call;
use super::census::Census;
use super::rules::{check_state, check_step, Broken};
use super::size::Size;
use super::sometimes::{expected, Sometimes};
use super::step::Step;

const RULES: &str = "every rule holds";
const PANICKED: Broken = "G6: a transition panicked, or took a count below zero";

/// Returns the number of states, or what broke and a shortest path to it.
pub(super) fn explore(size: Size) -> Result<u64, String> {
    let sometimes = expected(&size);
    let space = Space {
        size,
        bounds: size.bounds(),
        unreached: AtomicU64::new((1 << sometimes.len()) - 1),
        sometimes,
        failed: AtomicBool::new(false),
    };
    let checker = space.checker().finish_when(HasDiscoveries::AnyFailures).spawn_bfs().join();
    if let Some(path) = checker.discovery(RULES) {
        return Err(counterexample(&path.into_vec(), checker.unique_state_count()));
    }
    if !checker.is_done() {
        return Err("the search did not finish".to_owned());
    }
    match checker.model().unreached().map(|(_, (name, _))| name).collect::<Vec<_>>() {
        missed if missed.is_empty() => Ok(checker.unique_state_count() as u64),
        missed => Err(format!("the search never reached: {}", missed.join(", "))),
    }
}

/// A step that breaks a rule leads to a dead end, which makes rules about steps rules about states.
type Node = Result<Census, Broken>;

/// A step with its destination, which had to be worked out to tell whether it is worth taking.
#[derive(Clone, PartialEq)]
struct Edge {
    call: Call,
    race: Option<bool>,
    to: Node,
}

struct Space {
    size: Size,
    bounds: Vec<(usize, usize)>,
    /// These are not stateright's own "sometimes" properties, which see only states. The last
    /// verdict would have to be part of the state, and would multiply the space.
    sometimes: Vec<Sometimes>,
    /// A bit for each of `sometimes`.
    unreached: AtomicU64,
    failed: AtomicBool,
}

impl Space {
    fn unreached(&self) -> impl Iterator<Item = (u32, Sometimes)> + '_ {
        let mut bits = self.unreached.load(Relaxed);
        std::iter::from_fn(move || {
            let bit = bits.trailing_zeros();
            bits &= bits.checked_sub(1)?;
            Some((bit, self.sometimes[bit as usize]))
        })
    }

    /// Checks a step, and adds it to `edges` if it may lead somewhere new. Returns whether a
    /// shutdown could have raced with it.
    fn take(&self, from: &Census, call: Call, race: Option<bool>, edges: &mut Vec<Edge>) -> bool {
        let mut add = |to| edges.push(Edge { call, race, to });
        let taken = catch_unwind(AssertUnwindSafe(|| {
            let step = from.step(call, race);
            for (bit, _) in self.unreached().filter(|(_, (_, shows))| shows(from, &step)) {
                self.unreached.fetch_and(!(1 << bit), Relaxed);
            }
            match check_step(from, &step) {
                Err(rule) => add(Err(rule)),
                Ok(()) if step.after == *from => {}
                Ok(()) if self.size.contains(&step.after) => add(Ok(step.after)),
                // Checked like any other state, but not explored.
                Ok(()) => check_state(&step.after).unwrap_or_else(|rule| add(Err(rule))),
            }
            step.has_gap
        }));
        taken.inspect_err(|_| add(Err(PANICKED))).unwrap_or(false)
    }
}

impl Model for Space {
    type State = Node;
    type Action = Edge;

    fn init_states(&self) -> Vec<Node> {
        self.bounds.iter().map(|&bounds| Ok(Census::new(self.size.limits(bounds)))).collect()
    }

    fn actions(&self, node: &Node, edges: &mut Vec<Edge>) {
        let Ok(census) = node else { return };
        census.calls(&self.bounds, |call| {
            if self.take(census, call, None, edges) {
                for stop in [false, true].into_iter().filter(|&s| census.word.advance(s).is_some())
                {
                    self.take(census, call, Some(stop), edges);
                }
            }
        });
        edges.dedup_by(|a, b| a.to == b.to);
    }

    fn next_state(&self, _: &Node, edge: Edge) -> Option<Node> {
        Some(edge.to)
    }

    fn properties(&self) -> Vec<Property<Self>> {
        // stateright keeps the last failure that it sees. The first has the shortest path.
        vec![Property::always(RULES, |space: &Self, node| {
            check(node).is_ok() || space.failed.swap(true, Relaxed)
        })]
    }
}

fn check(node: &Node) -> Result<(), Broken> {
    check_state(node.as_ref().map_err(|&rule| rule)?)
}

fn counterexample(path: &[(Node, Option<Edge>)], states: usize) -> String {
    let rule = path.iter().find_map(|(node, _)| check(node).err()).unwrap_or_default();
    let mut text = format!("{rule}\nFound by a search of {states} states:\n");
    for (number, (node, edge)) in (1..).zip(path) {
        let (Ok(from), Some(Edge { call, race, .. })) = (node, edge) else { break };
        if number == 1 {
            let _ = write!(text, "\n    {:?}", from.limits());
        }
        let _ = match catch_unwind(|| from.step(*call, *race)) {
            Ok(step @ Step { after, .. }) => write!(text, "\n{number:2}. {step}\n      {after}"),
            Err(_) => write!(text, "\n{number:2}. {call} panics"),
        };
    }
    text
}
