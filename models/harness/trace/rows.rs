//! Chooses the steps that are worth a row.

use super::Step;
use super::words::Names;
use crate::actor::Wait;

pub(super) struct Row {
    pub thread: usize,
    pub text: String,
    /// The state that it left, by heading.
    pub state: Vec<(&'static str, String)>,
    /// Whether it is a fault, which is shown however long the trace is.
    pub is_fault: bool,
}

pub(super) fn of(steps: &[(usize, Step)], names: &Names) -> Vec<Row> {
    // Code that tells its own story needs its locks shown only where threads interleave. But if the
    // teller is hidden, the locks that are left belong to other code.
    let has_events = steps.iter().any(|(_, step)| matches!(step, Step::Event(_)));
    let narrated = has_events && !names.hides_any();
    let mut rows: Vec<(usize, Row)> = Vec::new();
    for (at, (thread, step)) in steps.iter().enumerate() {
        let state = match step {
            Step::Event(event) => event.columns(),
            Step::SetUp { start } => {
                let folded = rows.split_off(rows.partition_point(|(at, _)| at < start));
                folded.into_iter().flat_map(|(_, row)| row.state).collect()
            }
            _ => Vec::new(),
        };
        if is_hidden(step, names) || !is_shown(steps, at, narrated, names) {
            continue;
        }
        let is_fault = matches!(step, Step::Wakes(_) | Step::Stalls | Step::FailsToSpawn);
        let mut state = Some(state);
        for text in names.step(step) {
            let state = state.take().unwrap_or_default();
            rows.push((at, Row { thread: *thread, text, state, is_fault }));
        }
    }
    rows.into_iter().map(|(_, row)| row).collect()
}

fn is_hidden(step: &Step, names: &Names) -> bool {
    match *step {
        Step::Locks(object, _)
        | Step::Unlocks(object)
        | Step::Blocks(Wait::Lock(object))
        | Step::Loads { atomic: object, .. }
        | Step::Updates { atomic: object, .. } => names.is_hidden(object),
        _ => false,
    }
}

fn is_shown(steps: &[(usize, Step)], at: usize, narrated: bool, names: &Names) -> bool {
    let (thread, step) = &steps[at];
    let (before, after) = (&steps[..at], &steps[at + 1..]);
    let overtaken = after.first().is_none_or(|(next, _)| next != thread);
    let then_waits = matches!(after.first(), Some((_, Step::Blocks(Wait::Condvar { .. }))));
    let resumes = before.last().is_none_or(|(last, _)| last != thread);
    match step {
        Step::Aside(_) => overtaken,
        Step::Loads { value, latest, .. } => !narrated || overtaken || value != latest,
        Step::Updates { new, .. } => !narrated || overtaken || new.is_none(),
        // A lock is shown where its dropping lets another thread in, and where it is retaken.
        Step::Unlocks(_) => overtaken || !narrated && !then_waits,
        Step::Locks(..) => !narrated || resumes,
        Step::NotifiesNobody => !narrated && !names.hides_any(),
        _ => true,
    }
}
