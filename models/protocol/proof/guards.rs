//! Guards against a proof that holds because it says nothing, or because it is of something else.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use fastrand::Rng;
use model::{Explored, Settings};

use super::constants::to_terms;
use super::theorem::{Case, Theorem};
use super::walk::{Stride, Walk};
use super::{Expect, Group, ask, groups};
use crate::concrete::kernel::Verdict;
use crate::concrete::model::{Action, Check, Decision, Name};
use crate::concrete::model::{check_census, check_counters, check_step, verdicts};
use engine::{Substitution, Term, formula};

/// Walks go on past the first of these until they have come to everything, or to the second.
const WALKS: [usize; 2] = [1_000, 100_000];
const STEPS_IN_A_WALK: usize = 150;
/// Evaluating terms is slow, so each action is compared this often for each verdict that it gives.
const COMPARISONS: usize = 3;

/// The solver finds an example for every case, and a large state that has the invariant.
pub fn cases_can_occur(settings: &Settings) -> Result<Explored> {
    let theorem = Theorem::new();
    let is_large = formula(|| {
        let c = theorem.census.get();
        let threads = [c.running, c.awake, c.asleep, c.carrying, c.leaving, c.current, c.next];
        threads.into_iter().chain([c.queue, c.inbox, c.helping]).all(|count| count >= 1_000_000)
    });
    let mut givens = vec![
        ("A large pool".to_owned(), theorem.hypothesis & is_large),
        ("A new pool".to_owned(), theorem.new_pool().given),
    ];
    givens.extend(
        groups(settings.solver.kind)
            .into_iter()
            .map(|group| (group.name, theorem.given(&group.actions).0)),
    );
    for (index, (name, given)) in givens.iter().enumerate() {
        let file = format!("guard-{index:03}");
        let occurs = ask(&theorem.query(*given), Expect::Sat, &file, name, settings)?;
        ensure!(occurs, "the proof is vacuous, since this cannot occur: {name}");
    }
    Ok(Explored { executions: givens.len() as u64, size: "a million of everything".to_owned() })
}

/// Random walks of the `usize` build take every action, get every verdict and meet the premise of
/// every rule. Their steps are within the proof's cases, and are what its terms evaluate to.
pub fn terms_agree(settings: &Settings) -> Result<Explored> {
    let theorem = Theorem::new();
    let case = |Group { actions, .. }| (theorem.step(&actions), actions);
    let cases: Vec<_> = groups(settings.solver.kind).into_iter().map(case).collect();
    let mut rng = Rng::with_seed(settings.seed);
    let mut seen = Seen::default();
    let mut executions = 0;
    for walks in 0..WALKS[1] {
        if walks >= WALKS[0] && seen.missing().is_empty() {
            break;
        }
        let mut walk = Walk::new(rng.fork());
        for _ in 0..STEPS_IN_A_WALK {
            let stride = walk.step()?;
            if seen.add(&stride) <= COMPARISONS {
                let case =
                    cases.iter().find(|(_, actions)| actions.contains(&stride.choice.action));
                let agrees = case.is_some_and(|(case, _)| agrees(&theorem, case, &stride));
                let (action, from) = (stride.step.action, stride.before);
                ensure!(agrees, "the terms disagree with the usize build: {action:?} from\n{from}");
                executions += 1;
            }
        }
    }
    ensure!(seen.missing().is_empty(), "no walk came to these:\n{}", seen.missing().join("\n"));
    Ok(Explored { executions, size: format!("{} rules, each premise met", seen.premises.len()) })
}

fn agrees(theorem: &Theorem, case: &Case, Stride { before, choice, step, after }: &Stride) -> bool {
    let inputs = to_terms(((before.protocol, before.census), *choice));
    let decision = Decision { verdict: step.verdict, word: after.census.word };
    let results = to_terms(((after.protocol, after.census), decision));
    let mut at = Substitution::new(&theorem.variables, &inputs);
    let query = theorem.query(case.given & case.claim);
    at.apply(query.formula) == Term::TRUE && at.apply_all(&case.results) == results
}

/// What the walks have come to.
#[derive(Default)]
struct Seen {
    /// How often each action has given each verdict, both by index.
    steps: BTreeMap<(usize, usize), usize>,
    /// For each rule, whether its premise has held.
    premises: BTreeMap<Name, bool>,
}

impl Seen {
    /// Returns how often this action has now given this verdict.
    fn add(&mut self, Stride { choice, step, after, .. }: &Stride) -> usize {
        check_census(&after.census, self);
        check_counters(after, self);
        check_step(step, self);
        let number = if let Verdict::Grow(n) | Verdict::Take(n) = step.verdict { n } else { 0 };
        let verdict = verdicts(number).iter().position(|&verdict| verdict == step.verdict);
        let times =
            self.steps.entry((choice.action, verdict.expect("a known verdict"))).or_default();
        *times += 1;
        *times
    }

    fn missing(&self) -> Vec<String> {
        let (taken, given): (Vec<usize>, Vec<usize>) = self.steps.keys().copied().unzip();
        let actions = (0..).zip(Action::all([1, 1])).filter(|(index, _)| !taken.contains(index));
        let verdicts = (0..).zip(verdicts(1)).filter(|(index, _)| !given.contains(index));
        let rules = self.premises.iter().filter(|&(_, &met)| !met);
        let mut missing: Vec<_> = actions.map(|(_, action)| format!("{action:?}")).collect();
        missing.extend(verdicts.map(|(_, verdict)| format!("{verdict:?}")));
        missing.extend(rules.map(|(rule, _)| format!("the premise of \"{rule}\"")));
        missing
    }
}

impl Check for Seen {
    fn rule(&mut self, name: Name, premise: impl Fn() -> bool, _: impl Fn() -> bool) {
        *self.premises.entry(name).or_default() |= premise();
    }
}
