//! Guards against a proof that holds because it says nothing, or because it is of something else.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{anyhow, ensure, Result};
use fastrand::Rng;
use model::{Explored, Settings};

use super::constants::to_terms;
use super::theorem::{Case, Theorem};
use super::{ask, Expect};
use crate::concrete::kernel::{Call, Growth, Limits, Verdict, MAX_WORKERS, UNBOUNDED};
use crate::concrete::model::{check_census, check_counters, check_step, checked_step, verdicts};
use crate::concrete::model::{Action, Check, Decision, Flag, Name, Pool, Step};
use crate::engine::{formula, Substitution, Term};
use crate::symbolic;

const WALKS: usize = 2_000;
const STEPS_IN_A_WALK: usize = 150;
/// Evaluating terms is slow, so each action is compared this often for each verdict that it gives.
const COMPARISONS: usize = 8;

/// The solver finds an example for every case, and a large state that has the invariant.
pub fn cases_can_occur(settings: &Settings) -> Result<Explored> {
    let theorem = Theorem::new();
    let (_, census) = theorem.state();
    let is_large = formula(|| {
        let c = census.get();
        let threads = [c.running, c.awake, c.asleep, c.carrying, c.leaving, c.current, c.next];
        threads.into_iter().chain([c.queue, c.inbox, c.helping]).all(|count| count >= 1_000_000)
    });
    let mut givens = vec![("a large pool".to_owned(), theorem.hypothesis & is_large)];
    givens.push(("a new pool".to_owned(), theorem.new_pool().given));
    for action in symbolic::model::Action::all(theorem.numbers()) {
        // Most submits differ only in what they ask for, which has no bearing on whether they can.
        let (given, _) = theorem.given(action);
        if givens.iter().all(|&(_, known)| known != given) {
            givens.push((format!("{action:?}"), given));
        }
    }
    for (index, (name, given)) in givens.iter().enumerate() {
        let file = format!("guard-{index:03}");
        let occurs = ask(&theorem.query(*given), Expect::Sat, &file, name, settings)?;
        ensure!(occurs, "the proof is vacuous: the invariant rules out {name}");
    }
    Ok(Explored { executions: givens.len() as u64, size: "a million of everything".to_owned() })
}

/// Random walks of the `usize` build take every action, get every verdict and meet the premise of
/// every rule. Their steps are what the proof's terms evaluate to.
pub fn terms_agree(settings: &Settings) -> Result<Explored> {
    let theorem = Theorem::new();
    let actions = symbolic::model::Action::all(theorem.numbers());
    let cases: Vec<_> = actions.into_iter().map(|action| theorem.step(action)).collect();
    let mut rng = Rng::with_seed(settings.seed);
    let mut premises = Premises::default();
    let mut seen = BTreeMap::new();
    let mut executions = 0;
    for _ in 0..WALKS {
        let mut walk = Walk::new(&mut rng);
        for _ in 0..STEPS_IN_A_WALK {
            let before = walk.pool;
            let (index, numbers, step) = walk.step()?;
            check_census(&step.after, &mut premises);
            check_counters(&walk.pool, &mut premises);
            check_step(&step, &mut premises);
            let times = seen.entry((index, kind(step.verdict))).or_insert(0);
            *times += 1;
            if *times <= COMPARISONS {
                compare(&theorem, &cases[index], [before, walk.pool], numbers, &step)?;
                executions += 1;
            }
        }
    }
    let (taken, given): (BTreeSet<_>, BTreeSet<_>) = seen.into_keys().unzip();
    let cases = cases.iter().enumerate().filter(|(index, _)| !taken.contains(index));
    let verdicts = verdicts(0).into_iter().filter(|&verdict| !given.contains(&kind(verdict)));
    let mut missed: Vec<_> = cases.map(|(_, case)| case.name.clone()).collect();
    missed.extend(verdicts.map(|verdict| format!("{verdict:?}")));
    missed.extend(premises.0.iter().filter(|(_, &met)| !met).map(|(rule, _)| rule.to_string()));
    ensure!(missed.is_empty(), "no walk came to these:\n{}", missed.join("\n"));
    Ok(Explored { executions, size: format!("{} rules, each premise met", premises.0.len()) })
}

fn compare(
    theorem: &Theorem,
    case: &Case,
    pools: [Pool; 2],
    numbers: [usize; 2],
    step: &Step,
) -> Result<()> {
    let [before, after] = pools.map(|pool| (pool.protocol, pool.census));
    let inputs = to_terms((before, (step.raced, <(usize, usize)>::from(numbers))));
    let expected = to_terms((after, Decision { verdict: step.verdict, word: step.after.word }));
    let mut at = Substitution::new(&theorem.inputs.terms, &inputs);
    let agrees =
        at.apply(case.given & case.claim) == Term::TRUE && at.apply_all(&case.results) == expected;
    ensure!(
        agrees,
        "the proof's terms disagree with the usize build: {} from\n{}",
        case.name,
        pools[0]
    );
    Ok(())
}

/// A verdict's place among [`verdicts`].
fn kind(verdict: Verdict) -> Option<usize> {
    let number = if let Verdict::Grow(n) | Verdict::Take(n) = verdict { n } else { 0 };
    verdicts(number).iter().position(|&other| other == verdict)
}

/// For each rule, whether its premise has ever held.
#[derive(Default)]
struct Premises(BTreeMap<Name, bool>);

impl Check for Premises {
    fn rule(&mut self, name: Name, premise: impl Fn() -> bool, _: impl Fn() -> bool) {
        *self.0.entry(name).or_default() |= premise();
    }
}

struct Walk {
    pool: Pool,
    rng: Rng,
}

impl Walk {
    fn new(rng: &mut Rng) -> Self {
        loop {
            let max =
                [rng.usize(..4), rng.usize(..4), rng.usize(..20), MAX_WORKERS][rng.usize(..4)];
            let capacity = [0, 1, 2, 5, UNBOUNDED][rng.usize(..5)];
            let growth = if rng.bool() { Growth::WorkersFirst } else { Growth::QueueFirst };
            let (core, inline) = (rng.usize(..=max.min(20)), rng.usize(..50) == 0);
            if let Ok(limits) = (Limits { core, max, capacity, growth, inline }).check() {
                return Self { pool: Pool::new(limits), rng: rng.fork() };
            }
        }
    }

    /// Returns the action's index and numbers, with the step.
    fn step(&mut self) -> Result<(usize, [usize; 2], Step)> {
        let numbers = [self.rng.usize(..3), self.rng.usize(..4)];
        let actions = Action::all(numbers);
        let index = loop {
            let index = self.rng.usize(..actions.len());
            let action = actions[index];
            if self.pool.census.allows(action) && self.rng.usize(..rarity(action)) == 0 {
                break index;
            }
        };
        let raced = Flag::from(self.rng.usize(..200) == 0);
        let (after, step, _) =
            checked_step(&self.pool, actions[index], raced).map_err(|failure| {
                anyhow!(
                    "{}\nFound by a random walk:\n{}",
                    failure.broken.join("\n"),
                    failure.step()
                )
            })?;
        self.pool = after;
        Ok((index, numbers, step))
    }
}

/// A walk that shut down early, or did little but submit, would miss most of the protocol.
fn rarity(action: Action) -> usize {
    match action {
        Action::Advance => 20,
        Action::Call(Call::Submit(_) | Call::Resize { .. }) => 5,
        _ => 1,
    }
}
