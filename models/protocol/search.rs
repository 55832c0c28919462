//! Searches the states of the `usize` build, checking every rule at every step.
//!
//! It shares nothing with the engine or the solver, and whatever it finds comes with a path from a
//! new pool. The proof's counterexamples do not, so it also looks for a path to those.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ahash::AHashSet;
use anyhow::{Result, bail};
use model::Explored;

use crate::concrete::kernel::{Growth, Limits, UNBOUNDED};
use crate::concrete::model::{Action, Census, Failure, checked_step, describe};
use crate::concrete::model::{Field, Fields, Flag, Pool};

/// The most states that [`reach`] takes steps from.
const PATIENCE: usize = 20_000;
/// A report shows no more than the end of a long path.
const STEPS_SHOWN: usize = 40;

/// A family of pools, and the caps that make its states finite.
#[derive(Clone, Copy)]
pub struct Size {
    pub growth: Growth,
    pub capacity: usize,
    /// Pools are built with, and resized to, every core and max up to this.
    pub workers: usize,
    /// Threads that are blocked, watching, helping or in their stop hook, all told.
    pub callers: usize,
}

impl Size {
    fn contains(&self, Pool { census: c, .. }: &Pool) -> bool {
        // Room for one overflow, or for a short queue if there is no capacity to overflow.
        let backlog = if self.capacity == UNBOUNDED { 2 } else { self.capacity + 1 };
        callers(c) <= self.callers && c.backlog() <= backlog && c.overtaken <= backlog
    }
}

fn callers(c: &Census) -> usize {
    c.blocked() + c.watchers.iter().sum::<usize>() + c.helping + c.leaving
}

/// Visits every state within `size`, breadth first, so that a failure has a shortest path.
pub fn exhaust(size: Size) -> Result<Explored> {
    let Size { growth, capacity, workers, callers } = size;
    let bounds: Vec<_> =
        (0..=workers).flat_map(|max| (0..=max).map(move |core| [core, max])).collect();
    let limits = bounds.iter().flat_map(|&[core, max]| {
        [false, true].map(|inline| Limits { core, max, capacity, growth, inline })
    });
    let mut search = Search::new(limits, &bounds);
    let mut next = 0;
    while next < search.nodes.len() {
        if let Err(failure) = search.expand(next, |pool| size.contains(pool)) {
            let (rules, path) = (failure.broken.join("\n"), search.path(next));
            bail!("{rules}\nFound by the search, {path}\n{}", failure.step());
        }
        next += 1;
    }
    Ok(Explored { executions: next as u64, size: format!("{workers} workers, {callers} callers") })
}

/// Says whether a new pool can come to `target`. Tries the states that are most like it first.
pub fn reach(target: &Pool) -> String {
    let limits @ Limits { core, max, .. } = target.census.limits;
    // A pool with more threads than max was once larger.
    let larger = target.census.reserved().max(max);
    let bounds = [[core, max], [larger, larger], [1, 1]];
    let mut search = Search::new(bounds.map(|[core, max]| Limits { core, max, ..limits }), &bounds);
    // More callers or tasks than the target has would only be detours.
    let is_on_the_way = |Pool { census, .. }: &Pool| {
        callers(census) <= callers(&target.census) && census.tasks() <= target.census.tasks() + 1
    };
    let mut nearest = BinaryHeap::new();
    let mut ranked = 0;
    for _ in 0..PATIENCE {
        let found = search.nodes.iter().enumerate().skip(ranked);
        nearest.extend(found.map(|(index, node)| Reverse((distance(&node.pool, target), index))));
        ranked = search.nodes.len();
        let Some(Reverse((_, index))) = nearest.pop() else { break };
        if search.nodes[index].pool == *target {
            return format!("The search reaches that state, {}", search.path(index));
        }
        if let Err(failure) = search.expand(index, is_on_the_way) {
            let (rules, path) = (failure.broken.join("\n"), search.path(index));
            let step = failure.step();
            return format!("On its way to that state, the search breaks\n{rules}\n{path}\n{step}");
        }
    }
    format!(
        "The search did not reach that state among the {ranked} nearest that it found. If no pool \
         can, the invariant lacks a clause that rules it out."
    )
}

/// How far apart two states' counts are.
fn distance(a: &Pool, b: &Pool) -> usize {
    let numbers = |Pool { mut census, .. }: Pool| {
        let mut numbers = Vec::new();
        census.visit(&"", &mut |_, field| match field {
            Field::Count(count) => numbers.push(*count),
            Field::Bool(flag) => numbers.push(usize::from(*flag)),
            // Threads weigh more than their places, so that starting one is a step nearer.
            Field::Word(word) => numbers.extend([4 * word.count(), word.state() as usize]),
        });
        numbers
    };
    let differences = numbers(*a).into_iter().zip(numbers(*b)).map(|(a, b)| a.abs_diff(b));
    differences.fold(0, usize::saturating_add)
}

struct Search {
    actions: Vec<Action>,
    /// In the order that they were found.
    nodes: Vec<Node>,
    seen: AHashSet<Pool>,
}

struct Node {
    pool: Pool,
    /// The node that it was found from, and the step from there.
    origin: Option<(usize, Action, Flag)>,
}

impl Search {
    /// Starts from those of `limits` that are valid, and lets actions take each pair of `numbers`.
    fn new(limits: impl IntoIterator<Item = Limits>, numbers: &[[usize; 2]]) -> Self {
        let mut actions = Vec::new();
        for action in numbers.iter().flat_map(|&numbers| Action::all(numbers)) {
            if !actions.contains(&action) {
                actions.push(action);
            }
        }
        let pools = limits.into_iter().flat_map(Limits::check).map(Pool::new);
        let mut seen = AHashSet::new();
        let nodes = pools.filter(|&pool| seen.insert(pool)).map(|pool| Node { pool, origin: None });
        Self { actions, nodes: nodes.collect(), seen }
    }

    /// Checks every step from a node, and adds the new states that are `wanted`.
    fn expand(&mut self, index: usize, wanted: impl Fn(&Pool) -> bool) -> Result<(), Box<Failure>> {
        let from = self.nodes[index].pool;
        let races = if from.census.word.is_running() { &[false, true][..] } else { &[false] };
        for &action in self.actions.iter().filter(|&&action| from.census.allows(action)) {
            for raced in races.iter().copied().map(Flag::from) {
                let (pool, ..) = checked_step(&from, action, raced)?;
                if wanted(&pool) && self.seen.insert(pool) {
                    self.nodes.push(Node { pool, origin: Some((index, action, raced)) });
                }
            }
        }
        Ok(())
    }

    /// The steps from a new pool to a node, and the state after each.
    fn path(&self, mut index: usize) -> String {
        let mut steps = Vec::new();
        while let Node { pool, origin: Some((from, action, raced)) } = &self.nodes[index] {
            let race = if raced.get() { ", raced by a shutdown" } else { "" };
            steps.push(format!("{action:?}{race}\n        {}", describe(pool.census)));
            index = *from;
        }
        let limits = self.nodes[index].pool.census.limits;
        let mut text = format!("{} steps from a new pool with {limits:?}:", steps.len());
        let hidden = steps.len().saturating_sub(STEPS_SHOWN);
        for (number, step) in (1..).zip(steps.iter().rev()).skip(hidden) {
            text += &format!("\n  {number:4}. {step}");
        }
        text
    }
}
